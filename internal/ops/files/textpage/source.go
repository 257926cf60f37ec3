// Package textpage returns pages and line ranges of a text of any size. Start at [NewSource] and [Source.ReadPage].
package textpage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"skillmcp/internal/text"
)

// SampleSize is the number of leading bytes of a file from which its type and its line ending are determined.
const SampleSize = 32 << 10

// Source is the content of a text file as UTF-8. Its offsets count the bytes of that content, without a byte-order mark.
// A source serves one read.
type Source struct {
	file     *io.SectionReader // the bytes after the byte-order mark
	encoding encoding.Encoding // nil for UTF-8, whose offsets are positions in file
	size     int
	// replacesInvalid is true if the caller named an encoding. Otherwise invalid bytes are an error.
	replacesInvalid bool
	lineEnding      byte
	// skippedSize and skippedLineCount describe the lines before the selection, so that they are scanned only once.
	skippedSize, skippedLineCount int
}

// NewStringSource returns a source for content, which is valid UTF-8.
func NewStringSource(content string) *Source {
	file := io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
	return &Source{file: file, size: len(content), replacesInvalid: true, lineEnding: '\n'}
}

// NewSource returns a source for file, which starts with sample. label, which may be empty, is the parameter encoding of a tool.
// It applies only if the file has no byte-order mark and is not evidently UTF-8, so that one label serves a directory of mixed files.
func NewSource(file *io.SectionReader, sample []byte, label string) (*Source, error) {
	mark, selected, err := text.SelectEncoding(sample, label)
	if err != nil {
		return nil, err
	}
	size := file.Size() - int64(len(mark))
	s := &Source{file: io.NewSectionReader(file, int64(len(mark)), size), size: int(size), replacesInvalid: label != "", lineEnding: '\n'}
	if selected != nil && (mark != "" || !isNonASCIIUTF8(sample)) {
		s.encoding = selected
		size, err = io.Copy(io.Discard, s.openAt(0))
		s.size = int(size)
	}
	if bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(sample, '\r') >= 0 { // classic Mac OS uses CR line endings
		s.lineEnding = '\r'
	}
	return s, err
}

// isNonASCIIUTF8 reports whether sample is UTF-8 with a multibyte character. sample may end inside a character.
func isNonASCIIUTF8(sample []byte) bool {
	if len(sample) == SampleSize {
		sample = sample[:text.FindRuneStart(string(sample), SampleSize-1)]
	}
	return utf8.Valid(sample) && utf8.RuneCount(sample) < len(sample) && bytes.IndexByte(sample, 0) < 0
}

// openAt returns a reader of the content from offset. Only UTF-8 can be read without decoding the preceding bytes.
func (s *Source) openAt(offset int) io.Reader {
	if s.encoding == nil {
		return io.NewSectionReader(s.file, int64(offset), s.file.Size()-int64(offset))
	}
	reader := s.encoding.NewDecoder().Reader(io.NewSectionReader(s.file, 0, s.file.Size()))
	_, _ = io.CopyN(io.Discard, reader, int64(offset)) // The next read returns the same error.
	return reader
}

// scanLines reads the content from s.skippedSize up to maxOffset, or up to the start of the 1-based line maxLine if that comes first.
// It returns the offset at which it stopped, and the number of the line that contains that offset.
func (s *Source) scanLines(maxOffset, maxLine int) (offset, line int, err error) {
	offset = s.skippedSize
	reader := io.LimitReader(s.openAt(offset), int64(maxOffset-offset))
	buffer := make([]byte, min(s.size+1, 256<<10))
	for line = s.skippedLineCount + 1; line < maxLine && err == nil; {
		var length int
		length, err = reader.Read(buffer)
		chunk := buffer[:length]
		if count := bytes.Count(chunk, []byte{s.lineEnding}); line+count < maxLine {
			line += count
			offset += length
			continue
		}
		for ; line < maxLine; line++ {
			chunk = chunk[bytes.IndexByte(chunk, s.lineEnding)+1:]
		}
		offset += length - len(chunk)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return offset, line, err
}

// findLineNumber returns the 1-based number of the line that contains offset.
func (s *Source) findLineNumber(offset int) (int, error) {
	_, line, err := s.scanLines(offset, math.MaxInt)
	return line, err
}

// validateText returns data, the content at offset, as valid text. It replaces NUL and invalid bytes if s.replacesInvalid is set,
// and otherwise returns an error that names the retry.
func (s *Source) validateText(data string, offset int) (valid string, hasReplacements bool, err error) {
	const kanjiEscape = "\x1B$B" // ISO-2022-JP has only ASCII bytes, so it would pass as UTF-8.
	if index := strings.Index(data, kanjiEscape); index >= 0 && !s.replacesInvalid && s.encoding == nil {
		return "", false, s.newLineError(offset+index, "the text is ISO-2022-JP", `retry with encoding "iso-2022-jp", or with "utf-8" for its bytes`)
	}
	if utf8.ValidString(data) && strings.IndexByte(data, 0) < 0 {
		return data, s.encoding != nil && strings.ContainsRune(data, utf8.RuneError), nil
	}
	if s.replacesInvalid {
		return strings.ToValidUTF8(strings.ReplaceAll(data, "\x00", "\xFF"), "\uFFFD"), true, nil
	}
	index := strings.IndexByte(data, 0)
	cause := "a NUL byte was found, so the file is binary or UTF-16 without a byte-order mark"
	fix := `if it is text, retry with encoding "utf-16le", or with "utf-8" to replace such bytes`
	if index < 0 {
		index = text.FindInvalidByte([]byte(data))
		cause = fmt.Sprintf("byte 0x%02X is not UTF-8", data[index])
		fix = `retry with encoding "shift_jis" for Japanese, "windows-1252" for Western text, or another label; "utf-8" replaces such bytes`
	}
	return "", false, s.newLineError(offset+index, cause, fix)
}

// newLineError returns an error for the line that contains offset.
func (s *Source) newLineError(offset int, cause, fix string) error {
	line, err := s.findLineNumber(offset)
	return cmp.Or[error](err, &text.LineError{Line: line, Cause: cause, Fix: fix})
}

// ReadAll returns the whole content with LF in place of CR line endings, and without embedded base64. Line numbers are preserved.
// It returns an error if the content is over maxSize bytes.
func (s *Source) ReadAll(maxSize int) (content string, hasReplacements bool, err error) {
	if s.size > maxSize {
		return "", false, fmt.Errorf("the text is %s, over the limit of %s; read_file reads it in pages",
			text.FormatSize(int64(s.size)), text.FormatSize(int64(maxSize)))
	}
	data := make([]byte, s.size)
	length, err := io.ReadFull(s.openAt(0), data)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) { // The file may have been truncated since it was opened.
		return "", false, err
	}
	content, hasReplacements, err = s.validateText(string(data[:length]), 0)
	return removeBase64(strings.ReplaceAll(content, string(s.lineEnding), "\n")), hasReplacements, err
}
