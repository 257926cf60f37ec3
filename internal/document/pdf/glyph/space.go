package glyph

import (
	"slices"
	"unicode"
)

// MaxWordGap is the widest gap within a fragment. A wider gap may separate columns.
const MaxWordGap = 0.7

// MarkSpaces sets HasSpaceBefore on the glyphs that start a word, in text whose letters are spacing points apart.
func MarkSpaces(glyphs []Glyph, spacing float32) {
	for i := 1; i < len(glyphs); i++ {
		previous, next := &glyphs[i-1], &glyphs[i]
		// Most glyphs touch the previous one, and this test is faster than the call.
		isInWord := !next.HasSpaceBefore && Abs(next.X-previous.GetRight()-spacing) < 0.1*next.Size && !previous.IsField && !next.IsField && !next.IsCellStart
		next.HasSpaceBefore = !isInWord && IsWordBoundary(previous, next, spacing)
	}
}

// IsWordBoundary reports whether the gap between previous and next is a space, in text whose letters are spacing points apart.
func IsWordBoundary(previous, next *Glyph, spacing float32) bool {
	size := previous.Size
	if next.Size > size {
		size = next.Size
	}
	gap := (next.X - previous.GetRight() - spacing) / size
	switch {
	case previous.IsField || next.IsField || next.IsCellStart || gap < -0.6:
		return true
	case next.HasSpaceBefore:
		return gap > 0.03 || spacing == 0 && next.IsInvisible
	case gap <= 0.14:
		return false
	case IsUnspaced(previous.Character) && IsUnspaced(next.Character):
		return gap > 0.8
	case IsUnspaced(previous.Character) || IsUnspaced(next.Character): // Typesetters put a quarter em between scripts.
		return gap > 0.55 || previous.Character >= '■' && previous.Character <= '➢' && gap > 0.3
	}
	return true
}

// MeasureLetterSpacing returns the gap in points between the letters of glyphs if they are evenly spaced, and otherwise 0.
func MeasureLetterSpacing(glyphs []Glyph) float32 {
	const minLetterCount = 4
	var gaps []float32
	tightCount := 0
	isAlphabet := true // true for the labels "A B C D"
	for i := 1; i < len(glyphs); i++ {
		previous, g := &glyphs[i-1], &glyphs[i]
		if gap := g.X - previous.GetRight(); gap < 0.06*g.Size {
			if tightCount++; 4*tightCount > len(glyphs) {
				return 0
			}
		} else if unicode.IsLetter(previous.Character) && unicode.IsLetter(g.Character) || gap < 0.21*g.Size && !g.HasSpaceBefore {
			gaps = append(gaps, gap)
			isAlphabet = isAlphabet && g.Character == previous.Character+1
		}
	}
	if len(gaps) == 0 || isAlphabet || 3*len(gaps) < len(glyphs) || len(gaps)+1 < minLetterCount && !IsSquare(&glyphs[0]) {
		return 0
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2]
}

// MarkCellStarts sets IsCellStart on the glyphs that start a cell of a table without padding. Such a glyph follows a gap that has
// no space character, and is aligned with another. Where words are separated in the same way, most such gaps are not aligned.
func MarkCellStarts(glyphs []Glyph) {
	var candidates []*Glyph
	getKey := func(g *Glyph) [2]float32 { return [2]float32{float32(int32(2 * g.X)), g.Size} }
	counts := map[[2]float32]int{} // of the glyphs after a gap
	for i := 1; i+1 < len(glyphs); i++ {
		previous, g, next := &glyphs[i-1], &glyphs[i], &glyphs[i+1]
		if g.X-previous.GetRight() < 0.1*g.Size || g.HasSpaceBefore || g.Y != previous.Y || g.Size != previous.Size {
			continue
		}
		gap := (g.X - previous.GetRight()) / g.Size
		counts[getKey(g)]++
		isLetterSpaced := next.Y == g.Y && Abs((next.X-g.GetRight())/g.Size-gap) < 0.03 ||
			i > 1 && Abs((previous.X-glyphs[i-2].GetRight())/g.Size-gap) < 0.03
		isFixedSpace := previous.Advance == g.Advance && gap*g.Size > 0.9*g.Advance
		isScriptChange := IsUnspaced(previous.Character) != IsUnspaced(g.Character) && gap > 0.2 && gap < 0.3
		if gap < MaxWordGap && !isLetterSpaced && !isFixedSpace && !isScriptChange {
			candidates = append(candidates, g)
		}
	}
	total := len(candidates)
	candidates = slices.DeleteFunc(candidates, func(g *Glyph) bool { return counts[getKey(g)] < 2 })
	if len(candidates) == 1 && IsSquare(candidates[0]) || 10*len(candidates) < 7*total || total > maxUnpaddedCells {
		return
	}
	for _, g := range candidates {
		g.IsCellStart = true
	}
}

// maxUnpaddedCells is the largest number of such gaps on a page. Among more, many word spaces would be aligned by chance.
const maxUnpaddedCells = 120
