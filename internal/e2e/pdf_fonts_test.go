package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

// buildOnePagePDF returns a PDF with one page of 300 by 100 points, whose content stream is content.
// catalog and page are additional dictionary entries. The objects in extra are numbered from 5.
func buildOnePagePDF(catalog, page, content string, extra ...string) string {
	return assemblePDF(append([]string{
		"<< /Type /Catalog /Pages 2 0 R " + catalog + " >>", "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 100] /Contents 4 0 R " + page + " >>", formatPDFStream(content),
	}, extra...)...)
}

// buildUnembeddedFontPDF returns a PDF that shows codes, a hexadecimal string, in the named non-embedded CID font.
// collection is the font's character collection, encoding is its CMap name, and toUnicode is its optional ToUnicode mapping.
func buildUnembeddedFontPDF(name, collection, encoding, codes, toUnicode string) string {
	font := "<< /Type /Font /Subtype /Type0 /BaseFont /" + name + " /Encoding /" + encoding + " /DescendantFonts [6 0 R]"
	if toUnicode != "" {
		font += " /ToUnicode 8 0 R"
	}
	return buildOnePagePDF("", "/Resources << /Font << /F 5 0 R >> >>", "BT /F 60 Tf 20 30 Td <"+codes+"> Tj ET", font+" >>",
		"<< /Type /Font /Subtype /CIDFontType2 /BaseFont /"+name+
			" /DW 1000 /FontDescriptor 7 0 R /CIDSystemInfo << /Registry (Adobe) /Ordering ("+collection+") /Supplement 2 >> >>",
		"<< /Type /FontDescriptor /FontName /"+name+
			" /Flags 4 /FontBBox [0 -200 1000 900] /Ascent 880 /Descent -120 /CapHeight 700 /ItalicAngle 0 /StemV 80 >>",
		formatPDFStream("/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Own def 1 begincodespacerange <0000> <FFFF> endcodespacerange "+toUnicode+" endcmap end end"))
}

var unembeddedFontCases = map[string]struct{ pdf, text, language string }{
	"japanese":  {buildUnembeddedFontPDF("MS-Gothic", "Japan1", "UniJIS-UCS2-H", "65E5672C306E76F4", ""), "日本の直", "Japanese"},
	"shift-jis": {buildUnembeddedFontPDF("MS-Gothic", "Japan1", "90ms-RKSJ-H", "93FA967B82CC92BC", ""), "日本の直", "Japanese"},
	"identity": {
		buildUnembeddedFontPDF("Meiryo", "Identity", "Identity-H", "0101020203030404",
			"4 beginbfchar <0101> <65E5> <0202> <672C> <0303> <306E> <0404> <76F4> endbfchar"), "日本の直", "Japanese",
	},
	"simplified":  {buildUnembeddedFontPDF("SimHei", "GB1", "UniGB-UCS2-H", "7B804F534E2D6587", ""), "简体中文", "Chinese"},
	"traditional": {buildUnembeddedFontPDF("MHei-Medium", "CNS1", "UniCNS-UCS2-H", "7E419AD44E2D6587", ""), "繁體中文", "Chinese"},
	"korean":      {buildUnembeddedFontPDF("Dotum", "Korea1", "UniKS-UCS2-H", "D55CAD6DC5B4AE00", ""), "한국어글", "Korean"},
}

