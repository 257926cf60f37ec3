package toolargs

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

const (
	// maxComparedKeys bounds the number of unknown keys per object that are compared with its property names.
	maxComparedKeys = 100
	maxKeyLength    = 100
)

// The keys in these lists are normalized by joinWords.
var (
	// clientKeys are added by clients and are not tool parameters. Gemini CLI adds waitforprevious, and n8n adds the other keys.
	clientKeys = []string{"waitforprevious", "toolcallid", "sessionid", "chatinput"}
	// metadataKeys describe a call. They never count as typos, although they resemble parameters such as content and section.
	metadataKeys = []string{"context", "action", "reason", "intent", "tool", "toolname"}
	// safeguards are keys or values that prevent or alter a call's writes, so ignoring any of them could destroy data.
	safeguards = []string{"dryrun", "append", "base64"}
)

// synonyms maps a word to the canonical word of its synonym group.
var synonyms = map[string]string{
	"file": "path", "filename": "path", "filepath": "path", "dir": "path", "directory": "path", "folder": "path",
	"workdir": "cwd", "working": "cwd",
	"arg": "argument", "argv": "argument", "param": "argument", "parameter": "argument",
	"text": "content", "body": "content", "data": "content",
	"q": "query", "keyword": "query", "stdin": "input", "force": "overwrite", "max": "limit",
}

var wordPattern = text.NewLazyRegexp(`\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\d]+|[\p{Lu}\d]+`)

// splitWords splits name, which is in snake_case, kebab-case or camelCase, into lowercase words.
func splitWords(name string) []string {
	words := wordPattern().FindAllString(text.Truncate(name, maxKeyLength), -1)
	for i, word := range words {
		words[i] = text.Fold(word)
	}
	return words
}

var separatorRemover = strings.NewReplacer("_", "", "-", "", " ", "", ".", "")

// joinWords returns name in lowercase and without separators.
func joinWords(name string) string {
	return separatorRemover.Replace(text.Fold(text.Truncate(name, maxKeyLength)))
}

func isClientKey(key string) bool { return slices.Contains(clientKeys, joinWords(key)) }

// isSafeguard reports whether key or its JSON value raw requests one of safeguards, as in "mode": "append".
func isSafeguard(key string, raw jsontext.Value) bool {
	value := joinWords(strings.Trim(string(raw[:min(len(raw), maxKeyLength)]), `"`))
	if slices.Contains(safeguards, joinWords(key)) {
		return !slices.Contains([]string{"false", "null", "0", ""}, value)
	}
	return slices.Contains(safeguards, value) || joinWords(key) == "mode" && value == "a"
}

func singularizeWord(word string) string {
	stem, isPlural := strings.CutSuffix(word, "ies")
	if isPlural {
		return stem + "y"
	}
	return strings.TrimSuffix(word, "s")
}

// isSpellingVariant reports whether key differs from name only in case, separators or a plural suffix.
func isSpellingVariant(key, name string) bool {
	key = joinWords(key)
	name = joinWords(name)
	return singularizeWord(key) == singularizeWord(name) || key == name+"es" || name == key+"es"
}

// isTypo reports whether key is within a small edit distance of name.
func isTypo(key, name string) bool {
	key = joinWords(key)
	name = joinWords(name)
	return search.FindClosestName(key, []string{name}) != "" || search.FindClosestName(name, []string{key}) != ""
}

// listConcepts returns the singular words of name, each replaced by its synonym.
// It omits "id", so that request_id is unrelated to commit_id.
func listConcepts(name string) (concepts []string) {
	for _, word := range splitWords(name) {
		word = singularizeWord(word)
		if word != "id" {
			concepts = append(concepts, cmp.Or(synonyms[word], word))
		}
	}
	return concepts
}

// isRelated reports whether key abbreviates name, or whether either contains all words of the other, as file_path contains path.
func isRelated(key, name string) bool {
	containsAll := func(words, subset []string) bool {
		return subset != nil && !slices.ContainsFunc(subset, func(word string) bool { return !slices.Contains(words, word) })
	}
	keyConcepts := listConcepts(key)
	nameConcepts := listConcepts(name)
	isAbbreviation := len(joinWords(key)) >= 3 && strings.HasPrefix(joinWords(name), joinWords(key))
	return isAbbreviation || containsAll(keyConcepts, nameConcepts) || containsAll(nameConcepts, keyConcepts)
}

// findIntendedName returns the property name of o that most likely corresponds to the unknown key, or "".
func (o *object) findIntendedName(key string) string {
	if slices.Contains(metadataKeys, joinWords(key)) {
		return ""
	}
	missingNames := slices.DeleteFunc(slices.Clone(o.names), func(name string) bool {
		_, isPresent := o.values[name]
		return isPresent
	})
	type comparison struct {
		names   []string
		matches func(key, name string) bool
	}
	comparisons := []comparison{{o.names, isSpellingVariant}, {o.names, isTypo}, {missingNames, isRelated}}
	_, isForwarded := o.values[key]
	if isForwarded { // The value is forwarded to the script, which may expect this key.
		comparisons = []comparison{{missingNames, isSpellingVariant}}
	}
	for _, c := range comparisons {
		index := slices.IndexFunc(c.names, func(name string) bool { return c.matches(key, name) })
		if index >= 0 {
			return c.names[index]
		}
	}
	return ""
}

// checkUnknownKeys returns an error if an unknown key of o resembles a property or requests a safeguard.
// It records the other ignored keys in d.ignoredKeys.
func (d *decoder) checkUnknownKeys(o *object) error {
	for _, key := range o.unknownKeys[:min(len(o.unknownKeys), maxComparedKeys)] {
		_, isForwarded := o.values[key]
		name := o.findIntendedName(key)
		switch {
		case name != "" && o.isRoot:
			return fmt.Errorf("unknown parameter %s; did you mean %q?", text.Quote(key), name)
		case name != "":
			return fmt.Errorf("unknown property %s in %s; did you mean %q?", text.Quote(key), d.formatLocation(), name)
		case !isForwarded:
			d.ignoredKeys = append(d.ignoredKeys, text.Quote(key))
		}
	}
	if o.safeguardKey != nil { // maxComparedKeys must not apply here, because ignoring a safeguard could destroy data.
		return fmt.Errorf("unknown parameter %s; the tool has no such mode, so the call did not run", text.Quote(*o.safeguardKey))
	}
	return nil
}
