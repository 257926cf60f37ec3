package grid

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
)

const hiddenSuffix = " (hidden)"

// ReadSections loads each sheet and converts it to a section.
func ReadSections(archive *container.Archive, entries []Entry) []markup.Section {
	var sections []markup.Section
	for index, entry := range entries {
		if !archive.ReserveDefinition() {
			break
		}
		sheet := entry.Load()
		blocks := slices.Concat(markup.NewTextCell(sheet.renderCells()).Blocks, sheet.Blocks)
		if entry.IsHidden && !archive.IsPlainText {
			blocks = append([]markup.Block{{Text: "[Hidden sheet]"}}, blocks...)
		}
		sections = append(sections, markup.Section{Number: index + 1, Name: entry.Name, Blocks: blocks})
	}
	return sections
}

// renderCells returns a table of the non-empty rows and columns, or a list of the cells if the table would be almost blank.
func (s *Sheet) renderCells() string {
	const minSparseArea, maxAreaPerCell = 10_000, 16
	if len(s.cells) == 0 || s.archive.Err() != nil {
		return ""
	}
	s.sortCells()
	s.HiddenRows, s.HiddenColumns = mergeIntervals(s.HiddenRows), mergeIntervals(s.HiddenColumns)
	columns, rowCount := s.listColumns()
	var out strings.Builder
	switch area := len(columns) * rowCount; {
	case s.archive.IsPlainText:
		s.writePlainText(&out)
	case area > minSparseArea && area > maxAreaPerCell*len(s.cells):
		s.writeCellList(&out)
	case s.archive.ReserveText(len("| ") * (area - len(s.cells))):
		out.Grow(len(s.text) + len(s.cells) + len("| ")*area + len("\n| 1048576 |")*rowCount + len("| AB |---")*len(columns) + 16)
		s.writeTable(&out, columns)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (s *Sheet) writePlainText(out *strings.Builder) {
	for _, cell := range s.cells {
		out.Write(s.getValue(cell))
		out.WriteByte('\n')
	}
}

func (s *Sheet) writeCellList(out *strings.Builder) {
	for row, cells := range s.iterateRows() {
		for _, cell := range cells {
			out.WriteString("| " + Position{row, int(cell.column)}.String())
			if containsIndex(s.HiddenRows, row) || containsIndex(s.HiddenColumns, int(cell.column)) {
				out.WriteString(hiddenSuffix)
			}
			out.WriteString(": ")
			s.writeValue(out, cell)
		}
		out.WriteString("|\n")
	}
}

func (s *Sheet) writeTable(out *strings.Builder, columns []int) {
	out.WriteString("| Row ")
	for _, column := range columns {
		out.WriteString("| " + formatColumn(column))
		if containsIndex(s.HiddenColumns, column) {
			out.WriteString(hiddenSuffix)
		}
		out.WriteByte(' ')
	}
	out.WriteString("|\n" + strings.Repeat("|---", len(columns)+1) + "|\n")
	merges := newMergeTracker(s, columns)
	var number [16]byte
	for row, cells := range s.iterateRows() {
		out.WriteString("| ")
		out.Write(strconv.AppendInt(number[:0], int64(row+1), 10))
		if containsIndex(s.HiddenRows, row) {
			out.WriteString(hiddenSuffix)
		}
		out.WriteByte(' ')
		for index, column := range columns {
			out.WriteString("| ")
			if len(cells) > 0 && int(cells[0].column) == column {
				s.writeValue(out, cells[0])
				merges.activate(index, Position{row, column})
				cells = cells[1:]
			} else if mark := merges.getMark(index, row); mark != "" {
				out.WriteString(mark)
				out.WriteByte(' ')
			}
		}
		out.WriteString("|\n")
	}
}

// writeValue writes the content of a cell and a space.
func (s *Sheet) writeValue(out *strings.Builder, c cell) {
	value := s.getValue(c)
	if link := s.Links[Position{int(c.row), int(c.column)}]; link != "" {
		paragraph := markup.NewParagraph(s.archive)
		paragraph.Write(string(value), markup.Style{Link: link})
		value = []byte(paragraph.Finish())
	}
	markup.WriteCellText(out, string(value))
	out.WriteByte(' ')
}

// mergeTracker finds the cells that a merged cell with a value covers, in time that is proportional to the size of the table.
type mergeTracker struct {
	sheet   *Sheet
	columns []int
	// pending has the merges that start in the current row or later, in the order of their first cells.
	pending []Range
	// covering has the last merge that started in or across each column.
	covering []*Range
}

func newMergeTracker(sheet *Sheet, columns []int) *mergeTracker {
	slices.SortFunc(sheet.Merges, func(a, b Range) int {
		return cmp.Or(cmp.Compare(a.First.Row, b.First.Row), cmp.Compare(a.First.Column, b.First.Column))
	})
	return &mergeTracker{sheet: sheet, columns: columns, pending: sheet.Merges, covering: make([]*Range, len(columns))}
}

// activate starts the merge whose first cell is at position, if there is one. index is the index of its column in the table.
func (t *mergeTracker) activate(index int, position Position) {
	for len(t.pending) > 0 && (t.pending[0].First.Row < position.Row ||
		t.pending[0].First.Row == position.Row && t.pending[0].First.Column < position.Column) {
		t.pending = t.pending[1:]
	}
	if len(t.pending) == 0 || t.pending[0].First != position {
		return
	}
	// A merge that overlaps another in its first row is invalid, and is ignored.
	if previous := t.covering[index]; previous != nil && previous.First.Row == position.Row {
		return
	}
	for merge := &t.pending[0]; index < len(t.columns) && t.columns[index] <= merge.Last.Column; index++ {
		t.covering[index] = merge
	}
}

func (t *mergeTracker) getMark(index, row int) string {
	merge := t.covering[index]
	if merge == nil || row > merge.Last.Row {
		return ""
	}
	t.sheet.archive.AddNote(markup.MergeNote)
	if t.columns[index] > merge.First.Column {
		return markup.MergedLeft
	}
	return markup.MergedUp
}
