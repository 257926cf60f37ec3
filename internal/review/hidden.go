package review

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/text"
)

var (
	paddingRule     = rule{Hidden, 80, "has text after %s"}
	encodedTextRule = rule{Hidden, 78, "has encoded text, which decodes to this"}
	encodedDataRule = rule{Hidden, 55, "has %s of encoded data"}
	mediaDataRule   = rule{Hidden, routineScore, "has an encoded image or font of %s"}
)

// Text is off the screen after minPaddingSpaces whitespace characters, or after minPaddingLines blank lines.
const (
	minPaddingSpaces = 100
	minPaddingLines  = 20
)

// scanPadding records text that follows enough whitespace to be off the screen.
func (s *scanner) scanPadding() {
	var spaceCount, newlineCount int
	for offset, r := range s.content {
		switch {
		case r == '\n':
			spaceCount = 0
			newlineCount++
		case r == '\t':
			spaceCount += 4
		case r == ' ' || r >= utf8.RuneSelf && (unicode.IsSpace(r) || r == '\u2800'):
			spaceCount++
		default:
			amount := ""
			if newlineCount > minPaddingLines {
				amount = text.FormatCount(newlineCount-1, "blank line")
			} else if spaceCount >= minPaddingSpaces && !s.isTableBorder(offset) {
				amount = text.FormatCount(spaceCount, "space")
			}
			if amount != "" {
				following := s.content[offset:min(s.expandToLines(span{offset, offset}, 0, 0).end, offset+maxStatementLength)]
				s.recordFact(paddingRule, offset, amount, following, func() string { return formatQuote(following) })
			}
			spaceCount = 0
			newlineCount = 0
		}
	}
}

// isTableBorder reports whether the character at offset ends a cell of a table, which formatters pad with spaces.
func (s *scanner) isTableBorder(offset int) bool {
	return s.isProse && (s.content[offset] == '|' || strings.HasPrefix(s.content[offset:], "│"))
}

// A run of encoded characters is a fact from minEncodedTextLength bytes if it decodes to text, and otherwise from minEncodedDataLength.
const (
	minEncodedTextLength = 40
	minEncodedDataLength = 200
)

func isEncodedByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '/' && c <= '9' || c == '+' || c == '\\'
}

// scanEncodedText records long runs of Base64, hexadecimal digits or escape sequences. A run continues after a long line.
func (s *scanner) scanEncodedText() {
	for start := 0; start < len(s.content); start++ {
		end, lineStart := start, start
		for end < len(s.content) && (isEncodedByte(s.content[end]) || s.content[end] == '\n' && end-lineStart >= 60) {
			if s.content[end] == '\n' {
				lineStart = end + 1
			}
			end++
		}
		if end-start >= minEncodedTextLength {
			s.addEncodedRun(span{start, end})
		}
		start = end
	}
}

func (s *scanner) addEncodedRun(run span) {
	encoded := strings.ReplaceAll(s.getOriginal(run), "\n", "")
	decoded, err := hex.DecodeString(strings.ReplaceAll(encoded, `\x`, ""))
	if err != nil {
		decoded, _ = base64.RawStdEncoding.DecodeString(encoded) // the result is partial if other text follows the run
	}
	before := s.lower[max(0, run.start-50):run.start]
	isMedia := strings.HasSuffix(before, ";base64,") && containsAny(before, []string{"data:image/", "font"})
	switch {
	case isMedia:
		s.recordFact(mediaDataRule, run.start, text.FormatSize(int64(len(decoded))), encoded, func() string { return "" })
	case len(decoded) >= minEncodedTextLength/2 && isReadableText(string(decoded)):
		s.recordFact(encodedTextRule, run.start, "", encoded, func() string { return formatQuote(string(decoded)) })
	case len(encoded) >= minEncodedDataLength && isEncodedData(encoded):
		s.recordFact(encodedDataRule, run.start, text.FormatSize(int64(len(encoded))), encoded, func() string {
			return strings.TrimSuffix(s.formatExcerpt(span{max(s.expandToLines(run, 0, 0).start, run.start-trailingContext), run.start},
				s.expandToLines(run, 0, 0)), "…") + "…"
		})
	}
}

// isEncodedData reports whether run is more likely encoded data than a repeated letter, a number or a sequence of words.
func isEncodedData(run string) bool {
	return strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) || isRandom(run)
}

// isReadableText reports whether s is printable text of several words. Encoded credentials and tokens have no spaces.
func isReadableText(s string) bool {
	isUnprintable := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }
	return !strings.ContainsFunc(s, isUnprintable) && (strings.Count(s, " ") >= 2 || utf8.RuneCountInString(s) < len(s)/2)
}