// computeImageDiff compares the images at actualPath and expectedPath in 24 by 24 pixel blocks, and returns the maximum difference
// (0 to 255) between the block means of any color channel. Antialiasing differs too much for a per-pixel comparison.
func computeImageDiff(tb testing.TB, actualPath, expectedPath string) (maxDiff int) {
	var images [2]image.Image
	for i, path := range []string{actualPath, expectedPath} {
		data, err := os.ReadFile(path)
		requireNoError(tb, err)
		images[i], _, err = image.Decode(bytes.NewReader(data))
		requireNoError(tb, err)
	}
	size := images[0].Bounds().Size()
	if sizeDiff := size.Sub(images[1].Bounds().Size()); max(sizeDiff.X, -sizeDiff.X, sizeDiff.Y, -sizeDiff.Y) > 1 {
		return 255
	}
	const blockSize = 24
	for top := 0; top+blockSize < size.Y; top += blockSize {
		for left := 0; left+blockSize < size.X; left += blockSize {
			var sums [3]int
			for n := range blockSize * blockSize {
				x, y := left+n%blockSize, top+n/blockSize
				a := images[0].(image.RGBA64Image).RGBA64At(x, y)
				b := images[1].(image.RGBA64Image).RGBA64At(x, y)
				sums = [3]int{sums[0] + int(a.R) - int(b.R), sums[1] + int(a.G) - int(b.G), sums[2] + int(a.B) - int(b.B)}
			}
			for _, sum := range sums {
				maxDiff = max(maxDiff, max(sum, -sum)/blockSize/blockSize>>8)
			}
		}
	}
	return maxDiff
}

// renderWithBothRenderers renders page of the PDF at path with skillmcp and with pdftoppm at dpi, and returns both image paths.
// flags are passed to pdftoppm.
func (c *client) renderWithBothRenderers(path string, page, dpi int, flags ...string) (actualPath, expectedPath string) {
	c.callExpectingSuccess("pdf_to_images", object{"pdf_path": path, "pages": page, "dpi": dpi, "output_dir": "ours"})
	n := fmt.Sprint(page)
	flags = append(flags, "-png", "-cropbox", "-singlefile", "-r", fmt.Sprint(dpi), "-f", n, "-l", n, path, c.root+"/theirs")
	output, err := exec.Command(requireProgram(c, "pdftoppm"), flags...).CombinedOutput()
	requireNoError(c, err)
	if bytes.Contains(output, []byte("Missing language pack")) { // pdftoppm then omits CJK text and exits with 0
		skipTest(c, "pdftoppm has no CJK character maps", "Install the Debian package poppler-data.")
	}
	return fmt.Sprintf("%s/ours/page-%03d.jpg", c.workspace, page), c.root + "/theirs.png"
}

const maxImageDiff = 32

func TestPDFRenderingMatchesPoppler(t *testing.T) {
	t.Parallel()
	dir := requireTestData(t, "pdf")
	e := newTestEnv(t, nil).disableRaceDetector()
	e.writeFiles(e.project, files{
		"cropped.pdf": buildOnePagePDF("", "/CropBox [100 0 300 100] /Rotate 90", "1 0 0 rg 0 0 150 50 re f 0 0 0 1 k 250 50 50 50 re f"),
	})
	c := e.connectBare("--allow-read", dir)
	for name, pages := range map[string][]int{
		"annotated": {1},
		"form":      {1},
		"rotated":   {1, 2, 3},
		"cmyk":      {1},
		"scan-bw":   {1, 2},
		"scan":      {1, 6},
		"paper":     {1},
		"slides-ja": {1, 9},
		"book":      {12},
		"cropped":   {1},
	} {
		path := filepath.Join(dir, name+".pdf")
		if name == "cropped" {
			path = e.project + "/cropped.pdf"
		}
		for _, page := range pages {
			actualPath, expectedPath := c.renderWithBothRenderers(path, page, 72)
			if diff := computeImageDiff(t, actualPath, expectedPath); diff > maxImageDiff {
				t.Errorf("page %d of %s differs by %d", page, name, diff)
			}
		}
	}
	// Annotations are too small to exceed maxImageDiff, so check that the diff is lower if Poppler renders them than if it hides them.
	for _, name := range []string{"annotated", "form"} {
		actualPath, expectedPath := c.renderWithBothRenderers(filepath.Join(dir, name+".pdf"), 1, 200)
		diffWithAnnotations := computeImageDiff(t, actualPath, expectedPath)
		c.renderWithBothRenderers(filepath.Join(dir, name+".pdf"), 1, 200, "-hide-annotations")
		if diffWithoutAnnotations := computeImageDiff(t, actualPath, expectedPath); diffWithAnnotations >= diffWithoutAnnotations {
			t.Errorf("%s differs from Poppler's image by %d with annotations and by %d without", name, diffWithAnnotations,
				diffWithoutAnnotations)
		}
	}
}

