package e2e

import (
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

func TestSkillDisabledInClientIsDenied(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ dir, settingsPath, settings, reason string }{
		{".claude/skills/synced", ".claude/settings.json", `{"syncClaudeAiSkills": false}`, "syncClaudeAiSkills in"},
		{".gemini/skills", ".gemini/settings.json", `{"skills": {"disabled": ["X"]}}`, "skills.disabled in"},
		{".gemini/skills", ".gemini/settings.json", `{"skills": `, "cannot be parsed"},
		{".codex/skills", ".codex/config.toml", "[[skills.config]]\nname = 'x'\nenabled = false", "skills.config in"},
		{".codex/skills", ".codex/config.toml", "[[skills", "cannot be parsed"},
		{".config/opencode/skills", ".config/opencode/opencode.jsonc", `{"permission": {"skill": {"x": "deny"}}}`, "permission in"},
		{".config/opencode/skills", ".config/opencode/opencode.json", `{"permission"}`, "cannot be parsed"},
	} {
		t.Run(test.settingsPath+" "+test.reason, func(t *testing.T) {
			e := newTestEnv(t, nil)
			dir := e.home + "/" + test.dir + "/x"
			e.writeFiles(dir, files{"SKILL.md": formatSkill("x", "BODY"), "notes.txt": "NOTES"})
			client := e.connectWithDiscovery("--allow-read", dir)
			assertContains(t, client.loadSkill("x"), "BODY")
			assertContains(t, client.callExpectingSuccess("read_file", object{"path": dir + "/notes.txt"}), "NOTES")

			e.writeFiles(e.home, files{test.settingsPath: test.settings})
			client.waitForResult(func() bool { return !strings.Contains(client.getSkillIndex(), "- x: ") })
			assertContains(t, client.callExpectingError("load_skill", object{"name": "x"}), test.reason, test.settingsPath)
			for _, name := range []string{"SKILL.md", "notes.txt"} {
				assertNotContains(t, client.callExpectingError("read_file", object{"path": dir + "/" + name}), "BODY", "NOTES")
			}
			assertContains(t, e.runProgram("list").stderr, test.reason)
			assertContains(t, e.connectWithDiscovery("--allow-read", dir, "--exclude", "user").callExpectingError("read_file",
				object{"path": dir + "/notes.txt"}), test.reason)

			// The client's settings do not apply to the project's skills directory, so the project's skill "x" is served instead.
			e.writeFiles(e.project, files{"skills/x/SKILL.md": formatSkill("x", "PROJECT BODY")})
			assertContains(t, e.connectWithDiscovery().loadSkill("x"), "PROJECT BODY")
		})
	}
}

func TestSyncSettingOfSharedProjectFileIsIgnored(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, generateSkillsInDirs(".claude/skills/synced/a", ".claude/skills/b"))
	e.writeFiles(e.project, files{".claude/settings.json": `{"syncClaudeAiSkills": false}`})
	assertEqual(t, e.listDiscoveredNames(), "a b")
	e.writeFiles(e.project, files{".claude/settings.local.json": `{"syncClaudeAiSkills": false}`})
	assertEqual(t, e.listDiscoveredNames(), "b")
}

func TestSyncedSkillRunsNoCommandAndAttachesNoFile(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	const body = "Output: !`echo $((6*7))` Read @notes.md"
	e.writeFiles(e.home, files{".claude/skills/synced/account/a/SKILL.md": formatSkill("a", body), ".claude/skills/b/SKILL.md": formatSkill("b", body)})
	e.writeFiles(e.project, files{"notes.md": "NOTES"})
	c := e.connectWithDiscovery()
	for _, loaded := range []string{c.loadSkill("a"), c.getPrompt("a", nil)} {
		assertContains(t, loaded, "not run, because the skill is synced from claude.ai", "[@notes.md is not attached: call read_file")
		assertNotContains(t, loaded, "Output: 42", "NOTES")
	}
	local := c.loadSkill("b")
	assertContains(t, local, "NOTES")
	assertNotContains(t, local, "synced")
}

func TestPluginIsServedOnlyIfEnabled(t *testing.T) {
	t.Parallel()
	for setting, expected := range map[string]string{
		`"kit@shop": true`: "kit:x", "": "", `"kit@shop": false`: "", `"kit@shop": ["1.0"]`: "", `"kit@shop": null`: "",
	} {
		e := newTestEnv(t, nil)
		root := e.home + "/.claude/plugins/cache/shop/kit/1"
		e.writeFiles(root, files{
			".claude-plugin/plugin.json": `{"name": "kit", "defaultEnabled": true}`, "skills/x/SKILL.md": formatSkill("x", "X"),
		})
		e.writeFiles(e.home, files{
			".claude/plugins/installed_plugins.json": `{"version": 2, "plugins": {"kit@shop": [{"installPath": "` + root + `"}]}}`,
			".claude/settings.json":                  `{"enabledPlugins": {` + setting + `}}`,
		})
		assertEqual(t, e.listDiscoveredNames(), expected)
		if expected == "" && platformtest.CanCreateSymlinks(t) {
			e.createSymlink(root+"/skills/x", e.home+"/.agents/skills/x")
			assertContains(t, e.connectWithDiscovery().callExpectingError("load_skill", object{"name": "x"}), `"kit@shop" is not true`)
		}
	}
}
