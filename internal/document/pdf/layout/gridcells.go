package layout

import (
	"slices"
	"unicode"

	"skillmcp/internal/document/pdf/glyph"
)

// buildGridRows returns the rows of the table that g forms with content, or nil if g is a frame or a chart.
func (f *formatter) buildGridRows(g *grid, content []*fragment, otherLayers []*layer) [][]tableCell {
	rows, crossingCount := g.fillCells(content)
	if 4*crossingCount > len(content) {
		return nil
	}
	if parts := listCellFragments(slices.Concat(rows...)); hasUnruledColumns(rows) {
		lines := groupLines(parts)
		cells := make([][]line, len(lines))
		for i := range lines {
			cells[i] = lines[i].splitCells()
		}
		if columns, tableLines := assignColumns(lines, cells); isTable(tableLines, columns) {
			return f.splitRows(tableLines, columns)
		}
	}
	g.mergeColumnSpans(rows)
	g.mergeRowSpans(rows)
	result := splitRuledRows(rows)
	if !isGridTable(result, countGlyphs(content)) {
		return nil
	}
	if f.addRotatedText(g, rows, otherLayers) {
		result = splitRuledRows(rows)
	}
	return removeEmptyCells(result)
}

// fillCells returns the cells of g with content divided among them, and the number of words that a rule crosses.
func (g *grid) fillCells(content []*fragment) (rows [][]tableCell, crossingCount int) {
	rows = make([][]tableCell, len(g.ys)-1)
	for i := range rows {
		rows[i] = make([]tableCell, len(g.xs)-1)
		for column := range rows[i] {
			rows[i][column].column = Box{Left: g.xs[column] + rulePoints, Right: g.xs[column+1] - rulePoints}
		}
	}
	for _, part := range content {
		row := findInterval(g.ys, part.getCenterY())
		addPart := func(part *fragment) {
			cell := &rows[row][findInterval(g.xs, part.getCenterX())]
			cell.fragments = append(cell.fragments, part)
		}
		for column := findInterval(g.xs, part.Left) + 1; column < len(g.xs)-1 && g.xs[column] < part.Right; column++ {
			if !g.hasLeftRule[row][column] {
				continue
			}
			if before, after := part.splitAt(g.xs[column]); before == nil || after == nil {
				continue
			} else if after.Left-before.Right > 0.08*part.size {
				addPart(before)
				part = after
			} else {
				crossingCount++
			}
		}
		addPart(part)
	}
	return rows, crossingCount
}

// hasUnruledColumns reports whether the cells of rows contain several columns of numbers.
func hasUnruledColumns(rows [][]tableCell) bool {
	var lineCount, multipleCount int
	for _, row := range rows {
		maxLineCount := 0
		for _, cell := range row {
			if len(cell.fragments) < 2 {
				maxLineCount = max(maxLineCount, len(cell.fragments))
				continue
			}
			lines := groupLines(cell.fragments)
			maxLineCount = max(maxLineCount, len(lines))
			multipleCount += countFunc(lines, func(l line) bool {
				cells := l.splitCells()
				return len(cells) > 1 && cells[len(cells)-1].isNumeric() && !isMarkerCell(cells[0])
			})
		}
		lineCount += maxLineCount
	}
	return multipleCount >= 3 && 2*multipleCount > lineCount
}

// mergeColumnSpans moves the text of the cells of a row that no rule separates to the first of them, unless the text is in columns.
func (g *grid) mergeColumnSpans(rows [][]tableCell) {
	for i, row := range rows {
		for _, span := range splitWhere(row, func(_, column int) bool { return g.hasLeftRule[i][column] }) {
			hasCrossing := slices.ContainsFunc(span, func(cell tableCell) bool {
				return slices.ContainsFunc(cell.fragments, func(f *fragment) bool {
					return f.Left < cell.column.Left-2*rulePoints || f.Right > cell.column.Right+2*rulePoints
				})
			})
			usedCount := len(span) - countFunc(span, tableCell.isEmpty)
			isLoneNumber := usedCount == 1 && !slices.ContainsFunc(listCellFragments(span), func(f *fragment) bool { return !f.isNumeric() }) && i > 0
			if len(span) == 1 || !hasCrossing && (usedCount > 1 || isLoneNumber) || usedCount > 2 && 2*usedCount > len(span) {
				continue
			}
			merged := tableCell{fragments: listCellFragments(span), column: span[0].column.unite(span[len(span)-1].column)}
			for column := range span {
				span[column].fragments = nil
			}
			span[0] = merged
		}
	}
}

