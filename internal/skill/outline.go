package skill

import (
	"maps"
	"slices"

	"skillmcp/internal/text"
)

// Key is a top-level frontmatter key, with its name as the author spelled it.
type Key struct {
	Name, Value string
	Line        int
	// CanonicalName is Claude Code's spelling of the key. It is empty for an unknown key.
	CanonicalName string
	// HasComment is true if YAML parses the end of the key's line as a comment.
	HasComment bool
}

// ParseOutline returns the text of data with LF line endings, and its frontmatter keys. [Parse] must accept data.
func ParseOutline(data []byte) (source []byte, keys []Key) {
	data, _ = text.Decode(data)
	source = normalizeLineEndings(data)
	front, _ := splitFrontmatter(source)
	for _, f := range new(Document).parseOrRepairFields(front) {
		key := Key{Name: f.key, Value: f.readText(), Line: f.line, HasComment: f.value.Style == 0 && f.value.LineComment != ""}
		if setters[normalizeKey(f.key)] != nil {
			key.CanonicalName = getCanonicalName(normalizeKey(f.key))
		}
		keys = append(keys, key)
	}
	return source, keys
}

// ListKnownKeys returns the supported frontmatter keys, sorted and in Claude Code's spelling.
func ListKnownKeys() []string {
	keys := slices.Sorted(maps.Keys(setters))
	for i, key := range keys {
		keys[i] = getCanonicalName(key)
	}
	return keys
}

// getCanonicalName returns Claude Code's spelling of key, which must be a key of setters.
func getCanonicalName(key string) string {
	if key == "when-to-use" {
		return "when_to_use"
	}
	return key
}
