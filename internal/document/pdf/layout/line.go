package layout

import (
	"slices"
	"unicode"

	"skillmcp/internal/document/pdf/glyph"
)

// line contains fragments at about the same height, from left to right.
type line struct {
	Box
	fragments      []*fragment
	baseline, size float32 // of the fragment with the most glyphs
	isWrapped      bool    // true if the next line continues this one because it is full
}

// groupLines returns the lines of fragments from top to bottom. A table is a line of its own.
func groupLines(fragments []*fragment) []line {
	fragments = slices.Clone(fragments)
	sortByBaseline(fragments)
	var main *fragment // the longest fragment of the current line
	parts := splitWhere(fragments, func(start, i int) bool {
		if previous := fragments[i-1]; i == start+1 || len(previous.glyphs) > len(main.glyphs) {
			main = previous
		}
		next := fragments[i]
		overlap := min(main.Bottom, next.Bottom) - max(main.Top, next.Top)
		return overlap < 0.45*min(main.getHeight(), next.getHeight()) || main.table != "" || next.table != "" ||
			next.baseline-main.baseline > 0.75*min(main.size, next.size)
	})
	lines := make([]line, len(parts))
	for i, part := range parts {
		lines[i] = newLine(part)
	}
	return lines
}

// newLine returns the line that consists of fragments, which it sorts.
func newLine(fragments []*fragment) line {
	sortByLeft(fragments)
	main := slices.MaxFunc(fragments, func(a, b *fragment) int { return len(a.glyphs) - len(b.glyphs) })
	return line{Box: getBounds(fragments), fragments: fragments, baseline: main.baseline, size: main.size}
}

// splitCells returns the parts of l between gaps that are wider than a word space.
func (l *line) splitCells() []line {
	var right float32
	parts := splitWhere(l.fragments, func(start, i int) bool {
		previous, next := l.fragments[i-1], l.fragments[i]
		if i == start+1 || previous.Right > right {
			right = previous.Right
		}
		// An accounting format aligns the currency sign and the amount at opposite edges of a cell.
		isCurrency := i == start+1 && len(previous.glyphs) == 1 && unicode.Is(unicode.Sc, previous.glyphs[0].Character) && next.isNumeric()
		isLoneSign := len(next.glyphs) == 1 && unicode.Is(unicode.Sc, next.glyphs[0].Character)
		return (next.Left-right >= glyph.MaxWordGap*min(previous.size, next.size) || isLoneSign || next.glyphs[0].IsCellStart) && !isCurrency
	})
	cells := make([]line, len(parts))
	for i, part := range parts {
		cells[i] = newLine(part)
	}
	return cells
}

func (l *line) isTable() bool { return l.fragments[0].table != "" }

func (l *line) getFirstGlyph() *Glyph { return &l.fragments[0].glyphs[0] }

func (l *line) getLastGlyph() *Glyph {
	glyphs := l.fragments[len(l.fragments)-1].glyphs
	return &glyphs[len(glyphs)-1]
}

func (l *line) startsLowercase() bool {
	return !l.isTable() && unicode.IsLower(l.getFirstGlyph().Character)
}

// getFirstWord returns the glyphs of the leftmost word of l, or of the rightmost if isReversed.
func (l *line) getFirstWord(isReversed bool) []Glyph {
	if isReversed {
		glyphs := l.fragments[len(l.fragments)-1].glyphs
		start := len(glyphs) - 1
		for start > 0 && !glyphs[start].HasSpaceBefore {
			start--
		}
		return glyphs[start:]
	}
	glyphs := l.fragments[0].glyphs
	end := 1
	for end < len(glyphs) && !glyphs[end].HasSpaceBefore && !glyph.IsUnspaced(glyphs[end].Character) {
		end++
	}
	return glyphs[:end]
}

func (l *line) startsWithListMarker() bool {
	word := l.getFirstWord(false)
	return len(word) <= 6 && (word[0].Character != 'o' && glyph.IsListMarker(joinGlyphs(word)) || word[0].IsField)
}

// startsWithNumberLabel reports whether l starts with a number and a space.
func (l *line) startsWithNumberLabel() bool {
	word, glyphs := l.getFirstWord(false), l.fragments[0].glyphs
	if !newFragment(word, 0).isNumeric() {
		return false
	}
	return len(word) < len(glyphs) && glyphs[len(word)].HasSpaceBefore || len(word) == len(glyphs) && len(l.fragments) > 1
}

// startsWithFieldLabel reports whether l starts with a short label and a colon, as "請求日：" does.
func (l *line) startsWithFieldLabel() bool {
	const maxLabelLength = 10
	glyphs := l.fragments[0].glyphs
	for i, g := range glyphs[:min(len(glyphs), maxLabelLength)] {
		if !unicode.IsLetter(g.Character) {
			return i > 0 && (g.Character == '：' || g.Character == ':')
		}
	}
	return false
}

func (l *line) isNumeric() bool {
	return !slices.ContainsFunc(l.fragments, func(f *fragment) bool { return len(f.glyphs) > 1 && !f.isNumeric() }) &&
		slices.ContainsFunc(l.fragments, (*fragment).isNumeric)
}

// isNumeric reports whether f has digits, and at most half as many letters.
func (f *fragment) isNumeric() bool {
	var digitCount, letterCount int
	for i := range f.glyphs {
		if r := f.glyphs[i].Character; unicode.IsDigit(r) {
			digitCount++
		} else if unicode.IsLetter(r) {
			if letterCount++; 3*letterCount > len(f.glyphs) {
				return false
			}
		}
	}
	return digitCount > 0 && 2*letterCount <= digitCount
}

// isMostlyRightToLeft reports whether fragments have more letters in right-to-left scripts than in others.
func isMostlyRightToLeft(fragments []*fragment) bool {
	rightToLeftCount := 0
	for _, f := range fragments {
		for i := 0; f.maxCharacter > unicode.MaxLatin1 && i < len(f.glyphs); i++ {
			if glyph.IsRightToLeft(f.glyphs[i].Character) {
				rightToLeftCount++
			}
		}
	}
	otherCount := 0
	for i := 0; rightToLeftCount > 0 && i < len(fragments); i++ {
		otherCount += countFunc(fragments[i].glyphs, func(g Glyph) bool { return unicode.IsLetter(g.Character) && !glyph.IsRightToLeft(g.Character) })
	}
	if 3*rightToLeftCount <= otherCount {
		return false
	}
	last := fragments[len(fragments)-1].glyphs // A right-to-left line usually starts with a word in its own script.
	return rightToLeftCount > otherCount || len(last) > 0 && glyph.IsRightToLeft(last[len(last)-1].Character)
}

func listFragments(lines []line) (fragments []*fragment) {
	for i := range lines {
		fragments = append(fragments, lines[i].fragments...)
	}
	return fragments
}
