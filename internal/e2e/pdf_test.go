package e2e

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPDFToImagesRendersPagesWithProgress(t *testing.T) {
	forEachTransport(t, nil, func(t *testing.T, c *client) {
		c.writeFiles(c.project, files{"資料 1.pdf": buildSamplePDF(4, 144, 72)})
		all := c.exchangeMessages(c.encodeRequest("tools/call", object{
			"name": "pdf_to_images", "arguments": object{"pdf_path": "資料 1.pdf"},
		}))
		assertEqual(t, len(all), 5)
		for i, notification := range all[:len(all)-1] {
			assertEqual(t, notification.Method, "notifications/progress")
			assertEqual(t, parseJSON[struct{ ProgressToken, Progress, Total int }](t, notification.Params),
				struct{ ProgressToken, Progress, Total int }{c.lastID, i + 1, 4})
		}
		result := parseJSON[toolResult](t, all[len(all)-1].Result)
		assertEqual(t, len(result.Content), 5)
		for page := 1; page <= 4; page++ {
			path := fmt.Sprintf("%s/資料 1/page-%03d.jpg", c.workspace, page)
			assertContains(t, result.Content[0].Text, path)
			assertEqual(t, assertImageShowsPage(t, []byte(c.readFile(path)), page), image.Pt(400, 200))
			assertEqual(t, string(result.Content[page].Data), c.readFile(path))
		}
	})
}

func TestPDFToImagesAppliesParameters(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{
		"a.pdf": buildSamplePDF(5, 1440, 72), "sub/a.pdf": buildSamplePDF(1, 72, 72), "text.pdf": "Not a PDF", "empty.pdf": "",
	})
	c := e.connectBare()
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf", "pages": 2}), "Rendered 1 of 5 pages",
		"/a/page-002.jpg (2000x100)")
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "sub/a.pdf"}), "/a-2/page-001.jpg")

	chosen := object{"pdf_path": "a.pdf", "pages": "1,4-", "dpi": 144, "output_dir": "new/deep"}
	first := c.callExpectingSuccess("pdf_to_images", chosen)
	assertContains(t, first, "Rendered 3 of 5 pages", e.workspace+"/new/deep/page-005.jpg (2880x144)")
	assertEqual(t, c.callExpectingSuccess("pdf_to_images", chosen), first)
	remaining, _ := filepath.Glob(e.workspace + "/new/deep/*")
	assertEqual(t, len(remaining), 3)
	assertEqual(t, assertImageShowsPage(t, []byte(e.readFile(remaining[1])), 4).X, 2880)

	for expected, arguments := range map[string]object{
		"page 9 does not exist":    {"pdf_path": "a.pdf", "pages": "9"},
		"must be like":             {"pdf_path": "a.pdf", "pages": "last"},
		"dpi must be from":         {"pdf_path": "a.pdf", "dpi": 99999},
		"outside the workspace":    {"pdf_path": "a.pdf", "output_dir": e.project},
		"cannot render":            {"pdf_path": "text.pdf"},
		"empty.pdf":                {"pdf_path": "empty.pdf"},
		"the path is a directory":  {"pdf_path": "sub"},
		"find the file with list_": {"pdf_path": "none.pdf"},
	} {
		assertContains(t, c.callExpectingError("pdf_to_images", arguments), expected)
	}
	assertContains(t, c.callExpectingSuccess("list_files", object{"dir_path": e.workspace}), "contains 4 items") // the items are .gitignore, a, a-2 and new
}

func TestCanceledPDFRenderingRemovesOutput(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"long.pdf": buildSamplePDF(2000, 720, 720)})
	server := e.startStdioServer(e.buildBareArgs("serve")...)
	c := e.newClient(server, modern, "test")
	line, _ := c.encodeRequest("tools/call", object{"name": "pdf_to_images", "arguments": object{"pdf_path": "long.pdf"}})
	server.sendLine(line)
	assertEqual(t, server.readMessage().Method, "notifications/progress")
	server.cancelCall(c.lastID)
	assertContains(t, c.callExpectingSuccess("list_files", nil), e.project)

	requireNoError(t, server.in.Close())
	for _, err := server.out.Peek(1); err == nil; _, err = server.out.Peek(1) {
		assertEqual(t, server.readMessage().Method, "notifications/progress") // the server sends no response to a canceled call
	}
	if _, err := os.Stat(e.workspace + "/long"); !os.IsNotExist(err) {
		t.Errorf("the output directory of a canceled call was not removed: %v", err)
	}
}

