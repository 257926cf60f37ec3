package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"skillmcp/internal/document/office"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

var errOfficeTimeout = fmt.Errorf("time limit of %s exceeded; ask the user for a smaller file", extractionTimeout)

// extractOffice returns the text of the Office file, which must implement [io.ReaderAt].
func (r *Reader) extractOffice(ctx context.Context, file *safefs.File, isPlain bool) (*Text, error) {
	release, err := r.officeSlots.Acquire(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, extractionTimeout, errOfficeTimeout)
	defer cancel()
	extracted, err := office.Extract(ctx, file.File.(io.ReaderAt), file.Info.Size(), office.Options{IsPlainText: isPlain})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	return newOfficeText(extracted), nil
}

// WriteCSV writes the sheet or table of the Office file that sheet names to out, and returns notes about it.
// file must implement [io.ReaderAt].
func WriteCSV(ctx context.Context, file *safefs.File, sheet string, out io.Writer) (notes []string, err error) {
	reader := file.File.(io.ReaderAt)
	notes, err = office.WriteCSV(ctx, reader, file.Info.Size(), sheet, out)
	if !errors.Is(err, ErrNotDocument) {
		return notes, err
	}
	sample := make([]byte, 512)
	length, _ := reader.ReadAt(sample, 0) // A read error leaves the format unknown.
	return nil, cmp.Or(CheckBinaryFormat(file.Path, sample[:length]), errors.New("the file is not a workbook or another Office file"))
}

// newOfficeText returns the text of extracted, with a label for each page, slide or sheet.
func newOfficeText(extracted *office.Document) *Text {
	t := &Text{plainTextNotes: extracted.Notes, Omissions: extracted.Omissions}
	summary, unit := "The text of a document", "page"
	switch extracted.Kind {
	case office.Spreadsheet:
		summary, unit = "The cells of a workbook of "+text.FormatCount(len(extracted.Sections), "sheet"), "sheet"
	case office.Presentation:
		summary, unit = "The text of a presentation of "+text.FormatCount(len(extracted.Sections), "slide"), "slide"
	}
	var imageSections []int
	for _, source := range extracted.Sections {
		section := Section{Text: source.Text}
		if source.Number > 0 {
			section.Label = fmt.Sprint(unit, " ", source.Number)
		}
		if source.Number > 0 && source.Name != "" {
			section.Label += ": " + text.Truncate(source.Name, 200)
		}
		if source.Text == "" {
			section.remark = "No text."
		}
		if hasOnlyImages(source.Text) {
			imageSections = append(imageSections, source.Number)
		}
		t.Sections = append(t.Sections, section)
	}
	if imageSections != nil {
		subject := "It has"
		if imageSections[0] > 0 {
			subject = fmt.Sprintf("These %ss (%s) have", unit, FormatPageRanges(imageSections))
		}
		t.Omissions = append(t.Omissions, subject+" only images, which may be scans; preview_file shows them.")
	}
	t.buildContent(summary+", as Markdown. preview_file shows the layout and the images.", extracted.Notes)
	return t
}

// hasOnlyImages reports whether markdown has the placeholder of an image, and no other text apart from headers and footers.
func hasOnlyImages(markdown string) bool {
	hasImage := false
	for line := range strings.Lines(markdown) {
		line = strings.TrimSpace(line)
		if _, content, _ := strings.Cut(line, ": "); strings.HasPrefix(line, "At ") { // A sheet gives the cell of each image.
			line = content
		}
		switch {
		case strings.HasPrefix(line, "[Image") && strings.HasSuffix(line, "]"):
			hasImage = true
		case line != "" && !strings.HasPrefix(line, "Header: ") && !strings.HasPrefix(line, "Footer: "):
			return false
		}
	}
	return hasImage
}
