package office

import (
	"fmt"
	"strings"
	"testing"

	"skillmcp/internal/document/office/grid"
	"skillmcp/internal/document/office/officetest"
)

const workbookPart, sheetPart = "xl/workbook.xml", "xl/worksheets/sheet1.xml"

func newWorkbook(content string) officetest.Parts {
	return officetest.NewXlsx(officetest.Sheet{Name: "売上", Content: content}).
		AddPart(workbookPart, "sharedStrings", "xl/sharedStrings.xml", "sst", `<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>
			<si><r><rPr><strike/></rPr><t>30</t></r><r><t> a_x000D__x000A_b_x005F_x0041_</t></r></si>`).
		AddPart(workbookPart, "styles", "xl/styles.xml", "styleSheet", `<numFmts><numFmt numFmtId="164" formatCode=";;;"/></numFmts>
			<fonts><font/><font><strike/></font></fonts><cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
			<cellXfs><xf/><xf numFmtId="4"/><xf numFmtId="58"/><xf fontId="1"/><xf numFmtId="164"/></cellXfs>`)
}

const typedCells = `<sheetData><row r="2"><c r="B2" t="s"><v>0</v></c><c t="s"><v>1</v></c><c s="1"><v>1234.5678</v></c><c s="2"><v>45383</v></c></row>
	<row r="4"><c r="B4" t="b"><v>1</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c><f>SUM(D2,1)</f><v/></c><c t="d" s="2"><v>2019-05-01</v></c></row>
	<row><c r="B5" t="str"><f>""</f><v/></c><c s="3"><v>7</v></c><c s="4"><v>8</v></c></row></sheetData>`

func TestXlsxCellsAreAsDisplayed(t *testing.T) {
	document := checkText(t, newWorkbook(typedCells), Options{}, `<1 売上>| Row | B | C | D | E |
|---|---|---|---|---|
| 2 | 東京 | ~~30~~ a<br>b_x0041_ | 1,234.57 | 令和6年4月1日 |
| 4 | TRUE | #DIV/0! | =SUM(D2,1) | 令和1年5月1日 |
| 5 | | ~~7~~ | [hidden: 8] | |`)
	checkNotes(t, document.Notes, grid.FormulaNote)
}

func TestWriteCSVKeepsPrecisionAndRowNumbers(t *testing.T) {
	checkCSV(t, newWorkbook(typedCells), "", "\n,東京,~~30~~ a b_x0041_,1234.5678,2024-04-01\n\n,TRUE,#DIV/0!,\"=SUM(D2,1)\",2019-05-01\n,,7,8,\n")
}

func TestXlsxMarksMergedAndHiddenCells(t *testing.T) {
	parts := newWorkbook(`<cols><col min="3" max="9" hidden="1"/></cols>`+
		strings.Replace(officetest.FormatSheetData([]string{"a", "", "b"}, []string{"c", "d", ""}, []string{"", "e", "f"}), "<row>", `<row hidden="1">`, 1)+
		`<mergeCells><mergeCell ref="A2:A1048576"/><mergeCell ref="A1:B1"/></mergeCells><hyperlinks><hyperlink ref="B2" r:id="link"/></hyperlinks>
		<headerFooter><oddHeader>&amp;L&amp;"Arial,Bold"&amp;12R&amp;&amp;D</oddHeader><oddFooter>Page &amp;P</oddFooter></headerFooter>`).
		AddRelationship(sheetPart, "link", "hyperlink", "https://example.com/").
		AddPart(sheetPart, "comments", "xl/comments.xml", "comments", `<authors><author>Audit</author></authors><commentList>
			<comment ref="A1" authorId="0"><text><t>check</t></text></comment><comment ref="B2"><text><t>copy</t></text></comment></commentList>`).
		AddPart(sheetPart, "threadedComment", "xl/threads.xml", "ThreadedComments", `<threadedComment ref="B2"><text>thread</text></threadedComment>`).
		AddPart(sheetPart, "drawing", "xl/drawing.xml", "wsDr", "<twoCellAnchor><from><col>27</col><row>4</row></from>"+officetest.FormatShape("", "box")+"</twoCellAnchor>")
	checkText(t, parts, Options{}, `<1 売上>| Row | A | B | C (hidden) |
|---|---|---|---|
| 1 (hidden) | a | ← | b |
| 2 | c | [d](https://example.com/) | |
| 3 | ↑ | e | f |

Header: R&D

At AB5: box

Comment on B2: thread

Comment on A1 by Audit: check`)
	checkText(t, parts, Options{IsPlainText: true}, "<1 売上>a\nb\nc\nd\ne\nf\nR&D\nbox")
}

