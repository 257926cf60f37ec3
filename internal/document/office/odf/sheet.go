package odf

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/grid"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/numfmt"
	"skillmcp/internal/document/office/xmlscan"
)

type sheetReader struct {
	*story
	sheet    *grid.Sheet
	isExact  bool
	position grid.Position
	// values has the non-empty cells of the current row, which can be repeated.
	values []repeatedValue
}

type repeatedValue struct {
	columns grid.Interval
	text    string
}

// ListSheets returns the sheets of a spreadsheet. If isExact is true, cells have their stored values instead of the displayed ones.
func ListSheets(archive *container.Archive, isExact bool) (entries []grid.Entry) {
	d := newDocument(archive)
	d.readFile(func(scanner *xmlscan.Scanner, name string) {
		switch {
		case name == "tracked-changes":
			d.newStory().readBlock(scanner, name)
		case name == "table" && archive.ReserveDefinition():
			sheet := grid.NewSheet(archive)
			isHidden := d.getStyle(scanner, "table").isHidden()
			entries = append(entries, grid.Entry{Name: scanner.GetString("name"), IsHidden: isHidden, Load: func() *grid.Sheet { return sheet }})
			(&sheetReader{story: d.newStory(), sheet: sheet, isExact: isExact}).readSheet(scanner)
		}
	})
	return entries
}

func (r *sheetReader) readSheet(scanner *xmlscan.Scanner) {
	columnCount := 0
	for name := range scanner.Descendants() {
		isHidden := cmp.Or(scanner.GetString("visibility"), "visible") != "visible" && r.archive.ReserveMemory(grid.IntervalSize)
		switch name {
		case "table-column":
			columns := grid.Interval{Start: columnCount, End: columnCount + getRepeatCount(scanner, "number-columns-repeated")}
			if columnCount = columns.End; isHidden {
				r.sheet.HiddenColumns = append(r.sheet.HiddenColumns, columns)
			}
		case "table-row":
			rows := grid.Interval{Start: r.position.Row, End: r.position.Row + getRepeatCount(scanner, "number-rows-repeated")}
			if isHidden {
				r.sheet.HiddenRows = append(r.sheet.HiddenRows, rows)
			}
			r.position.Column, r.values = 0, r.values[:0]
			for range scanner.Children() {
				r.readCell(scanner)
			}
			r.addValues(rows)
			r.position.Row = rows.End
		case "forms":
			r.readForms(scanner)
		case "shapes":
			r.sheet.AddBlocks("", r.readNestedBlocks(scanner))
		}
	}
}

// addValues adds the current row at each index of rows. For text, a long repetition is described instead.
func (r *sheetReader) addValues(rows grid.Interval) {
	const maxRepeatCount = 1000
	if !r.isExact && len(r.values) > 0 && rows.End-rows.Start > maxRepeatCount {
		r.sheet.AddBlocks("", []markup.Block{{Text: fmt.Sprintf("[Rows %d to %d repeat row %d]", rows.Start+2, rows.End, rows.Start+1)}})
		rows.End = rows.Start + 1
	}
	copyCount := -len(r.values)
	for _, value := range r.values {
		copyCount += min(rows.End-rows.Start, grid.MaxRowCount) * min(value.columns.End-value.columns.Start, markup.MaxColumnCount)
	}
	r.archive.ReserveMemory(copyCount * grid.IntervalSize)
	for row := rows.Start; row < rows.End && len(r.values) > 0; row++ {
		for _, value := range r.values {
			for column := value.columns.Start; column < value.columns.End; column++ {
				if !r.sheet.AddCell(grid.Position{Row: row, Column: column}, []byte(value.text)) {
					return
				}
			}
		}
	}
}

func (r *sheetReader) readCell(scanner *xmlscan.Scanner) {
	columns := grid.Interval{Start: r.position.Column, End: r.position.Column + getRepeatCount(scanner, "number-columns-repeated")}
	last := grid.Position{
		Row:    r.position.Row + getRepeatCount(scanner, "number-rows-spanned") - 1,
		Column: columns.Start + getRepeatCount(scanner, "number-columns-spanned") - 1,
	}
	if last != r.position && r.archive.ReserveEntry() {
		r.sheet.Merges = append(r.sheet.Merges, grid.Range{First: r.position, Last: last})
	}
	stored, formula := getStoredValue(scanner), scanner.GetString("formula")
	hasTextResult := scanner.GetRaw("string-value") != nil && formula != ""
	isStruck := r.getStyle(scanner, "table-cell").applyTo(markup.Style{}).IsStruck
	text, hasParagraph := r.readCellContent(scanner)
	r.archive.ReserveMemory(-len(r.blocks) * container.ObjectSize) // The paragraphs are not kept.
	r.archive.ReserveText(-len(text))                              // AddCell counts the text again.
	switch {
	case stored != "" && (!hasParagraph || r.isExact && !hasTextResult):
		text = stored
	case formula != "" && !hasParagraph && !hasTextResult:
		r.archive.AddNote(grid.FormulaNote)
		text = formula[max(strings.IndexByte(formula, '='), 0):]
	case text == "" && stored != "" && stored != "0" && !r.archive.IsPlainText: // A format such as ";;;" hides the value.
		text = markup.HiddenPrefix + stored + "]"
	}
	if isStruck {
		text = string(r.sheet.MarkStruck([]byte(text)))
	}
	if text != "" {
		r.values = append(r.values, repeatedValue{columns, text})
	}
	r.position.Column = columns.End
}

// readCellContent returns the paragraphs of a cell, and adds its comment and shapes to the sheet.
func (r *sheetReader) readCellContent(scanner *xmlscan.Scanner) (text string, hasParagraph bool) {
	r.blocks = r.blocks[:0]
	for name := range scanner.Children() {
		switch {
		case name == "annotation":
			r.anchor = " on " + r.position.String()
			r.sheet.AddBlocks("", r.readComment(scanner, ""))
		case isShape(name) || name == "a":
			r.sheet.AddBlocks(grid.FormatAnchor(r.position), r.readShape(scanner, name).Blocks)
		default:
			hasParagraph = true
			r.readBlock(scanner, name)
		}
	}
	if len(r.blocks) == 1 && r.blocks[0].Table == nil {
		return r.blocks[0].Text, true
	}
	return markup.JoinText(r.blocks, "\n"), hasParagraph
}

// getStoredValue returns the value of the current cell in the form of [numfmt.Format.AppendExact], or "" for text.
func getStoredValue(scanner *xmlscan.Scanner) string {
	switch string(scanner.GetRaw("value-type")) {
	case "float", "percentage", "currency":
		return scanner.GetString("value")
	case "date":
		return scanner.GetString("date-value")
	case "boolean":
		return strings.ToUpper(scanner.GetString("boolean-value"))
	case "time":
		text := scanner.GetString("time-value")
		duration, err := time.ParseDuration(strings.ToLower(strings.Replace(text, "PT", "", 1)))
		if err != nil {
			return text
		}
		return string(numfmt.Parse("[h]").AppendExact(nil, duration.Hours()/24, false))
	}
	return scanner.GetString("string-value")
}
