//go:build interop

package e2e

import "testing"

func TestClaudeCodeRootIsUsedAsProject(t *testing.T) {
	for name, env := range map[string][]string{modern: nil, legacy: {"MCP_PROTOCOL_NEGOTIATION=legacy"}} {
		t.Run(name, func(t *testing.T) {
			e := newTestEnv(t, nil)
			e.writeFiles(e.project, files{".agents/skills/local/SKILL.md": formatSkill("local", "In ${CLAUDE_PROJECT_DIR}")})
			// The wrapper starts the server like an editor: in the home directory, and without CLAUDE_PROJECT_DIR.
			e.runClientExpectingSuccess("claude", nil, "mcp", "add", "skills", "--", "sh", "-c",
				`cd && unset CLAUDE_PROJECT_DIR && exec "$0" serve`, programPath)
			request := e.runClaude("Go", env, toolCall{"mcp__skills__load_skill", object{"name": "local"}})
			assertContains(t, request.listToolResults()[0].Content.joinText(), "In "+e.project)
		})
	}
}
