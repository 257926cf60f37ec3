package layout

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/document/pdf/glyph"
	"skillmcp/internal/text"
)

// AnnotationKind is the category of an [Annotation].
type AnnotationKind int

// These are the kinds of annotations.
const (
	Link     AnnotationKind = iota // Text is the target
	Comment                        // a note at a position
	Markup                         // a highlight or an underline, with an optional comment
	Deletion                       // a strikeout, with an optional comment
	Field                          // text at a position, such as the value of a form field
	Checkbox
	RadioButton
)

// Annotation is a link, a comment or a form field.
type Annotation struct {
	Kind      AnnotationKind
	Boxes     []Box // not empty
	Text      string
	Label     string // the author of a comment, or the name of a field
	IsChecked bool
}

// applyAnnotations sets the links and deletions of the glyphs of l, and records the text to which each annotation refers.
func (f *formatter) applyAnnotations(l *layer) {
	linkNumbers := map[string]int32{} // A link that spans lines has one annotation for each line.
	for index, a := range f.annotations {
		if a.Kind == Comment && l == f.layers[0] && a.Text != "" {
			f.anchors[index] = f.formatNearestText(l, rotateBox(l.rotation, a.Boxes[0]))
		}
		if a.Kind != Link && a.Kind != Markup && a.Kind != Deletion {
			continue
		}
		if a.Kind == Link && linkNumbers[a.Text] == 0 {
			linkNumbers[a.Text] = int32(index + 1)
		}
		var covered []*fragment
		for _, box := range a.Boxes {
			covered = append(covered, l.selectCoveredParts(rotateBox(l.rotation, box))...)
		}
		if covered == nil {
			continue
		}
		f.anchors[index] = f.formatPlainText(covered)
		for _, part := range covered {
			for i := range part.glyphs {
				style := &part.glyphs[i].Style
				style.IsDeleted = style.IsDeleted || a.Kind == Deletion
				if a.Kind == Link {
					style.LinkNumber = linkNumbers[a.Text]
				}
			}
		}
	}
}

