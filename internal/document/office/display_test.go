package office

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"skillmcp/internal/document/office/officetest"
)

func TestBulletKeepsStateOfCheckBox(t *testing.T) {
	for bullet, expected := range map[string]string{"☒": "- ☒ a", "☐": "- ☐ a", "•": "- a"} {
		docx := officetest.NewDocx(formatStyledParagraph(`<w:numPr><w:numId w:val="1"/></w:numPr>`, "a")).
			AddPart(documentPart, "numbering", "word/numbering.xml", "w:numbering", `<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0">
			<w:numFmt w:val="bullet"/><w:lvlText w:val="`+bullet+`"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>`)
		checkText(t, docx, Options{}, expected)
		pptx := officetest.NewPptx(strings.Replace(officetest.FormatShape("", "a"), "<a:p>", `<a:p><a:pPr><a:buChar char="`+bullet+`"/></a:pPr>`, 1))
		checkText(t, pptx, Options{}, "<1 >"+expected)
		odt := officetest.NewOpenDocument("text", `<text:list-style style:name="L"><text:list-level-style-bullet text:bullet-char="`+bullet+`"/></text:list-style>`,
			`<text:list text:style-name="L"><text:list-item><text:p>a</text:p></text:list-item></text:list>`)
		checkText(t, odt, Options{}, expected)
	}
}

func TestDocxOmitsHeadersThatAreSwitchedOff(t *testing.T) {
	const references = `<w:headerReference w:type="first" r:id="first"/><w:footerReference w:type="even" r:id="even"/>`
	newDocument := func(lastSection, settings string) officetest.Parts {
		body := formatStyledParagraph("<w:sectPr>"+references+"</w:sectPr>", "a") + officetest.FormatParagraph("b") + "<w:sectPr>" + lastSection + "</w:sectPr>"
		return officetest.NewDocx(body).AddPart(documentPart, "settings", "word/settings.xml", "w:settings", settings).
			AddPart(documentPart, "header", "word/first.xml", "w:hdr", officetest.FormatParagraph("Draft")).
			AddPart(documentPart, "footer", "word/even.xml", "w:ftr", officetest.FormatParagraph("Left"))
	}
	checkText(t, newDocument("", ""), Options{}, "a\n\nb")
	checkText(t, newDocument("<w:titlePg/>", "<w:evenAndOddHeaders/>"), Options{}, "a\n\nFooter (even pages): Left\n\nHeader (first page): Draft\n\nb")
}

func TestOpenDocumentFormFieldsShowTheirValue(t *testing.T) {
	const parameter = `<field:param field:name="%s" field:value="%s"/>`
	const checkBox = `<field:fieldmark field:type="vnd.oasis.opendocument.field.FORMCHECKBOX">` + parameter + "</field:fieldmark>"
	body := fmt.Sprintf(checkBox+checkBox, "Checkbox_Checked", "true", "Checkbox_Checked", "false") +
		fmt.Sprintf("<field:fieldmark>"+parameter+parameter+parameter+"</field:fieldmark>", "Dropdown_ListEntry", "a", "Dropdown_ListEntry", "b", "Dropdown_Selected", "1")
	checkText(t, officetest.NewOpenDocument("text", "", "<text:p>"+body+"</text:p>"), Options{}, "☒☐b")
}

func TestOpenDocumentTableKeepsColumnsWithoutCoveredCells(t *testing.T) {
	const cell = `<table:table-cell table:number-rows-spanned="%d" table:number-columns-spanned="%d"><text:p>%s</text:p></table:table-cell>`
	const row = "<table:table-row>" + cell + cell + "</table:table-row>"
	table := fmt.Sprintf("<table:table>"+row+row+"</table:table>", 2, 1, "a", 1, 3, "b", 1, 2, "c", 1, 1, "d")
	checkText(t, officetest.NewOpenDocument("text", "", table), Options{}, "| a | b | ← | ← |\n|---|---|---|---|\n| ↑ | c | ← | d |")
}

