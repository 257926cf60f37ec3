package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestForkReturnsSubagentPrompt(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, files{
		"dig.md":   formatSkill("dig", "Research $ARGUMENTS.", "context: fork", "agent: Explore", "background: false"),
		"plain.md": formatSkill("plain", "x", "context: fork"),
	}).connectBare()
	preamble, subagentPrompt, _ := strings.Cut(c.callExpectingSuccess("load_skill", object{"name": "dig", "arguments": "moles"}),
		"The task is all text below this line.\n")
	assertContains(t, preamble, `subagent of type "Explore"`, "Wait for its result",
		"If you cannot start subagents, do the task yourself, inline")
	assertContains(t, subagentPrompt, "Base directory for this skill", "Research moles.")
	assertContains(t, c.getPrompt("plain", nil), `subagent of type "general-purpose"`)
}

func TestRuntimeKeysAreReturnedInMeta(t *testing.T) {
	skills := files{"x/SKILL.md": formatSkill("x", "Body", "model: opus", "effort: high", "context: fork", "agent: Plan",
		"allowed-tools: Read, Bash(${CLAUDE_SKILL_DIR}/a *)", "disallowed-tools: Write", "hooks: {Stop: [{command: a}]}")}
	forEachTransport(t, skills, func(t *testing.T, c *client) {
		expected := fmt.Sprint(object{
			"skill":            "x",
			"origin":           "named",
			"trusted":          true,
			"skill-dir":        c.skills + "/x",
			"model":            "opus",
			"effort":           "high",
			"context":          "fork",
			"agent":            "Plan",
			"background":       true,
			"allowed-tools":    []string{"Read", "Bash(" + c.skills + "/x/a *)"},
			"disallowed-tools": []string{"Write"},
			"hooks":            object{"Stop": []object{{"command": "a"}}},
		})
		assertEqual(t, fmt.Sprint(c.callTool("load_skill", object{"name": "x"}).Meta.Runtime), expected)
		assertEqual(t, fmt.Sprint(callMethod[toolResult](c, "prompts/get", object{"name": "x"}).Meta.Runtime), expected)
	})
}

func TestFileReferencesAreAttached(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md": "See @package.json, @references/a.md and (@src/). 詳細は@docs/仕様.mdを参照。\nReview @$ARGUMENTS[0] for $ARGUMENTS[1]\n" +
			"@.env @~/diary.txt @../../../home/diary.txt @../ship/SKILL.md @docs/gone.md @logo.png @long.txt\n" +
			"Not me@unread.txt, `@unread.txt`, @alice, @docs or @types/node.\n```\n@unread.txt\n```\n",
		"x/references/a.md": "REFERENCE", "ship/SKILL.md": formatSkill("ship", "hush", "disable-model-invocation: true"),
	})
	e.writeFiles(e.home, files{"diary.txt": "hush"})
	e.writeFiles(e.project, files{
		"package.json":   "PACKAGE ${CLAUDE_SKILL_DIR} @unread.txt",
		"docs/仕様.md":     "SPEC",
		"src/my file.go": "ARGUMENT",
		".env":           "hush",
		"unread.txt":     "hush",
		"logo.png":       buildSamplePNG(2, 2),
		"long.txt":       strings.Repeat("line\n", 20_000),
	})
	parts, _ := e.connectBare().readAllPages("load_skill", object{"name": "x", "arguments": `"src/my file.go" @unread.txt`})
	loaded := strings.Join(parts, "")
	assertContains(t, loaded, `<file path="`+e.project+`/package.json">`+"\nPACKAGE ${CLAUDE_SKILL_DIR} @unread.txt\n</file>", "REFERENCE",
		"SPEC", "ARGUMENT\n", "- my file.go",
		"[@.env is not attached: secret", "[@~/diary.txt is not attached: the path resolves outside", "[@docs/gone.md is not attached",
		"[@logo.png is not attached: call read_file", "For more, call read_file with path")
	assertNotContains(t, loaded, "hush", "[@alice", "[@types", "/docs holds")
}
