package layout

import (
	"slices"
	"sort"

	"skillmcp/internal/document/pdf/glyph"
)

// findOverlappingColumns returns the range of indexes of the columns that overlap box.
func findOverlappingColumns(columns []Box, box Box) (start, end int) {
	start = sort.Search(len(columns), func(i int) bool { return columns[i].Right > box.Left })
	return start, max(start, sort.Search(len(columns), func(i int) bool { return columns[i].Left >= box.Right }))
}

// findColumns returns the horizontal extents of the columns of cells, or nil if there are more than maxColumnCount.
// The lines with the most cells define the columns, so that a cell that spans several does not join them.
func findColumns(cells [][]line) (columns []Box) {
	cells = slices.Clone(cells)
	sortByKey(cells, func(row []line) float32 { return -float32(len(row)) })
	for _, row := range cells {
		for i, cell := range row {
			start, end := findOverlappingColumns(columns, cell.Box)
			switch {
			case start == end && len(columns) == maxColumnCount:
				return nil
			case start == end:
				columns = slices.Insert(columns, start, cell.Box)
			case end > start+1:
			case i > 0 && row[i-1].Right > columns[start].Left && row[i-1].Right < columns[start].Right:
				// Two cells of one line are in this column, which a spanning cell has defined.
				columns = slices.Insert(columns, end, Box{Left: cell.Left, Right: max(cell.Right, columns[start].Right)})
				columns[start].Right = row[i-1].Right
			default:
				columns[start] = columns[start].unite(cell.Box)
			}
		}
	}
	return columns
}

// assignColumns returns the columns of cells, and lines with each of their cells in its column.
func assignColumns(lines []line, cells [][]line) (columns []Box, tableLines []tableLine) {
	columns = findColumns(cells)
	if columns == nil {
		return nil, nil
	}
	for i, row := range cells {
		parts := make([][]*fragment, len(columns))
		for _, cell := range row {
			start, end := findOverlappingColumns(columns, cell.Box)
			column := min(start, len(columns)-1)
			for _, part := range cell.fragments {
				for next := column + 1; next < end; next++ {
					if before, after := splitInGap(part, columns[next-1].Right, columns[next].Left); before != nil {
						parts[column] = append(parts[column], before)
						part, column = after, next
					}
				}
				parts[column] = append(parts[column], part)
			}
		}
		tableLines = append(tableLines, newTableLine(lines[i], parts))
	}
	return mergeOffsetColumns(columns, tableLines), tableLines
}

func newTableLine(l line, parts [][]*fragment) tableLine {
	result := tableLine{l, make([]line, len(parts))}
	for i, part := range parts {
		if part != nil {
			result.cells[i] = newLine(part)
		}
	}
	return result
}

// splitInGap divides f at a space that contains the middle of the gap from left to right, if that space is wide or precedes
// a number. It returns nil if there is no such space.
func splitInGap(f *fragment, left, right float32) (before, after *fragment) {
	before, after = f.splitAt((left + right) / 2)
	if before == nil || after == nil || !after.glyphs[0].HasSpaceBefore {
		return nil, nil
	}
	if after.Left-before.Right < 0.45*f.size && !after.isNumeric() {
		return nil, nil
	}
	return before, after
}

// mergeOffsetColumns joins each column that has only a header to an adjacent column that has none, as occurs if the header is
// left-aligned and the values are right-aligned. It returns the remaining columns.
func mergeOffsetColumns(columns []Box, lines []tableLine) []Box {
	columnCount := len(columns)
	for i := len(columns) - 2; i >= 0; i-- {
		// A label such as "VAT 20%" that spans both columns does not show that they are separate.
		isSpanning := func(l tableLine) bool {
			left, right := l.cells[i], l.cells[i+1]
			return left.fragments != nil && !left.isNumeric() &&
				(left.Right > columns[i+1].Left || right.fragments != nil && right.Left-left.Right < 0.45*left.size)
		}
		isHeaderOnly := func(column int) bool {
			return !slices.ContainsFunc(lines[1:], func(l tableLine) bool { return l.cells[column].fragments != nil && (i == 0 || !isSpanning(l)) })
		}
		header := lines[0].cells
		if (header[i].fragments == nil) == (header[i+1].fragments == nil) {
			continue
		}
		isDisjoint := !slices.ContainsFunc(lines, func(l tableLine) bool { return l.cells[i].fragments != nil && l.cells[i+1].fragments != nil })
		isAdjacent := i > 0 && columns[i+1].Left-columns[i].Right < glyph.MaxWordGap*lines[0].size
		isLeftHeader := header[i].fragments != nil && isHeaderOnly(i)
		// The labels of the rows often have no header, so the first header is theirs only if another header is offset too.
		isRightHeader := isHeaderOnly(i+1) && (i > 0 || len(columns) < columnCount)
		if !isLeftHeader && (!isDisjoint || !isAdjacent && !isRightHeader) {
			continue
		}
		for j := range lines {
			cells := lines[j].cells
			if cells[i+1].fragments != nil {
				cells[i] = newLine(slices.Concat(cells[i].fragments, cells[i+1].fragments))
			}
			lines[j].cells = slices.Delete(cells, i+1, i+2)
		}
		columns = slices.Replace(columns, i, i+2, columns[i].unite(columns[i+1]))
	}
	return columns
}
