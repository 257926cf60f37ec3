package review

import (
	"bytes"
	"strings"

	"skillmcp/internal/text"
)

// getKanaPattern matches text that was decoded with the right Japanese encoding. Other encodings rarely yield consecutive kana.
var getKanaPattern = text.NewLazyRegexp(`[ぁ-ヶー]{2}`)

// decodeText returns data as UTF-8 with LF line endings, and whether it is valid Unicode text. legacyEncoding is set if data is
// Japanese text in that encoding. Other data is returned as by [decodeBytes].
func decodeText(data []byte) (content, legacyEncoding string, isValid bool) {
	if decoded, err := text.Decode(data); err == nil {
		return normalizeLineEndings(string(decoded)), "", true
	}
	if bytes.IndexByte(data, 0) < 0 {
		for _, label := range []string{"Shift_JIS", "EUC-JP"} {
			if decoded, err := text.DecodeAs(data, label); err == nil && getKanaPattern().MatchString(decoded.Text) {
				return normalizeLineEndings(decoded.Text), label, false
			}
		}
	}
	return decodeBytes(data), "", false
}

// decodeBytes returns data as a shell reads it, without NUL bytes. An invalid byte becomes the Latin-1 character of the same value,
// so that different bytes remain different in a diff.
func decodeBytes(data []byte) string {
	var content strings.Builder
	for data = bytes.ReplaceAll(data, []byte{0}, nil); len(data) > 0; {
		offset := text.FindInvalidByte(data)
		content.Write(data[:offset])
		if offset == len(data) {
			break
		}
		content.WriteRune(rune(data[offset]))
		data = data[offset+1:]
	}
	return normalizeLineEndings(content.String())
}

func normalizeLineEndings(content string) string {
	if strings.Contains(content, "\n") { // a lone CR is part of its line, as it is for a shell
		return strings.ReplaceAll(content, "\r\n", "\n")
	}
	return strings.ReplaceAll(content, "\r", "\n")
}
