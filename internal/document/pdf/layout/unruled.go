package layout

import (
	"slices"
	"sort"

	"skillmcp/internal/document/pdf/glyph"
)

// maxColumnCount is the largest number of columns of a table.
const maxColumnCount = 200

// formatUnruledTable returns a table for the first count of lines, whose cells are aligned in columns. cells contains the cells of
// each line. If text is "", those lines are not a table, and no table starts among them.
func (f *formatter) formatUnruledTable(lines []line, cells [][]line) (text string, count int) {
	count = measureTableHeight(lines, cells)
	if countFunc(cells[:count], func(row []line) bool { return len(row) > 1 }) < 2 {
		return "", count
	}
	columns, tableLines := assignColumns(lines[:count], cells[:count])
	if !isTable(tableLines, columns) {
		return "", count
	}
	return f.formatTable(f.splitRows(tableLines, columns)), count
}

// measureTableHeight returns the number of lines, from the first, whose gaps are compatible.
func measureTableHeight(lines []line, cells [][]line) (count int) {
	const maxGap, maxSingleCellLines = 3.6, 8
	if len(cells[0]) < 2 || len(cells[0]) == 2 && isMarkerCell(cells[0][0]) {
		return 0
	}
	count = 1
	reference, fullest := cells[0], cells[0] // the last line with several cells, and the line with the most
	var maxRowGap float32
	for i := 1; i < len(lines) && cells[i] != nil && i-count < maxSingleCellLines; i++ {
		gap := (lines[i].Top - lines[i-1].Bottom) / min(lines[i].size, lines[i-1].size)
		hasConflict := coversGap(cells[i], reference)
		if gap > maxGap {
			break
		}
		if len(cells[i]) == 1 {
			if hasConflict {
				break
			}
			// The last row can end with the continuation of a cell.
			if count == i && gap < 0.7 && (lines[i].Left > reference[0].Right || lines[i].startsLowercase()) {
				count++
			}
			continue
		}
		if !sharesGap(cells[i], reference) || gap > 1.2 && (hasConflict || coversGap(reference, cells[i])) {
			break
		}
		if count > 1 && startsParagraph(lines[i:], cells[i:], gap) {
			break
		}
		if count > 1 && gap > max(1.2, 1.25*maxRowGap) && !isAlignedWith(cells[i], fullest) { // Another table starts.
			break
		}
		if len(cells[i]) >= len(fullest) {
			fullest = cells[i]
		}
		maxRowGap = max(maxRowGap, gap)
		reference = cells[i]
		count = i + 1
	}
	return count
}

// startsParagraph reports whether the first of lines is a label and the start of a paragraph, as in a numbered article.
// gapAbove is the space above it in ems.
func startsParagraph(lines []line, cells [][]line, gapAbove float32) bool {
	return len(lines) > 1 && len(cells[0]) == 2 && len(cells[1]) == 1 && coversGap(cells[1], cells[0]) &&
		lines[1].Top-lines[0].Bottom < (gapAbove-0.3)*lines[0].size && !cells[0][1].isNumeric()
}

// isAlignedWith reports whether each of cells after the first shares an edge or its center with a cell of other.
func isAlignedWith(cells, other []line) bool {
	return !slices.ContainsFunc(cells[1:], func(cell line) bool {
		index := sort.Search(len(other)-1, func(j int) bool { return other[j].Right > cell.Left })
		o := other[index]
		return min(glyph.Abs(cell.Left-o.Left), glyph.Abs(cell.Right-o.Right), glyph.Abs(cell.getCenterX()-o.getCenterX())) > 0.7*cell.size
	})
}

func isMarkerCell(cell line) bool {
	return len(cell.fragments) == 1 && len(cell.fragments[0].glyphs) <= 6 && glyph.IsListMarker(cell.fragments[0].getText())
}

// coversGap reports whether one of cells spans a whole gap between the cells of other.
func coversGap(cells, other []line) bool {
	for i := 1; i < len(other); i++ {
		index := sort.Search(len(cells), func(j int) bool { return cells[j].Right > other[i].Left })
		if index < len(cells) && cells[index].Left < other[i-1].Right {
			return true
		}
	}
	return false
}

// sharesGap reports whether a gap between cells overlaps a gap between the cells of other, or is outside them.
func sharesGap(cells, other []line) bool {
	for i := 1; i < len(cells); i++ {
		index := sort.Search(len(other), func(j int) bool { return other[j].Right >= cells[i].Left })
		if index == len(other) || other[index].Left > cells[i-1].Right {
			return true
		}
	}
	return false
}

