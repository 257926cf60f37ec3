//go:build interop

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// assertEachSkillIsListedOnce checks that each skill either satisfies isListedByClient
// or is served with --exclude clientName, but not both.
func (e *testEnv) assertEachSkillIsListedOnce(clientName string, isListedByClient func(name string) bool) {
	e.Helper()
	served := strings.Fields(e.listDiscoveredNames("--exclude", clientName))
	all := strings.Fields(e.listDiscoveredNames())
	if len(served) == 0 || len(served) == len(all) {
		e.Fatalf("--exclude %s serves %v of %v", clientName, served, all)
	}
	for _, name := range all {
		if slices.Contains(served, name) == isListedByClient(name) {
			e.Errorf("%s: expected exactly one of %s and the server to list it", name, clientName)
		}
	}
}

func TestClaudeCodeLoadsExcludedSkills(t *testing.T) {
	e := newTestEnv(t, nil)
	e.writeFiles(e.home+"/.claude/skills", layoutSkills)
	e.writeFiles(e.home+"/.claude/skills", skillsDirPlugins)
	e.writeFiles(e.home, files{".claude/settings.json": `{"enabledPlugins": {"off@skills-dir": false}, ` + optionValues + `}`})
	e.writeFiles(e.root+"/shop", marketplaceFiles)
	e.runClientExpectingSuccess("claude", nil, "plugin", "marketplace", "add", e.root+"/shop")
	for _, name := range marketplacePlugins {
		e.runClientExpectingSuccess("claude", nil, "plugin", "install", name+"@shop")
	}
	e.writeFiles(e.root+"/shop", files{"kit/skills/added/SKILL.md": formatSkill("added", "x")})

	listing := e.runClaude("Go", nil).joinMessageText()
	e.assertEachSkillIsListedOnce("claude-code", func(name string) bool {
		return strings.Contains(listing, "About "+name[strings.LastIndexByte(name, ':')+1:]+".")
	})
	assertNotContains(t, listing, "About replaced.", "About c.", "About d.")
	assertContains(t, e.listDiscoveredNames(), "kit:added", "loose:more", "named:about", "named:inline")

	const rendered = "<eu $ARGUMENTS; x|2.5|a,b|${user_config.unset}>"
	assertContains(t, e.runClaude("/kit:show", nil).joinMessageText(), rendered)
	assertContains(t, e.connectWithDiscovery().loadSkill("kit:show"), rendered)
}

func TestClientCodexLoadsExcludedSkills(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home+"/.agents/skills", layoutSkills)
	request := e.runCodex([]string{"--", "skillmcp", "serve", "--bare"}, nil, "").raw
	requireNoError(t, os.RemoveAll(e.home+"/.codex/skills")) // Codex omits some built-in skills from the model request
	e.assertEachSkillIsListedOnce("codex", func(name string) bool { return strings.Contains(request, `\n- `+name+": ") })
}
