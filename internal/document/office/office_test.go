package office

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"skillmcp/internal/document/office/officetest"
)

func extractBytes(t *testing.T, content []byte, options Options) (*Document, error) {
	return Extract(t.Context(), bytes.NewReader(content), int64(len(content)), options)
}

// checkText compares the text of all sections, each after "<Number Name>" if it has a number.
func checkText(t *testing.T, parts officetest.Parts, options Options, expected string) *Document {
	t.Helper()
	document, err := extractBytes(t, parts.Zip(), options)
	if err != nil {
		t.Fatal(err)
	}
	var actual strings.Builder
	for _, section := range document.Sections {
		if section.Number != 0 {
			fmt.Fprintf(&actual, "<%d %s>", section.Number, section.Name)
		}
		actual.WriteString(section.Text)
	}
	if actual.String() != expected {
		t.Errorf("the text is:\n%s\nexpected:\n%s", &actual, expected)
	}
	return document
}

func convertToCSV(t *testing.T, content []byte, sheet string) (csv string, notes []string, err error) {
	var out strings.Builder
	notes, err = WriteCSV(t.Context(), bytes.NewReader(content), int64(len(content)), sheet, &out)
	return out.String(), notes, err
}

func checkCSV(t *testing.T, parts officetest.Parts, sheet, expected string) (notes []string) {
	t.Helper()
	actual, notes, err := convertToCSV(t, parts.Zip(), sheet)
	if err != nil || actual != expected {
		t.Errorf("the CSV of %q is %q, %v; expected %q", sheet, actual, err, expected)
	}
	return notes
}

func checkNotes(t *testing.T, notes []string, expected string) {
	t.Helper()
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, expected) }) {
		t.Errorf("the notes %q lack %q", notes, expected)
	}
}

