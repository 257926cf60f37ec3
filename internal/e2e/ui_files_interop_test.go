//go:build interop

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func checkFilePreviews(f *uiFixture) {
	requireProgram(f, "soffice")
	const script = `<script>top.document.title = "hacked"</script>`
	f.writeFiles(f.skillsDir+"/meeting-minutes", files{
		"guide.pdf":  buildSamplePDF(13, 400, 100),
		"sheet.xlsx": buildOneCellWorkbook(f, "売上の合計"),
		"logo.svg":   `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60"><circle cx="45" cy="30" r="25" fill="teal"/>` + script + `</svg>`,
		"page.html":  script,
		"photo.png":  buildSamplePNG(4000, 3000),
		"font.woff2": "wOF2\x00\x01\x00\x00" + strings.Repeat("\x00", 60),
	})
	openFile := func(name string) {
		f.callElementMethod("#tab-files", "click")
		f.callElementMethod(fmt.Sprintf(".files a[href*=%q]", name), "click")
		f.waitForText("#content .cost", name)
	}
	const hasImages = "document.images.length == %d && [...document.images].every(image => image.naturalWidth == %d)"
	f.openPage("skill=meeting-minutes")
	openFile("guide.pdf")
	f.waitForExpression(fmt.Sprintf(hasImages, 12, 1280))
	f.callElementMethod("#images a", "click")
	f.waitForText("#images", "Pages 13–13 of 13")
	openFile("sheet.xlsx")
	f.waitForText("#extracted", "売上の合計")
	f.waitForExpression(fmt.Sprintf(hasImages, 1, 1280))
	openFile("logo.svg")
	f.waitForExpression(fmt.Sprintf(hasImages, 1, 90))
	f.assertLayout("svg", "dark", 1200, 680)
	openFile("page.html")
	f.waitForText("#source", script)
	f.waitForExpression("document.title != 'hacked' && !document.querySelector('main :is(script, svg, iframe)')")
	openFile("font.woff2")
	f.waitForText("#content .error", "is a font")

	openFile("photo.png")
	f.waitForExpression(fmt.Sprintf(hasImages, 1, 2000))
	// An idle page sends no request.
	f.waitForExpression(`performance.now() - performance.getEntriesByType("resource").at(-1).responseEnd > 1500`)
	assertEqual(f, f.countPaths(f.workspace), 0)
}

// buildOneCellWorkbook returns an .xlsx file whose only cell contains value.
func buildOneCellWorkbook(tb testing.TB, value string) string {
	const schemas = "http://schemas.openxmlformats.org/"
	formatRelationship := func(kind, target string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="r1" Type="` + schemas +
			`officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/></Relationships>`
	}
	const namespace, contentType = `xmlns="` + schemas + `spreadsheetml/2006/main"`, "application/vnd.openxmlformats-officedocument.spreadsheetml."
	var entries []zipEntry
	for name, content := range (files{
		"[Content_Types].xml": `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/></Types>`,
		"_rels/.rels":                formatRelationship("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": formatRelationship("worksheet", "sheet.xml"),
		"xl/workbook.xml": `<workbook ` + namespace + ` xmlns:r="` + schemas + `officeDocument/2006/relationships">` +
			`<sheets><sheet name="Sales" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/sheet.xml": `<worksheet ` + namespace + `><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>` + value + `</t></is></c></row></sheetData></worksheet>`,
	}) {
		entries = append(entries, zipEntry{name: name, content: content})
	}
	return buildZip(tb, entries...)
}