func TestUnembeddedFontUsesFallbackFont(t *testing.T) {
	t.Parallel()
	requireFile(t, notoCJKPath)
	e := newTestEnv(t, nil)
	for name, test := range unembeddedFontCases {
		e.writeFiles(e.project, files{name + ".pdf": test.pdf})
	}
	field := "<< /Type /Annot /Subtype /Widget /FT /Tx /T (name) /V <FEFF65E5672C> /DA (/Helv 40 Tf 0 g) /Rect [20 20 280 80] /F 4 >>"
	e.writeFiles(e.project, files{
		"form.pdf":    buildOnePagePDF("/AcroForm << /Fields [5 0 R] /NeedAppearances true >>", "/Annots [5 0 R]", "", field),
		"garbled.pdf": buildUnembeddedFontPDF("Meiryo", "Identity", "Identity-H", "01010202", ""),
	})
	c := e.connectBare()
	e.variables = append(e.variables, "SKILLMCP_FONT_DIRS="+e.home)
	withoutFonts := e.connectBare()
	for name, test := range unembeddedFontCases {
		assertContains(t, withoutFonts.callExpectingError("pdf_to_images", object{"pdf_path": name + ".pdf"}),
			test.language+" text whose font is not embedded", "Noto Sans CJK")
		assertContains(t, withoutFonts.callExpectingSuccess("read_file", object{"path": name + ".pdf"}), test.text)
		referenceName := name
		if test.language == "Japanese" { // all Japanese test cases contain the same text
			referenceName = "japanese"
		}
		_, expectedPath := c.renderWithBothRenderers(e.project+"/"+referenceName+".pdf", 1, 72)
		c.callExpectingSuccess("pdf_to_images", object{"pdf_path": name + ".pdf", "dpi": 72})
		if diff := computeImageDiff(t, e.workspace+"/"+name+"/page-001.jpg", expectedPath); diff > maxImageDiff {
			t.Errorf("%s differs by %d", name, diff)
		}
	}
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "form.pdf"}), "日本")
	assertContains(t, withoutFonts.callExpectingError("pdf_to_images", object{"pdf_path": "form.pdf"}), "not embedded")
	assertNotContains(t, strings.ToLower(c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "form.pdf"})), "missing")
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "garbled.pdf"}), `Do not trust text in these fonts`,
		`"Meiryo"`)
}

// buildTextGridPDF returns a PDF with one text row per element of lines. Each element is a font name and at most 10 characters.
// The fonts are not embedded, so only their ToUnicode maps identify the characters.
// Each character occupies a cell of 30 by 30 points, starting at the top left.
func buildTextGridPDF(lines ...[2]string) string {
	var fonts, content string
	var maps []string
	for row, line := range lines {
		var codes, pairs string
		for i, character := range []rune(line[1]) {
			codes += fmt.Sprintf("%04X", i+1)
			pairs += fmt.Sprintf("1 beginbfchar <%04X> <%s> endbfchar ", i+1, encodeUTF16Hex(string(character)))
		}
		maps = append(maps, formatPDFStream("begincmap /CMapName /Own def 1 begincodespacerange <0000> <FFFF> endcodespacerange "+
			pairs+"endcmap"))
		fonts += fmt.Sprintf("/F%d << /Type /Font /Subtype /Type0 /BaseFont /%s /Encoding /Identity-H /ToUnicode %d 0 R /DescendantFonts [<< /Subtype /CIDFontType2 /BaseFont /%[2]s "+
			"/DW 1500 /FontDescriptor << /Flags 4 >> /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) >> >>] >> ", row, line[0],
			5+row)
		content += fmt.Sprintf("BT /F%d 20 Tf 4 %d Td <%s> Tj ET ", row, 77-30*row, codes)
	}
	return buildOnePagePDF("", "/Resources << /Font << "+fonts+">> >>", content, maps...)
}