// mergeRowSpans moves the text of the cells of a column that no rule separates to the first of them, unless each has its own text.
func (g *grid) mergeRowSpans(rows [][]tableCell) {
	for column := range rows[0] {
		end := 0
		for _, span := range splitWhere(rows, func(_, row int) bool { return g.hasTopRule[row][column] }) {
			start := end
			end += len(span)
			var merged []*fragment
			usedCount, isContinuous := 0, true
			for i, row := range span {
				fragments := row[column].fragments
				if fragments == nil || len(span) == 1 {
					continue
				}
				if usedCount++; usedCount > 1 {
					gap := getBounds(fragments).Top - merged[len(merged)-1].Bottom
					isCentered := glyph.Abs(getBounds(fragments).getCenterY()-(g.ys[start+i]+g.ys[start+i+1])/2) < 0.2*fragments[0].size
					isContinuous = isContinuous && gap < fragments[0].size && !fragments[0].isNumeric() &&
						(!isCentered || unicode.IsLower(fragments[0].glyphs[0].Character))
				}
				merged = append(merged, fragments...)
			}
			if merged == nil || !isContinuous {
				continue
			}
			for _, row := range span {
				row[column].fragments = nil
			}
			span[0][column].fragments = merged
		}
	}
}

func splitRuledRows(rows [][]tableCell) (result [][]tableCell) {
	const maxSectionCount = 3 // a header, a body and a total
	for _, row := range rows {
		result = append(result, splitRuledRow(row, len(rows) <= maxSectionCount)...)
	}
	return result
}

// splitRuledRow returns row, or the rows within it if it contains several records with no rules between them.
// If mayBeBody, row may be the whole body of its table.
func splitRuledRow(row []tableCell, mayBeBody bool) [][]tableCell {
	if countFunc(row, func(cell tableCell) bool { return len(cell.fragments) > 1 }) < 2 ||
		slices.ContainsFunc(row, func(cell tableCell) bool { return cell.rotatedText != "" }) {
		return [][]tableCell{row}
	}
	columnOf := map[*fragment]int{}
	columns := make([]Box, len(row))
	for i, cell := range row {
		columns[i] = cell.column
		for _, part := range cell.fragments {
			columnOf[part] = i
		}
	}
	var lines []tableLine
	for _, l := range groupLines(listCellFragments(row)) {
		parts := make([][]*fragment, len(row))
		for _, part := range l.fragments {
			parts[columnOf[part]] = append(parts[columnOf[part]], part)
		}
		lines = append(lines, newTableLine(l, parts))
	}
	startsRecord := func(l tableLine) bool {
		return l.countCells() > 1 && l.cells[0].fragments != nil &&
			!slices.ContainsFunc(l.cells, func(c line) bool { return c.fragments != nil && c.startsLowercase() })
	}
	startCount := countFunc(lines, startsRecord)
	if hasSeveralRecords(lines) || mayBeBody && startCount >= 4 && 3*startCount > 2*len(lines) {
		return groupRows(lines, columns)
	}
	// A record also starts after a blank line in all cells, if it has a label.
	var rows [][]tableCell
	for _, group := range splitWhere(lines, func(_, i int) bool { return lines[i].Top-lines[i-1].Bottom > lines[i].size && startsRecord(lines[i]) }) {
		rows = append(rows, mergeLines(group, columns))
	}
	return rows
}

// isGridTable reports whether rows, which contain glyphCount glyphs, are a table, as opposed to frames around text or a chart.
func isGridTable(rows [][]tableCell, glyphCount int) bool {
	const maxCellLines, maxFrameRows = 14, 2
	hasLargeCell := false
	var rowCount, multipleCount, usedCount int
	for _, row := range rows {
		count := len(row) - countFunc(row, tableCell.isEmpty)
		usedCount += count
		rowCount += min(count, 1)
		if count > 1 {
			multipleCount++
		}
		for _, cell := range row {
			if len(cell.fragments) > maxCellLines && 5*countGlyphs(cell.fragments) > 2*glyphCount && len(groupLines(cell.fragments)) > maxCellLines {
				hasLargeCell = true
			}
		}
	}
	hasHeader := 2*countFunc(rows[0], tableCell.isEmpty) < len(rows[0])
	isSparse := 3*usedCount < len(rows)*len(rows[0]) && multipleCount < 3
	return multipleCount > 0 && (!hasLargeCell || multipleCount > maxFrameRows) && (hasHeader || !isSparse) && (rowCount > 1 || usedCount == len(rows[0]))
}

// addRotatedText moves the fragments of layers that are inside g to its cells, and reports whether there were any.
func (f *formatter) addRotatedText(g *grid, rows [][]tableCell, layers []*layer) (isAdded bool) {
	for _, l := range layers {
		toGrid := glyph.NewRotation(f.layer.angle - l.angle)
		content := map[*tableCell][]*fragment{}
		l.fragments = slices.DeleteFunc(l.fragments, func(part *fragment) bool {
			x, y := toGrid.RotatePoint(part.getCenterX(), part.getCenterY())
			if !g.contains(x, y) || part.size > 2*f.bodySize { // Large text is a watermark.
				return false
			}
			row, column := findInterval(g.ys, y), findInterval(g.xs, x)
			for row > 0 && !g.hasTopRule[row][column] {
				row--
			}
			content[&rows[row][column]] = append(content[&rows[row][column]], part)
			return true
		})
		for cell, fragments := range content {
			cell.rotatedText += " " + f.formatLines(groupLines(fragments), ' ')
			isAdded = true
		}
	}
	return isAdded
}
