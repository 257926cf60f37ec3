package xlsx

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// stringTable has the shared strings in one buffer.
type stringTable struct {
	text []byte
	ends []uint32
}

func (t *stringTable) read(archive *container.Archive, scanner *xmlscan.Scanner) {
	for name := range scanner.Children() {
		if name != "si" {
			continue
		}
		t.text = appendRichText(t.text, archive, scanner)
		t.ends = append(t.ends, uint32(len(t.text)))
		// The strings count towards the limit when a cell uses them. This only bounds the table.
		if size := len(t.text) + 4*len(t.ends); size > archive.MaxTextSize {
			archive.ReserveText(size)
		}
	}
}

func (t *stringTable) getString(index int) (text []byte, exists bool) {
	switch {
	case index < 0 || index >= len(t.ends):
		return nil, false
	case index == 0:
		return t.text[:t.ends[0]], true
	}
	return t.text[t.ends[index-1]:t.ends[index]], true
}

// appendRichText appends the text of a string item without its phonetic runs.
func appendRichText(out []byte, archive *container.Archive, scanner *xmlscan.Scanner) []byte {
	var paragraph *markup.Paragraph
	for name := range scanner.Children() {
		switch name {
		case "t":
			out = decodeEscapes(scanner.AppendText(out), len(out))
		case "r":
			if paragraph == nil {
				paragraph = markup.NewParagraph(archive)
			}
			readRun(scanner, paragraph)
		}
	}
	if paragraph == nil {
		return out
	}
	return append(out, paragraph.Finish()...)
}

func readRun(scanner *xmlscan.Scanner, paragraph *markup.Paragraph) {
	var style markup.Style
	for name := range scanner.Descendants() {
		switch name {
		case "strike":
			style.IsStruck = scanner.GetBool("val", true)
		case "vertAlign":
			style.Script = markup.ParseScript(scanner.GetString("val"))
		case "t":
			paragraph.Write(string(decodeEscapes(scanner.AppendText(nil), 0)), style)
		}
	}
}

// decodeEscapes decodes the _xHHHH_ escapes of text[start:] in place, and removes carriage returns.
func decodeEscapes(text []byte, start int) []byte {
	const escapeSize = len("_xHHHH_")
	if bytes.IndexByte(text[start:], '_') < 0 && bytes.IndexByte(text[start:], '\r') < 0 {
		return text
	}
	parseEscape := func(input []byte) (rune, bool) {
		if len(input) < escapeSize || input[0] != '_' || input[1] != 'x' || input[escapeSize-1] != '_' {
			return 0, false
		}
		code, err := strconv.ParseUint(string(input[2:escapeSize-1]), 16, 16)
		return rune(code), err == nil
	}
	out := text[:start]
	for input := text[start:]; len(input) > 0; {
		character, isEscape := parseEscape(input)
		if !isEscape {
			if input[0] != '\r' {
				out = append(out, input[0])
			}
			input = input[1:]
			continue
		}
		input = input[escapeSize:]
		if low, hasNext := parseEscape(input); hasNext && utf16.IsSurrogate(character) {
			character, input = utf16.DecodeRune(character, low), input[escapeSize:]
		}
		if character != '\r' && character != 0 {
			out = utf8.AppendRune(out, character)
		}
	}
	return out
}
