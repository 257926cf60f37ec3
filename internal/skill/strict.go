package skill

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/skill/yamljson"
	"skillmcp/internal/text"
)

var (
	getStrictBlockPattern  = text.NewLazyRegexp(`(?s)^---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)`)
	getPortableNamePattern = text.NewLazyRegexp(`^[a-z0-9]+(-[a-z0-9]+)*$`)
)

// MaxDescriptionLength is the maximum description length in the Agent Skills specification, in characters.
const MaxDescriptionLength = 1024

// IsPortableName reports whether every host accepts name as the name of a skill.
func IsPortableName(name string) bool {
	return len(name) <= 64 && getPortableNamePattern().MatchString(name)
}

// ParseStrictFrontmatter returns the frontmatter of data, or an error if data violates the Agent Skills specification.
// It performs no repairs, because a host parses the same bytes and compares the two results.
func ParseStrictFrontmatter(data []byte) (map[string]any, error) {
	// getStrictBlockPattern is slow, so its input excludes as much of the body as possible.
	head := data[:min(len(data), maxFrontmatterSize)]
	if index := bytes.Index(head, []byte("\n---\n")); index >= 0 {
		head = head[:index+len("\n---\n")]
	}
	block := getStrictBlockPattern().FindSubmatch(head)
	switch {
	case !utf8.Valid(data) || bytes.HasPrefix(data, []byte("\uFEFF")):
		return nil, errors.New("the skill file must be UTF-8 without a byte-order mark")
	case !bytes.HasPrefix(data, []byte("---")):
		return nil, errors.New("the first line of the skill file is not the --- that opens the frontmatter")
	case block == nil:
		return nil, errors.New("the frontmatter is not between two lines of ---, each ending in LF or CRLF")
	}
	mapping, err := parseMapping(block[1])
	if err != nil {
		return nil, fmt.Errorf("the frontmatter is not valid YAML: %w", err)
	}
	if !new(expandedSize).addNode(mapping, 0) {
		return nil, errTooComplex
	}
	value, err := yamljson.DecodeStrict(mapping)
	if err != nil {
		return nil, fmt.Errorf("the frontmatter has no exact JSON form: %w", err)
	}
	fields, _ := value.(map[string]any)
	if name, _ := fields["name"].(string); !IsPortableName(name) {
		return nil, errors.New("the name is not 1 to 64 lowercase letters and digits with single hyphens between them")
	}
	description, _ := fields["description"].(string)
	if strings.TrimSpace(description) == "" || utf8.RuneCountInString(description) > MaxDescriptionLength {
		return nil, errors.New("the description is not 1 to 1,024 characters long")
	}
	return fields, nil
}