// isTable reports whether lines are a table, as opposed to a list, a formula or justified text with wide spaces.
func isTable(lines []tableLine, columns []Box) bool {
	if len(columns) < 2 {
		return false
	}
	var cellCount, alignedCount, comparedCount, rowCount, markerCount, wideGapCount, formulaCount, lowercaseCount int
	above := make([]line, len(columns))
	for _, l := range lines {
		if l.countCells() > 1 {
			rowCount++
			if l.cells[0].fragments != nil && isMarkerCell(l.cells[0]) {
				markerCount++
			}
			if l.getWidth()-sumCellWidths(l.cells) > 1.3*l.size*float32(l.countCells()-1) {
				wideGapCount++
			}
		}
		for i, cell := range l.cells {
			if cell.fragments == nil {
				continue
			}
			cellCount++
			if slices.ContainsFunc(cell.fragments, (*fragment).hasOperator) {
				formulaCount++
			}
			if cell.startsLowercase() {
				lowercaseCount++
			}
			if other := above[i]; other.fragments != nil && i > 0 {
				comparedCount++
				// Justified lines also end at the same position.
				isRightAligned := glyph.Abs(cell.Right-other.Right) < 0.25*cell.size && (i+1 < len(columns) || cell.Left-l.cells[i-1].Right > 2*cell.size)
				if min(glyph.Abs(cell.Left-other.Left), glyph.Abs(cell.getCenterX()-other.getCenterX())) < 0.25*cell.size || isRightAligned ||
					cell.isNumeric() && other.isNumeric() {
					alignedCount++
				}
			}
			above[i] = cell
		}
	}
	if 2*lowercaseCount > cellCount && 5*alignedCount < 4*comparedCount {
		return false
	}
	isList := len(columns) == 2 && 2*markerCount > rowCount
	isAligned := comparedCount > 0 && 2*alignedCount >= comparedCount || len(columns) > 2 && wideGapCount == len(lines) && comparedCount > 0
	return rowCount >= 2 && isAligned && !isList && (rowCount >= 4 || 2*wideGapCount > rowCount || len(columns) > 2 && alignedCount == comparedCount) &&
		4*formulaCount < cellCount && (5*cellCount > len(lines)*len(columns) || rowCount > 10)
}

func sumCellWidths(cells []line) (width float32) {
	for _, cell := range cells {
		width += cell.getWidth()
	}
	return width
}

// hasOperator reports whether f has a mathematical operator that is rare in tables.
func (f *fragment) hasOperator() bool {
	return slices.ContainsFunc(f.glyphs, func(g Glyph) bool {
		r := g.Character
		return r == '=' || r >= '∀' && r <= '⋿' && r != '−' && r != '∗' && r != '≤' && r != '≥' && r != '√' || r == '⇒' || r == '⇔'
	})
}

// splitRows returns the rows of lines. Horizontal rules separate them if most rows have one, and otherwise the text decides.
func (f *formatter) splitRows(lines []tableLine, columns []Box) (rows [][]tableCell) {
	last := columns[len(columns)-1]
	groups := splitWhere(lines, func(_, i int) bool {
		return f.layer.countSpanningRules(Box{columns[0].getCenterX(), lines[i-1].baseline, last.getCenterX(), lines[i].getCenterY()}) > 0
	})
	isRuled := len(groups) > 3 && len(lines) < 6*len(groups)
	for i, group := range groups {
		isHeader := i == 0 && len(groups) > 1 && len(group) <= 4 && 2*len(group) < len(lines) && !hasSpanningCell(group, columns)
		if (isRuled || isHeader) && !hasSeveralRecords(group) {
			rows = append(rows, mergeLines(group, columns))
		} else {
			rows = append(rows, groupRows(group, columns)...)
		}
	}
	return rows
}

func hasSpanningCell(lines []tableLine, columns []Box) bool {
	return slices.ContainsFunc(lines, func(l tableLine) bool {
		return slices.ContainsFunc(l.cells, func(cell line) bool {
			start, end := findOverlappingColumns(columns, cell.Box)
			return cell.fragments != nil && end > start+1
		})
	})
}

// hasSeveralRecords reports whether lines, which no rule separates, have several labels that a number follows.
func hasSeveralRecords(lines []tableLine) bool {
	count := countFunc(lines, func(l tableLine) bool {
		first := slices.IndexFunc(l.cells, func(cell line) bool { return cell.fragments != nil })
		label := &l.cells[first]
		return (first == 0 || !label.isNumeric()) && !label.startsLowercase() &&
			slices.ContainsFunc(l.cells[first+1:], func(cell line) bool { return cell.isNumeric() })
	})
	return count > 1 && 3*count >= len(lines)
}
