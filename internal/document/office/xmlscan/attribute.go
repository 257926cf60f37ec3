package xmlscan

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// attribute has the offsets of a local name and a value in the scanner's buffer. They are valid until the next token is read.
type attribute struct{ nameStart, nameEnd, valueStart, valueEnd int32 }

// GetRaw returns the undecoded value of the current element's attribute with the local name, or nil.
// Like all attribute methods, it must be called before the element's content is read.
func (s *Scanner) GetRaw(name string) []byte {
	for _, attribute := range s.attributes {
		if isEqual(s.buffer[attribute.nameStart:attribute.nameEnd], name) {
			return s.buffer[attribute.valueStart:attribute.valueEnd]
		}
	}
	return nil
}

// GetString returns the value of an attribute, or "".
func (s *Scanner) GetString(name string) string {
	var buffer [64]byte
	return string(appendDecoded(buffer[:0], s.GetRaw(name)))
}

// GetPrefixed is like [Scanner.GetString], but matches only an attribute that has a prefix, to distinguish r:id from id.
func (s *Scanner) GetPrefixed(name string) string {
	for _, attribute := range s.attributes {
		if s.buffer[attribute.nameStart-1] == ':' && string(s.buffer[attribute.nameStart:attribute.nameEnd]) == name {
			return string(appendDecoded(nil, s.buffer[attribute.valueStart:attribute.valueEnd]))
		}
	}
	return ""
}

// GetInt returns the value of an attribute, or fallback if it is not a 32-bit integer.
func (s *Scanner) GetInt(name string, fallback int) int {
	return ParseInt(s.GetRaw(name), fallback)
}

// ParseInt returns the value of text, or fallback if it is not a 32-bit integer. Unlike [strconv.Atoi], it needs no string.
func ParseInt(text []byte, fallback int) int {
	sign, value := 1, 0
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	for _, character := range text {
		if value = value*10 + int(character-'0'); character-'0' > 9 || value > math.MaxInt32 {
			return fallback
		}
	}
	if len(text) == 0 {
		return fallback
	}
	return sign * value
}

// GetBool returns the value of an attribute, or fallback if it is absent or not a boolean.
func (s *Scanner) GetBool(name string, fallback bool) bool {
	switch string(s.GetRaw(name)) {
	case "1", "true", "on":
		return true
	case "0", "false", "off":
		return false
	}
	return fallback
}

// appendDecoded appends raw to out with its character references and predefined entities decoded. Other entities stay as written.
func appendDecoded(out, raw []byte) []byte {
	const maxReferenceLength = 16
	for {
		start := bytes.IndexByte(raw, '&')
		if start < 0 {
			return append(out, raw...)
		}
		out = append(out, raw[:start]...)
		raw = raw[start+1:]
		character := '&'
		if end := bytes.IndexByte(raw[:min(len(raw), maxReferenceLength)], ';'); end > 0 {
			if decoded, isValid := decodeEntity(string(raw[:end])); isValid {
				character, raw = decoded, raw[end+1:]
			}
		}
		out = utf8.AppendRune(out, character)
	}
}

func decodeEntity(name string) (character rune, isValid bool) {
	switch name {
	case "amp":
		return '&', true
	case "lt":
		return '<', true
	case "gt":
		return '>', true
	case "quot":
		return '"', true
	case "apos":
		return '\'', true
	}
	digits, isNumeric := strings.CutPrefix(name, "#")
	base := 10
	if hexDigits, isHex := strings.CutPrefix(digits, "x"); isHex {
		digits, base = hexDigits, 16
	}
	code, err := strconv.ParseUint(digits, base, 21)
	return rune(code), isNumeric && err == nil
}
