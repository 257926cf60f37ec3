// Package grid is the sparse model of a sheet that all spreadsheet formats share, and its conversion to Markdown and CSV.
package grid

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strconv"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
)

// MaxRowCount is the number of rows of the largest sheet of LibreOffice.
const MaxRowCount = 1 << 24

// FormulaNote is the note for formulas without a cached value.
const FormulaNote = "Some formulas have no saved result, and are shown as formulas that start with =. To get their values, save the file in " +
	"Excel, or recalculate it with LibreOffice (soffice --headless --convert-to xlsx --outdir recalculated FILE)."

// Position is the 0-based address of a cell.
type Position struct{ Row, Column int }

// String returns the address in A1 notation.
func (p Position) String() string { return formatColumn(p.Column) + strconv.Itoa(p.Row+1) }

// FormatAnchor returns the prefix of an object that is anchored at position.
func FormatAnchor(position Position) string { return "At " + position.String() + ": " }

func formatColumn(column int) string {
	letter := string(rune('A' + column%26))
	if column < 26 {
		return letter
	}
	return formatColumn(column/26-1) + letter
}

// ParsePosition parses an address in A1 notation, and ignores what follows it.
func ParsePosition(address []byte) (position Position, isValid bool) {
	index := 0
	for ; index < min(len(address), 3) && address[index]|0x20 >= 'a' && address[index]|0x20 <= 'z'; index++ {
		position.Column = position.Column*26 + int(address[index]|0x20-'a') + 1
	}
	for ; index < len(address) && address[index] >= '0' && address[index] <= '9' && position.Row <= MaxRowCount; index++ {
		position.Row = position.Row*10 + int(address[index]-'0')
	}
	return Position{position.Row - 1, position.Column - 1}, position.Row > 0 && position.Column > 0
}

// Range is a rectangle of cells that includes both corners.
type Range struct{ First, Last Position }

// Interval is a range of rows or columns that excludes End.
type Interval struct{ Start, End int }

// IntervalSize is the size in bytes of an Interval, and of a cell without its text.
const IntervalSize = 16

// Entry is a sheet of a workbook.
type Entry struct {
	Name     string
	IsHidden bool
	// Load reads the sheet.
	Load func() *Sheet
}

// Sheet has the non-empty cells of a sheet, so its size does not depend on their addresses.
type Sheet struct {
	Merges                    []Range
	HiddenRows, HiddenColumns []Interval
	Links                     map[Position]string
	// Blocks follow the cells: comments, text boxes, charts, headers and footers.
	Blocks []markup.Block

	archive *container.Archive
	cells   []cell
	text    []byte
}

// cell has the offsets of its value in Sheet.text.
type cell struct {
	row, column int32
	start, end  uint32
}

// NewSheet returns an empty sheet.
func NewSheet(archive *container.Archive) *Sheet {
	return &Sheet{archive: archive, Links: map[Position]string{}}
}

// AddCell adds a value unless it is empty, and reports whether the extraction can continue.
func (s *Sheet) AddCell(position Position, value []byte) bool {
	if len(value) == 0 {
		return true
	}
	if uint(position.Row) >= MaxRowCount || uint(position.Column) >= markup.MaxColumnCount {
		s.archive.FailLimit("a cell is beyond row 16,777,216 or column XFD")
	}
	if !s.archive.ReserveText(len(value) + len(" | ")) {
		return false
	}
	s.cells = append(grow(s.cells, 1), cell{int32(position.Row), int32(position.Column), uint32(len(s.text)), uint32(len(s.text) + len(value))})
	s.text = append(grow(s.text, len(value)), value...)
	return true
}

// MarkStruck returns the value of a cell whose font is struck through. Plain text gets a note instead of markup.
func (s *Sheet) MarkStruck(value []byte) []byte {
	switch {
	case len(value) == 0 || bytes.Contains(value, []byte("~~")):
		return value
	case s.archive.IsPlainText:
		s.archive.AddNote("Struck-through cells are included. read_file marks them with ~~.")
		return value
	}
	return []byte("~~" + string(value) + "~~")
}

// grow doubles the capacity when it is exhausted. For a large slice, append would allocate five times its final size in total.
func grow[Element any](slice []Element, count int) []Element {
	if cap(slice)-len(slice) < count {
		return slices.Grow(slice, max(len(slice), count))
	}
	return slice
}

// AddBlocks appends content that is not in a cell.
func (s *Sheet) AddBlocks(prefix string, blocks []markup.Block) {
	s.Blocks = append(s.Blocks, markup.AddPrefix(s.archive, prefix, blocks)...)
}

func (s *Sheet) getValue(c cell) []byte { return s.text[c.start:c.end] }

func compareCells(a, b cell) int {
	if a.row != b.row {
		return cmp.Compare(a.row, b.row)
	}
	return cmp.Compare(a.column, b.column)
}

// sortCells puts the cells in row order. Of several values for one address, the last remains.
func (s *Sheet) sortCells() {
	for index := 1; index < len(s.cells); index++ {
		if compareCells(s.cells[index-1], s.cells[index]) >= 0 {
			slices.SortFunc(s.cells, func(a, b cell) int { return cmp.Or(compareCells(a, b), cmp.Compare(b.start, a.start)) })
			s.cells = slices.CompactFunc(s.cells, func(a, b cell) bool { return compareCells(a, b) == 0 })
			return
		}
	}
}

// iterateRows yields the index and the cells of each non-empty row. The cells must be sorted.
func (s *Sheet) iterateRows() iter.Seq2[int, []cell] {
	return func(yield func(int, []cell) bool) {
		for cells := s.cells; len(cells) > 0; {
			count := 1
			for count < len(cells) && cells[count].row == cells[0].row {
				count++
			}
			if !yield(int(cells[0].row), cells[:count]) {
				return
			}
			cells = cells[count:]
		}
	}
}

// listColumns returns the indexes of the non-empty columns in order, and the number of non-empty rows.
func (s *Sheet) listColumns() (columns []int, rowCount int) {
	var isUsed [markup.MaxColumnCount]bool
	for _, cells := range s.iterateRows() {
		rowCount++
		for _, cell := range cells {
			if !isUsed[cell.column] {
				isUsed[cell.column] = true
				columns = append(columns, int(cell.column))
			}
		}
	}
	slices.Sort(columns)
	return columns, rowCount
}

// mergeIntervals returns the union of intervals as sorted, disjoint intervals.
func mergeIntervals(intervals []Interval) (merged []Interval) {
	slices.SortFunc(intervals, func(a, b Interval) int { return cmp.Compare(a.Start, b.Start) })
	for _, interval := range intervals {
		if last := len(merged) - 1; last >= 0 && interval.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, interval.End)
		} else {
			merged = append(merged, interval)
		}
	}
	return merged
}

// containsIndex searches the result of mergeIntervals.
func containsIndex(intervals []Interval, index int) bool {
	found, _ := slices.BinarySearchFunc(intervals, index+1, func(interval Interval, end int) int { return cmp.Compare(interval.End, end) })
	return found < len(intervals) && intervals[found].Start <= index
}
