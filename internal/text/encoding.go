package text

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

const (
	encodingExamples = "such as shift_jis, gbk, euc-kr, windows-1252 or utf-16le"
	// sampleSize is the number of bytes from which [EncodeSuffix] detects the encoding and the line ending. It is even, for UTF-16.
	sampleSize = 64 << 10
)

// byteOrderMarks maps each byte-order mark to the label of its encoding.
var byteOrderMarks = map[string]string{"\xEF\xBB\xBF": "utf-8", "\xFF\xFE": "utf-16le", "\xFE\xFF": "utf-16be"}

// labelAliases maps common Python names, which the tools of skills accept, to the labels of the Encoding Standard.
var labelAliases = map[string]string{"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "latin-1": "latin1", "utf-16-le": "utf-16le"}

// EncodedText is the content of a text file, which can be edited without a change to its other bytes.
type EncodedText struct {
	// Text is the content as UTF-8, without a byte-order mark.
	Text string

	byteOrderMark string
	data          []byte // the bytes after byteOrderMark
	label         string
	encoding      encoding.Encoding
}

// Replacement replaces the bytes from offset Start to offset End of a UTF-8 string with Text.
type Replacement struct {
	Start, End int
	Text       string
}

// HasByteOrderMark reports whether data starts with the byte-order mark of UTF-8 or UTF-16.
func HasByteOrderMark(data []byte) bool {
	mark, _, _ := SelectEncoding(data, "") // An empty label is always valid.
	return mark != ""
}

// SelectEncoding returns the byte-order mark at the start of data and its encoding, or else "" and the encoding called label.
// label is the parameter encoding of a tool. The encoding is nil for UTF-8, which is the default.
func SelectEncoding(data []byte, label string) (byteOrderMark string, _ encoding.Encoding, _ error) {
	for mark, markLabel := range byteOrderMarks {
		if bytes.HasPrefix(data, []byte(mark)) {
			byteOrderMark = mark
			label = markLabel
		}
	}
	selected, err := htmlindex.Get(cmp.Or(labelAliases[strings.ToLower(label)], label, "utf-8"))
	if err != nil {
		return "", nil, fmt.Errorf("encoding must be a label %s, not %s", encodingExamples, Quote(label))
	}
	if selected == unicode.UTF8 {
		selected = nil
	}
	return byteOrderMark, selected, nil
}

// DecodeAs decodes data in the encoding that [SelectEncoding] selects for label.
// If data is not text in that encoding, the error is a [*LineError].
func DecodeAs(data []byte, label string) (*EncodedText, error) {
	mark, selected, err := SelectEncoding(data, label)
	if err != nil {
		return nil, err
	}
	t := &EncodedText{byteOrderMark: mark, data: data[len(mark):], encoding: cmp.Or(selected, unicode.UTF8)}
	t.label, _ = htmlindex.Name(t.encoding) // Name fails only for an encoding that is not from Get.
	decoded, err := t.encoding.NewDecoder().Bytes(t.data)
	if err != nil {
		return nil, NewLineError(1, err)
	}
	t.Text = string(decoded)
	return t, t.checkDecoding()
}

// checkDecoding returns an error if t.encoding is evidently not the encoding of t.data.
func (t *EncodedText) checkDecoding() error {
	const fix = "if the file is text, pass its encoding in the parameter encoding, " + encodingExamples
	newError := func(offset int, cause string) error {
		return &LineError{Line: FindLineNumber([]byte(t.Text), offset), Cause: cause, Fix: fix}
	}
	if offset := strings.IndexByte(t.Text, 0); offset >= 0 {
		return newError(offset, nulCause)
	}
	isUnicode := strings.HasPrefix(t.label, "utf-")
	switch offset := strings.IndexRune(t.Text, utf8.RuneError); {
	case t.label == "utf-8" && !utf8.Valid(t.data):
		return newError(FindInvalidByte(t.data), "the file is not valid UTF-8")
	case !isUnicode && findNonASCIIByte(t.data) >= 0 && utf8.Valid(t.data):
		return &LineError{Line: 1, Cause: "the file is UTF-8, not " + t.label, Fix: "omit encoding"}
	case !isUnicode && offset >= 0:
		return newError(offset, "the file is not valid "+t.label)
	}
	return nil
}

func findNonASCIIByte(data []byte) int {
	return slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf })
}

