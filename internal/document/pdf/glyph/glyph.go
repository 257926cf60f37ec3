// Package glyph converts the drawn glyphs of a PDF page to clusters of standard characters, and finds the spaces between them.
// Start at [BuildClusters]. Distances are multiples of the font size (em) unless they are named as points.
package glyph

import (
	"math"
	"unicode/utf8"
)

// Glyph is one drawn glyph.
type Glyph struct {
	Character      rune
	X, Y           float32 // the left end of the baseline
	Advance, Size  float32
	Angle          int16 // the clockwise rotation in degrees
	IsVertical     bool  // true if the font is in vertical writing mode
	IsInvisible    bool  // true for the text of an OCR layer
	IsContinuation bool  // true for the later characters of a ligature

	HasSpaceBefore bool
	IsCellStart    bool // true if a narrow gap before the glyph may separate the cells of a table
	IsField        bool // true if the text is the value of a form field
	Style          Style
	Suffix         string // the characters of the cluster after Character
}

// Replacement is the ActualText of the glyphs from index Start up to index End.
type Replacement struct {
	Start, End int
	Text       string
}

// Style contains the properties of a glyph that need markup.
type Style struct {
	LinkNumber int32 // the index of the link annotation plus 1, or 0
	IsDeleted  bool
	Script     ScriptPosition
}

// ScriptPosition is the position of a glyph relative to the baseline of its line.
type ScriptPosition int8

// These are the script positions.
const (
	OnBaseline ScriptPosition = iota
	Superscript
	Subscript
)

// GetRight returns the x at which g ends.
func (g *Glyph) GetRight() float32 { return g.X + g.Advance }

// GetCenterX returns the x of the middle of g.
func (g *Glyph) GetCenterX() float32 { return g.X + g.Advance/2 }

// GetText returns the characters of g.
func (g *Glyph) GetText() string { return string(g.Character) + g.Suffix }

// SetText sets the characters of g to text, which is not empty.
func (g *Glyph) SetText(text string) {
	character, size := utf8.DecodeRuneInString(text)
	g.Character = character
	g.Suffix = text[size:]
}

// GetOffset returns the position of other along and below the baseline of g.
func (g *Glyph) GetOffset(other *Glyph) (along, below float32) {
	return NewRotation(g.Angle).RotatePoint(other.X-g.X, other.Y-g.Y)
}

// Rotation converts coordinates to a system whose x axis is rotated clockwise.
type Rotation struct{ sine, cosine float32 }

// NewRotation returns the rotation by degrees.
func NewRotation(degrees int16) Rotation {
	if degrees == 0 {
		return Rotation{0, 1}
	}
	sine, cosine := math.Sincos(float64(degrees) * math.Pi / 180)
	return Rotation{float32(sine), float32(cosine)}
}

// RotatePoint returns x, y in the rotated system.
func (r Rotation) RotatePoint(x, y float32) (rotatedX, rotatedY float32) {
	return x*r.cosine + y*r.sine, y*r.cosine - x*r.sine
}

// Abs returns the absolute value of x.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
