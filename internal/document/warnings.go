package document

import (
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/document/pdf"
	"skillmcp/internal/text"
)

// Warnings accumulates the problems that can cause a PDF's rendered pages or extracted text to be incorrect.
type Warnings struct {
	isRepaired                      bool
	damagedPages, missingGlyphPages []int
	missingCharacters               []string
	unmappedFonts                   []string
	formValues                      []string
	notes                           []string
}

// AddPage adds the warnings of page to w.
func (w *Warnings) AddPage(page pdf.Page) {
	w.isRepaired = w.isRepaired || page.IsRepaired
	w.notes = append(w.notes, page.Notes...)
	if page.IsDamaged {
		w.damagedPages = append(w.damagedPages, page.Number)
	}
	if page.MissingCharacters != "" {
		w.missingGlyphPages = append(w.missingGlyphPages, page.Number)
	}
	for _, character := range page.MissingCharacters {
		w.missingCharacters = append(w.missingCharacters, fmt.Sprintf("%#U", character))
	}
	for _, value := range page.FormValues {
		w.formValues = append(w.formValues, fmt.Sprintf("page %d: %s", page.Number, text.Quote(value)))
	}
	for _, font := range page.UnmappedFonts {
		w.unmappedFonts = append(w.unmappedFonts, text.Quote(font))
	}
}

// FormatLines returns the warnings as sentences for the model.
func (w *Warnings) FormatLines() (lines []string) {
	if w.isRepaired {
		lines = append(lines, "The PDF is damaged and was repaired for reading, so pages or parts of them may be missing.")
	}
	if w.damagedPages != nil { // a damaged font or image shared by several pages is reported only for the first page
		lines = append(lines, "Parts of at least these pages could not be read, and may be missing: "+FormatPageRanges(w.damagedPages))
	}
	if w.missingGlyphPages != nil {
		lines = append(lines,
			"These pages show gaps or boxes, because neither the PDF nor this machine has a font for some characters: "+
				FormatPageRanges(w.missingGlyphPages),
			"read_file returns their text, or the user can install a font, such as a Noto font, that has: "+
				formatUniqueItems(w.missingCharacters, 300))
	}
	if w.formValues != nil {
		lines = append(lines, "The PDF relies on the viewer to render these form values, so some of their characters may be missing: "+
			formatUniqueItems(w.formValues, 4000))
	}
	if w.unmappedFonts != nil {
		lines = append(lines, "Do not trust text in these fonts, which the PDF neither embeds nor maps to characters. "+
			"The PDF must be exported again with its fonts: "+formatUniqueItems(w.unmappedFonts, 300))
	}
	if w.notes != nil {
		lines = append(lines, text.Truncate(strings.Join(slices.Compact(w.notes), "\n"), 8000))
	}
	return lines
}

// formatUniqueItems returns the distinct items in sorted order, truncated to maxLength bytes.
func formatUniqueItems(items []string, maxLength int) string {
	return text.Truncate(strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ", "), maxLength)
}

// FormatPageRanges returns pages, which must not be empty, in the form "1-3,7".
func FormatPageRanges(pages []int) string {
	pages = slices.Sorted(slices.Values(pages))
	var ranges []byte
	for i, page := range pages {
		if i == 0 || pages[i-1] != page-1 {
			ranges = fmt.Appendf(ranges, ",%d", page)
		} else if i == len(pages)-1 || pages[i+1] != page+1 {
			ranges = fmt.Appendf(ranges, "-%d", page)
		}
	}
	return text.Truncate(string(ranges[1:]), 300)
}