// buildCompoundFile returns a compound file whose root has the entry name, which has the child "WordDocument".
func buildCompoundFile(name string) []byte {
	const sectorSize = 512
	file := bytes.Repeat([]byte{0xff}, 3*sectorSize)
	copy(file, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
	file[30] = 9
	binary.LittleEndian.PutUint32(file[48:], 1) // The directory is in sector 1.
	binary.LittleEndian.PutUint32(file[76:], 0) // The allocation table is in sector 0.
	for index, name := range []string{"Root Entry", name, "WordDocument"} {
		entry := file[2*sectorSize+128*index:]
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(name + "\x00")
		copy(entry, encoded)
		binary.LittleEndian.PutUint32(entry[76:], uint32(index+1))
	}
	return file
}

func TestUnreadableFilesGetCauseAndStep(t *testing.T) {
	valid := officetest.NewDocx(officetest.FormatParagraph("a")).Zip()
	encrypted := officetest.NewOpenDocument("text", "", "")
	encrypted["META-INF/manifest.xml"] = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
	for _, test := range []struct {
		name     string
		content  []byte
		expected error
		step     string
	}{
		{"empty", nil, ErrNotOffice, ""},
		{"other ZIP", officetest.Parts{"a.txt": "a"}.Zip(), ErrNotOffice, ""},
		{"EPUB", officetest.Parts{"mimetype": "application/epub+zip"}.Zip(), ErrNotOffice, ""},
		{"mail with an attachment", buildCompoundFile("__attach"), ErrNotOffice, ""},
		{"doc", buildCompoundFile("WordDocument"), ErrLegacy, "--convert-to docx"},
		{"xls", buildCompoundFile("Workbook"), ErrLegacy, "--convert-to xlsx"},
		{"ppt", buildCompoundFile("PowerPoint Document"), ErrLegacy, "--convert-to pptx"},
		{"xlsb", officetest.Parts{}.AddPart("", "officeDocument", "xl/workbook.bin", "a", "").Zip(), ErrLegacy, "--convert-to xlsx"},
		{"password", buildCompoundFile("EncryptedPackage"), ErrEncrypted, "without the password"},
		{"OpenDocument password", encrypted.Zip(), ErrEncrypted, "without the password"},
		{"rights management", buildCompoundFile("DRMEncryptedTransform"), ErrEncrypted, "Ask its owner"},
		{"truncated", valid[:len(valid)-30], ErrDamaged, "copy it again"},
		{"truncated compound file", buildCompoundFile("Workbook")[:600], ErrDamaged, "copy it again"},
	} {
		_, err := extractBytes(t, test.content, Options{})
		if !errors.Is(err, test.expected) || !strings.Contains(err.Error(), test.step) {
			t.Errorf("%s: the error is %v, expected %v and %q", test.name, err, test.expected, test.step)
		}
	}
}

func TestDamageIsAnErrorOnlyInTheBody(t *testing.T) {
	if _, err := extractBytes(t, officetest.NewDocx("<w:p>").Zip(), Options{}); !errors.Is(err, ErrDamaged) {
		t.Errorf("the error for a damaged body is %v", err)
	}
	parts := officetest.NewDocx(officetest.FormatParagraph("a")).AddPart(documentPart, "comments", "word/comments.xml", "w:comments", "<w:p>")
	checkNotes(t, checkText(t, parts, Options{}, "a").Notes, "word/comments.xml")
}

func TestPartsCanBeUTF16WithOtherNames(t *testing.T) {
	parts := officetest.Parts{}.AddRelationship("", "main", "officeDocument", "text/main%20part.xml")
	encoded, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("<document>" + officetest.FormatParagraph("日本") + "</document>")
	if err != nil {
		t.Fatal(err)
	}
	parts[`Text\Main Part.xml`] = encoded
	checkText(t, parts, Options{}, "日本")
}

// buildOversizedDocument returns a document whose ZIP directory declares a decompressed size.
func buildOversizedDocument(t *testing.T, size uint64) []byte {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	_, typesErr := writer.Create("[Content_Types].xml")
	_, documentErr := writer.CreateRaw(&zip.FileHeader{Name: documentPart, Method: zip.Deflate, UncompressedSize64: size})
	if err := errors.Join(typesErr, documentErr, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func TestExpansionIsLimited(t *testing.T) {
	const repeatedRow = `<table:table><table:table-row table:number-rows-repeated="1000">` +
		`<table:table-cell table:number-columns-repeated="16000"><text:p>a</text:p></table:table-cell></table:table-row></table:table>`
	sharedStrings := officetest.NewXlsx(officetest.Sheet{Content: "<sheetData>" + strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 100) + "</sheetData>"}).
		AddPart(workbookPart, "sharedStrings", "xl/strings.xml", "sst", "<si><t>"+strings.Repeat("a", 30_000)+"</t></si>")
	for name, content := range map[string][]byte{
		"size":           buildOversizedDocument(t, 5<<30),
		"ratio":          buildOversizedDocument(t, 100<<20),
		"nesting":        officetest.NewDocx(strings.Repeat("<w:tbl><w:tr><w:tc>", 400)).Zip(),
		"shared strings": sharedStrings.Zip(),
		"spans":          officetest.NewDocx("<w:tbl>" + strings.Repeat("<w:tr>"+formatCell(`<w:gridSpan w:val="2000000000"/>`, "")+"</w:tr>", 10) + "</w:tbl>").Zip(),
		"repeated sheet": officetest.NewOpenDocument("spreadsheet", "", repeatedRow).Zip(),
		"repeated table": officetest.NewOpenDocument("text", "", repeatedRow).Zip(),
	} {
		if _, err := extractBytes(t, content, Options{MaxTextSize: 1 << 18}); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

func TestMemoryOfObjectsIsLimited(t *testing.T) {
	const table = `<table:table><table:table-row table:number-rows-repeated="1000">` +
		`<table:table-cell table:number-columns-repeated="16000"><text:p>a</text:p></table:table-cell></table:table-row></table:table>`
	for _, kind := range []string{"text", "spreadsheet"} {
		_, err := extractBytes(t, officetest.NewOpenDocument(kind, "", table).Zip(), Options{MaxTextSize: 1 << 30})
		if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "of memory") {
			t.Errorf("%s: the error is %v", kind, err)
		}
	}
}

func TestExtractStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	content := newTableDocument().Zip()
	if _, err := Extract(ctx, bytes.NewReader(content), int64(len(content)), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func listSamples() []officetest.Parts {
	return []officetest.Parts{
		newTableDocument(), newAnnotatedDocument(), newWorkbook(typedCells), newGraphicPresentation(), newOpenDocumentText(), newOpenDocumentSheet(),
	}
}

// checkInvariants checks that content gives bounded UTF-8 text or a documented error.
func checkInvariants(t *testing.T, content []byte) {
	const limit = 1 << 16
	document, err := extractBytes(t, content, Options{MaxTextSize: limit, IsPlainText: len(content)%4 == 0})
	if err != nil {
		if !slices.ContainsFunc([]error{ErrNotOffice, ErrLegacy, ErrEncrypted, ErrDamaged, ErrTooLarge}, func(cause error) bool { return errors.Is(err, cause) }) {
			t.Fatalf("undocumented error: %v", err)
		}
		return
	}
	for _, section := range document.Sections {
		if !utf8.ValidString(section.Text) || len(section.Text) > 32*limit {
			t.Fatalf("invalid text of %d bytes: %.100q", len(section.Text), section.Text)
		}
	}
}

func TestAnyAttributeValueGivesTextOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{"", "0", "-1", "1", "9", "2147483647", "-2147483648", "XFD1048576", "A0:A0", "\xff", "."}
	for range 30 {
		for _, parts := range listSamples() {
			for _, name := range slices.Sorted(maps.Keys(parts)) {
				segments := strings.Split(parts[name], `"`)
				for index := 1; index < len(segments) && !strings.HasSuffix(name, ".rels"); index += 2 {
					if random.IntN(4) == 0 {
						segments[index] = values[random.IntN(len(values))]
					}
				}
				parts[name] = strings.Join(segments, `"`)
			}
			checkInvariants(t, parts.Zip())
		}
	}
}

// FuzzPart replaces one part of a sample, because a mutation of the archive rarely passes the checksum.
func FuzzPart(f *testing.F) {
	for index, parts := range listSamples() {
		for name, content := range parts {
			if strings.HasSuffix(name, ".xml") {
				f.Add(uint8(index), name, content)
			}
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, name, content string) {
		samples := listSamples()
		parts := samples[int(index)%len(samples)]
		if _, exists := parts[name]; exists {
			parts[name] = content
		}
		checkInvariants(t, parts.Zip())
	})
}

func FuzzContainer(f *testing.F) {
	f.Add(buildCompoundFile("Workbook"))
	f.Add(newTableDocument().Zip())
	f.Fuzz(checkInvariants)
}