func TestRepeatedPDFRenderingPreservesUserFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"a.pdf": buildSamplePDF(5, 72, 72)})
	c := e.connectBare()
	assertDirEntries := func(dir, expected string) {
		t.Helper()
		entries, err := os.ReadDir(e.workspace + "/" + dir)
		requireNoError(t, err)
		var actual strings.Builder
		for _, entry := range entries {
			actual.WriteString(strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "page-00"), ".jpg") + " ")
		}
		assertEqual(t, actual.String(), expected)
	}
	c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf", "pages": "1-2"})
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf", "pages": "2-3"}), "also has 1 page of this PDF")
	assertDirEntries("a", "1 2 3 ")
	c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf", "output_dir": "out"})
	edited := e.readFile(e.workspace+"/out/page-005.jpg") + "edited"
	e.writeFiles(e.workspace+"/out", files{"notes": "mine", "page-005.jpg": edited})
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": "a.pdf", "output_dir": "out", "dpi": 20}),
		"page-005.jpg exists")
	assertDirEntries("out", "notes 1 2 3 4 5 ")
	assertEqual(t, assertImageShowsPage(t, []byte(e.readFile(e.workspace+"/out/page-001.jpg")), 1).X, 200)

	e.writeFiles(e.project, files{"a.pdf": buildSamplePDF(2, 144, 72)})
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf", "output_dir": "out"}),
		"Removed from the directory: 2 pages", "1 page that this tool did not write")
	assertDirEntries("out", "notes 1 2 5 ")
	assertEqual(t, assertImageShowsPage(t, []byte(e.readFile(e.workspace+"/out/page-001.jpg")), 1).X, 400)
	assertEqual(t, e.readFile(e.workspace+"/out/page-005.jpg"), edited)
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf"}), "/a-2/page-002.jpg")
	assertDirEntries("a", "1 2 3 ")
}

func TestLongPDFIsPaginated(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "X"})
	e.writeFiles(e.project, files{"a.pdf": buildSamplePDF(2500, 72, 36)})
	c := e.connectBare()
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": "a.pdf"}), `pages="1-2000"`)
	result := c.callTool("pdf_to_images", object{"pdf_path": "a.pdf", "pages": "901-1100"})
	assertContains(t, result.Content[0].Text, e.workspace+"/a/page-0901.jpg to page-1100.jpg", "\n- pages 901-1100 (200x100)\n",
		"Shown below: the first 12. Open the others with read_file")
	for i, image := range result.Content[1:] {
		assertImageShowsPage(t, image.Data, 901+i)
	}
	parts, _ := c.readAllPages("read_file", object{"path": "a.pdf"})
	assertContains(t, strings.Join(parts, ""), "2500 pages", "\n[Page 1]\nPage 1\n\n[Page 2]\n", "[Page 2500]\nPage 2500")
	assertEqual(t, len(parts), 2)
	e.writeFiles(e.project, files{"a.pdf": buildOnePagePDF("", "", "")})
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "a.pdf"}), "1 page.", "no text, and may be a scan")
}

func TestCorruptPDFIsRepairedOrReported(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	valid := buildSamplePDF(3, 72, 72)
	c := e.connectBare()
	for name, test := range map[string]struct{ content, expected string }{
		"count too high":      {strings.Replace(valid, "/Count 3", "/Count 9", 1), "Rendered 3 of 3 pages"},
		"count too low":       {strings.Replace(valid, "/Count 3", "/Count 1", 1), "Rendered 3 of 3 pages"},
		"leading HTTP header": {"Content-Type: application/pdf\r\n\r\n" + valid, "Rendered 3 of 3 pages"},
		"no xref table":       {strings.Split(valid, "xref")[0], "damaged and was repaired"},
		"truncated":           {valid[:len(valid)/2], "damaged"},
		"header only":         {valid[:20], "damaged or truncated"},
		"missing image": {
			buildOnePagePDF("", "", "/Gone Do"), "Parts of at least these pages could not be read, and may be missing: 1",
		},
		"HTML":       {"<!doctype html><p>Sign in</p>", "the file is not a PDF"},
		"large page": {buildSamplePDF(1, 14400, 7200), "(2000x1000)"},
	} {
		e.writeFiles(e.project, files{name + ".pdf": test.content})
		assertContains(t, name+": "+c.callTool("pdf_to_images", object{"pdf_path": name + ".pdf"}).Content[0].Text, test.expected)
	}
	// Pages 1 and 2 are both damaged and render concurrently, so the call selects one of them.
	e.writeFiles(e.project, files{"cycle.pdf": strings.Replace(valid, "/Kids [3 0 R 5 0 R", "/Kids [2 0 R 2 0 R", 1)})
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": "cycle.pdf", "pages": "1,3"}), "page 1 is damaged")
	assertImageShowsPage(t, []byte(e.readFile(e.workspace+"/count too low/page-003.jpg")), 3)
	e.writeFiles(e.project, files{"banner.pdf": buildSamplePDF(1, 14400, 720)})
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "banner.pdf", "dpi": 300}), "(8000x400)",
		"less than 300 dpi")
}

func TestEncryptedPDFRequiresPassword(t *testing.T) {
	t.Parallel()
	path := requireTestData(t, "pdf") + "/password.pdf"
	c := newTestEnv(t, nil).connectBare("--allow-read", path)
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": path}), "the PDF is encrypted")
	assertContains(t, c.callExpectingError("read_file", object{"path": path}), "the PDF is encrypted")
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": path, "password": "wrong"}), "password is wrong")
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": path, "password": "openpassword"}), "Rendered 1 of 1 page")
}

