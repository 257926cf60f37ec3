package office

import (
	"fmt"
	"strings"
	"testing"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/officetest"
)

const documentPart = "word/document.xml"

func formatRun(properties, text string) string {
	return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

func formatStyledParagraph(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + formatRun("", text) + "</w:p>"
}

func formatField(instruction, result string) string {
	if result != "" {
		result = `<w:r><w:fldChar w:fldCharType="separate"/></w:r>` + formatRun("", result)
	}
	return `<w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText>` + instruction + "</w:instrText></w:r>" + result +
		`<w:r><w:fldChar w:fldCharType="end"/></w:r>`
}

func formatCell(properties, text string) string {
	return "<w:tc><w:tcPr>" + properties + "</w:tcPr>" + officetest.FormatParagraph(text) + "</w:tc>"
}

func TestDocxInlineContent(t *testing.T) {
	const superscript, subscript = `<w:vertAlign w:val="superscript"/>`, `<w:vertAlign w:val="subscript"/>`
	textBox := "<w:txbxContent>" + officetest.FormatParagraph("box") + "</w:txbxContent>"
	for _, test := range []struct{ name, content, markdown, plainText string }{
		{"split word", formatRun("<w:b/>", "re\u00adim") + formatRun("", "burse_ment *"), "reimburse_ment *", "reimburse_ment *"},
		{"scripts", formatRun("", "10") + formatRun(superscript, "6") + formatRun("", " CO") + formatRun(subscript, "2") + formatRun("", " 1") +
			formatRun(superscript, "st") + formatRun("", " 2") + formatRun(superscript, "3") + formatRun("", "4"), "10^6 CO2 1st 2^(3)4", "10^6 CO2 1st 2^(3)4"},
		{"struck", formatRun("<w:strike/>", "3") + formatRun("<w:dstrike/>", "0 ") + formatRun(`<w:strike w:val="0"/>`, "60"), "~~30~~ 60", "30 60"},
		{"hidden", formatRun("", "a ") + formatRun("<w:vanish/>", "b"), "a [hidden: b]", "a"},
		{"ruby", "<w:r><w:ruby><w:rt>" + formatRun("", "かん") + "</w:rt><w:rubyBase>" + formatRun("", "漢") + "</w:rubyBase></w:ruby></w:r>" +
			formatField(`EQ \* jc2 \o\ad(\s\up 9(じ),字)`, ""), "漢字", "漢字"},
		{"fields", formatField("DATE", "May") + formatField(` HYPERLINK "https://example.com/a b" \l "c" \o "tip"`, "link") + formatField(`XE "x"`, ""),
			"May[link](https://example.com/a%20b#c)", "Maylink"},
		{"link", `<w:hyperlink r:id="link">` + formatRun("", "a") + formatRun("", "b") + "</w:hyperlink>", "[ab](https://example.com/)", "ab"},
		{"content control", "<w:sdt><w:sdtPr><w:alias/></w:sdtPr><w:sdtContent>" + formatRun("", "value") + "</w:sdtContent></w:sdt>", "value", "value"},
		{"check boxes", `<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData>` +
			`</w:fldChar><w:fldChar w:fldCharType="end"/><w:sym w:font="Wingdings" w:char="F0A8"/><w:sym w:font="Symbol" w:char="F0B3"/></w:r>`, "☒☐≥", "☒☐≥"},
		{"equation", "<m:oMath><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:sSup><m:e><m:r><m:t>b</m:t></m:r></m:e>" +
			"<m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:den></m:f></m:oMath>", `$\frac{a}{b^{2}}$`, `\frac{a}{b^{2}}`},
		{"text box", formatRun("", "a") + "<w:r><mc:AlternateContent><mc:Choice><w:drawing>" + textBox + "</w:drawing></mc:Choice><mc:Fallback><w:pict>" +
			textBox + "</w:pict></mc:Fallback></mc:AlternateContent></w:r>", "a\n\nbox", "a\nbox"},
		{"objects", `<w:r><w:drawing><wp:docPr descr="A map"/><a:blip/></w:drawing><w:object><o:OLEObject ProgID="Visio"/></w:object></w:r>`,
			"[Image: A map][Embedded object: Visio]", ""},
		{"number sign", formatRun("", "# of days"), `\# of days`, "# of days"},
	} {
		t.Run(test.name, func(t *testing.T) {
			parts := officetest.NewDocx("<w:p>"+test.content+"</w:p>").AddRelationship(documentPart, "link", "hyperlink", "https://example.com/")
			checkText(t, parts, Options{}, test.markdown)
			checkText(t, parts, Options{IsPlainText: true}, test.plainText)
		})
	}
}

func TestDocxFieldInstructionsHideOnlyTheirOwnText(t *testing.T) {
	const begin = `<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>IF </w:instrText></w:r>`
	nested := begin + formatField("REF x", "operand") + `<w:r><w:fldChar w:fldCharType="separate"/><w:t>a</w:t><w:fldChar w:fldCharType="end"/></w:r>`
	checkText(t, officetest.NewDocx("<w:p>"+nested+begin+"</w:p><w:p>"+formatField("DATE", "b")+"</w:p>"), Options{}, "a\n\nb")
}

func TestDocxLargeNestedTableFollowsItsParent(t *testing.T) {
	nested := "<w:tbl>" + strings.Repeat("<w:tr>"+formatCell("", "a")+"</w:tr>", 31) + "</w:tbl>"
	checkText(t, officetest.NewDocx("<w:tbl><w:tr><w:tc>"+nested+"</w:tc></w:tr></w:tbl>"), Options{},
		"| [Nested table 1] |\n|---|\n\nNested table 1:\n\n| a |\n|---|"+strings.Repeat("\n| a |", 30))
}

func TestDocxHeadingsFollowOutlineLevels(t *testing.T) {
	parts := officetest.NewDocx(formatStyledParagraph(`<w:pStyle w:val="1"/>`, "A") + formatStyledParagraph(`<w:pStyle w:val="child"/>`, "B") +
		formatStyledParagraph(`<w:pStyle w:val="toc"/>`, "C") + formatStyledParagraph(`<w:outlineLvl w:val="2"/>`, "D"))
	parts.AddPart(documentPart, "styles", "word/styles.xml", "w:styles", `<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>
		<w:style w:styleId="child"><w:basedOn w:val="parent"/></w:style>
		<w:style w:styleId="parent"><w:basedOn w:val="child"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>
		<w:style w:styleId="toc"><w:basedOn w:val="1"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr></w:style>`)
	checkText(t, parts, Options{}, "# A\n\n## B\n\nC\n\n### D")
}

func TestDocxListsHaveDisplayedNumbers(t *testing.T) {
	var body, levels strings.Builder
	for _, item := range [][2]int{{1, 0}, {1, 1}, {1, 1}, {1, 2}, {1, 3}, {2, 0}, {2, 1}, {3, 0}, {3, 0}, {1, 4}, {0, 0}} {
		body.WriteString(formatStyledParagraph(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, item[1], item[0]), "x"))
	}
	for index, level := range [][2]string{{"decimal", "第%1条"}, {"decimalEnclosedCircle", "%2"}, {"aiueoFullWidth", "%3"}, {"lowerRoman", "%1.%4)"}, {"bullet", "o"}} {
		fmt.Fprintf(&levels, `<w:lvl w:ilvl="%d"><w:start w:val="1"/><w:numFmt w:val="%s"/><w:lvlText w:val="%s"/></w:lvl>`, index, level[0], level[1])
	}
	parts := officetest.NewDocx(body.String()).AddPart(documentPart, "numbering", "word/numbering.xml", "w:numbering",
		`<w:abstractNum w:abstractNumId="0">`+levels.String()+`</w:abstractNum>
		<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/></w:num>
		<w:num w:numId="3"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>`)
	checkText(t, parts, Options{}, "第1条 x\n   ① x\n   ② x\n      ア x\n         1.i) x\n第2条 x\n   ① x\n第7条 x\n第8条 x\n            - x\n\nx")
}

