package layout

import (
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/document/pdf/glyph"
)

// canvas builds a page for a test.
type canvas struct {
	Page
	size, spacing float32
	isMonospaced  bool
}

func newCanvas() *canvas { return &canvas{Box: Box{0, 0, 600, 800}, size: 10} }

// drawText draws text from x, y, and returns the x at which it ends.
func (c *canvas) drawText(x, y float32, text string) float32 {
	for _, r := range text {
		advance := 0.55 * c.size
		switch {
		case glyph.IsMark(r):
			advance = 0
		case r > 0x2E00 && r < 0xFB00:
			advance = c.size
		case !c.isMonospaced && strings.ContainsRune(" il.,:-", r):
			advance = 0.28 * c.size
		}
		c.Glyphs = append(c.Glyphs, Glyph{Character: r, X: x, Y: y, Advance: advance, Size: c.size})
		x += advance + c.spacing
	}
	return x
}

// drawSmallText draws text at the size of a superscript.
func (c *canvas) drawSmallText(x, y float32, text string) float32 {
	defer func(size float32) { c.size = size }(c.size)
	c.size *= 0.6
	return c.drawText(x, y, text)
}

// drawLines draws the lines of text below each other, starting at x, y.
func (c *canvas) drawLines(x, y float32, text string) {
	for i, line := range strings.Split(text, "\n") {
		c.drawText(x, y+float32(i)*1.2*c.size, line)
	}
}

// drawRows draws rows, whose cells are separated by "|", in columns of the given width from 50, 100.
func (c *canvas) drawRows(width, pitch float32, rows ...string) {
	for i, row := range rows {
		for j, cell := range strings.Split(row, "|") {
			c.drawLines(50+float32(j)*width, 100+float32(i)*pitch, cell)
		}
	}
}

func (c *canvas) drawRule(left, top, right, bottom float32) {
	c.Shapes = append(c.Shapes, Shape{Box: Box{left, top, right, bottom}})
}

// drawGrid draws the rules around the cells of drawRows.
func (c *canvas) drawGrid(width, pitch float32, columnCount, rowCount int) {
	for i := range rowCount + 1 {
		c.drawRule(46, 88+float32(i)*pitch, 46+float32(columnCount)*width, 88+float32(i)*pitch)
	}
	for i := range columnCount + 1 {
		c.drawRule(46+float32(i)*width, 88, 46+float32(i)*width, 88+float32(rowCount)*pitch)
	}
}

// drawStack draws the characters of text upright, one below another.
func (c *canvas) drawStack(x, y float32, text string) {
	for i, r := range []rune(text) {
		c.drawText(x, y+float32(i)*c.size, string(r))
	}
}

// rotateGlyphs rotates the glyphs from index start on by degrees, around the origin.
func (c *canvas) rotateGlyphs(start int, degrees int16) {
	for i := start; i < len(c.Glyphs); i++ {
		g := &c.Glyphs[i]
		g.X, g.Y = glyph.NewRotation(-degrees).RotatePoint(g.X, g.Y)
		g.Angle += degrees
	}
}

func (c *canvas) annotate(kind AnnotationKind, box Box, text, label string) {
	c.Annotations = append(c.Annotations, Annotation{Kind: kind, Boxes: []Box{box}, Text: text, Label: label, IsChecked: text == "on"})
}

func reverseText(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

// layoutCase is a page and its expected text.
type layoutCase struct {
	name     string
	draw     func(c *canvas)
	expected string
}

func runLayoutCases(t *testing.T, cases []layoutCase) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			c := newCanvas()
			test.draw(c)
			if actual, _ := c.FormatText(); actual != test.expected {
				t.Errorf("text is\n%s\nexpected\n%s", actual, test.expected)
			}
		})
	}
}

func TestScanDetection(t *testing.T) {
	const pageArea = 600 * 800
	for _, test := range []struct {
		name, text            string
		imageArea             float32
		isInvisible, expected bool
	}{
		{"no text", "", pageArea, false, true},
		{"stamp", "Received 4 May", pageArea, false, true},
		{"OCR layer", "Received 4 May", pageArea, true, false},
		{"text on a background", "First point\nSecond point\nThird point", pageArea, false, false},
		{"small image", "Figure 1", pageArea / 4, false, false},
	} {
		c := newCanvas()
		c.ImageArea = test.imageArea
		c.drawLines(100, 300, test.text)
		for i := range c.Glyphs {
			c.Glyphs[i].IsInvisible = test.isInvisible
		}
		if actual := c.IsScan(); actual != test.expected {
			t.Errorf("%s: IsScan is %v, expected %v", test.name, actual, test.expected)
		}
	}
}
