//go:build interop

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

// newApprovalEnv returns an environment with one skill that requires approval and one that does not.
func newApprovalEnv(t *testing.T) *testEnv {
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{
		".cursor/skills/asked/SKILL.md":   formatSkill("asked", "ASKED BODY"),
		".cursor/skills/allowed/SKILL.md": formatSkill("allowed", "ALLOWED BODY"),
	})
	e.writeConfig("ask: [asked]")
	return e
}

func TestClientCodexCannotApproveWithoutUser(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"", "--dangerously-bypass-approvals-and-sandbox"} {
		e := newApprovalEnv(t)
		results := e.runCodexWithFlags(strings.Fields(flags), nil, nil, "",
			toolCall{"mcp__skills.load_skill", object{"name": "allowed"}},
			toolCall{"mcp__skills.load_skill", object{"name": "asked"}},
		).listToolResults()
		assertContains(t, results[0].Content.joinText(), "ALLOWED BODY")
		assertContains(t, results[1].Content.joinText(), "must approve")
		assertNotContains(t, results[1].Content.joinText(), "ASKED BODY")
	}
}

// An Elicitation hook submits the approval form instead of the user.
func TestClaudeCodeSubmitsApprovalForm(t *testing.T) {
	for _, env := range [][]string{nil, {"MCP_PROTOCOL_NEGOTIATION=legacy"}} {
		for approve, expected := range map[bool]string{true: "ASKED BODY", false: "the user did not approve"} {
			e := newApprovalEnv(t)
			answer, err := json.Marshal(object{
				"hookSpecificOutput": object{"hookEventName": "Elicitation", "action": "accept", "content": object{"approve": approve}},
			})
			requireNoError(t, err)
			hook := object{"type": "command", "command": "echo '" + string(answer) + "'"}
			settings, err := json.Marshal(object{"hooks": object{"Elicitation": []object{{"hooks": []object{hook}}}}})
			requireNoError(t, err)
			e.writeFiles(e.home, files{".claude/settings.json": string(settings)})
			e.registerWithClaude()
			m := e.startMockModel(toolCall{"mcp__skills__load_skill", object{"name": "asked"}})
			assertContains(t, e.runClaudeWithModel(m, "Go", env, "mcp__skills").listToolResults()[0].Content.joinText(), expected)
		}
	}
}
