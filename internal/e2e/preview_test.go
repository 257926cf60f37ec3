package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"regexp"
	"strings"
	"testing"
)

// preview is the result of a successful call of preview_file.
type preview struct {
	text   string
	images [][]byte
	paths  []string
}

var previewPathPattern = regexp.MustCompile(`(?m)^- \w+ \d+: (.*) \(\d+x\d+\)`)

func (c *client) previewFile(arguments object) preview {
	c.Helper()
	result := c.callTool("preview_file", arguments)
	p := preview{text: result.Content[0].Text}
	if result.IsError {
		c.Fatalf("preview_file %v: %s", arguments, p.text)
	}
	for _, block := range result.Content {
		if block.Type == "image" {
			p.images = append(p.images, block.Data)
		}
	}
	for _, match := range previewPathPattern.FindAllStringSubmatch(p.text, -1) {
		p.paths = append(p.paths, match[1])
	}
	return p
}

// testColors contains the colors that describeImages distinguishes.
var testColors = map[[3]bool]string{
	{true, false, false}: "red", {false, true, false}: "lime", {false, false, true}: "blue", {true, true, true}: "white",
}

// describeImages returns the size of each of images, and the color at its center.
func describeImages(tb testing.TB, images [][]byte) string {
	tb.Helper()
	var descriptions []string
	for _, data := range images {
		img, _, err := image.Decode(bytes.NewReader(data))
		requireNoError(tb, err)
		size := img.Bounds().Size()
		r, g, b, _ := img.At(size.X/2, size.Y/2).RGBA()
		descriptions = append(descriptions, fmt.Sprintf("%dx%d %s", size.X, size.Y, testColors[[3]bool{r > 0x8000, g > 0x8000, b > 0x8000}]))
	}
	return strings.Join(descriptions, ", ")
}

// buildTallScreenshot returns a white PNG that is 16,000 pixels high.
func buildTallScreenshot(tb testing.TB, width int) string {
	img := image.NewGray(image.Rect(0, 0, width, 16_000))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	var encoded bytes.Buffer
	requireNoError(tb, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, img))
	return encoded.String()
}

// formatDeck returns the template of slide-converter with slides in it.
func (e *testEnv) formatDeck(slides string) string {
	return strings.Replace(e.readFile(getRepositoryPath(e, "skills/slide-converter/assets/template.html")), "<!-- slides -->", slides, 1)
}

func TestPreviewRendersPDFAndKeepsExistingFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"発表 #1.pdf": buildSamplePDF(14, 200, 100), "notes.txt": "text"})
	e.writeFiles(e.workspace, files{"previews": "the user's file"})
	c := e.connectBare()
	p := c.previewFile(object{"path": "発表 #1.pdf", "width": 100})
	assertContains(t, p.text, "has 14 pages", e.workspace+"/previews-2/発表-1-12-", `call again with pages "13-14"`)
	assertEqual(t, len(p.images), 12)

	request := object{"path": "発表 #1.pdf", "pages": "3", "region": "50,0,100,50", "width": 400}
	first := c.previewFile(request)
	assertEqual(t, assertImageShowsPage(t, first.images[0], 3), image.Pt(400, 200))
	assertEqual(t, c.previewFile(request).paths[0], first.paths[0])
	requireNoError(t, os.WriteFile(first.paths[0], []byte("edited"), 0o644))
	assertEqual(t, e.readFile(c.previewFile(request).paths[0]), string(first.images[0]))
	assertEqual(t, e.readFile(first.paths[0])+", "+e.readFile(e.workspace+"/previews"), "edited, the user's file")

	for expected, arguments := range map[string]object{
		"page 15 does not exist":   {"path": "発表 #1.pdf", "pages": "15"},
		"in percent of the page":   {"path": "発表 #1.pdf", "region": "0,0,640,360"},
		"must be from 100 to 2000": {"path": "発表 #1.pdf", "width": 5000},
		"use read_file for text":   {"path": "notes.txt"},
	} {
		assertContains(t, c.callExpectingError("preview_file", arguments), expected)
	}
}

func TestPreviewSplitsTallImage(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"tall.png": buildTallScreenshot(t, 40)})
	p := e.connectBare().previewFile(object{"path": "tall.png", "pages": "2"})
	assertContains(t, p.text, "has 14 parts", "40x16000")
	assertEqual(t, describeImages(t, p.images), "40x1280 white")
}

func TestPreviewNeedsPermissionToRunPrograms(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	contents := files{"a.html": "a", "a.docx": "PK", "a.pdf": buildSamplePDF(1, 50, 50)}
	e.writeFiles(e.project, contents)
	shared := e.startSharedServer(formatTeamConfig("files: true"), "--workspace", e.root+"/team", "--allow-read", e.project)
	clients := map[string]*client{"has not enabled scripts": shared.connectAsCaller("hr", modern)}
	personal := newTestEnv(t, nil)
	personal.writeConfig("shell: false")
	clients["shell: false"] = personal.connectBare("--allow-read", e.project)
	for cause, c := range clients {
		assertContains(t, c.callExpectingError("preview_file", object{"path": e.project + "/a.html"}), cause)
		assertContains(t, c.callExpectingError("preview_file", object{"path": e.project + "/a.docx"}), cause)
		assertEqual(t, len(c.previewFile(object{"path": e.project + "/a.pdf", "width": 100}).images), 1)
	}
}

func TestSlideConverterEmbedsCroppedFigure(t *testing.T) {
	t.Parallel()
	requireProgram(t, "python3")
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"発表 #1.pdf": buildSamplePDF(1, 720, 405)})
	c := e.connectWithDiscovery()
	figure := c.previewFile(object{"path": "発表 #1.pdf", "region": "10,10,60,90"})
	deckPath := e.workspace + "/発表 #1.html"
	c.callExpectingSuccess("write_file", object{"path": deckPath, "content": e.formatDeck(`<section><h2>旧題</h2><img src="` + figure.paths[0] + `"></section>`)})
	assertContains(t, c.runScript("slide-converter", "scripts/embed_images.py", deckPath), "Images embedded: 1.")
	encoded := base64.StdEncoding.EncodeToString(figure.images[0])
	assertNotContains(t, c.callExpectingSuccess("edit_file", object{"path": deckPath, "old_text": "旧題", "new_text": "新題"}), encoded)
	assertContains(t, e.readFile(deckPath), `新題</h2><img src="data:image/jpeg;base64,`+encoded+`">`)
}
