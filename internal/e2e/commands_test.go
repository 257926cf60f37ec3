package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestSmokeCommandRunsInWorkspaceAndReportsFiles(t *testing.T) {
	skills := files{"x/SKILL.md": "```sh\nls\n```", "x/data.txt": "from the skill\n"}
	forEachTransport(t, skills, func(t *testing.T, c *client) {
		assertContains(t, c.loadSkill("x"), `call run_command with skill "x"`)
		c.writeFiles(c.project, files{"a.png": buildSamplePNG(4, 4)})
		result := c.callTool("run_command", object{
			"command": `pwd -W 2>/dev/null || pwd; cat - "$CLAUDE_SKILL_DIR/data.txt"; cp "$CLAUDE_PROJECT_DIR/a.png" .; echo 警告 >&2; exit 3`,
			"skill":   "x", "stdin": "input\n",
		})
		assertEqual(t, result.IsError, true)
		assertContains(t, result.Content[0].Text, "The command ended with exit status 3.", c.workspace+"\ninput\nfrom the skill",
			"stderr:\n警告", "- "+c.workspace+"/a.png")
		assertEqual(t, result.Content[1].Type, "image")
	})
}

func TestCommandRejectsInvalidRequests(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, files{"example/SKILL.md": "X"}).connectBare()
	systemDir := selectByOS("/usr/src", "/usr/share", os.Getenv("SystemRoot"))
	for expected, arguments := range map[string]object{
		"command is missing":        {},
		"but not both":              {"command": ":", "job": 1},
		"Current jobs: none":        {"job": "7"},
		"example":                   {"command": ":", "skill": "exampel"},
		"no skill is given":         {"command": ":", "cwd": "skill"},
		"--allow-read " + systemDir: {"command": ":", "cwd": systemDir},
		"NUL character":             {"command": "echo \x00"},
		"over the limit":            {"command": "#" + strings.Repeat("a", 200_000)},
	} {
		assertContains(t, c.callExpectingError("run_command", arguments), expected)
	}
	assertContains(t, c.callExpectingSuccess("run_command", object{"command": "echo a", "job": "", "skill": "", "stop": false}), "stdout:\na")
}

func TestCommandIsSubjectToRules(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"denied/SKILL.md": "X", "asked/SKILL.md": "X", "x/SKILL.md": "X", "x/a.sh": "#!/bin/sh\necho ran"})
	requireNoError(t, os.Chmod(e.skills+"/x/a.sh", 0o755))
	e.writeFiles(e.project, files{".claude/skills/untrusted/SKILL.md": "X"})
	e.writeConfig(`{deny: [denied, "Bash(touch *)"], ask: [asked, "Bash(mkdir *)"]}`)
	c := e.connectWithDiscovery("--skills", e.skills)
	for _, command := range []string{
		"touch a", "mkdir b; true && /bin/touch a", "echo $(env touch a)", "sh -c 'touch a'", "x=touch; $x a", "echo touch a | bash",
		"CLAUDE_SKILL_DIR=touch; $CLAUDE_SKILL_DIR a",
	} {
		assertContains(t, c.callExpectingError("run_command", object{"command": command, "skill": "x"}), "Bash(touch *) is denied")
	}
	assertContains(t, c.callExpectingError("run_command", object{"command": "mkdir b"}), "must approve Bash(mkdir *)")
	assertContains(t, c.callExpectingError("run_command", object{"command": "touch a; if"}), "syntax error")
	for skill, expected := range map[string]string{"denied": "denied", "asked": "must approve each run", "untrusted": "skillmcp trust"} {
		assertContains(t, c.callExpectingError("run_command", object{"command": ": > a", "skill": skill}), expected)
	}
	assertEqual(t, e.countPaths(e.workspace+"/[ab]"), 0)
	longProgram := "cat > c <<'EOF'\n" + strings.Repeat("if (touch) { a[0]() }\n", 2000) + "EOF\n$CLAUDE_SKILL_DIR/a.sh"
	assertContains(t, c.callExpectingSuccess("run_command", object{"command": longProgram, "skill": "x"}), "ran")
}

func TestScriptTimeoutAlsoLimitsCommands(t *testing.T) {
	t.Parallel()
	assertContains(t, newTestEnv(t, nil).connectBare("--script-timeout", "1").runCommand("sleep 600"), "the time limit of 1 s", "--script-timeout")
}
