//go:build interop

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// runClaude sends input to Claude Code with a mock model that issues calls, and returns the last model request.
// It fails the test if any tool call returns an error.
func (e *testEnv) runClaude(input string, env []string, calls ...toolCall) modelRequest {
	e.Helper()
	request := e.runClaudeWithModel(e.startMockModel(calls...), input, env, "mcp__skills")
	for i, result := range request.listToolResults() {
		if result.IsError {
			e.Fatalf("%s failed: %s", calls[i].name, result.Content.joinText())
		}
	}
	return request
}

// runClaudeWithModel sends input to Claude Code with the mock model m, and returns the model's last request.
func (e *testEnv) runClaudeWithModel(m *mockModel, input string, env []string, allowedTools string) modelRequest {
	e.Helper()
	env = append(env, "ANTHROPIC_BASE_URL="+m.url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"ENABLE_TOOL_SEARCH=true") // defer tool definitions, as with the real API
	return e.requireCompleteConversation(m, e.runClientExpectingSuccess("claude", env, "-p", input, "--allowedTools", allowedTools))
}

func (e *testEnv) registerWithClaude() {
	e.runClientExpectingSuccess("claude", nil, "mcp", "add", "skills", "--", programPath, "serve", "--skills", e.skills)
}

func TestClaudeCodeConvertsPDF(t *testing.T) {
	for _, variant := range []string{"stdio", "stdio legacy", "http"} {
		t.Run(variant, func(t *testing.T) {
			e := newTestEnv(t, interopSkills)
			e.writeFiles(e.project, files{"発表 資料.pdf": buildSamplePDF(4, 720, 405)})
			var env []string
			if variant == "stdio legacy" {
				env = []string{"MCP_PROTOCOL_NEGOTIATION=legacy"}
			}
			if variant == "http" {
				server := e.startHTTPServer("serve", "--skills", e.skills)
				e.runClientExpectingSuccess("claude", nil, "mcp", "add", "--transport", "http", "skills", server.url, "--header",
					"Authorization: "+server.header.Get("Authorization"))
			} else {
				e.registerWithClaude()
			}
			const deck = "<!doctype html><h1>発表 & more</h1>\n"
			request := e.runClaude("Turn the PDF into slides", env,
				toolCall{"mcp__skills__load_skill", object{"name": "slide-converter", "arguments": "発表 資料.pdf"}},
				toolCall{
					"ToolSearch", object{
						"query": "select:mcp__skills__pdf_to_images,mcp__skills__read_file,mcp__skills__read_skill_file,mcp__skills__write_file",
					},
				},
				toolCall{"mcp__skills__pdf_to_images", object{"pdf_path": "発表 資料.pdf"}},
				toolCall{"mcp__skills__read_file", object{"path": e.workspace + "/発表 資料/page-004.jpg"}},
				toolCall{"mcp__skills__read_skill_file", object{"skill": "slide-converter", "path": "assets/template.html"}},
				toolCall{"mcp__skills__write_file", object{"path": "deck.html", "content": deck}},
			)
			assertContains(t, request.getSkillIndex(), "- slide-converter: Convert a PDF", "- 校正: Use when: 校正する")
			assertNotContains(t, request.raw, "About release")
			assertContains(t, request.raw, "call load_skill before you start")

			results := request.listToolResults()
			assertContains(t, results[0].Content.joinText(), "Request: 発表 資料.pdf", "- assets/template.html")
			assertContains(t, results[2].Content.joinText(), "Rendered 4 of 4 pages", e.workspace+"/発表 資料/page-004.jpg")
			images := append(results[2].Content.listImages(), results[3].Content.listImages()...)
			assertEqual(t, len(images), 5)
			for i, image := range images {
				assertImageShowsPage(t, image, min(i+1, 4)) // the four inline pages, then page 4 from read_file
			}
			assertContains(t, results[4].Content.joinText(), "<!doctype html>")
			assertContains(t, results[5].Content.joinText(), e.workspace+"/deck.html")
			assertEqual(t, e.readFile(e.workspace+"/deck.html"), deck)
			e.waitForRecordedLoad("slide-converter")
		})
	}
}

