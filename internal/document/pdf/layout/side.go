package layout

import (
	"skillmcp/internal/document/pdf/glyph"
)

// side describes the text on one side of a gutter.
type side struct {
	lines                        []line
	meanLength                   float32 // of a cell, in Latin letters
	numericShare, continuedShare float32 // of the cells; of the lines that continue a sentence
	hasTable                     bool
}

func measureSide(fragments []*fragment) side {
	s := side{lines: groupLines(fragments)}
	bounds := getBounds(fragments)
	var cellCount, numericCount, continuedCount, length int
	for i := range s.lines {
		l := &s.lines[i]
		if l.isTable() {
			s.hasTable = true
			continue
		}
		for _, cell := range l.splitCells() {
			cellLength := cell.measureLength()
			if cellLength <= 6 && len(l.fragments) > 1 && cell.Left == l.Left && cell.startsWithListMarker() {
				continue
			}
			cellCount++
			length += cellLength
			if cell.isNumeric() {
				numericCount++
			}
		}
		first := l.getFirstGlyph().Character
		isCaseless := first > 0x590 && !glyph.IsBullet(first)
		if l.startsLowercase() || isCaseless && i > 0 && s.lines[i-1].getWidth() > 0.9*bounds.getWidth() {
			continuedCount++
		}
	}
	s.meanLength = float32(length) / float32(max(1, cellCount))
	s.numericShare = float32(numericCount) / float32(max(1, cellCount))
	s.continuedShare = float32(continuedCount) / float32(len(s.lines))
	return s
}

// measureLength returns the length of l in Latin letters and spaces.
func (l *line) measureLength() (length int) {
	for _, f := range l.fragments {
		for i := range f.glyphs {
			length++
			if g := &f.glyphs[i]; g.HasSpaceBefore || glyph.IsSquare(g) {
				length++
			}
		}
	}
	return length
}

func (s side) isText(minLength float32) bool {
	return s.meanLength >= minLength && s.numericShare < 0.3
}

func (s side) isProse() bool { return s.isText(16) && s.continuedShare >= 0.3 && len(s.lines) >= 3 }

// areSequentialColumns reports whether two sides that are drawn one after the other are columns. The alternatives are a tall row
// of a table, if they are not the dominant section of their gutter, and a table that is drawn column by column.
func areSequentialColumns(left, right side, isDominant bool) bool {
	lineCount := min(len(left.lines), len(right.lines))
	switch {
	case left.hasTable || right.hasTable:
		return true
	case !isDominant:
		return lineCount >= 6 && left.isProse() && right.isProse()
	case lineCount < 2:
		return max(len(left.lines), len(right.lines)) > 3
	case left.isText(12) && right.isText(12), lineCount >= 15 && left.isText(7) && right.isText(7):
		return true
	}
	return 10*countAlignedLines(left.lines, right.lines) < 7*lineCount || left.isProse() && left.meanLength > 35 || right.isProse() && right.meanLength > 35
}

// areInterleavedColumns reports whether two sides that are drawn row by row are columns. ruleCount rules cross their gutter.
func areInterleavedColumns(left, right side, ruleCount int) bool {
	if min(len(left.lines), len(right.lines)) < 3 || !left.isText(16) || !right.isText(16) || ruleCount > 1 {
		return false
	}
	hasHeaderRow := max(left.lines[0].measureLength(), right.lines[0].measureLength()) < 16
	if left.isProse() && right.isProse() {
		return !hasHeaderRow || len(left.lines) > 12 && len(right.lines) > 12
	}
	// The cells of a table differ in length more than the lines of a column do.
	return ruleCount == 0 && !hasHeaderRow && max(left.meanLength, right.meanLength) < 1.5*min(left.meanLength, right.meanLength)
}

// countAlignedLines returns the number of lines of left that have the baseline of a line of right.
func countAlignedLines(left, right []line) (count int) {
	for len(left) > 0 && len(right) > 0 {
		if offset := left[0].baseline - right[0].baseline; offset > 0.15*left[0].size {
			right = right[1:]
		} else {
			if offset >= -0.15*left[0].size {
				count++
			}
			left = left[1:]
		}
	}
	return count
}