// runDuringRendering renders a 2,000-page PDF into the directory "out", calls action after the first progress notification,
// and returns the tool result.
func (e *testEnv) runDuringRendering(action func()) toolResult {
	e.writeFiles(e.project, files{"long.pdf": buildSamplePDF(2000, 72, 72)})
	server := e.startStdioServer(e.buildBareArgs("serve")...)
	line, _ := e.newClient(server, modern, "test").encodeRequest("tools/call", object{
		"name": "pdf_to_images", "arguments": object{"pdf_path": "long.pdf", "output_dir": "out"},
	})
	server.sendLine(line)
	reply := server.readMessage()
	assertEqual(e, reply.Method, "notifications/progress")
	action() // the remaining progress notifications exceed the pipe buffer, so the server blocks
	for reply.Method != "" {
		reply = server.readMessage()
	}
	return parseJSON[toolResult](e, reply.Result)
}

func TestPDFRenderingPreservesConcurrentlyWrittenFile(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	result := e.runDuringRendering(func() { e.writeFiles(e.workspace, files{"out/page-0001.jpg": "mine"}) })
	assertContains(t, result.Content[0].Text, "page-0001.jpg exists")
	assertEqual(t, e.readFile(e.workspace+"/out/page-0001.jpg"), "mine")
	remaining, _ := filepath.Glob(e.workspace + "/out/*")
	assertEqual(t, len(remaining), 1)
}

func TestPDFRenderingReplacesPagesOfConcurrentCall(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"short.pdf": buildSamplePDF(3, 72, 72)})
	other := e.connectBare()
	result := e.runDuringRendering(func() {
		other.callExpectingSuccess("pdf_to_images", object{"pdf_path": "short.pdf", "output_dir": "out"})
	})
	assertContains(t, result.Content[0].Text, "Removed from the directory: 3 pages")
	remaining, _ := filepath.Glob(e.workspace + "/out/*")
	assertEqual(t, len(remaining), 2000)
}

func TestTruncatedPDFPagesAreReported(t *testing.T) {
	t.Parallel()
	var compressed bytes.Buffer
	compressor := zlib.NewWriter(&compressed)
	fmt.Fprint(compressor, strings.Repeat(" ", 1000))
	requireNoError(t, compressor.Flush()) // omitting Close truncates the stream
	formatPage := func(content int) string {
		return fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 72 72] /Contents %d 0 R >>", content)
	}
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"a.pdf": assemblePDF("<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Count 6 /Kids [3 0 R 4 0 R 5 0 R 6 0 R 7 0 R 8 0 R] >>",
		formatPage(9), formatPage(10), formatPage(10), formatPage(10), formatPage(9), formatPage(11),
		formatPDFStream(""), strings.Replace(formatPDFStream(compressed.String()), "<<", "<< /Filter /FlateDecode", 1), "<< >>")})
	c := e.connectBare()
	const expected = "Parts of at least these pages could not be read, and may be missing: 2-4,6\n"
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf"})+"\n", expected)
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "a.pdf"}), expected)
}

func TestPDFTextExtractionSkipsCorruptPage(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	valid := buildSamplePDF(3, 72, 72)
	c := e.connectBare()
	for name, content := range map[string]string{
		"gone.pdf":  strings.Replace(valid, "3 0 R 5 0 R", "3 0 R 9 0 R", 1),
		"cycle.pdf": strings.Replace(valid, "3 0 R 5 0 R", "3 0 R 2 0 R", 1),
	} {
		e.writeFiles(e.project, files{name: content})
		assertContains(t, c.callExpectingSuccess("read_file", object{"path": name}), "may be missing: 2\n", "[Page 1]\nPage 1",
			"[Page 2]\n[This page is damaged", "[Page 3]\nPage 3")
	}
	e.writeFiles(e.project, files{"long.pdf": buildSamplePDF(20_001, 72, 72)})
	errorText := c.callExpectingError("read_file", object{"path": "long.pdf"})
	assertContains(t, errorText, "the limit for text extraction is 20000")
	assertNotContains(t, errorText, "pages=")
}

func TestPDFPasswordAcceptsNonASCIIText(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	c := e.connectBare()
	for password, stored := range map[string]string{"パスワード": "パスワード", "пароль": "пароль", "pässe": "p\xE4sse"} {
		e.writeFiles(e.project, files{"a.pdf": buildEncryptedPDF(stored)})
		assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf", "password": password}),
			"Rendered 1 of 1 page")
	}
	e.writeFiles(e.project, files{"a.pdf": buildEncryptedPDF("\x94\xE9\x96\xA7")})
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": "a.pdf", "password": "秘密"}), "older encryption",
		"save a copy")
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": "a.pdf", "password": "secret"}),
		"the password is wrong; ask")
}
