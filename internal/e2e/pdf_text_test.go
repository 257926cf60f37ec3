package e2e

import (
	"strings"
	"testing"
)

// helveticaResources defines the font /F, and the image /I as object 5.
const helveticaResources = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> /XObject << /I 5 0 R >> >> "

// buildTextPDF returns a PDF of one page with the entries catalog and page, on which content can use helveticaResources.
// The objects in extra are numbered from 6.
func buildTextPDF(catalog, page, content string, extra ...string) string {
	image := strings.Replace(formatPDFStream(strings.Repeat("U", 200*200/8)), "<<",
		"<< /Subtype /Image /Width 200 /Height 200 /BitsPerComponent 1 /ColorSpace /DeviceGray", 1)
	return buildOnePagePDF(catalog, helveticaResources+page, content, append([]string{image}, extra...)...)
}

func TestPDFTextIsWhatAViewerShows(t *testing.T) {
	t.Parallel()
	const sentence = "BT /F 10 Tf 20 70 Td (Pay in 30 60 days) Tj ET"
	const quad = "/Rect [49 68 62 79] /QuadPoints [49 79 62 79 49 68 62 68]"
	const labels = "BT /F 10 Tf 12 TL 40 80 Td (Receipt) Tj (Catalog) ' (Monthly) ' (Yearly) ' (City:) ' (Size:) ' ET"
	const widget = "<< /Type /Annot /Subtype /Widget "
	const xfaData = `<xfa:datasets xmlns:xfa="x"><xfa:data><form><city>神戸</city><blank/></form></xfa:data></xfa:datasets>`
	cases := map[string]struct {
		pdf                  string
		expected, unexpected []string
	}{
		"annotations": {pdf: buildTextPDF("", `/Annots [<< /Subtype /StrikeOut `+quad+` /Contents (Too short) /T (Legal) >>
			<< /Subtype /Text /Rect [200 65 220 85] /Contents <FEFF78BA8A8D> >>
			<< /Subtype /Text /F 2 /Rect [200 65 220 85] /Contents (Hidden) >>
			<< /Subtype /FreeText /Rect [20 20 120 35] /Contents (Typed in) /DA (/Helv 10 Tf) >>
			<< /Subtype /Link /Rect [19 68 38 79] /A << /S /URI /URI (https://example.com/pay) >> >>]`, sentence),
			expected: []string{"[Pay](https://example.com/pay) in ~~30~~ 60 days\n\nTyped in\n", `[Comment by Legal on "30": Too short]`,
				`[Comment near "Pay in 30 60 days": 確認]`}, unexpected: []string{"Hidden"}},
		"rotated": {pdf: buildTextPDF("", "/Rotate 90 /Annots [<< /Subtype /Highlight "+quad+" /Contents (Why?) >>]", sentence+" 63 73 12 0.6 re f"),
			expected: []string{"Pay in 30 ~~60~~ days", `[Comment on "30": Why?]`}},
		"form": {pdf: buildTextPDF("", "/Annots ["+widget+"/FT /Btn /T (a) /V /Yes /AS /Yes /Rect [25 79 35 89] >>"+
			widget+"/FT /Btn /T (b) /Rect [25 67 35 77] >>"+
			widget+"/Parent 6 0 R /AS /Off /Rect [25 55 35 65] >>"+widget+"/Parent 6 0 R /AS /Y /Rect [25 43 35 53] >>"+
			widget+"/FT /Tx /T (c) /V <FEFF795E6238> /Rect [70 30 170 42] >>"+
			widget+"/FT /Ch /T (d) /V (2) /Opt [[(1) (Small)] [(2) (Large)]] /Rect [70 18 170 30] >>"+
			widget+"/FT /Tx /Ff 8192 /T (e) /V (hunter2) /Rect [200 2 280 14] >>]", labels, "<< /FT /Btn /Ff 32768 /T (period) /V /Y >>"),
			expected:   []string{"[x] Receipt\n[ ] Catalog\n( ) Monthly\n(x) Yearly\nCity: 神戸\nSize: Large"},
			unexpected: []string{"hunter2"}},
		"replaced and clipped": {pdf: buildTextPDF("", "", `BT /F 10 Tf 2 Tr 20 70 Td (Dru) Tj /Span << /ActualText (ck) >> BDC (XY) Tj EMC (er) Tj ET
			BT /F 10 Tf 20 -50 Td (Outside) Tj ET 0 0 10 10 re W n BT /F 10 Tf 20 40 Td (Clipped) Tj ET`),
			expected: []string{"]\nDrucker"}, unexpected: []string{"Outside", "Clipped"}},
		"word divided by a footnote": {pdf: buildTextPDF("", "", `BT /F 10 Tf 20 85 Td (Ask for reim-) Tj /F 6 Tf 0 -30 Td (A footnote.) Tj
			/F 10 Tf 0 -30 Td (bursement in May.) Tj ET`), expected: []string{"Ask for reimbursement\n", "\nin May."}},
		"stamped scan":         {pdf: buildTextPDF("", "", "q 300 0 0 100 0 0 cm /I Do Q "+sentence), expected: []string{"scan", "Pay in 30 60 days"}},
		"stamped inline image": {pdf: buildTextPDF("", "", "q 300 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID U EI Q "+sentence), expected: []string{"scan"}},
		"OCR layer": {pdf: buildTextPDF("", "", "q 300 0 0 100 0 0 cm /I Do Q 3 Tr "+sentence),
			expected: []string{"Pay in 30 60 days"}, unexpected: []string{"scan"}},
		"portfolio": {pdf: buildTextPDF("/Collection << >> /Names << /EmbeddedFiles << /Names [(1) << /F (budget.xlsx) >>] >> >>",
			"/Annots [<< /Subtype /FileAttachment /Rect [0 0 9 9] /FS << /UF (memo.txt) >> >>]", sentence),
			expected: []string{"is a portfolio", `2 embedded files, whose content is not in this text: "memo.txt", "budget.xlsx"`, "pdfdetach"}},
		"XFA form": {pdf: buildTextPDF("/NeedsRendering true /AcroForm << /Fields [] /XFA [(datasets) 6 0 R] >>", "", sentence, formatPDFStream(xfaData)),
			expected: []string{"is an XFA form", "[Values of the XFA form]\nform.city: 神戸"}},
		"vertical font": {pdf: strings.Replace(buildUnembeddedFontPDF("Mincho", "Japan1", "UniJIS-UCS2-V", "51FA5F3565E5", ""),
			"BT /F 60 Tf 20 30 Td", "BT /F 20 Tf 40 90 Td", 1), expected: []string{"]\n出張日"}},
	}
	e := newTestEnv(t, nil)
	c := e.connectBare()
	for name, test := range cases {
		e.writeFiles(e.project, files{"a.pdf": test.pdf})
		text := c.readPDFs("a.pdf")
		t.Run(name, func(t *testing.T) {
			assertContains(t, text, test.expected...)
			assertNotContains(t, text, test.unexpected...)
		})
	}
}

func TestPublicPDFsKeepTheirStructure(t *testing.T) {
	t.Parallel()
	dir := requireTestData(t, "pdf")
	c := newTestEnv(t, nil).connectBare("--allow-read", dir)
	parts, _ := c.readAllPages("read_file", object{"path": dir + "/slides-ja.pdf"})
	assertContains(t, strings.Join(parts, ""), "\nBuild-Depends: debhelper (>> 5.0.0), gettext, texinfo,\n libssl-dev (>= 0.9.8), dpatch, info2man\n")
	assertContains(t, c.readPDFs(dir+"/paper.pdf", dir+"/form.pdf", dir+"/annotated.pdf"),
		"| Czech Republic | 10.7 | 78,866 | Prague | Czech |", "Area (km^2)", "( ) Female ( ) Male", `"Line 1 Line 2": Highlight comment]`)
}
