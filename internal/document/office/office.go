// Package office extracts the text of Word, Excel, PowerPoint and OpenDocument files. Start at [Extract].
// docs/office.md describes the output.
package office

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/docx"
	"skillmcp/internal/document/office/grid"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/odf"
	"skillmcp/internal/document/office/pptx"
	"skillmcp/internal/document/office/xlsx"
)

// Kind is the class of a document.
type Kind = container.Kind

// The kinds of documents.
const (
	WordProcessing = container.WordProcessing
	Spreadsheet    = container.Spreadsheet
	Presentation   = container.Presentation
)

// The causes for which a file is not read, for [errors.Is]. The message of a returned error also gives the next step,
// except for ErrNotOffice.
var (
	ErrNotOffice = container.ErrNotOffice
	ErrLegacy    = container.ErrLegacy
	ErrEncrypted = container.ErrEncrypted
	ErrDamaged   = container.ErrDamaged
	ErrTooLarge  = container.ErrTooLarge
)

// DefaultMaxTextSize is the default of [Options.MaxTextSize].
const DefaultMaxTextSize = 128 << 20

// Options configures [Extract].
type Options struct {
	// IsPlainText selects only the text that a person would count and proofread, with one paragraph on each line. It omits markup,
	// list labels, comments, hidden text and the descriptions of images.
	IsPlainText bool
	// MaxTextSize is the limit in bytes on the text. A document that exceeds it gives ErrTooLarge. 0 means DefaultMaxTextSize.
	MaxTextSize int
}

// Document is the extracted content of a file.
type Document struct {
	Kind     Kind
	Sections []Section
	// Notes has sentences for the model about how the file was read, and about what was omitted.
	Notes []string
	// Omissions has the notes about content that Sections lacks, such as a damaged slide.
	Omissions []string
}

// Section is a sheet, a slide, or a page of a file that records its page breaks. Any other file has one section with Number 0.
type Section struct {
	// Number is 1-based. Page numbers increase, but have gaps where no block starts on a page.
	Number int
	// Name is the name of a sheet or the title of a slide, on one line.
	Name string
	// Text is valid UTF-8 without a final line break.
	Text string
}

// Extract returns the text of a document, whose format it identifies by content. It returns ErrNotOffice for any other file.
func Extract(ctx context.Context, file io.ReaderAt, size int64, options Options) (_ *Document, err error) {
	defer recoverPanic(&err)
	archive, err := container.Open(ctx, file, size, min(cmp.Or(options.MaxTextSize, DefaultMaxTextSize), container.MaxXMLSize))
	if err != nil {
		return nil, err
	}
	archive.IsPlainText = options.IsPlainText
	document := &Document{Kind: archive.Format.Kind}
	for _, section := range readSections(archive) {
		document.Sections = append(document.Sections, Section{
			Number: section.Number,
			Name:   strings.Join(strings.Fields(repairUTF8(section.Name)), " "),
			Text:   repairUTF8(markup.Render(archive, section.Blocks)),
		})
	}
	if err := archive.Err(); err != nil {
		return nil, err
	}
	document.Notes = archive.GetNotes()
	document.Omissions = archive.GetOmissions()
	return document, nil
}

// recoverPanic converts a panic to an error in err, because the extraction runs in the process of the server.
func recoverPanic(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("the extractor failed on this file (%v). Save a copy in its application, or export it as PDF, and read the result", value)
	}
}

func readSections(archive *container.Archive) []markup.Section {
	switch format := archive.Format; {
	case format.Kind == Spreadsheet:
		return grid.ReadSections(archive, listSheets(archive, false))
	case format.IsOpenDocument:
		return odf.Read(archive)
	case format.Kind == Presentation:
		return pptx.Read(archive)
	}
	return docx.Read(archive)
}

func listSheets(archive *container.Archive, isExact bool) []grid.Entry {
	if archive.Format.IsOpenDocument {
		return odf.ListSheets(archive, isExact)
	}
	return xlsx.ListSheets(archive, isExact)
}

func repairUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
