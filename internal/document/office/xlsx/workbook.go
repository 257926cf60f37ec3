// Package xlsx reads SpreadsheetML workbooks. Start at [ListSheets].
package xlsx

import (
	"cmp"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/grid"
	"skillmcp/internal/document/office/numfmt"
	"skillmcp/internal/document/office/xmlscan"
)

// workbook has the state that all sheets share.
type workbook struct {
	archive       *container.Archive
	relationships container.Relationships
	isExact       bool
	is1904        bool
	// needsCalculation is set by producers that store 0 as the result of every formula.
	needsCalculation bool
	strings          stringTable
	styles           []cellStyle
	defaultStyle     cellStyle
	personNames      map[string]string
}

type cellStyle struct {
	format   *numfmt.Format
	isStruck bool
}

// ListSheets returns the sheets of a workbook. If isExact is true, they have only cells, with the values of [numfmt.Format.AppendExact].
func ListSheets(archive *container.Archive, isExact bool) []grid.Entry {
	book := &workbook{
		archive: archive, relationships: archive.ReadRelationships(archive.MainPart), isExact: isExact,
		defaultStyle: cellStyle{format: numfmt.Parse("General")},
	}
	var entries []grid.Entry
	archive.ReadRequired(archive.MainPart, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Descendants() {
			switch name {
			case "workbookPr":
				book.is1904 = scanner.GetBool("date1904", book.is1904)
			case "calcPr":
				book.needsCalculation = scanner.GetBool("fullCalcOnLoad", false)
			case "sheet":
				part := book.relationships.GetPart(scanner.GetPrefixed("id"))
				state := scanner.GetString("state")
				entry := grid.Entry{Name: string(decodeEscapes([]byte(scanner.GetString("name")), 0)), IsHidden: state != "" && state != "visible"}
				entry.Load = func() *grid.Sheet { return book.readSheet(part) }
				archive.ReserveText(len(entry.Name))
				archive.ReserveEntry()
				entries = append(entries, entry)
			}
		}
	})
	parts := book.relationships.PartByType
	archive.ReadOptional(parts["styles"], book.readStyles)
	if part := parts["sharedStrings"]; archive.HasPart(part) {
		archive.ReadRequired(part, func(scanner *xmlscan.Scanner) { book.strings.read(archive, scanner) })
	}
	book.personNames = archive.ReadNames(parts["person"], "displayName")
	return entries
}

func (w *workbook) readStyles(scanner *xmlscan.Scanner) {
	formats := map[int]*numfmt.Format{}
	const shiftJISCharset = 128
	var isFontStruck []bool
	isJapanese := false
	for section := range scanner.Children() {
		for range scanner.Children() {
			switch id := scanner.GetInt("numFmtId", 0); section {
			case "numFmts":
				code := cmp.Or(scanner.GetString("formatCode16"), scanner.GetString("formatCode")) // Only the first has 元年.
				w.archive.ReserveDefinition()
				w.archive.ReserveMemory(container.ObjectSize * len(code)) // Each character can be a token.
				formats[id] = numfmt.Parse(code)
			case "fonts":
				isStruck := false
				for name := range scanner.Descendants() {
					isStruck = isStruck || name == "strike" && scanner.GetBool("val", true)
					isJapanese = isJapanese || name == "charset" && isFontStruck == nil && scanner.GetInt("val", 0) == shiftJISCharset
				}
				isFontStruck = append(isFontStruck, isStruck)
			case "cellXfs":
				if formats[id] == nil && w.archive.ReserveDefinition() {
					formats[id] = numfmt.Parse(numfmt.GetBuiltInCode(id, isJapanese))
				}
				font := scanner.GetInt("fontId", 0)
				w.archive.ReserveEntry()
				w.styles = append(w.styles, cellStyle{formats[id], font >= 0 && font < len(isFontStruck) && isFontStruck[font]})
			}
		}
	}
}

func (w *workbook) getStyle(index int) cellStyle {
	if index < 0 || index >= len(w.styles) {
		return w.defaultStyle
	}
	return w.styles[index]
}