func TestXlsxFormControlsShowTheirState(t *testing.T) {
	control := `<shape><textbox><div>Agreed</div></textbox><ClientData ObjectType="Checkbox"><Anchor>1, 0, 2, 0, 3</Anchor>%s</ClientData></shape>`
	parts := newWorkbook("<controls/>").AddPart(sheetPart, "vmlDrawing", "xl/a.vml", "xml", fmt.Sprintf(control+control, "<Checked>1</Checked>", ""))
	checkText(t, parts, Options{}, "<1 売上>At B3: ☒ Agreed\n\nAt B3: ☐ Agreed")
}

func TestXlsxPlaceholderResultsAreNotValues(t *testing.T) {
	parts := newWorkbook(`<sheetData><row><c><f t="shared" si="0">B1+1</f><v>0</v></c><c><f t="shared" si="0"/><v>0</v></c><c><v>0</v></c></row></sheetData>`)
	parts[workbookPart] = strings.Replace(parts[workbookPart], "</sheets>", `</sheets><calcPr fullCalcOnLoad="1"/>`, 1)
	checkCSV(t, parts, "", "=B1+1,\"=(the formula of A1, filled to this cell)\",0\n")
}

func TestSparseSheetsStaySmall(t *testing.T) {
	parts := newWorkbook(`<sheetData><row r="1048576"><c r="XFD1048576"><v>2</v></c></row><row r="1"><c r="A1"><v>1</v></c></row></sheetData>`)
	checkText(t, parts, Options{MaxTextSize: 1000}, "<1 売上>| Row | A | XFD |\n|---|---|---|\n| 1 | 1 | |\n| 1048576 | | 2 |")
	var diagonal strings.Builder
	for index := range 2000 {
		fmt.Fprintf(&diagonal, `<row><c r="%s"><v>1</v></c></row>`, grid.Position{Row: index, Column: index})
	}
	document, err := extractBytes(t, newWorkbook("<sheetData>"+diagonal.String()+"</sheetData>").Zip(), Options{MaxTextSize: 50_000})
	if err != nil || !strings.HasSuffix(document.Sections[0].Text, "\n| BXX2000: 1 |") {
		t.Errorf("a diagonal is not a list of cells: %v", err)
	}
}

func TestWriteCSVSelectsSheets(t *testing.T) {
	newSheet := func(name string, isHidden bool) officetest.Sheet {
		return officetest.Sheet{Name: name, IsHidden: isHidden, Content: officetest.FormatSheetData([]string{"in " + name})}
	}
	parts := officetest.NewXlsx(newSheet("Old", true), newSheet("New", false), newSheet("1", false))
	checkNotes(t, checkCSV(t, parts, "", "in New\n"), `This is sheet 2 "New". The other sheets are: 1 "Old" (hidden), 3 "1".`)
	checkCSV(t, parts, "old", "in Old\n")
	checkCSV(t, parts, "2", "in New\n")
	checkCSV(t, parts, "1", "in 1\n")
	if _, _, err := convertToCSV(t, parts.Zip(), "4"); err == nil || !strings.Contains(err.Error(), `2 "New"`) {
		t.Errorf("the error for an unknown sheet is %v", err)
	}
	if document, err := extractBytes(t, parts.Zip(), Options{}); err != nil || !strings.HasPrefix(document.Sections[0].Text, "[Hidden sheet]\n\n|") {
		t.Errorf("the hidden sheet is not marked: %v, %v", document, err)
	}
}
