package odf

import (
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// getRepeatCount returns a count or span attribute of the current element, which is at least 1.
func getRepeatCount(scanner *xmlscan.Scanner, name string) int {
	return max(scanner.GetInt(name, 1), 1)
}

// readTable reads a table of a text document, a slide or a chart.
func (s *story) readTable(scanner *xmlscan.Scanner) {
	style := s.getStyle(scanner, "table")
	s.countPageBreak(style.breakBefore == "page" || style.hasMasterPage)
	table := &markup.Table{}
	spanEndRows := map[int]int{}
	for name := range scanner.Descendants() {
		switch name {
		case "soft-page-break":
			s.readBlock(scanner, name)
		case "table-row":
			count := getRepeatCount(scanner, "number-rows-repeated")
			row, size := s.readRow(scanner, len(table.Rows), spanEndRows)
			if size == 0 {
				count = 1
			}
			for ; count > 0 && len(row) > 0 && (count == 1 || s.archive.ReserveText(size) && markup.ReserveCells(s.archive, len(row))); count-- {
				table.Rows = append(table.Rows, row)
			}
		}
	}
	s.blocks = markup.AppendTable(s.blocks, table)
}

// readRow also returns the size of the text of the row.
// spanEndRows has, for each column, the index of the first row below its last merged cell.
func (s *story) readRow(scanner *xmlscan.Scanner, rowIndex int, spanEndRows map[int]int) (row []markup.Cell, size int) {
	startPage, endPage := s.page, s.page
	spanEnd := 0
	// Some producers, such as pandoc, write no element for a covered cell.
	addCoveredCells := func() {
		row = markup.AppendCells(s.archive, row, markup.Cell{Merge: markup.MergedLeft}, spanEnd-len(row))
		for spanEndRows[len(row)] > rowIndex && s.archive.Err() == nil {
			row = markup.AppendCells(s.archive, row, markup.Cell{Merge: markup.MergedUp}, 1)
		}
	}
	for name := range scanner.Children() {
		count := min(getRepeatCount(scanner, "number-columns-repeated"), markup.MaxColumnCount)
		var cell markup.Cell
		switch {
		case name == "table-cell":
			addCoveredCells()
			spanEnd = len(row) + min(getRepeatCount(scanner, "number-columns-spanned"), markup.MaxColumnCount)
			rowSpan := getRepeatCount(scanner, "number-rows-spanned")
			for column := len(row); rowSpan > 1 && column < spanEnd && s.archive.ReserveEntry(); column++ {
				spanEndRows[column] = rowIndex + rowSpan
			}
		case name != "covered-table-cell":
			continue
		case len(row) < spanEnd:
			cell.Merge = markup.MergedLeft
		default:
			cell.Merge = markup.MergedUp
		}
		s.page = startPage
		initialSize := s.archive.GetTextSize()
		cell.Blocks = s.readNestedBlocks(scanner)
		cellSize := s.archive.GetTextSize() - initialSize
		s.archive.ReserveText(cellSize * (count - 1))
		size += cellSize * count
		endPage = max(endPage, s.page)
		row = markup.AppendCells(s.archive, row, cell, count)
	}
	addCoveredCells()
	s.page = endPage
	return row, size
}
