package container

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"skillmcp/internal/document/office/xmlscan"
)

// Kind is the class of a document.
type Kind int

// The kinds of documents.
const (
	WordProcessing Kind = iota + 1
	Spreadsheet
	Presentation
)

// Format is the file format of a document.
type Format struct {
	Kind           Kind
	IsOpenDocument bool
}

// The causes for which a file is not read. All except ErrNotOffice are wrapped in an error that gives the next step.
var (
	ErrNotOffice = errors.New("the file is not an Office document")
	ErrLegacy    = errors.New("the file has a binary Office format")
	ErrEncrypted = errors.New("the file is encrypted")
	ErrDamaged   = errors.New("the file is damaged or truncated")
	ErrTooLarge  = errors.New("the document exceeds a limit")
)

func newLegacyError(format, extension string) error {
	return fmt.Errorf("%w, %s, which cannot be read directly. Save it as .%s in its application, or convert it with LibreOffice "+
		"(soffice --headless --convert-to %[3]s --outdir converted FILE), and read the result", ErrLegacy, format, extension)
}

func newPasswordError() error {
	return fmt.Errorf("%w with a password. Open it in its application, save a copy without the password, and read the copy", ErrEncrypted)
}

func newDamageError(cause error) error {
	return fmt.Errorf("%w (%w). Download or copy it again, or repair it in its application (Open and Repair) and save a copy",
		ErrDamaged, cause)
}

const openDocumentType = "application/vnd.oasis.opendocument."

// Open identifies a document by its content. maxTextSize is the limit of [Archive.ReserveText].
func Open(ctx context.Context, file io.ReaderAt, size int64, maxTextSize int) (*Archive, error) {
	header := make([]byte, 512)
	length, err := io.NewSectionReader(file, 0, size).ReadAt(header, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	header = header[:length]
	if bytes.HasPrefix(header, []byte(compoundSignature)) {
		return nil, explainCompoundFile(file, size, header)
	}
	reader, err := zip.NewReader(file, size)
	switch {
	case err == nil || errors.Is(err, zip.ErrInsecurePath):
	case isReadError(err):
		return nil, err
	case startsWithOfficePart(header):
		return nil, newDamageError(errors.New("the ZIP directory at its end is missing or invalid"))
	default:
		return nil, ErrNotOffice
	}
	reader.RegisterDecompressor(zip.Deflate, new(decompressorPool).openReader)
	archive := &Archive{ctx: ctx, MaxTextSize: maxTextSize, files: make(map[string]*zip.File, len(reader.File))}
	for _, entry := range reader.File {
		archive.files[normalizeName(entry.Name)] = entry
	}
	if archive.HasPart("mimetype") || archive.HasPart("content.xml") && archive.HasPart("META-INF/manifest.xml") {
		archive.identifyOpenDocument()
	} else {
		archive.identifyOOXML()
	}
	if archive.Format.Kind == 0 {
		archive.fail(ErrNotOffice)
	}
	if err := archive.Err(); err != nil {
		return nil, err
	}
	return archive, nil
}

// startsWithOfficePart reports whether the first entry of a ZIP archive has the name of a part of an Office document.
func startsWithOfficePart(header []byte) bool {
	const nameOffset = 30
	if len(header) < nameOffset || !bytes.HasPrefix(header, []byte("PK\x03\x04")) {
		return false
	}
	name := string(header[nameOffset:])
	for _, prefix := range []string{"[Content_Types].xml", "_rels/", "docProps/", "word/", "xl/", "ppt/"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return strings.HasPrefix(name, "mimetype") && strings.Contains(name, openDocumentType)
}

func (a *Archive) identifyOOXML() {
	a.MainPart = a.ReadRelationships("").PartByType["officeDocument"]
	for _, name := range []string{"word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"} {
		if a.MainPart == "" && a.HasPart(name) && a.HasPart("[Content_Types].xml") {
			a.MainPart = name
		}
	}
	if a.MainPart == "" || strings.HasPrefix(a.MainPart, "visio/") {
		return
	}
	if path.Base(a.MainPart) == "workbook.bin" {
		a.fail(newLegacyError("Excel Binary Workbook (.xlsb)", "xlsx"))
		return
	}
	// Only the root element is read, so that identification takes constant time.
	err := a.readPart(a.MainPart, func(reader io.Reader, _ int) error {
		scanner := xmlscan.New(decodeUTF16(reader), 4<<10)
		for root := range scanner.Children() {
			a.Format.Kind = map[string]Kind{"document": WordProcessing, "workbook": Spreadsheet, "presentation": Presentation}[root]
			return nil
		}
		return cmp.Or(scanner.Err(), errNoElement)
	})
	if err != nil {
		a.fail(newDamageError(fmt.Errorf("part %q: %w", a.MainPart, err)))
	}
}

func (a *Archive) identifyOpenDocument() {
	a.MainPart = "content.xml"
	var mediaType string
	if a.HasPart("mimetype") {
		mediaType = strings.TrimSpace(string(a.ReadBytes("mimetype")))
	}
	isEncrypted := a.HasPart("encrypted-package")
	if a.HasPart("META-INF/manifest.xml") {
		a.ReadOptional("META-INF/manifest.xml", func(scanner *xmlscan.Scanner) {
			for name := range scanner.Descendants() {
				isEncrypted = isEncrypted || name == "encryption-data"
				if mediaType == "" && scanner.GetString("full-path") == "/" {
					mediaType = scanner.GetString("media-type")
				}
			}
		})
	}
	subtype, isOpenDocument := strings.CutPrefix(mediaType, openDocumentType)
	if !isOpenDocument {
		return
	}
	subtype, _, _ = strings.Cut(subtype, "-")
	kinds := map[string]Kind{"text": WordProcessing, "spreadsheet": Spreadsheet, "presentation": Presentation, "graphics": Presentation}
	a.Format = Format{Kind: kinds[subtype], IsOpenDocument: true}
	if isEncrypted {
		a.fail(newPasswordError())
	}
}