// encodeString returns s in the encoding of t, or an error that names the first character that the encoding lacks.
func (t *EncodedText) encodeString(s string) ([]byte, error) {
	encoder := t.encoding.NewEncoder()
	data, err := encoder.Bytes([]byte(s))
	if err == nil {
		return data, nil
	}
	for _, r := range s {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, fmt.Errorf("%s cannot represent the character %#U; use another character", t.label, r)
		}
	}
	return nil, err
}

// EncodeReplacements returns the bytes of the file after replacements, which are sorted and do not overlap.
// It copies the other bytes, because some characters have several representations in one encoding.
func (t *EncodedText) EncodeReplacements(replacements []Replacement) ([]byte, error) {
	result := append(make([]byte, 0, len(t.data)), t.byteOrderMark...)
	decoder := t.encoding.NewDecoder()
	buffer := make([]byte, len(t.Text))
	remaining := t.data
	// consumeText returns the bytes that encode the next length bytes of t.Text. The decoder stops when its output buffer is full.
	consumeText := func(length int) (consumed []byte) {
		_, count, _ := decoder.Transform(buffer[:length], remaining, true)
		consumed, remaining = remaining[:count], remaining[count:]
		return consumed
	}
	offset := 0
	for _, replacement := range replacements {
		encoded, err := t.encodeString(replacement.Text)
		if err != nil {
			return nil, err
		}
		result = append(result, consumeText(replacement.Start-offset)...)
		result = append(result, encoded...)
		consumeText(replacement.End - replacement.Start)
		offset = replacement.End
	}
	result = append(result, remaining...)
	// In a stateful encoding such as ISO-2022-JP, inserted bytes can change the meaning of the bytes after them.
	decoded, err := t.encoding.NewDecoder().Bytes(result[len(t.byteOrderMark):])
	if err != nil || string(decoded) != ApplyReplacements(t.Text, replacements) {
		return nil, fmt.Errorf("the change cannot be stored in %s without altering other text; convert the file to UTF-8", t.label)
	}
	return result, nil
}

// ApplyReplacements returns s after replacements, which are sorted and do not overlap.
func ApplyReplacements(s string, replacements []Replacement) string {
	var result strings.Builder
	offset := 0
	for _, replacement := range replacements {
		result.WriteString(s[offset:replacement.Start])
		result.WriteString(replacement.Text)
		offset = replacement.End
	}
	result.WriteString(s[offset:])
	return result.String()
}

// EncodeSuffix returns suffix in the encoding and with the line endings of existing, the file to which it will be appended.
// label is as in [DecodeAs]. It reads only a sample of existing, so that its cost does not grow with each append.
func EncodeSuffix(existing io.Reader, suffix, label string) ([]byte, error) {
	sample, err := readSample(existing, findNonASCIIByte([]byte(suffix)) >= 0)
	if err != nil {
		return nil, err
	}
	decoded, err := DecodeAs(sample, label)
	// A full sample may end inside a character.
	for cutCount := 1; err != nil && len(sample) == sampleSize && cutCount < utf8.UTFMax; cutCount++ {
		decoded, err = DecodeAs(sample[:sampleSize-cutCount], label)
	}
	if lineErr, ok := errors.AsType[*LineError](err); ok { // The line number is relative to the sample.
		return nil, WithFix(errors.New(lineErr.Cause), lineErr.Fix)
	}
	if err != nil {
		return nil, err
	}
	if len(sample) == sampleSize { // A full sample may also end inside a CRLF.
		decoded.Text = strings.TrimSuffix(decoded.Text, "\r")
	}
	if ending := FindLastLineEnding(decoded.Text); ending != "" {
		suffix = strings.ReplaceAll(NormalizeLineEndings(suffix), "\n", ending)
	}
	return decoded.encodeString(suffix)
}

// readSample returns the first sampleSize bytes of file. If skipsASCII is true, the sample instead starts near the first
// non-ASCII byte, because only such bytes distinguish UTF-8 from other encodings.
func readSample(file io.Reader, skipsASCII bool) ([]byte, error) {
	reader := bufio.NewReaderSize(file, sampleSize)
	for {
		sample, err := reader.Peek(sampleSize)
		if errors.Is(err, io.EOF) {
			return sample, nil
		}
		if err != nil || !skipsASCII || findNonASCIIByte(sample[:sampleSize/2]) >= 0 {
			return sample, err
		}
		_, _ = reader.Discard(sampleSize / 2) // The bytes are buffered, so Discard cannot fail.
	}
}
