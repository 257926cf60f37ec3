package document

import (
	"strings"
	"testing"

	"skillmcp/internal/document/office"
	"skillmcp/internal/document/pdf"
)

func TestPDFTextExplainsEachIncompletePage(t *testing.T) {
	extracted := newPDFText([]pdf.Page{
		{Number: 1, Text: "first", Notes: []string{"It has an attachment."}}, {Number: 2}, {Number: 3, IsDamaged: true},
		{Number: 4, Text: "partial", IsDamaged: true}, {Number: 5, Text: "stamp", IsScan: true},
	})
	expected := "may be missing: 3-4\nIt has an attachment.\n\n[Page 1]\nfirst\n\n[Page 2]\n[This page has no text, and may be a scan.]\n\n" +
		"[Page 3]\n[This page is damaged, and no text could be read.]\n\n[Page 4]\npartial\n\n" +
		"[Page 5]\n[This page is a scan. The text below is not all that it shows.]\nstamp"
	if !strings.HasSuffix(extracted.Content, expected) {
		t.Errorf("the text is %q, expected the suffix %q", extracted.Content, expected)
	}
	for _, expected := range []string{"may be missing: 3-4", "It has an attachment.", `2 of its 5 pages`, `pages "2,5"`} {
		if omissions := strings.Join(extracted.Omissions, " "); !strings.Contains(omissions, expected) {
			t.Errorf("the omissions are %q, expected %q", omissions, expected)
		}
	}
}

func TestSectionsRecordTheirFirstLine(t *testing.T) {
	extracted := newOfficeText(&office.Document{
		Kind: office.Presentation, Notes: []string{"One.", "Two."},
		Sections: []office.Section{{Number: 1, Name: "Plan", Text: "a\n\nb"}, {Number: 2}, {Number: 3, Text: "c\nd"}},
	})
	lines := strings.Split(extracted.Content, "\n")
	for index, expected := range map[int]string{0: "[Slide 1: Plan]\na", 2: "[Slide 3]\nc"} {
		line := extracted.Sections[index].FirstLine
		if actual := strings.Join(lines[line-2:line], "\n"); actual != expected {
			t.Errorf("line %d and the line before it are %q, expected %q", line, actual, expected)
		}
	}
}

func TestCheckBinaryFormatNamesFormat(t *testing.T) {
	for _, c := range []struct{ path, sample, expected string }{
		{"a.HEIC", "\x00\x00\x00\x18ftypheic", "a HEIC or AVIF image; ask the user for a JPEG"},
		{"a.mp4", "\x00\x00\x00\x18ftypisom", "audio or video"},
		{"a.ttf", "\x00\x01\x00\x00\x00", "a font"},
		{"a.txt", "wOF2\x00\x01", "a font"},
		{"a.zip", "PK\x03\x04\x00", "a ZIP archive; extract it"},
		{"a.pages", "PK\x03\x04\x00", "iWork"},
		{"a.tgz", "\x1F\x8B\x08\x00", "compressed"},
		{"a.tar", strings.Repeat("\x00", 257) + "ustar", "a tar archive"},
		{"a.xlsx", "\x00\x00", "damaged, incomplete or encrypted"},
		{"a.docx", "", "0 bytes"},
		{"a.doc", `{\rtf1`, "--convert-to docx"},
		{"a.png", "\x89PNG\r\n\x1A\n\x00", "an image; read_file shows it"},
		{"a.txt", "", ""},
		{"a.do", "\x00\x00", ""},
		{"a.xls", "name,price", ""},
		{"a.txt", "MZ is a signature", ""},
		{"a.pdf", "\xFF\xFEa\x00", ""},
	} {
		err := CheckBinaryFormat(c.path, []byte(c.sample))
		if (err == nil) != (c.expected == "") || err != nil && !strings.Contains(err.Error(), c.expected) {
			t.Errorf("CheckBinaryFormat(%q, %q) = %v, expected %q", c.path, c.sample, err, c.expected)
		}
	}
}
