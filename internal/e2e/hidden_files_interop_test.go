//go:build interop && linux

package e2e

import (
	"strings"
	"testing"
)

// Claude Code's Read tool is the reference implementation of rule matching.
func TestClaudeCodeAndServerDenySamePaths(t *testing.T) {
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{".claude/settings.json": `{"permissions": {"deny": [
		"Read(./private/**)", "Read(/top/**)", "Read(config/*.yml)", "Read(*.log)", "Read(!keep.log)", "Read(./給与/**)", "Read(./notes.txt)"
	]}}`})
	paths := []string{
		"private/a.txt", "sub/private/a.txt", "PRIVATE/a.txt", "private.txt", "top/a.txt", "sub/top/a.txt", "config/a.yml",
		"sub/config/a.yml",
		"a.log", "sub/a.log", "keep.log", "給与/a.txt", "notes.txt", "sub/notes.txt", "other.txt",
	}
	var calls []toolCall
	for _, path := range paths {
		e.writeFiles(e.project, files{path: "CONTENT"})
		calls = append(calls, toolCall{"Read", object{"file_path": e.project + "/" + path}},
			toolCall{"mcp__skills__read_file", object{"path": path}})
	}
	e.registerWithClaude()
	results := e.runClaudeWithModel(e.startMockModel(calls...), "Go", nil, "mcp__skills").listToolResults()
	readCount := 0
	for i, path := range paths {
		expected := strings.Contains(results[2*i].Content.joinText(), "CONTENT")
		actual := strings.Contains(results[2*i+1].Content.joinText(), "CONTENT")
		if actual != expected {
			t.Errorf("the server reads %s: %t; Claude Code reads it: %t", path, actual, expected)
		}
		if expected {
			readCount++
		}
	}
	assertEqual(t, readCount, 5)
}

func TestClaudeCodeReviewOmitsSecrets(t *testing.T) {
	e := newTestEnv(t, probeSkill)
	e.commitFiles(e.project, files{"a.txt": "COMMITTED\n", ".env": "CANARY\n"})
	e.writeFiles(e.project, files{"a.txt": "STAGED\n", "Credentials.json": "CANARY\n", ".gitattributes": "*.json diff=json\n"})
	e.runGit(e.project, "add", "-A")
	e.runGit(e.project, "remote", "add", "origin", "https://me:CANARY@example.com/shop.git")
	e.registerWithClaude()
	request := e.runClaude("Review", nil,
		toolCall{"mcp__skills__load_skill", object{"name": "code-reviewer"}},
		toolCall{
			"mcp__skills__run_skill_script", object{"skill": "probe", "script": "do.sh", "args": []string{"git remote -v; git log -p"}},
		},
	)
	assertContains(t, request.listToolResults()[0].Content.joinText(), "+STAGED", "Credentials.json")
	assertContains(t, request.listToolResults()[1].Content.joinText(), "+COMMITTED", "https://example.com/shop.git")
	assertNotContains(t, request.raw, "CANARY")
}
