// Package yamlmap decodes the YAML mappings of settings files strictly, with one handler function for each key.
// An unknown key, a duplicate key or an invalid value is an error with a line number. Start at [DecodeDocuments].
package yamlmap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

// Handlers maps each valid key to the function that decodes its value into a T.
// The key is prepended to a handler's error, so the message must start with a verb, as in "must be true or false".
type Handlers[T any] map[string]func(target T, value *yaml.Node) error

// DecodeDocuments decodes every YAML document in data into target, and records the line of each key in lines. A
// non-nil error is a [*text.LineError].
func DecodeDocuments[T any](data []byte, target T, handlers Handlers[T], lines map[string]int) error {
	remainingSize := maxExpandedSize
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return text.NewYAMLError(err, suggestSyntaxFix(data, err))
		}
		if err := checkNode(&document, 0, &remainingSize); err != nil {
			return err
		}
		if err := decodeMapping(document.Content[0], target, handlers, lines); err != nil {
			return err
		}
	}
}

// suggestSyntaxFix returns the most likely fix for data, which the YAML parser has rejected with err.
func suggestSyntaxFix(data []byte, err error) string {
	// The parser has no error types, and misspells "hexadecimal".
	if message := err.Error(); strings.Contains(message, " escape ") || strings.Contains(message, "decimal number") {
		return backslashFix
	}
	fix := `indent with spaces, and put a single "*" in quotes`
	if offset := bytes.IndexAny(data, "\u00a0\u3000"); offset >= 0 {
		line := text.FindLineNumber(data, offset)
		fix += fmt.Sprintf("; line %d has a no-break or full-width space, which YAML does not treat as a space", line)
	}
	return fix
}

// DecodeNested decodes mapping, which is inside the value of another key, into target.
// It records the line of each key in lines.
func DecodeNested[T any](mapping *yaml.Node, target T, handlers Handlers[T], lines map[string]int) error {
	if err := decodeMapping(mapping, target, handlers, lines); err != nil {
		return addPrefix("has an invalid setting:", mapping.Line, err)
	}
	return nil
}

// decodeMapping calls the handler of each key of mapping that has a value, and records the line of the key in lines.
// An underscore in a key is equivalent to a hyphen.
func decodeMapping[T any](mapping *yaml.Node, target T, handlers Handlers[T], lines map[string]int) error {
	if mapping.Kind != yaml.MappingNode && mapping.Tag != "!!null" {
		return &text.LineError{Line: mapping.Line, Cause: `each line must set a key, as in "deny: [deploy]", with a space after the colon`}
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		keyNode := pair[0]
		value := cmp.Or(pair[1].Alias, pair[1])
		key := strings.ReplaceAll(keyNode.Value, "_", "-")
		if handlers[key] == nil {
			suggestion := search.SuggestKey(key, slices.Sorted(maps.Keys(handlers)))
			return &text.LineError{Line: keyNode.Line, Cause: "unknown key " + text.Quote(keyNode.Value), Fix: suggestion}
		}
		if lines[key] != 0 {
			cause := fmt.Sprintf("%s is also set on line %d", key, lines[key])
			return &text.LineError{Line: keyNode.Line, Cause: cause, Fix: "merge the two values"}
		}
		// A key without a value is unset. "~" is a value, because it denotes the home directory in these files.
		if value.Tag == "!!null" && value.Value != "~" {
			if key != "allow" {
				continue
			}
			// An allow list whose items are all commented out must still deny by default.
			value = &yaml.Node{Kind: yaml.SequenceNode}
		}
		lines[key] = keyNode.Line
		if err := handlers[key](target, value); err != nil {
			return addPrefix(key, keyNode.Line, err)
		}
	}
	return nil
}

// addPrefix returns err with prefix prepended to its cause. If err has no line number, the result uses defaultLine.
func addPrefix(prefix string, defaultLine int, err error) error {
	lineErr := convertToLineError(defaultLine, err)
	lineErr.Cause = prefix + " " + lineErr.Cause
	return lineErr
}

// convertToLineError returns the [text.LineError] in err. If err wraps no LineError, it converts err to a LineError at defaultLine.
func convertToLineError(defaultLine int, err error) *text.LineError {
	if lineErr, ok := errors.AsType[*text.LineError](err); ok {
		return lineErr
	}
	return text.NewLineError(defaultLine, err)
}
