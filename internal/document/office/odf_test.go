package office

import (
	"testing"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/officetest"
)

func newOpenDocumentText() officetest.Parts {
	parts := officetest.NewOpenDocument("text", `
		<style:style style:name="up" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>
		<style:style style:name="out" style:family="text"><style:text-properties style:text-line-through-style="solid"/></style:style>
		<style:style style:name="child" style:family="text" style:parent-style-name="out"/>
		<style:style style:name="page" style:family="paragraph"><style:paragraph-properties fo:break-before="page"/></style:style>
		<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-prefix="第" style:num-suffix="条" style:num-format="1"/>
		<text:list-level-style-number text:level="2" style:num-format="ア, イ, ウ, ..."/></text:list-style>`, `
		<text:tracked-changes><text:changed-region><text:deletion><text:p>old</text:p></text:deletion></text:changed-region></text:tracked-changes>
		<text:h text:outline-level="2"><text:ruby><text:ruby-base>規則</text:ruby-base><text:ruby-text>きそく</text:ruby-text></text:ruby></text:h>
		<text:p>10<text:span text:style-name="up">6</text:span><text:s/><text:span text:style-name="child">30</text:span>
			40<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>foot</text:p></text:note-body></text:note></text:p>
		<text:list text:style-name="L"><text:list-item><text:p>a</text:p><text:list><text:list-item><text:p>b</text:p></text:list-item></text:list>
		</text:list-item></text:list><text:soft-page-break/>
		<text:list text:style-name="L" text:continue-numbering="true"><text:list-item><text:p>c</text:p></text:list-item></text:list>
		<table:table><table:table-row><table:table-cell table:number-columns-spanned="2"><text:p>d</text:p></table:table-cell><table:covered-table-cell/>
		</table:table-row><table:table-row><table:covered-table-cell/><table:table-cell><text:p>e</text:p></table:table-cell></table:table-row></table:table>
		<text:p text:style-name="page"><text:a xlink:href="https://example.com/">f</text:a><draw:frame><draw:image/><svg:desc>A map</svg:desc></draw:frame>`+
		`<draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame>`+
		`<office:annotation><dc:creator>Legal</dc:creator><dc:date>2024</dc:date><text:p>why?</text:p></office:annotation></text:p>`)
	parts["Object 1/content.xml"] = "<math><semantics><mi>x</mi><annotation>x over 2</annotation></semantics></math>"
	parts["styles.xml"] = "<office:document-styles><office:master-styles>" +
		`<style:master-page style:name="Standard" style:next-style-name="Next"/>
		<style:master-page style:name="Unused"><style:header><text:p>Old</text:p></style:header></style:master-page>
		<style:master-page style:name="Next"><style:header><text:p>Draft</text:p></style:header></style:master-page>` +
		"</office:master-styles></office:document-styles>"
	return parts
}

func TestOpenDocumentText(t *testing.T) {
	document := checkText(t, newOpenDocumentText(), Options{}, `<1 >Header: Draft

## 規則

10^6 ~~30~~ 40[^1]

[^1]: foot

第1条 a
   ア b<2 >第2条 c

| d | ← |
|---|---|
| ↑ | e |<3 >[f](https://example.com/)[Image: A map]$x over 2$[^c1]

[^c1]: Comment by Legal: why?`)
	checkNotes(t, document.Notes, markup.TrackedChangesNote)
}

func newOpenDocumentSheet() officetest.Parts {
	return officetest.NewOpenDocument("spreadsheet", "", `<table:table table:name="Data"><table:table-column table:visibility="collapse"/>
		<table:table-row table:number-rows-repeated="2">
		<table:table-cell office:value-type="percentage" office:value="0.125" table:number-columns-repeated="2"><text:p>13%</text:p></table:table-cell>
		<table:table-cell table:number-columns-repeated="16000"/></table:table-row>
		<table:table-row><table:table-cell office:value-type="time" office:time-value="PT36H30M00S"><text:p>36:30</text:p>
		<office:annotation><text:p>check</text:p></office:annotation></table:table-cell><table:table-cell table:formula="of:=1+1"/></table:table-row>
		<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>`)
}

func TestOpenDocumentSpreadsheet(t *testing.T) {
	checkText(t, newOpenDocumentSheet(), Options{MaxTextSize: 1000},
		"<1 Data>| Row | A (hidden) | B |\n|---|---|---|\n| 1 | 13% | 13% |\n| 2 | 13% | 13% |\n| 3 | 36:30 | =1+1 |\n\nComment on A3: check")
	checkCSV(t, newOpenDocumentSheet(), "data", "0.125,0.125\n0.125,0.125\n36:30:00,=1+1\n")
}

func TestOpenDocumentRepeatedRowsAreDescribed(t *testing.T) {
	parts := officetest.NewOpenDocument("spreadsheet", "", `<table:table><table:table-row table:number-rows-repeated="1048576">
		<table:table-cell><text:p>a</text:p></table:table-cell></table:table-row></table:table>`)
	checkText(t, parts, Options{MaxTextSize: 1000}, "<1 >| Row | A |\n|---|---|\n| 1 | a |\n\n[Rows 2 to 1048576 repeat row 1]")
}

func TestOpenDocumentPresentation(t *testing.T) {
	parts := officetest.NewOpenDocument("presentation",
		`<style:style style:name="off" style:family="drawing-page"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>`,
		`<draw:page draw:style-name="off"><draw:g><draw:custom-shape svg:y="2in"><text:p>b</text:p></draw:custom-shape></draw:g>
		<draw:rect svg:y="3cm"><text:p>a</text:p></draw:rect><draw:frame presentation:class="title"><draw:text-box><text:p>Plan</text:p></draw:text-box></draw:frame>
		<presentation:notes><draw:frame><draw:text-box><text:p>say</text:p></draw:text-box></draw:frame></presentation:notes></draw:page>`)
	checkText(t, parts, Options{}, "<1 Plan>[Hidden slide]\n\n# Plan\n\na\n\nb\n\nSpeaker notes: say")
}