func newTableDocument() officetest.Parts {
	return officetest.NewDocx("<w:tbl><w:tr>" + formatCell(`<w:gridSpan w:val="2"/>`, "a|b") + formatCell(`<w:vMerge w:val="restart"/>`, "c") +
		"</w:tr><w:tr>" + formatCell("", "") + formatCell("", "900") + formatCell("<w:vMerge/>", "") +
		`</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc>` + officetest.FormatParagraph("d") +
		"<w:tbl><w:tr>" + formatCell("", "e") + formatCell("", "f") + "</w:tr></w:tbl></w:tc></w:tr></w:tbl>")
}

func TestDocxTablesKeepColumns(t *testing.T) {
	document := checkText(t, newTableDocument(), Options{},
		"| a\\|b | ← | c |\n|---|---|---|\n| | 900 | ↑ |\n| | d<br>\\| e \\| f \\| | |")
	checkNotes(t, document.Notes, markup.MergeNote)
	checkCSV(t, newTableDocument(), "", "a|b,,c\n,900,\n,d,\n")
	checkCSV(t, newTableDocument(), "2", "e,f\n")
}

func TestDocxTrackedChangesAreAccepted(t *testing.T) {
	parts := officetest.NewDocx("<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr><w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>" +
		formatRun("", "60") + "</w:ins><w:moveFrom>" + formatRun("", " days") + "</w:moveFrom></w:p><w:p><w:moveTo>" + formatRun("", " days") +
		"</w:moveTo></w:p><w:tbl><w:tr><w:trPr><w:del/></w:trPr>" + formatCell("", "old") + "</w:tr><w:tr>" + formatCell("", "new") + "</w:tr></w:tbl>")
	checkNotes(t, checkText(t, parts, Options{}, "60 days\n\n| new |\n|---|").Notes, markup.TrackedChangesNote)
}

