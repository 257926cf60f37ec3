package layout

import (
	"cmp"
	"slices"

	"skillmcp/internal/document/pdf/glyph"
)

// layer contains the text of one direction, in coordinates in which its lines run from left to right.
type layer struct {
	angle    int16
	rotation glyph.Rotation // from page coordinates
	glyphs   []Glyph
	// fragments is sorted by baseline.
	fragments []*fragment
	// horizontalRules is sorted by Top, and verticalRules by Left.
	horizontalRules, verticalRules []Box
}

// rotateBox returns the rotated box b. The result is exact only for a multiple of 90 degrees.
func rotateBox(r glyph.Rotation, b Box) Box {
	x0, y0 := r.RotatePoint(b.Left, b.Top)
	x1, y1 := r.RotatePoint(b.Right, b.Bottom)
	return Box{min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)}
}

// snapAngle returns degrees in the range from 0 to 359. It removes the skew of a scanned page.
func snapAngle(degrees int16) int16 {
	const maxSkew = 4
	degrees = (degrees%360 + 360 + maxSkew) % 360
	if degrees%90 <= 2*maxSkew {
		return degrees - degrees%90
	}
	return degrees - maxSkew
}

// splitLayers returns one layer for each direction of glyphs, starting with the largest. It returns at least one layer.
func splitLayers(glyphs []Glyph) []*layer {
	var layers []*layer
	for _, run := range splitWhere(glyphs, func(start, i int) bool { return glyphs[i].Angle != glyphs[start].Angle }) {
		angle := snapAngle(run[0].Angle)
		index := slices.IndexFunc(layers, func(l *layer) bool { return l.angle == angle })
		if index < 0 {
			layers = append(layers, &layer{angle: angle, rotation: glyph.NewRotation(angle), glyphs: run})
		} else {
			layers[index].glyphs = append(layers[index].glyphs, run...)
		}
	}
	for _, l := range layers {
		for i := 0; l.angle != 0 && i < len(l.glyphs); i++ {
			g := &l.glyphs[i]
			g.X, g.Y = l.rotation.RotatePoint(g.X, g.Y)
		}
	}
	if layers == nil {
		return []*layer{{rotation: glyph.NewRotation(0)}}
	}
	slices.SortStableFunc(layers, func(a, b *layer) int { return cmp.Compare(len(b.glyphs), len(a.glyphs)) })
	return layers
}

// rotateVerticalText converts each upright glyph of a vertical line to a glyph that is rotated by 90 degrees, as Latin words
// in such a line are. Browsers and office programs do not use vertical fonts, but position each glyph below the previous one.
func rotateVerticalText(glyphs []Glyph) {
	const ascent = 0.88 // the part of the em square of a CJK font that is above the baseline
	if glyph.ContainsCharacter(glyphs, func(r rune) bool { return glyph.IsUnspaced(r) || glyph.IsHangul(r) }) {
		markStackedGlyphs(glyphs)
	}
	for i := range glyphs {
		if g := &glyphs[i]; g.IsVertical {
			offsetX, offsetY := glyph.NewRotation(-g.Angle).RotatePoint((1-ascent)*g.Size, -ascent*g.Size)
			g.X += offsetX
			g.Y += offsetY
			g.Angle += 90
		}
	}
}

// markStackedGlyphs sets IsVertical on the glyphs that are drawn one below another.
func markStackedGlyphs(glyphs []Glyph) {
	isBeside := func(i int) bool { // reports whether glyph i follows glyph i-1 on a horizontal line
		if i <= 0 || i >= len(glyphs) || glyphs[i].Angle != glyphs[i-1].Angle {
			return false
		}
		along, below := glyphs[i-1].GetOffset(&glyphs[i])
		return glyph.Abs(below) < 0.1*glyphs[i].Size && along > 0 && along < glyphs[i-1].Advance+1.3*glyphs[i].Size
	}
	var verticalCount, horizontalCount int
	stacks := splitWhere(glyphs, func(_, i int) bool {
		along, below := glyphs[i-1].GetOffset(&glyphs[i])
		size := glyphs[i].Size
		return glyph.Abs(along) > 0.35*size || below < 0.4*size || below > 1.55*size || isBeside(i-1) || isBeside(i+1) ||
			glyphs[i].Angle != glyphs[i-1].Angle || glyph.Abs(size-glyphs[i-1].Size) > 0.1*size
	})
	for _, stack := range stacks {
		_, height := stack[0].GetOffset(&stack[len(stack)-1])
		isTight := height < 1.12*stack[0].Size*float32(len(stack)-1)
		squareCount := countFunc(stack, func(g Glyph) bool { return glyph.IsSquare(&g) })
		if stack[0].IsVertical || 2*squareCount > len(stack) && (isTight || len(stack) >= 5) {
			verticalCount += len(stack)
			for i := range stack {
				stack[i].IsVertical = true
			}
		} else {
			horizontalCount += squareCount
		}
	}
	if verticalCount == 0 {
		return
	}
	// A short horizontal run in a vertical line, such as a number of two digits, takes the position of one character.
	const maxRunLength = 3
	end := 0
	for _, run := range splitWhere(glyphs, func(_, i int) bool { return !isBeside(i) || glyphs[i].IsVertical }) {
		start := end
		end += len(run)
		if run[0].IsVertical || len(run) > maxRunLength {
			continue
		}
		neighbor := findVerticalNeighbor(glyphs, start, end)
		if neighbor == nil && (len(run) > 1 || !glyph.IsSquare(&run[0]) || verticalCount < horizontalCount) {
			continue
		}
		origin := run[0]
		if neighbor != nil {
			_, below := neighbor.GetOffset(&origin)
			offsetX, offsetY := glyph.NewRotation(-origin.Angle).RotatePoint(0, below)
			origin.X, origin.Y, origin.Size = neighbor.X+offsetX, neighbor.Y+offsetY, neighbor.Size
		}
		for i := range run {
			run[i].Advance = origin.Size / float32(len(run))
			offsetX, offsetY := glyph.NewRotation(-origin.Angle).RotatePoint(0, float32(i)*run[i].Advance)
			run[i].X, run[i].Y, run[i].Size = origin.X+offsetX, origin.Y+offsetY, origin.Size
			run[i].IsVertical = true
		}
	}
}

// findVerticalNeighbor returns the glyph just before or after glyphs[start:end] if they are in its vertical line, or nil.
func findVerticalNeighbor(glyphs []Glyph, start, end int) *Glyph {
	for _, index := range [...]int{start - 1, end} {
		if index < 0 || index >= len(glyphs) || !glyphs[index].IsVertical || glyphs[index].Angle != glyphs[start].Angle {
			continue
		}
		neighbor := &glyphs[index]
		if along, below := neighbor.GetOffset(&glyphs[start]); glyph.Abs(along) < 0.7*neighbor.Size && glyph.Abs(below) < 1.7*neighbor.Size {
			return neighbor
		}
	}
	return nil
}