func TestClaudeCodePromptPreservesArguments(t *testing.T) {
	e := newTestEnv(t, interopSkills)
	e.writeFiles(e.skills, files{"move/SKILL.md": formatSkill("move", "Move <$from> to <$to>\n", "arguments: from to")})
	e.registerWithClaude()
	long := strings.TrimSpace(strings.Repeat("word ", 60))
	for input, expected := range map[string]string{
		"fix-issue fix the login page":    "Fix this: <fix the login page>",
		"fix-issue it's broken":           "Fix this: <it's broken>",
		"fix-issue ログイン 画面を 直して":          "Fix this: <ログイン 画面を 直して>",
		`move "Search Bar" Vue right now`: "Move <Search Bar> to <Vue>\n\nARGUMENTS: \"Search Bar\" Vue right now",
		"fix-issue " + long:               "words may be missing",
		`fix-issue "` + long + `"`:        long,
		"校正 この文章":                         "校正: <この文章>",
		"library.team:charts":             "A namesake.",
		"kit:lint":                        "Lint.",
		"release":                         "Release.",
	} {
		t.Run(fmt.Sprintf("%.30s", input), func(t *testing.T) {
			subtestEnv := *e
			subtestEnv.TB = t
			assertContains(t, subtestEnv.runClaude("/mcp__skills__"+input, nil).joinMessageText(), expected)
		})
	}
}

func TestClaudeCodeAppliesDiscoveryAndPolicy(t *testing.T) {
	for _, env := range [][]string{nil, {"MCP_PROTOCOL_NEGOTIATION=legacy"}} {
		e := newTestEnv(t, nil)
		e.writeFiles(e.home, files{
			".claude/skills/native/SKILL.md":  formatSkill("native", "x"),
			".codex/skills/borrowed/SKILL.md": formatSkill("borrowed", "Study @notes.txt", "context: fork", "agent: Explore"),
			".codex/skills/banned/SKILL.md":   formatSkill("banned", "x"),
			".codex/skills/asked/SKILL.md":    formatSkill("asked", "UNAPPROVED"),
			".claude/settings.json":           `{"permissions": {"deny": ["Skill(banned)"]}}`,
		})
		e.writeFiles(e.project, files{
			"notes.txt":                       "ATTACHED",
			"web/a.ts":                        "code",
			"web/.agents/skills/css/SKILL.md": formatSkill("css", "NESTED"),
			".skillmcp.yaml":                  "ask: [asked]",
		})
		e.runClientExpectingSuccess("claude", nil, "mcp", "add", "skills", "--", programPath, "serve", "--exclude", "claude-code")
		newLoadCall := func(name string) toolCall { return toolCall{"mcp__skills__load_skill", object{"name": name}} }
		m := e.startMockModel(newLoadCall("borrowed"), newLoadCall("asked"), newLoadCall("banned"),
			toolCall{"ToolSearch", object{"query": "select:mcp__skills__read_file,mcp__skills__search_skills"}},
			toolCall{"mcp__skills__read_file", object{"path": "web/a.ts"}},
			toolCall{"mcp__skills__search_skills", object{"files": []string{"web/b.ts"}}},
			newLoadCall("css"),
			toolCall{"Write", object{"file_path": e.project + "/skills/fresh/SKILL.md", "content": formatSkill("fresh", "FRESH")}},
			newLoadCall("fresh"), toolCall{"mcp__skills__search_skills", object{"query": "fresh"}},
		)
		request := e.runClaudeWithModel(m, "Go", env, "mcp__skills,Write")
		results := request.listToolResults()
		assertContains(t, results[0].Content.joinText(), `subagent of type "Explore"`, "ATTACHED")
		assertContains(t, results[1].Content.joinText(), "must approve", "did not")
		assertContains(t, results[2].Content.joinText(), "denied")
		assertContains(t, results[4].Content.joinText(), "code", "- css: About css.")
		assertContains(t, results[5].Content.joinText(), "- css: About css.")
		assertContains(t, results[6].Content.joinText(), "NESTED")
		assertContains(t, results[8].Content.joinText(), "FRESH")
		assertContains(t, results[9].Content.joinText(), "- fresh: About fresh.")
		assertNotContains(t, request.raw, "UNAPPROVED", "About banned")
		assertContains(t, request.getSkillIndex(), "- borrowed: ")
		assertNotContains(t, request.getSkillIndex(), "native", "css")
	}
}

func TestClaudeCodeReceivesCompleteLongSkill(t *testing.T) {
	e, calls := newLongSkillEnv(t)
	e.registerWithClaude()
	e.assertLongSkillIsComplete(e.runClaude("Load it", nil, calls...).listToolResults())
}

