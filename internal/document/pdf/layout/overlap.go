package layout

import (
	"skillmcp/internal/document/pdf/glyph"
)

// resolveOverlaps returns row without duplicate glyphs, and with each glyph that was drawn into a gap of a word in that word.
// The fragments of row and of the result are sorted by Left.
func resolveOverlaps(row []*fragment) []*fragment {
	if len(row) == 1 {
		return row
	}
	var result []*fragment
	right := row[0].Right
	for _, group := range splitWhere(row, func(_, i int) bool {
		right = max(right, row[i-1].Right)
		return row[i].Left >= right-0.1*row[i].size
	}) {
		if len(group) > 1 {
			group = interleaveGlyphs(removeDuplicates(group))
		}
		result = append(result, group...)
	}
	return result
}

// interleaveGlyphs returns one fragment with the glyphs of group if none of them collide, and otherwise group, sorted by Left.
func interleaveGlyphs(group []*fragment) []*fragment {
	var glyphs []Glyph
	order := group[0].order
	for _, f := range group {
		glyphs = append(glyphs, f.glyphs...)
		order = min(order, f.order)
	}
	sortByKey(glyphs, func(g Glyph) float32 { return g.X })
	for i := 1; i < len(glyphs); i++ {
		if glyphs[i].X < glyphs[i-1].GetCenterX() {
			sortByLeft(group)
			return group
		}
	}
	return []*fragment{newFragment(glyphs, order)}
}

// removeDuplicates removes the glyphs that repeat a glyph at almost the same position, as simulated bold type and shadows do.
func removeDuplicates(row []*fragment) []*fragment {
	type key struct {
		character rune
		position  int32 // in points
	}
	const maxOffsetPoints = 2
	kept := map[key]*Glyph{}
	isDuplicate := func(g *Glyph) bool {
		for offset := range int32(2*maxOffsetPoints + 1) {
			original := kept[key{g.Character, int32(g.X) + offset - maxOffsetPoints}]
			if original != nil && glyph.Abs(original.X-g.X) <= min(0.15*g.Size, 0.45*g.Advance) &&
				glyph.Abs(original.Size-g.Size) < 0.1*g.Size && glyph.Abs(original.Y-g.Y) < 0.15*g.Size {
				original.HasSpaceBefore = original.HasSpaceBefore || g.HasSpaceBefore
				return true
			}
		}
		kept[key{g.Character, int32(g.X)}] = g
		return false
	}
	var result []*fragment
	for _, f := range row {
		start := 0
		for i := 0; i <= len(f.glyphs); i++ {
			if i == len(f.glyphs) || isDuplicate(&f.glyphs[i]) {
				if i > start {
					result = append(result, newFragment(f.glyphs[start:i], f.order+start))
				}
				start = i + 1
			}
		}
	}
	return result
}
