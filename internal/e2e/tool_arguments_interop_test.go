//go:build interop

package e2e

import "testing"

func TestClaudeCodeArgumentsAreCoerced(t *testing.T) {
	e := newTestEnv(t, echoTools)
	e.writeFiles(e.project, files{"Guest’s list.txt": "Ann"})
	e.registerWithClaude()
	results := e.runClaude("Call the tools", nil,
		toolCall{"ToolSearch", object{"query": "select:mcp__skills__echo,mcp__skills__read_file,mcp__skills__write_file"}},
		toolCall{
			"mcp__skills__echo", object{
				"count": "3", "year": 2026, "slug": "a", "rows": `[{"line": "3", "side": null}]`, "toolCallId": "1",
			},
		},
		toolCall{"mcp__skills__read_file", object{"path": `"Guest's list.txt"`, "wait_for_previous": true}},
		toolCall{"mcp__skills__write_file", object{"path": "a.json", "content": object{"a": 1}}},
	).listToolResults()
	assertContains(t, results[1].Content.joinText(), `{"count":3,"rows":[{"line":3}],"slug":"a","year":"2026"}`)
	assertContains(t, results[2].Content.joinText(), "Ann")
	assertEqual(t, e.readFile(e.workspace+"/a.json"), `{"a":1}`)
}

func TestClaudeCodeFindsSkillForJapaneseRequestAndSumsTable(t *testing.T) {
	e := newTestEnv(t, files{"kakunin.md": formatDescribedSkill("この表の設定を確認して、文章を整えてください", "")})
	e.writeFiles(e.project, files{"売上.csv": "売上表,,\n2026/10/1出力,,単位：円\n店舗,数量,売上\n新宿,1,100\n梅田,2,211\n合計,3,311\n"})
	e.registerWithClaude()
	results := e.runClaude("この表の売上を集計してください", nil,
		toolCall{"ToolSearch", object{"query": "select:mcp__skills__search_skills,mcp__skills__profile_csv"}},
		toolCall{
			"mcp__skills__search_skills", object{
				"query": "analyze CSV table data statistics chart この表の売上を集計してください", "limit": 1,
			},
		},
		toolCall{"mcp__skills__profile_csv", object{"path": "売上.csv"}},
	).listToolResults()
	assertContains(t, results[1].Content.joinText(), "data-analyzer")
	assertContains(t, results[2].Content.joinText(), "311", "header_line")
	assertNotContains(t, results[2].Content.joinText(), "622")
}