func encodeUTF16Hex(text string) (digits string) {
	for _, unit := range utf16.Encode([]rune(text)) {
		digits += fmt.Sprintf("%04X", unit)
	}
	return digits
}

// renderPage renders content, a one-page PDF, at 72 dpi, and returns the image and the result's text.
func (c *client) renderPage(content string) (image.Image, string) {
	c.Helper()
	c.writeFiles(c.project, files{"picture.pdf": content})
	result := c.callTool("pdf_to_images", object{"pdf_path": "picture.pdf", "dpi": 72})
	if result.IsError {
		c.Fatal(result.Content[0].Text)
	}
	img, _, err := image.Decode(bytes.NewReader(result.Content[1].Data))
	requireNoError(c, err)
	return img, result.Content[0].Text
}

// countDarkPixels returns the number of dark pixels of img within area.
func countDarkPixels(img image.Image, area image.Rectangle) (dark int) {
	for n := range area.Dx() * area.Dy() {
		if color.GrayModel.Convert(img.At(area.Min.X+n%area.Dx(), area.Min.Y+n/area.Dx())).(color.Gray).Y < 160 {
			dark++
		}
	}
	return dark
}

// assertCharactersRender checks that each character in lines is rendered, and that the result reports no missing text.
func (c *client) assertCharactersRender(lines ...[2]string) {
	c.Helper()
	img, text := c.renderPage(buildTextGridPDF(lines...))
	assertNotContains(c, text, "gaps", "Do not trust", "missing")
	for row, line := range lines {
		for column, character := range []rune(line[1]) {
			if countDarkPixels(img, image.Rect(0, 0, 30, 30).Add(image.Pt(30*column, 30*row))) == 0 {
				c.Errorf("%c in %s is not drawn", character, line[0])
			}
		}
	}
}

func TestFallbackFontIsSelectedByCharacter(t *testing.T) {
	t.Parallel()
	requireFile(t, notoCJKPath)
	c := newTestEnv(t, nil).connectBare()
	c.assertCharactersRender([2]string{"Unknown", "A１２（￥）「」"}, [2]string{"Calibri", "Łřİş"},
		[2]string{"AFontWithANameOfOverThirtyTwoLetters", "あ𠮟"})
	c.assertCharactersRender([2]string{"Malgun", "한국어"}, [2]string{"DengXian", "这是简体发票"}, [2]string{"MS-Gothic", "請求書Łř"})

	plain := buildTextGridPDF([2]string{"Unknown", "請求書"})
	unclipped, _ := c.renderPage(plain)
	clipped, _ := c.renderPage(strings.NewReplacer("BT", "BT 7 Tr", "ET", "ET 0 0 300 100 re f").Replace(plain))
	if actual, expected := countDarkPixels(clipped, clipped.Bounds()), countDarkPixels(unclipped,
		unclipped.Bounds()); actual < expected*8/10 {
		t.Errorf("text used as a clipping path has %d dark pixels, expected about %d", actual, expected)
	}

	ligature, _ := c.renderPage(strings.Replace(buildTextGridPDF([2]string{"Calibri", "𠮟"}), encodeUTF16Hex("𠮟"),
		encodeUTF16Hex("HH"), 1))
	if countDarkPixels(ligature, image.Rect(0, 0, 18, 30)) == 0 || countDarkPixels(ligature, image.Rect(19, 0, 40, 30)) == 0 {
		t.Error("a ligature code that maps to two characters did not render both")
	}

	img, text := c.renderPage(buildTextGridPDF([2]string{"Icons", "A\uE123\u0378"}))
	assertContains(t, text, "has a font for some characters: 1\n", "U+0378, U+E123")
	assertEqual(t, countDarkPixels(img, image.Rect(30, 0, 90, 30)), 0)
}

