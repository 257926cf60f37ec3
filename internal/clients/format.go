package clients

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
)

// format edits the text of a config file in place, so that comments and layout are preserved.
// A key is the list of names from the root of the file to a value.
type format interface {
	// checkDuplicateKeys returns an error if data contains a duplicate key at any depth, for example after a merge.
	checkDuplicateKeys(data []byte) error
	// parseEntries returns the server entries at key.
	parseEntries(data []byte, key []string) ([]Entry, error)
	// setValue sets key to value, a literal returned by [quoteString] or [formatArray]. It creates missing parent keys.
	setValue(data []byte, key []string, value string) ([]byte, error)
	// removeKey removes an existing key and its descendants.
	removeKey(data []byte, key []string) ([]byte, error)
}

// quoteString returns s as a string literal that is valid in both JSON and TOML.
func quoteString(s string) string {
	quoted, _ := json.Marshal(s, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true)) // Encoding a string cannot fail.
	// TOML does not allow an unescaped DEL character.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

// formatArray returns values as an array literal that is valid in both JSON and TOML.
func formatArray(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quoteString(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func replaceRange(data []byte, start, end int, replacement string) []byte {
	return slices.Concat(data[:start], []byte(replacement), data[end:])
}

// detectLineEnding returns the line ending of the first line of data.
func detectLineEnding(data []byte) string {
	if offset := bytes.IndexByte(data, '\n'); offset > 0 && data[offset-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func findLineStart(data []byte, offset int) int { return bytes.LastIndexByte(data[:offset], '\n') + 1 }

// findNextLine returns the start of the line after the one that contains offset, or len(data) if no line follows.
func findNextLine(data []byte, offset int) int {
	if n := bytes.IndexByte(data[offset:], '\n'); n >= 0 {
		return offset + n + 1
	}
	return len(data)
}

func isBlank(data []byte) bool { return len(bytes.Trim(data, " \t\r\n")) == 0 }

// getIndent returns the indentation of the line that contains offset, and whether only indentation precedes offset.
func getIndent(data []byte, offset int) (indent string, isFirstToken bool) {
	before := string(data[findLineStart(data, offset):offset])
	rest := strings.TrimLeft(before, " \t")
	return strings.TrimSuffix(before, rest), rest == ""
}

// terminateLastLine appends a line ending to data, unless data is empty or already ends with one.
func terminateLastLine(data []byte) []byte {
	if len(data) == 0 || data[len(data)-1] == '\n' {
		return data
	}
	return slices.Concat(data, []byte(detectLineEnding(data)))
}
