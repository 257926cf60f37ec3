package xlsx

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/grid"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/numfmt"
	"skillmcp/internal/document/office/xmlscan"
)

type sheetReader struct {
	*workbook
	sheet         *grid.Sheet
	relationships container.Relationships
	// position is that of the last cell. A row or cell without an address follows it.
	position grid.Position
	// sharedFormulas has the cell that defines each shared formula.
	sharedFormulas map[int]grid.Position
	hasControls    bool
	// The buffers for the stored value, the formula and the displayed text of one cell.
	value, formula, text []byte
}

func (w *workbook) readSheet(part string) *grid.Sheet {
	r := &sheetReader{workbook: w, sheet: grid.NewSheet(w.archive), position: grid.Position{Row: -1}, sharedFormulas: map[int]grid.Position{}}
	if part == "" { // A macro module is listed as a sheet without a part.
		return r.sheet
	}
	r.relationships = w.archive.ReadRelationships(part)
	w.archive.ReadRequired(part, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Descendants() {
			r.readElement(scanner, name)
		}
	})
	if !w.isExact {
		r.readDrawings()
		r.readComments()
	}
	return r.sheet
}

func (r *sheetReader) readElement(scanner *xmlscan.Scanner, name string) {
	switch name {
	case "sheetData":
		for range scanner.Children() {
			r.readRow(scanner)
		}
	case "col":
		if scanner.GetBool("hidden", false) && r.archive.ReserveEntry() {
			r.sheet.HiddenColumns = append(r.sheet.HiddenColumns, grid.Interval{Start: scanner.GetInt("min", 1) - 1, End: scanner.GetInt("max", 0)})
		}
	case "mergeCell":
		firstAddress, lastAddress, _ := bytes.Cut(scanner.GetRaw("ref"), []byte(":"))
		first, _ := grid.ParsePosition(firstAddress)
		if last, isValid := grid.ParsePosition(lastAddress); isValid && r.archive.ReserveEntry() {
			r.sheet.Merges = append(r.sheet.Merges, grid.Range{First: first, Last: last})
		}
	case "hyperlink":
		position, _ := grid.ParsePosition(scanner.GetRaw("ref"))
		if url := r.relationships.GetURL(scanner.GetPrefixed("id")); url != "" && r.archive.ReserveEntry() {
			r.sheet.Links[position] = container.JoinURL(url, scanner.GetString("location"))
		}
	case "controls":
		r.hasControls = true
	case "oleObjects":
		r.readEmbeddedObjects(scanner)
	case "headerFooter":
		r.readHeaders(scanner)
	case "customSheetViews", "extLst":
		scanner.Skip()
	}
}

func (r *sheetReader) readRow(scanner *xmlscan.Scanner) {
	r.position = grid.Position{Row: max(scanner.GetInt("r", r.position.Row+2)-1, 0), Column: -1}
	if scanner.GetBool("hidden", false) {
		r.archive.ReserveMemory(grid.IntervalSize)
		r.sheet.HiddenRows = append(r.sheet.HiddenRows, grid.Interval{Start: r.position.Row, End: r.position.Row + 1})
	}
	for name := range scanner.Children() {
		if name == "c" {
			r.readCell(scanner)
		}
	}
}

// The first letters of the values of the attribute t. The value "str" is treated as an inline string.
const (
	sharedStringType = 's'
	inlineStringType = 'i'
	booleanType      = 'b'
	errorType        = 'e'
	dateType         = 'd'
)

func (r *sheetReader) readCell(scanner *xmlscan.Scanner) {
	r.position.Column++
	if position, isValid := grid.ParsePosition(scanner.GetRaw("r")); isValid {
		r.position = position
	}
	style := r.getStyle(scanner.GetInt("s", 0))
	var cellType byte
	if raw := scanner.GetRaw("t"); string(raw) == "str" {
		cellType = inlineStringType
	} else if len(raw) > 0 {
		cellType = raw[0]
	}
	r.value, r.formula = r.value[:0], r.formula[:0]
	hasValue, hasFormula, sharedIndex := false, false, -1
	for name := range scanner.Children() {
		switch name {
		case "v":
			if r.value = scanner.AppendText(r.value[:0]); cellType == inlineStringType {
				r.value = decodeEscapes(r.value, 0)
			}
			hasValue = len(r.value) > 0 || cellType == inlineStringType
		case "is":
			r.value = appendRichText(r.value[:0], r.archive, scanner)
			hasValue, cellType = true, inlineStringType
		case "f":
			hasFormula, sharedIndex = true, scanner.GetInt("si", -1)
			if r.formula = scanner.AppendText(r.formula); sharedIndex >= 0 && len(r.formula) > 0 {
				r.sharedFormulas[sharedIndex] = r.position
			}
		}
	}
	r.text = r.text[:0]
	switch {
	case hasFormula && (!hasValue || r.needsCalculation && string(r.value) == "0"):
		r.archive.AddNote(grid.FormulaNote)
		r.text = append(append(r.text, '='), r.formula...)
		if origin, isShared := r.sharedFormulas[sharedIndex]; isShared && len(r.formula) == 0 {
			r.text = append(r.text, "(the formula of "+origin.String()+", filled to this cell)"...)
		}
	case hasValue:
		r.text = r.appendValue(r.text, cellType, style.format)
	}
	if style.isStruck {
		r.text = r.sheet.MarkStruck(r.text)
	}
	r.sheet.AddCell(r.position, r.text)
}

func (r *sheetReader) appendValue(out []byte, cellType byte, format *numfmt.Format) []byte {
	text := r.value
	switch cellType {
	case inlineStringType:
	case errorType:
		return append(out, text...)
	case booleanType:
		return append(out, strings.ToUpper(strconv.FormatBool(string(text) == "1" || string(text) == "true"))...)
	case sharedStringType:
		var exists bool
		if text, exists = r.strings.getString(xmlscan.ParseInt(bytes.TrimSpace(text), -1)); !exists {
			r.archive.AddOmission("The file is partly damaged: the text of each cell that shows #MISSING! is not in it.")
			return append(out, "#MISSING!"...)
		}
	case dateType:
		if serial, isValid := parseISODate(string(text), r.is1904); isValid && format.IsDateOrTime() {
			return r.appendNumber(out, serial, format)
		}
	default:
		if format.IsGeneral() && numfmt.IsInGeneralForm(text) {
			return append(out, text...)
		}
		if number, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64); err == nil {
			return r.appendNumber(out, number, format)
		}
	}
	if r.isExact {
		return append(out, text...)
	}
	return format.AppendText(out, bytes.Trim(text, " \n"))
}

func (r *sheetReader) appendNumber(out []byte, number float64, format *numfmt.Format) []byte {
	if r.isExact {
		return format.AppendExact(out, number, r.is1904)
	}
	displayed := format.AppendNumber(out, number, r.is1904)
	if len(displayed) == len(out) && number != 0 && !r.archive.IsPlainText { // A format such as ";;;" hides the value.
		return append(numfmt.AppendGeneral(append(out, markup.HiddenPrefix...), number), ']')
	}
	return displayed
}

// parseISODate converts the dates of Strict OOXML. Other forms, such as a time alone, are displayed as stored.
func parseISODate(text string, is1904 bool) (serial float64, isValid bool) {
	for _, layout := range [...]string{"2006-01-02T15:04:05", time.DateOnly} {
		if date, err := time.Parse(layout, strings.TrimSuffix(text, "Z")); err == nil {
			serial = numfmt.ToSerial(date, is1904)
			return serial, serial > 60
		}
	}
	return 0, false
}