func TestOpenDocumentMarksStruckAndHiddenValues(t *testing.T) {
	parts := officetest.NewOpenDocument("spreadsheet",
		`<style:style style:name="out" style:family="table-cell"><style:text-properties style:text-line-through-style="solid"/></style:style>`,
		`<table:table><table:table-row><table:table-cell table:style-name="out"><text:p>7</text:p></table:table-cell>
		<table:table-cell office:value-type="float" office:value="8"><text:p/></table:table-cell></table:table-row></table:table>`)
	checkText(t, parts, Options{}, "<1 >| Row | A | B |\n|---|---|---|\n| 1 | ~~7~~ | [hidden: 8] |")
	checkNotes(t, checkCSV(t, parts, "", "7,8\n"), "Struck-through cells are included")
}

func TestStruckDigitsDoNotJoinNumberInCSV(t *testing.T) {
	parts := officetest.NewDocx("<w:tbl><w:tr><w:tc><w:p>" + formatRun("<w:strike/>", "30") + formatRun("", "60") + "</w:p></w:tc></w:tr></w:tbl>")
	checkCSV(t, parts, "", "~~30~~60\n")
	checkNotes(t, checkText(t, parts, Options{IsPlainText: true}, "3060").Notes, "Struck-through text is included")
}

func TestXlsxUsesJapaneseFormats(t *testing.T) {
	parts := newWorkbook(`<sheetData><row><c><v>-1200</v></c><c s="1"><v>43586</v></c></row></sheetData>`)
	parts["xl/styles.xml"] = `<styleSheet><numFmts><numFmt numFmtId="176" formatCode="[$]ggge年" x16r2:formatCode16="[$-ja-JP-x-gannen]ggge年"/></numFmts>
		<fonts><font><charset val="128"/></font></fonts><cellXfs><xf numFmtId="38"/><xf numFmtId="176"/></cellXfs></styleSheet>`
	checkText(t, parts, Options{}, "<1 売上>| Row | A | B |\n|---|---|---|\n| 1 | -1,200 | 令和元年 |")
}

func TestChartHasLabelsAndUncachedReferences(t *testing.T) {
	parts := officetest.NewPptx(`<p:graphicFrame><c:chart r:id="chart"/></p:graphicFrame>`).AddPart(slidePart, "chart", "ppt/chart.xml", "c:chartSpace",
		`<c:ser><c:dLbls><c:dLbl><c:idx val="0"/>`+formatTextBody("c:tx", "Record")+`</c:dLbl></c:dLbls><c:val><c:f>Data!B2:B4</c:f></c:val></c:ser>`)
	checkText(t, parts, Options{}, "<1 >[Chart]\n\n| Value | Label |\n|---|---|\n| =Data!B2:B4 | Record |")
}

func TestOpenDocumentChartLeavesMissingPointsBlank(t *testing.T) {
	parts := officetest.NewOpenDocument("text", "", `<draw:frame><draw:object><chart:chart><table:table><table:table-row>
		<table:table-cell><text:p>a</text:p></table:table-cell><table:table-cell><text:p>NaN</text:p></table:table-cell>
		</table:table-row></table:table></chart:chart></draw:object></draw:frame>`)
	checkText(t, parts, Options{}, "[Chart]\n\n| a | |\n|---|---|")
}

type panickingReader struct{}

func (panickingReader) ReadAt([]byte, int64) (int, error) { panic(errors.ErrUnsupported) }

func TestPanicBecomesError(t *testing.T) {
	_, extractErr := Extract(t.Context(), panickingReader{}, 1, Options{})
	_, csvErr := WriteCSV(t.Context(), panickingReader{}, 1, "", nil)
	for _, err := range []error{extractErr, csvErr} {
		if err == nil || !strings.Contains(err.Error(), "the extractor failed") {
			t.Errorf("the error is %v", err)
		}
	}
}
