package glyph

import "unicode"

// FlattenFractions moves each stacked fraction of two integers to the baseline of its line, as "1/4". Otherwise its numerator
// would be an exponent. removeBar removes a rule from left to right between the baselines top and bottom, and reports whether it existed.
func FlattenFractions(glyphs []Glyph, removeBar func(left, top, right, bottom float32) bool) {
	for i := 1; i < len(glyphs); i++ {
		above, below := &glyphs[i-1], &glyphs[i]
		if drop := below.Y - above.Y; drop < 0.7*below.Size || drop > 1.6*below.Size {
			continue
		}
		start, end := i-countDigits(glyphs, i-1, -1), i+countDigits(glyphs, i, 1)
		if start == i || end == i || start == 0 {
			continue
		}
		base := glyphs[start-1]
		left, right := min(glyphs[start].X, below.X), max(above.GetRight(), glyphs[end-1].GetRight())
		if base.Y <= above.Y || base.Y >= below.Y || Abs(left-base.GetRight()) > base.Size || !removeBar(left, above.Y, right, below.Y) {
			continue
		}
		above.Suffix += "/"
		// A space separates the fraction from an integer before it.
		glyphs[start].HasSpaceBefore = glyphs[start].HasSpaceBefore || unicode.IsDigit(base.Character)
		below.HasSpaceBefore = false
		advance := (right - left) / float32(end-start)
		for j := start; j < end; j++ {
			g := &glyphs[j]
			g.X, g.Y = left+float32(j-start)*advance, base.Y
			g.Advance, g.Size = advance, base.Size
		}
	}
}

// countDigits returns the number of consecutive digits on one baseline, from index start in the direction of step.
func countDigits(glyphs []Glyph, start, step int) (count int) {
	for i := start; i >= 0 && i < len(glyphs) && unicode.IsDigit(glyphs[i].Character) && glyphs[i].Y == glyphs[start].Y; i += step {
		count++
	}
	return count
}