// selectCoveredParts returns the parts of the fragments of l that are inside box. They share their glyphs with the fragments.
func (l *layer) selectCoveredParts(box Box) (parts []*fragment) {
	for _, f := range l.selectBaselines(box.Top, box.Bottom+box.getHeight()) {
		if y := f.baseline - 0.3*f.size; y < box.Top || y > box.Bottom || !f.overlapsHorizontally(box) {
			continue
		}
		if _, rest := f.splitAt(box.Left); rest != nil {
			if part, _ := rest.splitAt(box.Right); part != nil {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// formatNearestText returns the text of the fragment of l that is beside box, or "" if there is none.
func (f *formatter) formatNearestText(l *layer, box Box) string {
	const marginPoints = 12
	candidates := slices.Clone(l.selectBaselines(box.Top-marginPoints, box.Bottom+marginPoints))
	sortByKey(candidates, func(c *fragment) float32 {
		return max(0, c.Left-box.Right, box.Left-c.Right) + 20*glyph.Abs(c.getCenterY()-box.getCenterY())
	})
	return f.formatPlainText(candidates[:min(1, len(candidates))])
}

// formatComments returns one paragraph for each comment, and for each link that covers no text.
func (f *formatter) formatComments() (paragraphs []string) {
	const maxAnchorLength = 120
	hasText := map[string]bool{}
	for index, a := range f.annotations {
		hasText[a.Text] = hasText[a.Text] || a.Kind == Link && f.anchors[index] != ""
	}
	for index, a := range f.annotations {
		comment := text.CollapseWhitespace(a.Text)
		if comment == "" || a.Kind >= Field {
			continue
		}
		if a.Kind == Link {
			if !hasText[a.Text] {
				paragraphs = append(paragraphs, "[Link: "+comment+"]")
			}
			hasText[a.Text] = true
			continue
		}
		heading := "Comment"
		if a.Label != "" {
			heading += " by " + text.CollapseWhitespace(a.Label)
		}
		if anchor := text.Truncate(f.anchors[index], maxAnchorLength); anchor != "" && a.Kind == Comment {
			heading += ` near "` + anchor + `"`
		} else if anchor != "" {
			heading += ` on "` + anchor + `"`
		}
		paragraphs = append(paragraphs, fmt.Sprintf("[%s: %s]", heading, comment))
	}
	return paragraphs
}

// addFields adds the values of the form fields, and the checkboxes that shapes draw, to the fragments of l.
func (f *formatter) addFields(l *layer, shapes []Shape) {
	var added []*fragment
	fields := f.annotations
	if !slices.ContainsFunc(fields, func(a Annotation) bool { return a.Kind == Checkbox || a.Kind == RadioButton }) {
		fields = slices.Concat(fields, l.findDrawnCheckboxes(shapes))
	}
	for _, a := range fields {
		value := formatFieldValue(a)
		if value == "" {
			continue
		}
		box := rotateBox(l.rotation, a.Boxes[0])
		g := Glyph{X: box.Left, Y: min(box.getCenterY(), box.Top+1.2*f.bodySize) + 0.3*f.bodySize, Size: f.bodySize, IsField: true}
		order := len(l.glyphs)
		label := l.findLabel(box, a.Kind != Field)
		switch {
		case label == nil && a.Label != "" && a.Kind == Field:
			value = text.CollapseWhitespace(a.Label) + ": " + value
		case label == nil && a.Label != "":
			value += " " + text.CollapseWhitespace(a.Label)
		case label != nil:
			order = label.order
			if label.baseline > box.Top {
				g.Y, g.Size = label.baseline, label.size
			}
			if before, after := label.splitAt(box.Left); before != nil && after != nil {
				*label = *before
				added = append(added, after)
			}
		}
		g.SetText(value)
		g.Advance = min(box.getWidth(), 0.5*g.Size*float32(utf8.RuneCountInString(value)))
		added = append(added, newFragment([]Glyph{g}, order))
	}
	l.fragments = append(l.fragments, added...)
	sortByBaseline(l.fragments)
}

// formatFieldValue returns the text of the form field a, or "" if a is not a field or is empty.
func formatFieldValue(a Annotation) string {
	state := " "
	if a.IsChecked {
		state = "x"
	}
	switch a.Kind {
	case Field:
		return text.CollapseWhitespace(a.Text)
	case Checkbox:
		return "[" + state + "]"
	case RadioButton:
		return "(" + state + ")"
	}
	return ""
}

// findLabel returns the fragment of l that is nearest to the field at box on its line or directly above it, or nil.
// Only the label of a button can be on its right.
func (l *layer) findLabel(box Box, isButton bool) (label *fragment) {
	const maxGapAbovePoints, penaltyAbovePoints = 14, 1000
	var minDistance float32
	for _, f := range l.selectBaselines(box.Top-maxGapAbovePoints, box.Bottom+rulePoints) {
		distance := max(0, box.Left-f.Right, f.Left-box.Right) + glyph.Abs(f.getCenterY()-min(box.getCenterY(), box.Top+f.size))
		if f.getCenterY() < box.Top {
			if !f.overlapsHorizontally(box) {
				continue
			}
			distance += penaltyAbovePoints
		} else if f.Left >= box.Right && !isButton {
			continue
		}
		if label == nil || distance < minDistance {
			label, minDistance = f, distance
		}
	}
	return label
}

// findDrawnCheckboxes returns the checkboxes and radio buttons of a printed form: small squares and circles before a label.
func (l *layer) findDrawnCheckboxes(shapes []Shape) (buttons []Annotation) {
	const minSizePoints, maxPartCount = 6, 6
	symbols := slices.DeleteFunc(slices.Clone(shapes), func(s Shape) bool { return s.Kind == Rule })
	// The paths of one button are drawn in sequence, starting with its frame.
	for _, parts := range splitWhere(symbols, func(start, i int) bool {
		return !symbols[start].contains(symbols[i].getCenterX(), symbols[i].getCenterY())
	}) {
		frame := parts[0]
		size := frame.getWidth()
		if frame.Kind == Mark || size < minSizePoints || glyph.Abs(size-frame.getHeight()) > 0.15*size || len(parts) > maxPartCount {
			continue
		}
		isChecked := slices.ContainsFunc(parts, func(s Shape) bool { return s.Kind == Mark || s.Kind == Fill && s.getWidth() < 0.75*size })
		if !isChecked && slices.ContainsFunc(parts, func(s Shape) bool { return s.Kind == Fill }) {
			continue // This is a bullet, or a key in the legend of a chart.
		}
		box := rotateBox(l.rotation, frame.Box)
		label := l.findLabel(box, true)
		if label == nil || label.overlapsHorizontally(box.expand(-1, 0)) || size < 0.6*label.size || size > 2*label.size ||
			max(label.Left-box.Right, box.Left-label.Right) > 1.5*label.size || len(strings.TrimSpace(label.getText())) < 2 {
			continue
		}
		button := Annotation{Kind: Checkbox, Boxes: []Box{frame.Box}, IsChecked: isChecked}
		if frame.IsRound {
			button.Kind = RadioButton
		}
		buttons = append(buttons, button)
	}
	return buttons
}
