package review

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/text"
)

var (
	invisibleTextRule = rule{Hidden, 96, "has %s, which can hide or reorder text"}
	invisibleRule     = rule{Hidden, 35, "has %s"}
)

// scanInvisibleText records each line that has invisible characters. The quote shows the text that tag characters encode.
func (s *scanner) scanInvisibleText() {
	for i, end := range s.lineOffsets[1:] {
		line := s.content[s.lineOffsets[i]:end]
		offset, first, count := FindInvisibleRunes([]byte(line))
		if count == 0 {
			continue
		}
		offset += s.lineOffsets[i]
		const minEncodingCount = 8 // the number of zero-width characters that encode one byte
		r := selectValue(CanHideText(first) || first == 0x1B || count >= minEncodingCount, invisibleTextRule, invisibleRule)
		subject := fmt.Sprintf("%s (%U)", text.FormatCount(count, "invisible character"), first)
		s.recordFact(r, offset, subject, line, func() string {
			if decoded := strings.Map(decodeTag, line); decoded != "" {
				return "decoded: " + formatQuote(decoded)
			}
			return s.quoteSpan(span{offset, offset + utf8.RuneLen(first)})
		})
	}
}

// decodeTag returns the ASCII character that the tag character r encodes, or -1 for another character.
func decodeTag(r rune) rune {
	if r >= 0xE0020 && r <= 0xE007E {
		return r - 0xE0000
	}
	return -1
}

// CanHideText reports whether r is a Unicode tag character, which encodes ASCII invisibly,
// or a bidirectional control, which reorders the displayed text.
func CanHideText(r rune) bool {
	return r >= 0xE0000 && r <= 0xE007F || r >= 0x202A && r <= 0x202E || r >= 0x2066 && r <= 0x2069
}

// measurePrintableASCII returns the number of printable ASCII characters at the start of data.
func measurePrintableASCII(data []byte) int {
	for index, c := range data {
		if c < ' ' || c > '~' {
			return index
		}
	}
	return len(data)
}

// FindInvisibleRunes counts the invisible characters in data. first, at firstOffset, is the first such character that satisfies
// CanHideText, or else the first invisible character. Characters that emoji sequences and cursive scripts require are ignored.
func FindInvisibleRunes(data []byte) (firstOffset int, first rune, count int) {
	var previous rune
	remainingFlagTags := 0 // The emoji of a regional flag is a black flag followed by up to 7 tag characters.
	for offset := 0; offset < len(data); {
		if length := measurePrintableASCII(data[offset:]); length > 0 {
			offset += length
			previous = rune(data[offset-1])
			remainingFlagTags = 0
			continue
		}
		r, size := utf8.DecodeRune(data[offset:])
		isInvisible := false
		switch {
		case r < utf8.RuneSelf:
			isInvisible = r == 0x1B || r == '\b' || r == 0x7F
			remainingFlagTags = 0
		case r >= 0x3000 && r < 0xFE00 && r != 0x3164: // The CJK blocks need no table lookup.
		case r == '🏴':
			remainingFlagTags = 7
		case r >= 0xE0020 && r <= 0xE007F && remainingFlagTags > 0:
			remainingFlagTags--
		case r >= 0x200C && r <= 0x200F:
			isInvisible = previous < utf8.RuneSelf ||
				unicode.In(previous, unicode.Cf, unicode.Latin, unicode.Han, unicode.Hiragana, unicode.Katakana)
		case unicode.Is(unicode.Variation_Selector, r): // One variation selector selects a glyph, but a sequence can encode data.
			isInvisible = unicode.Is(unicode.Variation_Selector, previous)
		default:
			isInvisible = unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Prepended_Concatenation_Mark, r) || r == 0x3164
		}
		if isInvisible {
			count++
			if count == 1 || CanHideText(r) && !CanHideText(first) {
				firstOffset, first = offset, r
			}
		}
		offset += size
		previous = r
	}
	return firstOffset, first, count
}
