package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// missingFileText is the system's message for a missing file.
var missingFileText = syscall.ENOENT.Error()

func formatLinks(links []resourceLink) (lines string) {
	for _, link := range links {
		lines += fmt.Sprintln(link.URI, link.Name, link.MimeType, link.Size)
	}
	return lines
}

func TestCreatedFilesAreResourceLinks(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"make/SKILL.md":   formatSkill("make", "x"),
		"make/make.sh":    `cd skillmcp-out; printf 'PK\0' > deck.pptx; : > empty; echo a > credentials.json; echo a > "$TMPDIR/a.txt"`,
		"make/tools.yaml": "tools: [{name: make_deck, description: Make, command: [make.sh]}]",
	})
	e.writeFiles(e.project, files{"a.pdf": buildSamplePDF(53, 20, 20)})
	c := e.connectBare()

	symbol := selectByOS("?", "?", "^") // Windows allows no question mark in a name.
	name := "報告/a 100%#" + symbol + ".md"
	written := c.callTool("write_file", object{"path": name, "content": "本文"}).Links
	assertEqual(t, formatLinks(written), fmt.Sprintf("%s%%%X.md %s text/markdown 6\n", "workspace:///%E5%A0%B1%E5%91%8A/a%20100%25%23", symbol, name))
	edited := c.callTool("edit_file", object{"path": written[0].Name, "old_text": "本", "new_text": "全"}).Links
	assertEqual(t, formatLinks(edited), formatLinks(written))
	content, mimeType := c.readResource(written[0].URI)
	assertEqual(t, content+" "+mimeType, "全文 text/markdown")

	// The secret file and the file outside the workspace get no link.
	assertEqual(t, formatLinks(c.callTool("make_deck", object{}).Links),
		"workspace:///deck.pptx deck.pptx application/vnd.openxmlformats-officedocument.presentationml.presentation 3\n"+
			"workspace:///empty empty text/plain 0\n")
	content, _ = c.readResource("workspace:///deck.pptx")
	assertEqual(t, content, "PK\x00")
	assertEqual(t, formatLinks(c.callTool("run_command", object{"command": "echo a > b.txt"}).Links), "workspace:///b.txt b.txt text/plain 2\n")

	pages := c.callTool("pdf_to_images", object{"pdf_path": "a.pdf", "dpi": 10}).Links
	assertEqual(t, len(pages), 50)
	assertEqual(t, pages[0].Name+" "+pages[0].MimeType, "a/page-001.jpg image/jpeg")
	assertEqual[any](t, pages[49].Meta["skillmcp/omitted-links"], 3.0)
	c.name = "claude-code"
	assertEqual(t, len(c.callTool("pdf_to_images", object{"pdf_path": "a.pdf", "dpi": 10, "pages": "1-4"}).Links), 3)

	e.writeFiles(e.workspace, files{"large 1.bin": strings.Repeat("a", 10<<20+1)})
	for name, expected := range map[string]string{
		"large%201.bin": "GET /files/large%201.bin", "credentials.json": "secret", "../a.pdf": "relative to the workspace",
		"%2e%2e/a.pdf": "relative to the workspace", "100%": "%25", "c.txt": missingFileText, "a": "directory",
	} {
		assertContains(t, c.callExpectingInvalidParams("resources/read", object{"uri": "workspace:///" + name}), expected)
	}
}

func TestResourceLinksDependOnRevision(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	personal := e.startHTTPServer(e.buildBareArgs("serve")...)
	shared := e.startFileServer("")
	for revision, expectedCount := range map[string]int{"2025-03-26": 0, "2025-06-18": 1, modern: 1} {
		for transportName, c := range map[string]*client{
			"stdio":    e.newClient(e.startStdioServer(e.buildBareArgs("serve")...), revision, "test"),
			"personal": e.newClient(personal.clone(), revision, "test"),
			"shared":   shared.connectAsCaller("dev", revision),
		} {
			links := c.callTool("write_file", object{"path": "a.txt", "content": "a", "overwrite": true}).Links
			if len(links) != expectedCount {
				t.Errorf("%s with revision %s returned %d links, expected %d", transportName, revision, len(links), expectedCount)
			}
		}
	}
	assertContains(t, shared.connectAsCaller("hr", modern).callExpectingInvalidParams("resources/read", object{"uri": "workspace:///a.txt"}), missingFileText)
}
