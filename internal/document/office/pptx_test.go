package office

import (
	"fmt"
	"strings"
	"testing"

	"skillmcp/internal/document/office/officetest"
)

const presentationPart, slidePart = "ppt/presentation.xml", "ppt/slides/slide1.xml"

func formatTextBox(x, y, width, height int, text string) string {
	bounds := fmt.Sprintf(`<p:spPr><a:xfrm><a:off x="%d" y="%d"/><a:ext cx="%d" cy="%d"/></a:xfrm></p:spPr>`, x, y, width, height)
	return strings.Replace(officetest.FormatShape("", text), "<p:txBody>", bounds+"<p:txBody>", 1)
}

func TestPptxSlidesFollowThePresentation(t *testing.T) {
	shape := officetest.FormatShape
	parts := officetest.NewPptx(shape("body", "point")+shape("title", "Plan")+shape("sldNum", "1"), shape("", "backup")).
		AddPart(slidePart, "notesSlide", "ppt/notes.xml", "p:notes", "<p:spTree>"+shape("body", "say")+shape("sldNum", "1")+"</p:spTree>").
		AddPart(slidePart, "comments", "ppt/comments.xml", "p:cmLst", `<p:cm authorId="3"><p:text>fix</p:text></p:cm>`).
		AddPart(presentationPart, "commentAuthors", "ppt/authors.xml", "p:cmAuthorLst", `<p:cmAuthor id="3" name="Sales"/>`).
		AddPart(slidePart, "slideLayout", "ppt/layout.xml", "p:sldLayout", "<p:spTree>"+shape("body", "Click to add")+"</p:spTree>").
		AddPart("ppt/layout.xml", "slideMaster", "ppt/master.xml", "p:sldMaster", "<p:spTree>"+shape("body")+shape("", "Internal")+
			"</p:spTree><p:bodyStyle><a:lvl1pPr><a:buChar/></a:lvl1pPr></p:bodyStyle>")
	parts[presentationPart] = strings.NewReplacer("slide1", "slide2", "slide2", "slide1").Replace(parts[presentationPart])
	parts["ppt/slides/slide2.xml"] = strings.Replace(parts["ppt/slides/slide2.xml"], "<p:sld ", `<p:sld show="0" `, 1)
	checkText(t, parts, Options{}, "<1 >[Hidden slide]\n\nbackup<2 Plan># Plan\n\n- point\n\nSlide template: Internal\n\nComment by Sales: fix\n\nSpeaker notes: say")
	checkText(t, parts, Options{IsPlainText: true}, "<1 >backup<2 Plan>Plan\npoint\nInternal\nsay")
}

func TestPptxShapesAreInReadingOrder(t *testing.T) {
	columns := formatTextBox(500, 200, 400, 400, "e") + formatTextBox(500, 100, 400, 50, "d") + formatTextBox(0, 700, 900, 50, "f") +
		formatTextBox(0, 200, 400, 400, "c") + formatTextBox(0, 100, 400, 50, "b") + formatTextBox(0, 0, 900, 50, "a")
	rows := "<p:grpSp>" + formatTextBox(500, 102, 400, 50, "4") + formatTextBox(0, 105, 400, 50, "3") + formatTextBox(500, 0, 400, 50, "2") +
		formatTextBox(0, 3, 400, 50, "1") + "</p:grpSp>"
	checkText(t, officetest.NewPptx(columns, rows), Options{IsPlainText: true}, "<1 >a\nb\nc\nd\ne\nf<2 >1\n2\n3\n4")
}

func formatTextBody(element, text string) string {
	return "<" + element + "><a:p><a:r><a:t>" + text + "</a:t></a:r></a:p></" + element + ">"
}

func newGraphicPresentation() officetest.Parts {
	item := `<a:p><a:pPr><a:buAutoNum type="alphaLcParenR"/></a:pPr><a:r><a:t>m</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r></a:p>`
	series := `<c:ser><c:tx><c:v>%s</c:v></c:tx><c:cat><c:pt idx="0"><c:v>Q1</c:v></c:pt><c:pt idx="1"><c:v>Q2</c:v></c:pt></c:cat>
		<c:val><c:numCache><c:pt idx="%d"><c:v>4.4000000000000004</c:v></c:pt></c:numCache></c:val></c:ser>`
	return officetest.NewPptx("<p:sp><p:txBody>"+item+item+`</p:txBody></p:sp><p:pic><p:nvPicPr><p:cNvPr descr="A map"/></p:nvPicPr></p:pic>
		<p:graphicFrame><a:tbl><a:tr><a:tc>`+formatTextBody("a:txBody", "wide")+`</a:tc><a:tc hMerge="1"/></a:tr></a:tbl></p:graphicFrame>
		<p:graphicFrame><c:chart r:id="chart"/></p:graphicFrame><p:graphicFrame><dgm:relIds r:dm="data"/></p:graphicFrame>`).
		AddPart(slidePart, "chart", "ppt/chart.xml", "c:chartSpace", formatTextBody("c:title", "Sales")+fmt.Sprintf(series+series, "East", 0, "West", 1)).
		AddPart(slidePart, "diagramData", "ppt/data.xml", "dgm:dataModel", `<dgm:pt modelId="2">`+formatTextBody("dgm:t", "child")+
			`</dgm:pt><dgm:pt modelId="1">`+formatTextBody("dgm:t", "parent")+`</dgm:pt><dgm:cxn srcId="1" destId="2"/><dgm:cxn srcId="2" destId="2"/>`)
}

func TestPptxGraphicsHaveTheirText(t *testing.T) {
	checkText(t, newGraphicPresentation(), Options{}, `<1 >a) m^2
b) m^2

[Image: A map]

| wide | ← |
|---|---|

[Chart: Sales]

| | East | West |
|---|---|---|
| Q1 | 4.4 | |
| Q2 | | 4.4 |

[SmartArt]

- parent
   - child`)
}
