package grid

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
)

const mergeNote = "The value of a merged cell is in its first cell, and the others are empty."

// maxSeparatorCount is the limit on the rows times the columns of a CSV file.
const maxSeparatorCount = 1 << 28

// ConvertTable returns the cells of a table as a sheet. A cell does not include the text of its footnotes or nested tables.
func ConvertTable(archive *container.Archive, table *markup.Table) *Sheet {
	sheet := NewSheet(archive)
	for row, cells := range table.Rows {
		for column, cell := range cells {
			blocks := slices.DeleteFunc(slices.Clone(cell.Blocks), func(block markup.Block) bool { return block.IsAnnotation || block.Table != nil })
			sheet.AddCell(Position{row, column}, []byte(markup.JoinText(blocks, "\n")))
			if cell.Merge != "" {
				archive.AddNote(mergeNote)
			}
		}
	}
	return sheet
}

// WriteCSV writes row N as line N. An empty row is an empty line, and all other rows have the same number of fields.
func (s *Sheet) WriteCSV(out io.Writer) error {
	s.sortCells()
	columns, rowCount := s.listColumns()
	if rowCount == 0 {
		return s.archive.Err()
	}
	lastColumn := columns[len(columns)-1]
	if rowCount*lastColumn > maxSeparatorCount {
		s.archive.FailLimit("its non-empty rows times its columns exceed 268,435,456 fields")
	}
	if err := s.archive.Err(); err != nil {
		return err
	}
	s.noteLayout()
	writer := bufio.NewWriterSize(out, 64<<10)
	commas := bytes.Repeat([]byte{','}, lastColumn)
	var line []byte
	nextRow := 0
	for row, cells := range s.iterateRows() {
		line = append(line[:0], strings.Repeat("\n", row-nextRow)...)
		column := 0
		for _, cell := range cells {
			line = s.appendField(append(line, commas[column:cell.column]...), s.getValue(cell))
			column = int(cell.column)
		}
		line = append(append(line, commas[column:]...), '\n')
		if _, err := writer.Write(line); err != nil {
			return err
		}
		nextRow = row + 1
	}
	return writer.Flush()
}

func (s *Sheet) noteLayout() {
	if len(s.HiddenRows)+len(s.HiddenColumns) > 0 {
		s.archive.AddNote("Hidden rows and columns are included.")
	}
	if len(s.Merges) > 0 {
		s.archive.AddNote(mergeNote)
	}
}

func (s *Sheet) appendField(line, value []byte) []byte {
	value = bytes.ToValidUTF8(value, []byte("\uFFFD"))
	if bytes.ContainsAny(value, "\r\n") {
		s.archive.AddNote("Line breaks in cells are replaced with spaces, so that line numbers are row numbers.")
		value = bytes.Join(bytes.FieldsFunc(value, func(character rune) bool { return character == '\r' || character == '\n' }), []byte(" "))
	}
	if !bytes.ContainsAny(value, `,"`) {
		return append(line, value...)
	}
	return append(append(append(line, '"'), bytes.ReplaceAll(value, []byte(`"`), []byte(`""`))...), '"')
}