func newAnnotatedDocument() officetest.Parts {
	text := officetest.FormatParagraph
	return officetest.NewDocx(`<w:p><w:r><w:t>40</w:t><w:footnoteReference w:id="5"/><w:endnoteReference w:id="5"/><w:commentReference w:id="0"/></w:r></w:p>`+
		text("next")+`<w:altChunk r:id="chunk"/><w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>`).
		AddPart(documentPart, "footnotes", "word/footnotes.xml", "w:footnotes", `<w:footnote w:id="5">`+text("foot")+"</w:footnote>").
		AddPart(documentPart, "endnotes", "word/endnotes.xml", "w:endnotes", `<w:endnote w:id="5">`+text("end")+"</w:endnote>").
		AddPart(documentPart, "comments", "word/comments.xml", "w:comments", `<w:comment w:id="0" w:author="Legal">`+text("why?")+"</w:comment>").
		AddPart(documentPart, "header", "word/header.xml", "w:hdr", text("Draft")).
		AddPart(documentPart, "footer", "word/footer.xml", "w:ftr", "<w:p>"+formatField("PAGE", "1")+"</w:p>").
		AddRelationship(documentPart, "chunk", "aFChunk", "word/chunk.rtf")
}

func TestDocxAnnotationsFollowTheirAnchor(t *testing.T) {
	checkText(t, newAnnotatedDocument(), Options{}, "Header: Draft\n\n40[^1][^e1][^c1]\n\n[^1]: foot\n\n[^e1]: end\n\n"+
		"[^c1]: Comment by Legal: why?\n\nnext\n\n[Embedded object: word/chunk.rtf]")
	checkText(t, newAnnotatedDocument(), Options{IsPlainText: true}, "Draft\n40\nfoot\nend\nnext")
}

func TestDocxPagesFollowRecordedBreaks(t *testing.T) {
	const rendered, manual = "<w:lastRenderedPageBreak/>", `<w:p><w:r><w:br w:type="page"/></w:r></w:p>`
	cell := "<w:tc><w:p><w:r>" + rendered + "<w:t>d</w:t></w:r></w:p></w:tc>"
	parts := officetest.NewDocx("<w:p><w:r><w:t>a</w:t>" + rendered + "<w:t>b</w:t></w:r></w:p>" + manual +
		"<w:p><w:r>" + rendered + "<w:t>c</w:t></w:r></w:p><w:tbl><w:tr>" + cell + cell + "</w:tr></w:tbl>" + officetest.FormatParagraph("e"))
	checkText(t, parts, Options{}, "<1 >ab<3 >c<4 >| d | d |\n|---|---|\n\ne")
	parts["docProps/app.xml"] = "<Properties><Pages>9</Pages></Properties>"
	checkText(t, parts, Options{IsPlainText: true}, "ab\nc\nd\nd\ne")
	sections := formatStyledParagraph("<w:sectPr/>", "a") + formatStyledParagraph("<w:sectPr/>", "b") +
		"<w:p><w:r>" + rendered + "<w:t>c</w:t></w:r></w:p>" + formatStyledParagraph("<w:pageBreakBefore/>", "d") + "<w:sectPr/>"
	checkText(t, officetest.NewDocx(sections), Options{}, "<1 >a<2 >b<3 >c<4 >d")
	checkText(t, officetest.NewDocx(officetest.FormatParagraph("a")+manual+officetest.FormatParagraph("b")), Options{}, "a\n\nb")
}