func TestClaudeCodeRunsScriptsAndTools(t *testing.T) {
	e := newTestEnv(t, files{
		"draw/SKILL.md": formatSkill("draw", "Here: !`ls`\nRun scripts/draw.sh."), "draw/logo.png": buildSamplePNG(30, 20),
		"draw/scripts/draw.sh": "# Draw the logo.\necho \"key <$ANTHROPIC_API_KEY>\"; cp \"$CLAUDE_SKILL_DIR/logo.png\" \"$SKILLMCP_WORKSPACE/$1\"",
	})
	e.writeFiles(e.project, files{"売上.csv": "品目,金額\r\n茶,\"1,200\"\r\n米,300\r\n"})
	e.registerWithClaude()
	results := e.runClaude("Draw the logo, and total the sales", nil,
		toolCall{"mcp__skills__load_skill", object{"name": "draw"}},
		toolCall{
			"ToolSearch", object{"query": "select:mcp__skills__run_skill_script,mcp__skills__profile_csv,mcp__skills__chart_generator"},
		},
		toolCall{"mcp__skills__run_skill_script", object{"skill": "draw", "script": "scripts/draw.sh", "args": []string{"ロゴ 1.png"}}},
		toolCall{"mcp__skills__profile_csv", object{"path": "売上.csv"}},
		toolCall{
			"mcp__skills__chart_generator", object{
				"chart_type": "bar", "labels": []string{"茶"}, "series": []object{{"values": []int{1200}}},
			},
		},
	).listToolResults()
	assertContains(t, results[0].Content.joinText(), "Here: 売上.csv", "- scripts/draw.sh: Draw the logo.")
	assertContains(t, results[2].Content.joinText(), "key <>", e.workspace+"/ロゴ 1.png")
	assertEqual(t, len(results[2].Content.listImages()), 1)
	assertContains(t, results[3].Content.joinText(), "1500")
	assertContains(t, results[4].Content.joinText(), e.workspace+"/chart.svg")
}

func TestClaudeCodeStartsInstalledServer(t *testing.T) {
	for _, scope := range []string{"user", "project"} {
		e := newTestEnv(t, interopSkills)
		e.writeFiles(e.home, files{".claude/skills/native/SKILL.md": formatSkill("native", "x")})
		e.runClientExpectingSuccess("claude", nil, "mcp", "add", "--scope", scope, "other", "--", "true")
		e.runExpectingSuccess("install", "claude-code", "--scope", scope, "--skills", e.skills)
		request := e.runClaude("Go", nil, toolCall{"mcp__skills__load_skill", object{"name": "fix-issue", "arguments": "it"}})
		assertContains(t, request.listToolResults()[0].Content.joinText(), "Fix this: <it>")
		assertNotContains(t, request.getSkillIndex(), "native")

		e.runExpectingSuccess("uninstall", "claude-code", "--scope", scope)
		listed := e.runClientExpectingSuccess("claude", nil, "mcp", "list")
		assertContains(t, listed, "other: ")
		assertNotContains(t, listed, "skills: ")
		e.registerWithClaude()
		assertContains(t, e.runExpectingSuccess("uninstall", "claude-code"), "claude mcp remove --scope local skills")
	}
}

func TestClaudeCodeRunsCommandsAndEdits(t *testing.T) {
	e := newTestEnv(t, files{"greet/SKILL.md": "```sh\npython scripts/greet.py\n```", "greet/scripts/greet.py": "print('こんにちは')"})
	e.registerWithClaude()
	request := e.runClaude("Greet", nil,
		toolCall{"mcp__skills__load_skill", object{"name": "greet"}},
		toolCall{"ToolSearch", object{"query": "select:mcp__skills__run_command,mcp__skills__edit_file"}},
		toolCall{"mcp__skills__run_command", object{"skill": "greet", "command": "python $CLAUDE_SKILL_DIR/scripts/greet.py > /tmp/a.txt"}},
		toolCall{"mcp__skills__edit_file", object{"path": "/tmp/a.txt", "old_text": "にちは", "new_text": "ばんは"}},
		toolCall{"mcp__skills__run_command", object{"command": "cp /tmp/a.txt ."}},
	)
	assertContains(t, request.listToolResults()[0].Content.joinText(), `call run_command with skill "greet"`)
	assertEqual(t, e.readFile(e.workspace+"/a.txt"), "こんばんは\n")
}

func TestClaudeCodeSearchesAndReadsOfficeFiles(t *testing.T) {
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, buildCompanyDocuments())
	e.registerWithClaude()
	results := e.runClaude("日当はいくら？", nil,
		toolCall{"ToolSearch", object{"query": "select:mcp__skills__search_documents,mcp__skills__read_file,mcp__skills__profile_csv"}},
		toolCall{"mcp__skills__search_documents", object{"query": "日当 allowance", "dir_path": "rules"}},
		toolCall{"mcp__skills__read_file", object{"path": "rules/memo.txt", "encoding": "shift_jis", "start_line": 1}},
		toolCall{"mcp__skills__profile_csv", object{"path": "rules/rates.xlsx", "sheet": "売上"}},
	).listToolResults()
	assertContains(t, results[1].Content.joinText(), "2024.pdf, page 1", "2027.docx", "日当は三千円", "photo.heic")
	assertContains(t, results[2].Content.joinText(), "allowance 日当")
	assertContains(t, results[3].Content.joinText(), `"sum": 2150.625`)
}
