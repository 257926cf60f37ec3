package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// EscapeControls returns s with an escape sequence in Go syntax for each invalid byte, and for each character that is invisible
// or can control a terminal. It preserves newlines and tabs.
func EscapeControls(s string) string {
	var escaped strings.Builder
	var previous rune
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&escaped, `\x%02x`, s[0])
		case r == '\n' || r == '\t' || r >= ' ' && r <= '~':
			escaped.WriteByte(s[0])
		case !isInvisible(r, previous):
			escaped.WriteString(s[:size])
		case r < utf8.RuneSelf:
			fmt.Fprintf(&escaped, `\x%02x`, r)
		case r <= 0xFFFF:
			fmt.Fprintf(&escaped, `\u%04x`, r)
		default:
			fmt.Fprintf(&escaped, `\U%08x`, r)
		}
		previous = r
		s = s[size:]
	}
	return escaped.String()
}

// EscapeJSONControls returns the JSON text encoded with an escape sequence for each control character that encoding/json leaves
// unescaped: DEL, C1 controls and bidirectional controls. The decoded value does not change.
func EscapeJSONControls(encoded string) string {
	isControl := func(r rune) bool { return r >= 0x7F && (r <= 0x9F || unicode.Is(unicode.Bidi_Control, r)) }
	var escaped strings.Builder
	for {
		index := strings.IndexFunc(encoded, isControl)
		if index < 0 {
			return escaped.String() + encoded
		}
		r, size := utf8.DecodeRuneInString(encoded[index:])
		fmt.Fprintf(&escaped, `%s\u%04x`, encoded[:index], r)
		encoded = encoded[index+size:]
	}
}

// isInvisible reports whether r has no glyph after the character previous. One variation selector is part of the preceding glyph.
func isInvisible(r, previous rune) bool {
	if unicode.Is(unicode.Variation_Selector, r) {
		return unicode.Is(unicode.Variation_Selector, previous)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}
