package docx

import (
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// rowReader has the state of one table row.
type rowReader struct {
	*story
	cells     []markup.Cell
	isDeleted bool
	// Each cell starts on the page where the row starts, and the row ends on the last page of any cell.
	startPages, endPages pageCounter
}

func (s *story) readTable(scanner *xmlscan.Scanner) {
	table := &markup.Table{}
	for name := range scanner.Descendants() {
		if name != "tr" {
			continue
		}
		row := rowReader{story: s, startPages: s.pages, endPages: s.pages}
		row.readRow(scanner)
		s.pages = row.endPages
		if len(row.cells) > 0 {
			table.Rows = append(table.Rows, row.cells)
		}
	}
	s.blocks = markup.AppendTable(s.blocks, table)
}

func (r *rowReader) readRow(scanner *xmlscan.Scanner) {
	for name := range scanner.Descendants() {
		switch {
		case name == "trPr":
			for name := range scanner.Children() {
				r.isDeleted = r.noteRevision(name) || r.isDeleted
				if name == "gridBefore" {
					r.appendCells(markup.Cell{}, scanner.GetInt("val", 0))
				}
			}
		case name == "tc" && !r.isDeleted:
			r.readCell(scanner)
		}
	}
	if r.isDeleted {
		r.cells = nil
	}
}

func (r *rowReader) readCell(scanner *xmlscan.Scanner) {
	var cell markup.Cell
	span, isDeleted := 1, false
	r.pages = r.startPages
	cell.Blocks = r.collectBlocks(func() {
		for name := range scanner.Children() {
			if name != "tcPr" {
				r.readElement(scanner, name)
				continue
			}
			for name := range scanner.Children() {
				isDeleted = r.noteRevision(name) || isDeleted
				switch {
				case name == "gridSpan":
					span = scanner.GetInt("val", 1)
				case name == "vMerge" && scanner.GetString("val") != "restart":
					cell.Merge = markup.MergedUp
				case name == "hMerge" && scanner.GetString("val") != "restart":
					cell.Merge = markup.MergedLeft
				}
			}
		}
	})
	r.endPages = r.endPages.join(r.pages)
	if isDeleted {
		cell.Blocks = nil
	}
	r.appendCells(cell, 1)
	r.appendCells(markup.Cell{Merge: markup.MergedLeft}, span-1)
}

func (r *rowReader) appendCells(cell markup.Cell, count int) {
	r.cells = markup.AppendCells(r.archive, r.cells, cell, count)
}
