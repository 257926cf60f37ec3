package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"skillmcp/internal/document/office/officetest"
)

func buildDocx(paragraphs ...string) string {
	var body strings.Builder
	for _, paragraph := range paragraphs {
		body.WriteString(officetest.FormatParagraph(paragraph))
	}
	return string(officetest.NewDocx(body.String()).Zip())
}

// buildCompanyDocuments returns a directory in which a Word file supersedes a rule in a PDF.
func buildCompanyDocuments() files {
	const font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
	sales := officetest.FormatSheetData([]string{"店舗", "売上"}, []string{"新宿", "1200.125"}, []string{"梅田", "950.5"})
	workbook := officetest.NewXlsx(
		officetest.Sheet{Name: "Rates", Content: officetest.FormatSheetData([]string{"Hotel allowance", "9000"})},
		officetest.Sheet{Name: "売上", Content: sales})
	slide := officetest.FormatShape("title", "Travel") + officetest.FormatShape("body", "Claim the allowance online")
	return files{
		"rules/2024.pdf":    buildOnePagePDF("", font, "BT /F 10 Tf 10 50 Td (The travel allowance is 2,000 yen.) Tj ET"),
		"rules/2027.docx":   buildDocx("The travel allowance is 3,000 yen.", "日当は三千円とする。"),
		"rules/rates.xlsx":  string(workbook.Zip()),
		"rules/deck.pptx":   string(officetest.NewPptx(officetest.FormatShape("title", "Welcome"), slide).Zip()),
		"rules/cut.docx":    buildDocx("The allowance")[:200],
		"rules/memo.txt":    "allowance \x93\xFA\x93\x96",
		"rules/photo.heic":  "\x00\x00\x00\x18ftypheic",
		"rules/~$2027.docx": "\x05\x00",
	}
}

func TestSearchDocumentsCitesOfficeFilesAndNamesOthers(t *testing.T) {
	forEachTransport(t, nil, func(t *testing.T, c *client) {
		c.writeFiles(c.project, buildCompanyDocuments())
		result := c.callExpectingSuccess("search_documents", object{"query": "allowance", "dir_path": "rules"})
		assertContains(t, result, "2024.pdf, page 1]", "2,000 yen", "2027.docx", "3,000 yen", "rates.xlsx, sheet 1: Rates]",
			"deck.pptx, slide 2: Travel]", "cut.docx: ", "memo.txt: line 1: ", "photo.heic")
		assertNotContains(t, result, "~$")
		result = c.callExpectingSuccess("search_documents", object{"query": "日当", "dir_path": "rules", "encoding": "shift_jis"})
		assertContains(t, result, "日当は三千円", "memo.txt:1-1]\nallowance 日当")
	})
}

func TestReadFileReadsDocumentsOrNamesNextStep(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/guide.docx": buildDocx("In the skill")})
	e.writeFiles(e.project, buildCompanyDocuments())
	e.writeFiles(e.project, files{"misnamed.doc": buildDocx("Named wrongly"), "export.xls": "name\tprice", "a.zip": buildZip(t, zipEntry{"a", "a", 0})})
	c := e.connectBare()
	for path, expected := range map[string]string{
		"rules/2027.docx": "3,000 yen.\n\n日当は三千円とする。", "rules/rates.xlsx": "[Sheet 2: 売上]", "rules/deck.pptx": "[Slide 2: Travel]",
		"misnamed.doc": "Named wrongly", "export.xls": "name\tprice", "skill://x/guide.docx": "In the skill",
	} {
		assertContains(t, c.callExpectingSuccess("read_file", object{"path": path}), expected)
	}
	for path, expected := range map[string]string{
		"rules/cut.docx": "damaged", "rules/photo.heic": "a HEIC or AVIF image", "a.zip": "a ZIP archive", "rules/memo.txt": `encoding "shift_jis"`,
	} {
		message := c.callExpectingError("read_file", object{"path": path})
		assertContains(t, message, expected)
		assertNotContains(t, message, "save text as UTF-8")
	}
	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "rules/memo.txt", "encoding": "shift_jis"}), "allowance 日当")
}

