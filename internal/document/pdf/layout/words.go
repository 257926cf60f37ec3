package layout

import (
	"slices"
	"unicode"

	"skillmcp/internal/document/pdf/glyph"
)

// joinJustifiedWords merges the runs, which are in drawing order, that are the words of a justified line. They are separated by
// space characters of equal width, unlike the cells of a table.
func joinJustifiedWords(runs []*fragment, glyphs []Glyph) (joined []*fragment) {
	const maxGap = 5
	getGap := func(i int) float32 { return (runs[i].Left - runs[i-1].Right) / runs[i].size }
	for _, words := range splitWhere(runs, func(start, i int) bool {
		gap := getGap(i)
		return !runs[i].glyphs[0].HasSpaceBefore || runs[i].baseline != runs[i-1].baseline || gap < 0 || gap > maxGap ||
			i > start+1 && glyph.Abs(gap-getGap(i-1)) > 0.08
	}) {
		first, last := words[0], words[len(words)-1]
		isPhrase := func(f *fragment) bool {
			return slices.ContainsFunc(f.glyphs[1:], func(g Glyph) bool { return g.HasSpaceBefore })
		}
		isLowercase := func(f *fragment) bool { return len(f.glyphs) > 1 && unicode.IsLower(f.glyphs[0].Character) }
		if len(words) < 3 || slices.ContainsFunc(words, isPhrase) || 2*countFunc(words, isLowercase) < len(words) ||
			glyph.Abs(words[0].getWidth()-words[1].getWidth())+glyph.Abs(words[1].getWidth()-words[2].getWidth()) < 1 {
			joined = append(joined, words...)
		} else {
			joined = append(joined, newFragment(glyphs[first.order:last.order+len(last.glyphs)], first.order))
		}
	}
	return joined
}

// markRowSpaces finds the word spaces within the fragments of row, which share a baseline.
func markRowSpaces(row []*fragment) {
	spacings := make([]float32, len(row))
	for i, f := range row {
		spacings[i] = glyph.MeasureLetterSpacing(f.glyphs)
	}
	// A word that is too short to measure has the letter spacing of the other words if its first gap agrees.
	rowSpacing := slices.Max(spacings)
	for i, f := range row {
		if len(f.glyphs) < 2 {
			continue
		}
		if spacings[i] == 0 && glyph.Abs(f.glyphs[1].X-f.glyphs[0].GetRight()-rowSpacing) < 0.3*rowSpacing {
			spacings[i] = rowSpacing
		}
		if advance, isCertain := measureFixedAdvance(f); isCertain && spacings[i] < advance/2 {
			spacings[i] = fixedSpacing * advance
		}
		glyph.MarkSpaces(f.glyphs, spacings[i])
	}
}
