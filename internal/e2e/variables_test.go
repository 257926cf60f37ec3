package e2e

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// newConfigDirOverrideEnv returns a test environment that sets XDG_CONFIG_HOME, CLAUDE_CONFIG_DIR and API_TOKEN, and those variables
// as NAME=value entries. Each config directory contains a deny rule, and the skill "allowed" is granted API_TOKEN.
func newConfigDirOverrideEnv(t *testing.T) (*testEnv, []string) {
	e := newTestEnv(t, nil)
	e.writeFiles(e.home+"/.cursor/skills", files{
		"allowed/SKILL.md": formatSkill("allowed", "ALLOWED BODY"), "allowed/a.sh": `echo "<$API_TOKEN>"`,
		"one/SKILL.md": formatSkill("one", "DENIED BODY"), "two/SKILL.md": formatSkill("two", "DENIED BODY"),
	})
	e.writeFiles(e.root, files{
		"config/skillmcp/config.yaml": "deny: [one]\ngrants: [{skill: allowed, source: ~/.cursor, env: [API_TOKEN, FIXED=fixed-value]}]",
		"claude/settings.json":        `{"permissions": {"deny": ["Skill(two)"]}}`,
	})
	if runtime.GOOS != "linux" { // Only Linux reads XDG_CONFIG_HOME.
		e.writeConfig(e.readFile(e.root + "/config/skillmcp/config.yaml"))
	}
	variables := []string{"XDG_CONFIG_HOME=" + e.root + "/config", "CLAUDE_CONFIG_DIR=" + e.root + "/claude", "API_TOKEN=secret-value"}
	e.variables = append(e.variables, variables...)
	return e, variables
}

func TestDoctorFindsUnforwardedVariables(t *testing.T) {
	t.Parallel()
	for path, entry := range map[string]string{
		".codex/config.toml":    "[mcp_servers.skills]\ncommand = 'PROGRAM'\nargs = ['serve', '--index-budget', '5000']\nomit_tools_from = []\nenv_vars = ['OWN']\n",
		".gemini/settings.json": `{"mcpServers": {"skills": {"command": "PROGRAM", "args": ["serve", "--index-budget", "5000"], "env": {"OWN": "1"}}}}`,
	} {
		e, _ := newConfigDirOverrideEnv(t)
		e.writeFiles(e.home, files{path: strings.Replace(entry, "PROGRAM", filepath.ToSlash(programPath), 1)})
		var fix string
		for _, finding := range parseJSON[[]struct{ Status, Message, Fix string }](e, []byte(e.runProgram("doctor", "--json").stdout)) {
			if finding.Status == "failed" && strings.Contains(finding.Message, "does not forward") {
				assertContains(t, finding.Message, "API_TOKEN", "CLAUDE_CONFIG_DIR")
				fix = finding.Fix
			}
		}
		assertContains(t, e.runCommand(e.newShellCommand(e.project, fix)).stdout, "Updated", "API_TOKEN")
		repaired := e.readFile(e.home + "/" + path)
		assertContains(t, repaired, "OWN", "5000", "API_TOKEN", "CLAUDE_CONFIG_DIR")
		if runtime.GOOS == "linux" {
			assertContains(t, repaired, "XDG_CONFIG_HOME")
		}
		assertNotContains(t, repaired, "secret-value", "fixed-value")
		assertNotContains(t, e.runProgram("doctor").stdout, "does not forward")
	}
}

func TestInstallForClaudeDesktopOmitsSecrets(t *testing.T) {
	t.Parallel()
	e, variables := newConfigDirOverrideEnv(t)
	installed := e.runInstallCommand("install", "claude-desktop")
	assertContains(t, strings.Join(installed.Notes, "\n"), "cannot forward the granted variable API_TOKEN")
	assertNotContains(t, e.readFile(installed.Path), "secret-value")
	e.variables = e.variables[:len(e.variables)-len(variables)]
	index := e.startServerEntry(e.readServerEntry(installed.Path, "mcpServers"), e.home).getSkillIndex()
	assertContains(t, index, "- allowed: ")
	assertNotContains(t, index, "- one: ", "- two: ")
}

func TestUnsetGrantedVariableIsReported(t *testing.T) {
	t.Parallel()
	e, _ := newConfigDirOverrideEnv(t)
	const message = "A grant names API_TOKEN, which is not set"
	assertNotContains(t, e.runProgram("serve").stderr, message)
	assertNotContains(t, e.runProgram("doctor").stdout, "is not set")
	e.variables = append(e.variables, "API_TOKEN=")
	assertContains(t, e.runProgram("serve").stderr, message)
	assertContains(t, e.runProgram("doctor").stdout, "API_TOKEN is not set")
}
