package markup

import (
	"cmp"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/container"
)

// MaxColumnCount is the number of columns of an Excel sheet, and the limit on a span.
const MaxColumnCount = 16384

// CellCost is the size that a table cell counts towards the limit on text, in addition to its content.
const CellCost = 8

// The marks of a cell that is covered by a merged cell, and the note that explains them.
const (
	MergedLeft = "←"
	MergedUp   = "↑"
	MergeNote  = "In tables, ← and ↑ mark a cell that is merged with the cell to its left or above it."
)

// Table has one cell for each grid column, including the cells that a merged cell covers. Rows can differ in length.
type Table struct {
	Rows [][]Cell
	// IsChartData is true for a table that is derived from a chart.
	IsChartData bool
}

// Cell is a table cell.
type Cell struct {
	Blocks []Block
	// Merge is MergedLeft or MergedUp for a covered cell.
	Merge string
}

// NewTextCell returns a cell with one paragraph, or an empty cell.
func NewTextCell(text string) Cell {
	if text == "" {
		return Cell{}
	}
	return Cell{Blocks: []Block{{Text: text}}}
}

// ReserveCells counts cells towards the limits on text and memory, and reports whether the extraction can continue.
func ReserveCells(archive *container.Archive, count int) bool {
	return archive.ReserveText(count*CellCost) && archive.ReserveMemory(count*container.ObjectSize)
}

// AppendCells appends count copies of cell to row, within the limits.
func AppendCells(archive *container.Archive, row []Cell, cell Cell, count int) []Cell {
	for count = min(count, MaxColumnCount); count > 0 && ReserveCells(archive, 1); count-- {
		row = append(row, cell)
	}
	return row
}

// GetColumnCount returns the length of the longest row.
func (t *Table) GetColumnCount() int {
	count := 0
	for _, row := range t.Rows {
		count = max(count, len(row))
	}
	return count
}

// AppendTable appends table to blocks, unless it has no cells. It starts on the page of the first text of its first row.
func AppendTable(blocks []Block, table *Table) []Block {
	if table.GetColumnCount() == 0 {
		return blocks
	}
	block := Block{Table: table}
	for _, cell := range table.Rows[0] {
		if len(cell.Blocks) > 0 {
			block.Page = cmp.Or(block.Page, cell.Blocks[0].Page)
		}
	}
	return append(blocks, block)
}

// ListTables returns the tables in blocks in document order, without chart data. A nested table follows its parent.
func ListTables(blocks []Block) []*Table {
	var tables []*Table
	for _, block := range blocks {
		if block.Table == nil || block.Table.IsChartData {
			continue
		}
		tables = append(tables, block.Table)
		for _, row := range block.Table.Rows {
			for _, cell := range row {
				tables = append(tables, ListTables(cell.Blocks)...)
			}
		}
	}
	return tables
}

// writeTable writes a pipe table whose header is the first row. The annotations of its cells and its large nested tables follow it.
func (r *renderer) writeTable(table *Table) {
	columnCount := table.GetColumnCount()
	var deferred []Block
	for rowIndex, row := range table.Rows {
		if !r.archive.ReserveText(CellCost * (columnCount - len(row))) {
			return
		}
		if rowIndex > 0 {
			r.out.WriteByte('\n')
		}
		deferred = r.writeRow(row, columnCount, "|", deferred)
		if rowIndex == 0 {
			r.out.WriteString("\n" + strings.Repeat("|---", columnCount) + "|")
		}
	}
	r.writeBlocks(deferred)
}

// writeRow appends the blocks that must follow the table to deferred.
func (r *renderer) writeRow(row []Cell, columnCount int, separator string, deferred []Block) []Block {
	for index := range columnCount {
		r.out.WriteString(separator)
		r.out.WriteByte(' ')
		if index < len(row) {
			deferred = r.writeCell(row[index], deferred)
		}
	}
	r.out.WriteString(separator)
	return deferred
}

func (r *renderer) writeCell(cell Cell, deferred []Block) []Block {
	start := r.out.Len()
	for _, block := range cell.Blocks {
		if block.IsAnnotation {
			deferred = append(deferred, block)
			continue
		}
		if r.out.Len() > start {
			r.out.WriteString("<br>")
		}
		if block.Table != nil {
			deferred = r.writeNestedTable(block.Table, deferred)
		} else {
			WriteCellText(&r.out, block.getLabeledText())
		}
	}
	if r.out.Len() == start && cell.Merge != "" {
		r.out.WriteString(cell.Merge)
		r.archive.AddNote(MergeNote)
	}
	if r.out.Len() > start {
		r.out.WriteByte(' ')
	}
	return deferred
}

// writeNestedTable writes a small table in its cell, where it stays beside its label, and a reference to a large one.
func (r *renderer) writeNestedTable(table *Table, deferred []Block) []Block {
	const maxInlineCellCount = 30
	columnCount := table.GetColumnCount()
	if columnCount*len(table.Rows) > maxInlineCellCount {
		r.nestedTableCount++
		name := "Nested table " + strconv.Itoa(r.nestedTableCount)
		r.out.WriteString("[" + name + "]")
		return append(deferred, Block{Text: name + ":"}, Block{Table: table})
	}
	for index, row := range table.Rows {
		if index > 0 {
			r.out.WriteString("<br>")
		}
		deferred = r.writeRow(row, columnCount, `\|`, deferred)
	}
	return deferred
}

// WriteCellText writes text with the two characters escaped that would end a cell of a pipe table.
func WriteCellText(out *strings.Builder, text string) {
	start := 0
	for index := range len(text) {
		switch text[index] {
		case '|':
			out.WriteString(text[start:index])
			out.WriteString(`\|`)
			start = index + 1
		case '\n':
			out.WriteString(text[start:index])
			out.WriteString("<br>")
			start = index + 1
		}
	}
	out.WriteString(text[start:])
}
