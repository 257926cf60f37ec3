package pdf

// #include "text.h"
import "C"

import (
	"slices"
	"strings"
	"sync"
	"unsafe"

	"skillmcp/internal/document/pdf/glyph"
	"skillmcp/internal/document/pdf/layout"
)

// glyphBuffers contains the *[]layout.Glyph that pages reuse.
var glyphBuffers = sync.Pool{New: func() any { return new([]layout.Glyph) }}

// extractText returns the text of the loaded page. After an error, it returns the text that was read before the error.
func (d *document) extractText() (PageText, error) {
	var content C.mu_content
	defer C.mu_free_content(&content)                                                   //nolint:gocritic // The finding is in code that cgo generates.
	err := d.newPageError(C.mu_read_content(d.handle, C.int(d.pageNumber-1), &content)) //nolint:gocritic // As above.

	buffer := glyphBuffers.Get().(*[]layout.Glyph)
	defer glyphBuffers.Put(buffer)
	*buffer = convertGlyphs(*buffer, getItems[C.mu_glyph](content.glyphs))
	page := layout.Page{Box: convertBox(content.box), Glyphs: *buffer, ImageArea: float32(content.image_area)}
	for _, shape := range getItems[C.mu_shape](content.shapes) {
		page.Shapes = append(page.Shapes, layout.Shape{Box: convertBox(shape.box), Kind: layout.ShapeKind(shape.kind), IsRound: shape.is_round != 0})
	}
	for _, replacement := range getItems[C.mu_replacement](content.replacements) {
		page.Replacements = append(page.Replacements,
			glyph.Replacement{Start: int(replacement.start), End: int(replacement.end), Text: C.GoString(replacement.text)})
	}
	var attachments []string
	page.Annotations, attachments = convertAnnotations(getItems[C.mu_annotation](content.annotations))

	result := PageText{IsScan: page.IsScan()}
	result.Text, result.Notes = page.FormatText()
	if attachments != nil {
		result.Notes = append(result.Notes, describeAttachments(attachments, content.is_portfolio != 0))
	}
	if content.is_xfa_form != 0 {
		result.addXFAForm(getItems[byte](content.xfa_data))
	}
	return result, err
}

func getItems[T any](array C.mu_array) []T { return unsafe.Slice((*T)(array.items), array.count) }

func convertBox(box C.mu_box) layout.Box {
	return layout.Box{Left: float32(box.x0), Top: float32(box.y0), Right: float32(box.x1), Bottom: float32(box.y1)}
}

// convertGlyphs returns the glyphs of records in the array of buffer, if it is large enough.
func convertGlyphs(buffer []layout.Glyph, records []C.mu_glyph) []layout.Glyph {
	glyphs := slices.Grow(buffer[:0], len(records))[:len(records)]
	clear(glyphs)
	for i := range records {
		g, record := &glyphs[i], &records[i] // Assigning the fields in place is faster than copying a literal.
		g.Character = rune(record.character)
		g.X, g.Y = float32(record.x), float32(record.y)
		g.Advance, g.Size = float32(record.advance), float32(record.size)
		g.Angle = int16(record.angle)
		g.IsVertical = record.is_vertical != 0
		g.IsInvisible = record.is_invisible != 0
		g.IsContinuation = record.is_continuation != 0
	}
	return glyphs
}

// convertAnnotations returns the annotations that records describe, and the names of the embedded files among them.
func convertAnnotations(records []C.mu_annotation) (annotations []layout.Annotation, attachments []string) {
	for _, record := range records {
		switch {
		case record.kind == C.MU_ATTACHMENT:
			attachments = append(attachments, C.GoString(record.text))
		case record.is_continuation == 0:
			annotations = append(annotations, layout.Annotation{
				Kind: layout.AnnotationKind(record.kind), Boxes: []layout.Box{convertBox(record.box)},
				Text: removeRichTextMarkup(C.GoString(record.text)), Label: C.GoString(record.label), IsChecked: record.is_checked != 0,
			})
		default:
			last := &annotations[len(annotations)-1]
			last.Boxes = append(last.Boxes, convertBox(record.box))
			if record.kind == C.MU_FIELD { // A list box has one record for each selected option.
				last.Text = strings.Join([]string{last.Text, C.GoString(record.text)}, ", ")
			}
		}
	}
	return annotations, attachments
}