func TestStartLineOpensCitedPassage(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	paragraphs := make([]string, 7600)
	for i := range paragraphs {
		paragraphs[i] = fmt.Sprint("Entry ", i)
	}
	paragraphs[7500] = "The walrus swims."
	slides := []string{officetest.FormatShape("body", paragraphs[:7000]...), officetest.FormatShape("body", paragraphs[7000:]...)}
	e.writeFiles(e.project, files{
		"a.txt": strings.Join(paragraphs, "\r\n\r\n"), "a.docx": buildDocx(paragraphs...), "a.pptx": string(officetest.NewPptx(slides...).Zip()),
	})
	c := e.connectBare()
	citationPattern := regexp.MustCompile(`(?::(\d+)-\d+\]|\(start_line (\d+)\))\n(.*)`)
	for _, path := range []string{"a.txt", "a.docx", "a.pptx"} {
		match := citationPattern.FindStringSubmatch(c.callExpectingSuccess("search_documents", object{"query": "walrus", "dir_path": path}))
		if match == nil {
			t.Fatalf("the citation of %s has no line", path)
		}
		line, _ := strconv.Atoi(match[1] + match[2])
		page := c.callExpectingSuccess("read_file", object{"path": path, "start_line": line})
		assertEqual(t, strings.HasPrefix(page, match[3]), true)
		assertContains(t, page, "The walrus swims.")
	}
}

func TestReadFileReadsLogOverMemoryLimit(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	const lineCount = 420_000
	line := strings.Repeat("x", 99) + "\n"
	image := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	e.writeFiles(e.project, files{
		"a.log":  "first\n" + strings.Repeat(line, lineCount) + "caf\xE9\n",
		"a.html": `<img src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(image) + `"><p>The end</p>`,
	})
	c := e.connectBare()
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "a.log"}), "first\n", "of 42000011. For more")
	request := object{"path": "a.log", "start_line": lineCount + 2}
	assertContains(t, c.callExpectingError("read_file", request), "line 420002: byte 0xE9", `"windows-1252"`)
	request["encoding"] = "windows-1252"
	assertEqual(t, c.callExpectingSuccess("read_file", request), "café\n\n[Lines 420002 to 420002, the last line.]")
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "a.html"}), "390.6 KiB of base64 omitted", "<p>The end</p>")
}

func TestBundledToolsReadOfficeFiles(t *testing.T) {
	e := newBundledEnv(t)
	e.writeFiles(e.project, buildCompanyDocuments())
	e.writeFiles(e.project, files{"原稿.docx": buildDocx("日当は*三千円*とする、", "```", "次の段落だ。")})
	c := e.connectWithDiscovery()
	type counts struct{ Characters, Sentences, Paragraphs int }
	assertEqual(t, parseJSON[counts](t, []byte(c.callExpectingSuccess("analyze_text", object{"path": "原稿.docx"}))), counts{21, 2, 3})
	assertContains(t, c.callExpectingSuccess("analyze_text", object{"path": "rules/2024.pdf"}), `"characters": 34`, "The text of a PDF")
	assertContains(t, c.callExpectingError("analyze_text", object{"path": "rules/memo.txt"}), `encoding "shift_jis"`)
	assertContains(t, c.callExpectingSuccess("analyze_text", object{"path": "rules/memo.txt", "encoding": "shift_jis"}), `"characters": 12`)
	assertContains(t, c.callExpectingError("analyze_text", object{"path": "rules/photo.heic"}), "HEIC")

	assertContains(t, c.callExpectingSuccess("profile_csv", object{"path": "rules/rates.xlsx"}), "売上")
	profile := c.callExpectingSuccess("profile_csv", object{"path": "rules/rates.xlsx", "sheet": "売上"})
	assertContains(t, profile, `"rows": 2`, `"sum": 2150.625`)
	assertNotContains(t, profile, "sheet.csv")
	assertContains(t, c.callExpectingError("profile_csv", object{"path": "rules/rates.xlsx", "sheet": "missing"}), "Rates")
	assertContains(t, c.callExpectingError("profile_csv", object{"path": "rules/cut.docx"}), "damaged")
	code := fmt.Sprintf("from spreadsheet import Table\nprint([row['店舗'] for row in Table(%q, sheet=2)])", e.project+"/rules/rates.xlsx")
	assertContains(t, c.callExpectingSuccess("execute_python", object{"code": code}), "['新宿', '梅田']")
}

func TestExtractPrintsDocument(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, buildCompanyDocuments())
	assertEqual(t, e.runExpectingSuccess("extract", "--plain", "rules/2027.docx"), "The travel allowance is 3,000 yen.\n日当は三千円とする。")
	assertContains(t, e.runExpectingSuccess("extract", "rules/2024.pdf"), "[Page 1]\nThe travel allowance is 2,000 yen.")
	assertContains(t, e.runExpectingSuccess("extract", "--csv", "--sheet", "2", "rules/rates.xlsx"), "新宿,1200.125")
	assertContains(t, e.runExpectingFailure("extract", "--csv", "rules/2024.pdf"), "not a workbook")
	assertContains(t, e.runExpectingFailure("extract", "rules"), "not a regular file")
	assertContains(t, e.runExpectingFailure("extract", "missing.docx"), `cannot read "missing.docx"`)
}
