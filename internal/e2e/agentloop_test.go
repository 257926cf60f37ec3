//go:build interop

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// This file contains the tasks that the interop tests run through each client's agent loop.

// newAgentLoopEnv returns an environment with the input files for [listAgentLoopCalls],
// and enough skills to fill the skill index budget.
func newAgentLoopEnv(t *testing.T) *testEnv {
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"発表.pdf": buildSamplePDF(2, 720, 405), "売上.csv": "品目,金額\n茶,1200\n米,300\n"})
	e.writeFiles(e.home+"/.claude/skills", files{
		"draw/SKILL.md":        formatSkill("draw", "Draw <$ARGUMENTS> with scripts/draw.sh."),
		"draw/logo.png":        buildSamplePNG(30, 20),
		"draw/scripts/draw.sh": `echo "drew $1"; cp "$CLAUDE_SKILL_DIR/logo.png" "$SKILLMCP_WORKSPACE/$1"`,
	})
	e.writeFiles(e.project+"/skills", generateVerboseSkills(40))
	return e
}

// listAgentLoopCalls returns one call to each kind of tool. prefix is the client's prefix for tool names.
func listAgentLoopCalls(prefix string) []toolCall {
	return []toolCall{
		{prefix + "load_skill", object{"name": "draw", "arguments": "the ロゴ"}},
		{prefix + "run_skill_script", object{"skill": "draw", "script": "scripts/draw.sh", "args": []string{"ロゴ 1.png"}}},
		{prefix + "pdf_to_images", object{"pdf_path": "発表.pdf"}},
		{prefix + "profile_csv", object{"path": "売上.csv"}},
		{prefix + "load_skill", object{"name": "drew"}},
	}
}

func (e *testEnv) assertAgentLoopIndex(index string) {
	e.Helper()
	assertContains(e, index, "- draw: About draw.", "- code-reviewer: Review code", "- slide-converter", "- wordy-39: ")
}

// assertAgentLoopResults checks results, the tool results that the model received for [listAgentLoopCalls].
func (e *testEnv) assertAgentLoopResults(results blocks) {
	e.Helper()
	assertContains(e, results[0].Content.joinText(), "Draw <the ロゴ> with", "- scripts/draw.sh")
	assertContains(e, results[1].Content.joinText(), "drew ロゴ 1.png", e.workspace+"/ロゴ 1.png")
	assertContains(e, results[2].Content.joinText(), "Rendered 2 of 2 pages")
	assertContains(e, results[3].Content.joinText(), "1500")
	assertContains(e, strings.ToLower(results[4].Content.joinText()), "did you mean", "draw")
	logos := results[1].Content.listImages()
	pages := results[2].Content.listImages()
	if len(logos) != 1 || len(pages) != 2 {
		e.Fatalf("the model received %d logos and %d pages, expected 1 and 2", len(logos), len(pages))
	}
	assertEqual(e, assertImageShowsPage(e, logos[0], 1).X, 30)
	assertImageShowsPage(e, pages[0], 1)
	assertImageShowsPage(e, pages[1], 2)
}

func generateLongBody() string {
	var long strings.Builder
	for i := 0; long.Len() < 300_000; i++ {
		fmt.Fprintf(&long, "Rule %d: keep \"this\" line, 一行も欠かさずに.\n", i)
	}
	return strings.TrimSpace(long.String())
}

// newLongSkillEnv returns an environment with a multi-page skill, and the calls that load all of its pages.
func newLongSkillEnv(t *testing.T) (e *testEnv, calls []toolCall) {
	e = newTestEnv(t, files{"long/SKILL.md": formatSkill("long", generateLongBody())})
	_, offsets := e.connectBare().readAllPages("load_skill", object{"name": "long"})
	for _, offset := range offsets {
		calls = append(calls, toolCall{"mcp__skills__load_skill", object{"name": "long", "offset": offset}})
	}
	return e, calls
}

// assertLongSkillIsComplete checks that the concatenated pages in results equal the skill body from [newLongSkillEnv].
func (e *testEnv) assertLongSkillIsComplete(results blocks) {
	e.Helper()
	var actual strings.Builder
	for _, result := range results {
		part, _, _ := strings.Cut(result.Content.joinText(), "\n[Bytes ")
		actual.WriteString(part)
	}
	if !strings.Contains(actual.String(), generateLongBody()) {
		e.Errorf("the model received an incomplete skill:\n%.1000s", &actual)
	}
}
