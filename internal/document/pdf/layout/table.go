package layout

import (
	"slices"
	"strings"
)

// tableCell is the content of one cell.
type tableCell struct {
	fragments   []*fragment
	column      Box    // the horizontal extent that is available to the text
	rotatedText string // text in another direction
}

func (c tableCell) isEmpty() bool { return c.fragments == nil && c.rotatedText == "" }

// removeEmptyCells removes the rows and columns of rows that have no text.
func removeEmptyCells(rows [][]tableCell) [][]tableCell {
	rows = slices.DeleteFunc(rows, func(row []tableCell) bool { return countFunc(row, tableCell.isEmpty) == len(row) })
	if len(rows) == 0 {
		return nil
	}
	isUsed := make([]bool, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			isUsed[i] = isUsed[i] || !row[i].isEmpty()
		}
	}
	for i, row := range rows {
		rows[i] = row[:0]
		for column, cell := range row {
			if isUsed[column] {
				rows[i] = append(rows[i], cell)
			}
		}
	}
	return rows
}

// formatTable returns rows as a Markdown table, with the first row as its header.
func (f *formatter) formatTable(rows [][]tableCell) string {
	isReversed := isMostlyRightToLeft(listCellFragments(slices.Concat(rows...)))
	var table strings.Builder
	for i, row := range rows {
		if isReversed {
			slices.Reverse(row)
		}
		if i > 0 {
			table.WriteByte('\n')
		}
		table.WriteByte('|')
		for _, cell := range row {
			lines := groupLines(cell.fragments)
			markWrappedLines(lines, cell.column, true)
			text := strings.TrimSpace(f.formatLines(lines, ' ') + cell.rotatedText)
			table.WriteString(" " + strings.ReplaceAll(strings.ReplaceAll(text, "|", `\|`), "\n", " ") + " |")
		}
		if i == 0 {
			table.WriteString("\n|" + strings.Repeat(" --- |", len(row)))
		}
	}
	return table.String()
}

func listCellFragments(cells []tableCell) (fragments []*fragment) {
	for _, cell := range cells {
		fragments = append(fragments, cell.fragments...)
	}
	return fragments
}

// tableLine is one line of text of a table. cells has one element for each column, which has no fragments if it is blank.
type tableLine struct {
	line
	cells []line
}

func (l tableLine) countCells() int {
	return countFunc(l.cells, func(cell line) bool { return cell.fragments != nil })
}

// sharesColumn reports whether l and other both have text in some column.
func (l tableLine) sharesColumn(other tableLine) bool {
	for i := range l.cells {
		if l.cells[i].fragments != nil && other.cells[i].fragments != nil {
			return true
		}
	}
	return false
}

// mergeLines returns the cells of the row that consists of lines.
func mergeLines(lines []tableLine, columns []Box) []tableCell {
	row := make([]tableCell, len(columns))
	for i := range row {
		row[i].column = columns[i]
		for _, l := range lines {
			row[i].fragments = append(row[i].fragments, l.cells[i].fragments...)
		}
	}
	return row
}

// groupRows returns the rows of a table whose rows are not separated by rules.
func groupRows(lines []tableLine, columns []Box) (rows [][]tableCell) {
	const maxLinePitch = 1.75
	// If the rows are padded, the lines within a row are closer than the rows are.
	var pitches []float32
	for i := 1; i < len(lines); i++ {
		if lines[i].countCells() > 1 && lines[i].cells[0].fragments != nil {
			pitches = append(pitches, getPitch(&lines[i-1].line, &lines[i].line))
		}
	}
	slices.Sort(pitches)
	var rowPitch float32
	if pitches != nil {
		rowPitch = pitches[len(pitches)*2/3]
	}
	above := make([]line, len(columns)) // the last line of each cell of the current row
	for _, group := range splitWhere(lines, func(start, i int) bool {
		if i == start+1 {
			clear(above)
		}
		for column, cell := range lines[i-1].cells {
			if cell.fragments != nil {
				above[column] = cell
			}
		}
		pitch := getPitch(&lines[i-1].line, &lines[i].line)
		if i+1 < len(lines) { // The values of a row are between its lines if they are centered vertically.
			halfPitch := getPitch(&lines[i].line, &lines[i+1].line)
			if halfPitch > 0.5 && halfPitch < 0.85 && (pitch > 2.3*halfPitch || pitch > 1.7*halfPitch && lines[i-1].sharesColumn(lines[i+1])) {
				return true
			}
		}
		return pitch > maxLinePitch || i+1 < len(lines) && startsLabel(lines[i], lines[i+1]) && lines[i-1].countCells() > 1 ||
			!continuesRow(above, lines[i], columns, pitch < 0.88*rowPitch || pitch < 0.85)
	}) {
		rows = append(rows, mergeLines(group, columns))
	}
	return rows
}

// startsLabel reports whether l is the first line of a label whose values are on its next line, next.
func startsLabel(l, next tableLine) bool {
	label, rest := l.cells[0], next.cells[0]
	return l.countCells() == 1 && label.fragments != nil && !label.startsLowercase() && rest.fragments != nil && next.countCells() > 1 &&
		(rest.startsLowercase() || rest.getFirstGlyph().Character == '(')
}

// continuesRow reports whether next continues the cells whose last lines are above. isClose is true if next is closer to them
// than rows are to each other.
func continuesRow(above []line, next tableLine, columns []Box, isClose bool) bool {
	var stackedCount, wrappedCount, lowercaseCount, aboveCount int
	for i, cell := range next.cells {
		if above[i].fragments != nil {
			aboveCount++
		}
		if cell.fragments == nil || above[i].fragments == nil {
			continue
		}
		if cell.isNumeric() && above[i].isNumeric() {
			return false
		}
		stackedCount++
		word := cell.getFirstWord(false)
		isFull := above[i].getWidth()+word[len(word)-1].GetRight()-word[0].X+cell.size > columns[i].getWidth()
		if isFull && above[i].measureLength() > 10 && !cell.isNumeric() {
			wrappedCount++
		}
		startsPhrase := !cell.startsLowercase() && word[0].Character != '('
		if !startsPhrase && !above[i].startsLowercase() || cell.startsLowercase() && isFull && above[i].measureLength() > 16 {
			lowercaseCount++
		}
	}
	cellCount := next.countCells()
	switch {
	case isClose:
		return stackedCount < len(columns) || wrappedCount > 0 || lowercaseCount > 0
	case stackedCount < cellCount: // The values of a row can be on the last line of its label.
		return aboveCount == 1 && stackedCount == 1 && lowercaseCount == 1 && next.cells[0].fragments != nil
	case cellCount == len(columns):
		return lowercaseCount == cellCount && wrappedCount == cellCount
	case next.cells[0].fragments != nil:
		return lowercaseCount == cellCount
	}
	isLoneText := cellCount == 1 && len(columns) > 2 && !slices.ContainsFunc(next.cells, func(c line) bool { return c.isNumeric() })
	return lowercaseCount == cellCount || wrappedCount == cellCount || isLoneText
}
