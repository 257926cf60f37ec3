// Package text decodes, truncates, matches and formats text, and defines errors that have a line number and a fix.
// Start at [Decode] and [LineError].
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// CollapseWhitespace returns s as one line, with each run of spaces, line breaks and control characters replaced by one space.
func CollapseWhitespace(s string) string {
	isLineBreakOrControl := func(r rune) bool { return r == '\u2028' || r == '\u2029' || unicode.IsControl(r) }
	if !strings.Contains(s, "  ") && !strings.ContainsFunc(s, isLineBreakOrControl) {
		return strings.Trim(s, " ")
	}
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || isLineBreakOrControl(r) }), " ")
}

// Truncate shortens s to at most limit bytes. A truncated result ends with an ellipsis.
func Truncate(s string, limit int) string {
	const ellipsis = "…"
	if len(s) <= limit {
		return s
	}
	return strings.TrimRight(s[:FindRuneStart(s, max(0, limit-len(ellipsis)))], " ") + ellipsis
}

// FindPageBounds returns the bounds of the page of s that starts at offset and contains at most size bytes. The bounds never split
// a character. The page ends after a line break if its second half contains one.
func FindPageBounds(s string, offset, size int) (start, end int) {
	start = FindRuneStart(s, offset)
	if len(s)-start <= size {
		return start, len(s)
	}
	if index := strings.LastIndexByte(s[start:start+size], '\n'); index >= size/2 {
		return start, start + index + 1
	}
	return start, FindRuneStart(s, start+size)
}

// FindRuneStart returns the offset of the first byte of the character that contains s[offset].
func FindRuneStart(s string, offset int) int {
	for distance := 1; distance < utf8.UTFMax && offset > 0 && offset < len(s) && !utf8.RuneStart(s[offset]); distance++ {
		offset--
	}
	return offset
}
