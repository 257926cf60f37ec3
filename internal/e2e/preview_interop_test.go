//go:build interop

package e2e

import (
	"strings"
	"testing"
)

func TestClaudeCodePreviewsDeck(t *testing.T) {
	requireProgram(t, "chromium")
	e := newTestEnv(t, interopSkills)
	slides := strings.Repeat(`<section style="background: blue"></section>`, 11) + "<section><ul>" + strings.Repeat("<li>項目", 16) + "</ul></section>"
	e.writeFiles(e.project, files{"発表.html": e.formatDeck(slides)})
	e.registerWithClaude()
	request := e.runClaude("Check the slides", nil,
		toolCall{"ToolSearch", object{"query": "select:mcp__skills__preview_file"}},
		toolCall{"mcp__skills__preview_file", object{"path": "発表.html"}},
	)
	result := request.listToolResults()[1].Content
	assertContains(t, result.joinText(), "has 12 slides", "Overflow: slide 12")
	assertEqual(t, describeImages(t, result.listImages()), strings.Repeat("1280x720 blue, ", 11)+"1280x720 white")
}