func TestJapaneseFallbackFontReportsMissingGlyphs(t *testing.T) {
	t.Parallel()
	requireFile(t, ipaexPath)
	e := newTestEnv(t, nil)
	fontDir, err := filepath.Abs(filepath.Dir(ipaexPath)) // Under Wine, the project is on another drive.
	requireNoError(t, err)
	e.variables = append(e.variables, "SKILLMCP_FONT_DIRS="+fontDir)
	e.writeFiles(e.project, files{"chinese.pdf": buildTextGridPDF([2]string{"Unknown", "这是发票"})})
	c := e.connectBare()
	c.assertCharactersRender([2]string{"Unknown", "請求書東京都"})
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": "chinese.pdf"}), "Chinese text whose font is not embedded")
	_, text := c.renderPage(buildTextGridPDF([2]string{"Tahoma", "Aสב"}))
	assertContains(t, text, "has a font for some characters", "U+05D1 'ב', U+0E2A 'ส'")
}

func TestFontSearchFollowsSymlinks(t *testing.T) {
	t.Parallel()
	requireFile(t, ipaexPath)
	e := newTestEnv(t, nil)
	e.writeFiles(e.root, files{"store/a.ttf": e.readFile(ipaexPath)})
	e.createSymlink(e.root+"/store/a.ttf", e.project+"/file/a.ttf")
	e.createSymlink(e.root+"/store", e.project+"/folder/more")
	e.createSymlink(e.project+"/folder", e.project+"/folder/loop")
	for _, dir := range []string{e.project + "/file", e.project + "/folder", "folder/more"} {
		e.variables = append(e.variables, "SKILLMCP_FONT_DIRS="+dir)
		e.connectBare().assertCharactersRender([2]string{"Unknown", "あ"})
	}
}

func TestNonLatin1FormValuesAreRenderedOrReported(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, nil).connectBare()
	renderFormValue := func(value string) (int, string) {
		img, text := c.renderPage(buildOnePagePDF("/AcroForm << /Fields [5 0 R] >>", "/Annots [5 0 R]", "",
			"<< /Type /Annot /Subtype /Widget /FT /Tx /T (name) /V <FEFF"+
				encodeUTF16Hex(value)+"> /DA (/Helv 20 Tf 0 g) /Rect [20 20 280 50] /F 4 >>"))
		return countDarkPixels(img, img.Bounds()), text
	}
	plain, text := renderFormValue("Lukasz Dvorak")
	assertNotContains(t, text, "form values")
	if accented, _ := renderFormValue("Łukasz Dvořak"); accented < plain*9/10 {
		t.Errorf("the form value is clipped: %d dark pixels, expected about %d", accented, plain)
	}
	_, text = renderFormValue("A שלום")
	assertContains(t, text, "form values", `page 1: "A שלום"`)
}

func TestNonLatinFontEncodingIsReported(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, nil).connectBare()
	renderCodes := func(font, codes string) string {
		_, text := c.renderPage(buildOnePagePDF("",
			"/Resources << /Font << /F << /Subtype /TrueType /BaseFont /"+font+
				" /Encoding /WinAnsiEncoding /FontDescriptor << /Flags 4 >> >> >> >>",
			"BT /F 20 Tf 9 9 Td <"+codes+"> Tj ET"))
		return text
	}
	assertContains(t, renderCodes("Wingdings-Regular", "FCA8"), "Do not trust", `"Wingdings-Regular"`)
	assertContains(t, renderCodes("#82l#82r", "90BF8B818F91"), "Do not trust", `"#82#6C#82#72"`)
	assertContains(t, renderCodes("MS-Gothic", "82A0"), "Do not trust", `"MS-Gothic"`)
	assertNotContains(t, renderCodes("MS-Gothic", "414243"), "Do not trust")
	assertNotContains(t, renderCodes("Calibri", "934194"), "Do not trust")
}
