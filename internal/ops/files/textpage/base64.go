package textpage

import (
	"bufio"
	"strings"
)

const (
	// minRunSize is the minimum size of omitted base64. It is larger than a hash, a token or an SSH key.
	minRunSize = 1000
	// minDataURISize is the minimum size of omitted base64 in a data URI.
	minDataURISize = 200
	// minLineSize is the minimum length of a line of wrapped base64. MIME uses 76 characters, PEM 64 and Ruby 60.
	minLineSize = 60
	// maxIndentSize is the maximum indentation of a line of wrapped base64, as in YAML.
	maxIndentSize = 40
	// lookaheadSize is the number of bytes after the end of a page that suffice to recognize a run that starts in the page.
	lookaheadSize = 2 * minRunSize
	// visiblePrefixSize is the number of leading characters of a run that are kept, because they identify the file type.
	visiblePrefixSize = 16
)

// lineSeparators lists the separators of wrapped base64. The last two occur in JSON strings and in XML.
var lineSeparators = [...]string{"\n", "\r\n", `\n`, "&#10;"}

// characterEscapes lists the forms that + and / have in JSON strings, in URLs and in XML.
var characterEscapes = [...]string{`\/`, `\u002B`, `\u002b`, "%2B", "%2F", "&#43;", "&#x2B;"}

// isBase64Byte reports whether b is in the standard or the URL-safe alphabet.
func isBase64Byte(b byte) bool {
	return b|0x20-'a' < 26 || b-'0' < 10 || b == '+' || b == '/' || b == '-' || b == '_'
}

// measureLine returns the size in bytes of the base64 characters at the start of s.
func measureLine(s string) (size int) {
	for size < len(s) {
		if isBase64Byte(s[size]) {
			size++
		} else if escapeSize := measureEscape(s[size:]); escapeSize > 0 {
			size += escapeSize
		} else {
			break
		}
	}
	return size
}

// measureEscape returns the size of the element of characterEscapes at the start of s, which is not empty, or 0.
func measureEscape(s string) int {
	if s[0] != '\\' && s[0] != '%' && s[0] != '&' {
		return 0
	}
	for _, escape := range characterEscapes {
		if strings.HasPrefix(s, escape) {
			return len(escape)
		}
	}
	return 0
}

// measureBase64 returns the size of the run of base64 at the start of s. The run continues across a line separator if a full line of
// base64 follows. The short last line is not part of the run, because it cannot be distinguished from a word.
func measureBase64(s string) int {
	for size := measureLine(s); ; {
		previousSize := size
		for _, separator := range lineSeparators {
			rest, hasSeparator := strings.CutPrefix(s[size:], separator)
			line := strings.TrimLeft(rest, " \t")
			if hasSeparator && len(rest)-len(line) <= maxIndentSize && measureLine(line) >= minLineSize {
				size = len(s) - len(line) + measureLine(line)
				break
			}
		}
		if size == previousSize {
			return size
		}
	}
}

// findBase64 returns the offset of the first run of base64 in s that starts at or after start, and before end.
func findBase64(s string, start, end int) (offset int, found bool) {
	for offset = start; offset < min(end, len(s)); offset++ {
		size := measureLine(s[offset:])
		if size >= minLineSize {
			size = measureBase64(s[offset:])
			isDataURI := size >= minDataURISize && strings.HasSuffix(s[:offset], ";base64,")
			if isDataURI || size >= minRunSize && hasBase64Distribution(s[offset:offset+minRunSize]) {
				return offset, true
			}
		}
		offset += size
	}
	return 0, false
}

// hasBase64Distribution reports whether run mixes letter cases and digits as base64 does. Hex, DNA and lists of paths or names do not.
func hasBase64Distribution(run string) bool {
	var upperCount, lowerCount, digitCount, wordSeparatorCount int
	for _, b := range []byte(run) {
		switch {
		case b == '-' || b == '_':
			wordSeparatorCount++
		case b >= 'a':
			lowerCount++
		case b >= 'A':
			upperCount++
		case b >= '0':
			digitCount++
		}
	}
	return upperCount >= len(run)/4 && lowerCount >= len(run)/50 && digitCount > 0 && wordSeparatorCount <= len(run)/16
}

// skipBase64 discards the run of base64 at the start of reader, and returns its size.
func skipBase64(reader *bufio.Reader) (total int) {
	for {
		buffered, _ := reader.Peek(reader.Size()) // After a read error, the run ends and the caller's next read fails.
		size := measureBase64(string(buffered))
		_, _ = reader.Discard(size)
		total += size
		// The run may continue only if too little was buffered to measure the next line.
		if size == 0 || len(buffered)-size > 2*minLineSize {
			return total
		}
	}
}

// removeBase64 returns s with each run of base64 replaced by the line breaks in that run.
func removeBase64(s string) string {
	var result strings.Builder
	for {
		offset, found := findBase64(s, 0, len(s))
		if !found && result.Len() == 0 {
			return s
		}
		if !found {
			return result.String() + s
		}
		end := offset + measureBase64(s[offset:])
		result.WriteString(s[:offset] + "…" + strings.Repeat("\n", strings.Count(s[offset:end], "\n")))
		s = s[end:]
	}
}
