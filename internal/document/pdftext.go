package document

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/document/pdf"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// maxPDFTextSize is the maximum size in bytes of a PDF's text, approximately 1,000 tool result pages.
const maxPDFTextSize = 32 << 20

// extractPDF returns the text of the PDF file, with one section for each page.
func (r *Reader) extractPDF(ctx context.Context, settings *config.Settings, file *safefs.File) (*Text, error) {
	var pages []pdf.Page
	size := 0
	err := r.RenderPDF(ctx, settings, file, pdf.Options{ExtractText: true, Timeout: extractionTimeout}, func(page pdf.Page) error {
		size += len(page.Text)
		if size > maxPDFTextSize {
			return fmt.Errorf("the text is over the limit of %s", text.FormatSize(maxPDFTextSize))
		}
		pages = append(pages, page)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pages, func(a, b pdf.Page) int { return a.Number - b.Number })
	pdf.JoinDividedWords(pages)
	return newPDFText(pages), nil
}

// newPDFText returns the text of pages, which are all pages of a PDF in order.
func newPDFText(pages []pdf.Page) *Text {
	t := &Text{}
	var warnings Warnings
	var imagePages []int
	for _, page := range pages {
		warnings.AddPage(page)
		section := Section{Label: fmt.Sprint("page ", page.Number), Text: strings.TrimSpace(strings.ToValidUTF8(page.Text, "\uFFFD"))}
		switch {
		case section.Text == "" && page.IsDamaged:
			section.remark = "This page is damaged, and no text could be read."
		case section.Text == "":
			section.remark = "This page has no text, and may be a scan."
			imagePages = append(imagePages, page.Number)
		case page.IsScan:
			section.remark = "This page is a scan. The text below is not all that it shows."
			imagePages = append(imagePages, page.Number)
		}
		t.Sections = append(t.Sections, section)
	}
	pageCount := text.FormatCount(len(pages), "page")
	notes := warnings.FormatLines()
	t.Omissions = slices.Clone(notes)
	if imagePages != nil {
		const format = "%d of its %s have no text, or only a little, and may be scans; pdf_to_images shows them with pages %q"
		t.Omissions = append(t.Omissions, fmt.Sprintf(format, len(imagePages), pageCount, FormatPageRanges(imagePages)))
	}
	t.plainTextNotes = append([]string{"The text of a PDF includes page headers, comments and table markup."}, t.Omissions...)
	t.buildContent("The text of a PDF of "+pageCount+". pdf_to_images shows the layout and the images.", notes)
	return t
}
