// Package layout converts the positioned glyphs of a PDF page to Markdown in reading order. Start at [Page.FormatText].
//
// Glyphs are grouped by direction, and each group is rotated so that its lines run from left to right. Adjacent glyphs form
// fragments. Grids of rules become tables. The other fragments are divided into columns, and each column into lines, unruled
// tables, listings and paragraphs. Distances in the heuristics are multiples of the font size (em) unless they are named as points.
package layout

import (
	"slices"
	"strings"

	"skillmcp/internal/document/pdf/glyph"
	"skillmcp/internal/document/pdf/wordbreak"
)

// Box is a rectangle in points. The y axis points down.
type Box struct{ Left, Top, Right, Bottom float32 }

// Glyph is one drawn glyph.
type Glyph = glyph.Glyph

// ShapeKind is the category of a [Shape].
type ShapeKind int

// A Rule is a horizontal or vertical line. The other kinds are paths of about the size of a letter.
const (
	Rule    ShapeKind = iota
	Outline           // stroked
	Fill              // filled with a color other than white
	Mark              // with diagonal segments, such as a tick
)

// Shape is a part of a drawing that can affect the meaning of text.
type Shape struct {
	Box
	Kind    ShapeKind
	IsRound bool
}

// Page is the content of one page. Glyphs are in drawing order.
type Page struct {
	Box
	Glyphs       []Glyph
	Replacements []glyph.Replacement
	Shapes       []Shape
	Annotations  []Annotation
	ImageArea    float32 // the total area of the images, in square points
}

// IsScan reports whether p is mostly an image, with no OCR layer and at most a stamp, a header and a footer as text.
func (p *Page) IsScan() bool {
	const maxStampGlyphs, maxInvisibleGlyphs, marginShare = 100, 10, 0.1
	if p.ImageArea < 0.5*p.getWidth()*p.getHeight() || p.ImageArea == 0 {
		return false
	}
	margin := marginShare * min(p.getWidth(), p.getHeight())
	body := p.expand(-margin, -margin)
	var bodyCount, invisibleCount, lineCount int
	var previous Glyph
	for _, g := range p.Glyphs {
		if g.IsInvisible {
			invisibleCount++
		}
		if body.contains(g.X, g.Y) {
			bodyCount++
			if glyph.Abs(g.X-previous.X)+glyph.Abs(g.Y-previous.Y) > 3*g.Size {
				lineCount++
			}
			previous = g
		}
	}
	return invisibleCount <= maxInvisibleGlyphs && bodyCount <= maxStampGlyphs && lineCount <= 2
}

// FormatText returns the text of p as Markdown, and notes about content that the text omits. It modifies p.Glyphs.
func (p *Page) FormatText() (text string, notes []string) {
	glyphs := glyph.BuildClusters(p.Glyphs, p.Replacements)
	rotateVerticalText(glyphs)
	layers := splitLayers(glyphs)
	f := &formatter{annotations: p.Annotations, layers: layers, anchors: make([]string, len(p.Annotations))}
	buffer := tokenBuffers.Get().(*[]token)
	f.tokens = *buffer
	defer func() {
		*buffer = f.tokens
		tokenBuffers.Put(buffer)
	}()
	hasRuby := false
	for _, l := range layers {
		l.collectRules(p.Shapes)
		hasRuby = l.buildFragments() || hasRuby
		l.markStrikeLines()
		f.applyAnnotations(l)
	}
	f.bodySize = getDominantSize(layers[0].fragments)
	f.addFields(layers[0], p.Shapes)
	for i, l := range layers {
		f.layer = l
		f.addRegion(f.extractGrids(layers[i+1:]), 0)
	}
	if hasRuby {
		notes = append(notes, "Ruby readings (furigana) are omitted from the text. pdf_to_images shows them.")
	}
	return strings.Join(append(f.formatBlocks(), f.formatComments()...), "\n\n"), notes
}

// formatter is the state of [Page.FormatText].
type formatter struct {
	annotations []Annotation
	anchors     []string // for each annotation, the text to which it refers
	layers      []*layer
	layer       *layer // the layer that is being divided into blocks
	bodySize    float32
	blocks      []block
	words       wordbreak.Vocabulary // the result of getWords
	tokens      []token              // a reused buffer
}

func (b Box) getWidth() float32   { return b.Right - b.Left }
func (b Box) getHeight() float32  { return b.Bottom - b.Top }
func (b Box) getCenterX() float32 { return (b.Left + b.Right) / 2 }
func (b Box) getCenterY() float32 { return (b.Top + b.Bottom) / 2 }

func (b Box) contains(x, y float32) bool {
	return x >= b.Left && x <= b.Right && y >= b.Top && y <= b.Bottom
}

func (b Box) overlapsHorizontally(other Box) bool {
	return b.Left < other.Right && other.Left < b.Right
}

func (b Box) expand(x, y float32) Box { return Box{b.Left - x, b.Top - y, b.Right + x, b.Bottom + y} }

func (b Box) unite(other Box) Box {
	return Box{min(b.Left, other.Left), min(b.Top, other.Top), max(b.Right, other.Right), max(b.Bottom, other.Bottom)}
}

// countFunc returns the number of items that satisfy isMatch.
func countFunc[T any](items []T, isMatch func(T) bool) (count int) {
	for _, item := range items {
		if isMatch(item) {
			count++
		}
	}
	return count
}

// sortByKey sorts items by ascending key, and keeps the order of equal items.
func sortByKey[T any](items []T, getKey func(T) float32) {
	slices.SortStableFunc(items, func(a, b T) int {
		keyA, keyB := getKey(a), getKey(b)
		if keyA < keyB {
			return -1
		} else if keyA > keyB {
			return 1
		}
		return 0
	})
}

// splitWhere returns the consecutive parts of items. A part ends before each index for which startsPart, which also receives
// the index of the part's first item, returns true.
func splitWhere[T any](items []T, startsPart func(start, index int) bool) (parts [][]T) {
	start := 0
	for i := 1; i <= len(items); i++ {
		if i == len(items) || startsPart(start, i) {
			parts = append(parts, items[start:i:i])
			start = i
		}
	}
	return parts
}
