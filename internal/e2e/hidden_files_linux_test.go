package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/safefs"
)

func TestDenialHidesRelatedFiles(t *testing.T) {
	forEachSandboxMode(t, files{
		"report/SKILL.md":               "!`true`",
		"report/do.sh":                  `cd "$CLAUDE_SKILL_DIR/.."; eval "$1"`,
		"notes.md/a.txt":                "For all",
		"hr/.claude-plugin/plugin.json": `{"name": "hr"}`,
		"hr/skills/pay/SKILL.md":        "P",
		"hr/skills/pay/a.md":            "A",
		"hr/references/pay.md":          "WITHHELD salaries",
	}, assertRelatedFilesAreHidden)
}

func assertRelatedFilesAreHidden(t *testing.T, e *testEnv, _ sandboxMode) {
	e.writeFiles(e.root, files{"other/board/SKILL.md": "B", "other/minutes.txt": "WITHHELD"})
	for _, args := range []string{"init -q", "add -A", "commit -q -m All"} {
		e.runGit(e.skills, strings.Fields(args)...)
	}
	s := e.startSharedServer(formatTeamConfig(`scripts: true`+"\n"+`rules: [{deny: ["hr:*", board], except: group:people}]`),
		"--workspace", e.root+"/out", "--skills", e.root+"/other")
	hr := s.connectAsCaller("hr", modern)
	dev := s.connectAsCaller("dev", modern)
	buildShellCall := func(command string) object {
		return object{"skill": "report", "script": "do.sh", "args": []string{command}}
	}
	for tool, arguments := range map[string]object{
		"read_skill_file":  {"skill": "report", "path": "../hr/references/pay.md"},
		"search_documents": {"skill": "report", "dir_path": "..", "query": "salaries"},
		"read_file":        {"path": e.root + "/other/minutes.txt"},
		"run_skill_script": buildShellCall("cat hr/references/pay.md " + e.root + "/other/minutes.txt"),
	} {
		assertContains(t, hr.callExpectingSuccess(tool, arguments), "WITHHELD")
		assertNotContains(t, dev.callTool(tool, arguments).Content[0].Text, "WITHHELD")
	}
	assertNotContains(t, dev.callExpectingError("run_skill_script", buildShellCall("cat .git/HEAD")), "refs/heads")
	readSkillFile := func(path string) string {
		return dev.callTool("read_skill_file", object{"skill": "report", "path": path}).Content[0].Text
	}
	assertEqual(t, readSkillFile("../notes.md/a.txt"), "For all")
	assertNotContains(t, readSkillFile(".."), "hr/")
	assertEqual(t, readSkillFile("../hr/skills/pay/a.md"), strings.Replace(readSkillFile("../no/skills/pay/a.md"), "no/", "hr/", 1))

	hr.callExpectingSuccess("read_file", object{"path": e.skills + "/hr/skills/pay/a.md"})
	hr.loadSkill("report")
	assertContains(t, e.readFile(e.root+"/audit.log"), `"msg":"read","caller":"token:dev","skill":"hr:pay","script":"","outcome":"denied"`,
		`"msg":"read","caller":"token:hr","skill":"hr:pay","script":"","outcome":"ok"`, `"script":"injected commands"`)
}

// changeFilePreservingMtime calls change, and then restores the modification time of path, like cp -a.
func (e *testEnv) changeFilePreservingMtime(path string, change func()) {
	e.Helper()
	info, err := os.Stat(path)
	requireNoError(e, err)
	change()
	requireNoError(e, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// backdateFile sets the mtime of path to a past date, and waits until the file reaches the minimum age for caching.
func (e *testEnv) backdateFile(path string) {
	e.Helper()
	requireNoError(e, os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0)))
	e.waitUntil(func() bool {
		info, err := os.Stat(path)
		return err == nil && safefs.GetVersion(info).IsStable()
	})
}

func TestSecretAddedWithPreservedMtimeIsHidden(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.writeFiles(e.project, files{"app/a.txt": "a"})
	e.backdateFile(e.project + "/app")
	c := e.connectBare()
	assertContains(t, c.runShell("ls app"), "a.txt")
	e.changeFilePreservingMtime(e.project+"/app", func() { e.writeFiles(e.project, files{"app/.env": "CANARY", "app/b.txt": "CONTROL"}) })
	output := c.runShell("cat app/b.txt app/.env")
	assertContains(t, output, "CONTROL")
	assertNotContains(t, output, "CANARY")
}

func TestFileReplacedWithSameSizeAndMtimeIsReloaded(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "Page one"})
	e.writeFiles(e.project, files{"a.pdf": buildSamplePDF(1, 200, 50), "a.txt": "Page one"})
	paths := []string{e.project + "/a.pdf", e.project + "/a.txt", e.skills + "/x/SKILL.md"}
	for _, path := range paths {
		e.backdateFile(path)
	}
	c := e.connectBare("--poll")
	readAllFiles := func() string {
		return c.callExpectingSuccess("read_file", object{"path": "a.pdf"}) +
			c.callExpectingSuccess("search_documents", object{"query": "page leaf"}) + c.loadSkill("x") + c.getSkillIndex()
	}
	assertNotContains(t, readAllFiles(), "Leaf")
	for _, path := range paths {
		e.changeFilePreservingMtime(path, func() {
			e.writeFiles("", files{path: strings.NewReplacer("(Page 1", "(Leaf 1", "Page one", "Leaf one").Replace(e.readFile(path))})
		})
	}
	c.waitForResult(func() bool { return strings.Contains(c.getSkillIndex(), "Leaf one") })
	assertEqual(t, strings.Count(readAllFiles(), "Leaf"), 5)
}

func TestScriptCannotReadSecretsInUnusualDirectories(t *testing.T) {
	forEachSandboxMode(t, probeSkill, func(t *testing.T, e *testEnv, _ sandboxMode) {
		e.writeFiles(e.project, files{
			"unlistable/.env": "CANARY", "values.txt": "CANARY", ".svn/pristine/a.svn-base": "CANARY",
			".venv/lib/site-packages/certifi/cacert.pem": "CONTROL", ".venv/lib/site-packages/pkg/client.pem": "CANARY",
		})
		e.createSymlink("values.txt", e.project+"/.env")
		e.writeFiles(filepath.Dir(e.config), files{"config.yaml": "# CANARY\n"})
		c := e.connectBare("--allow-read", e.home+"/.config")
		requireNoError(t, os.Chmod(e.project+"/unlistable", 0o311))
		t.Cleanup(func() { _ = os.Chmod(e.project+"/unlistable", 0o755) })
		output := c.runShell(`cat unlistable/.env .env .svn/pristine/a.svn-base .venv/lib/site-packages/*/*.pem "$1"`, e.config)
		assertContains(t, output, "CONTROL")
		assertNotContains(t, output+c.callExpectingError("read_file", object{"path": e.config}), "CANARY")
	})
}

func TestDeniedSkillOutsideCatalogIsHiddenFromScripts(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.writeFiles(e.project, files{
		".claude/skills/payroll/SKILL.md":       "CANARY",
		".claude/skills/payroll/a.txt":          "CANARY",
		".claude/skills/other/SKILL.md":         "CONTROL",
		"tools/agent/payroll/SKILL.md":          "CANARY",
		"linked/SKILL.md":                       "CANARY",
		"plugins/hr/.claude-plugin/plugin.json": `{"name": "hr"}`,
		"plugins/hr/skills/pay/SKILL.md":        "CANARY",
		"plugins/hr/commands/hire.md":           "CANARY",
	})
	e.createSymlink(e.project+"/linked", e.project+"/apps/.agents/skills/payroll")
	e.writeConfig(`deny: [payroll, "hr:*"]`)
	for _, excluded := range []string{"project", "claude-code", "./.claude"} {
		output := e.connectWithDiscovery("--skills", e.skills, "--exclude", excluded).runShell("grep -r '' .")
		assertContains(t, output, "CONTROL")
		assertNotContains(t, output, "CANARY")
	}
}

func TestAllowedSkillRunsInsideDeniedSkill(t *testing.T) {
	forEachSandboxMode(t, files{
		"outer/SKILL.md": "CANARY", "outer/CANARY.txt": "CANARY",
		"outer/probe/SKILL.md": "Probe", "outer/probe/do.sh": probeSkill["probe/do.sh"], "outer/probe/a.txt": "CONTROL",
	}, func(t *testing.T, e *testEnv, _ sandboxMode) {
		e.writeConfig("deny: [outer]")
		output := e.connectBare().runShell(`cd "$CLAUDE_SKILL_DIR"; grep -r '' .; ls ..; cat ../SKILL.md; echo "siblings: $(ls ../..)"`)
		assertContains(t, output, "a.txt:CONTROL", "siblings: outer")
		assertNotContains(t, output, "CANARY")
	})
}

func TestDenialPersistsAfterParseError(t *testing.T) {
	skills := files{
		"payroll/SKILL.md":              "P",
		"payroll/CANARY.txt":            "CANARY",
		"tool/SKILL.md":                 formatSkill("salaries", "S"),
		"tool/a.txt":                    "CANARY",
		"hr/.claude-plugin/plugin.json": `{"name": "hr"}`,
		"hr/skills/pay/SKILL.md":        "P",
		"hr/references/pay.md":          "CANARY",
		"other/SKILL.md":                "CONTROL",
	}
	maps.Copy(skills, probeSkill)
	forEachSandboxMode(t, skills, func(t *testing.T, e *testEnv, _ sandboxMode) {
		s := e.startSharedServer(formatTeamConfig("scripts: true\n"+`rules: [{deny: [payroll, salaries, "hr:*"], except: group:people}]`),
			"--workspace", e.root+"/out")
		allowed := s.connectAsCaller("hr", modern)
		denied := s.connectAsCaller("dev", modern)
		readAllFiles := func(c *client) string {
			return c.runShell(`cd "$CLAUDE_SKILL_DIR/.."; grep -r '' .; find .`) +
				c.getToolText("read_file", object{"path": e.skills + "/tool/a.txt"}) +
				c.getToolText("read_skill_file", object{"skill": "probe", "path": "../hr/references/pay.md"})
		}
		assertDenied := func() {
			t.Helper()
			assertContains(t, readAllFiles(allowed), "payroll/CANARY.txt:CANARY", "tool/a.txt:CANARY", "pay.md:CANARY")
			output := readAllFiles(denied)
			assertContains(t, output, "CONTROL")
			assertNotContains(t, output, "CANARY")
		}
		assertDenied()
		for _, content := range []string{"", "---\nname: salaries\n---\n\x8b\x8b\x97\x5e", "---\nname: salaries\n\x00"} {
			e.writeFiles(e.skills, files{"payroll/SKILL.md": content, "tool/SKILL.md": content, "hr/skills/pay/SKILL.md": content})
			allowed.waitForResult(func() bool { return !strings.Contains(allowed.getSkillIndex(), "- hr:") })
			assertDenied()
		}
		requireNoError(t, os.Remove(e.skills+"/payroll/SKILL.md"))
		assertDenied()
	})
}

func TestUnparsableSkillIsHiddenWithReason(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"tool/SKILL.md": "caf\xe9", "tool/a.txt": "CONTROL", "other/SKILL.md": "Other"})
	arguments := object{"path": e.skills + "/tool/a.txt"}
	assertEqual(t, e.connectBare().callExpectingSuccess("read_file", arguments), "CONTROL")
	e.writeConfig("deny: [payroll]")
	assertContains(t, e.connectBare().callExpectingError("read_file", arguments), "cannot be checked against the rules", "UTF-8")
}

func TestReadRuleErrorsIncludeRuleSource(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"hidden/SKILL.md": "CANARY", "shown/SKILL.md": "CONTROL"})
	e.writeFiles(e.project, files{"private/a.txt": "CANARY"})
	e.writeFiles(e.home, files{
		".claude/settings.json": `{"permissions": {"deny": ["Read(./private/**)", "Read(/` + e.skills + `/hidden/**)"]}}`,
	})
	c := e.connectBare()
	source := "Read(./private/**) in " + e.home + "/.claude/settings.json"
	assertContains(t, c.callExpectingError("read_file", object{"path": "private/a.txt"}), source)
	assertContains(t, c.callExpectingError("read_file", object{"path": "private/missing.txt"}), source)
	assertContains(t, c.callExpectingError("write_file", object{"path": "private/b.txt", "content": "b"}), source)
	assertContains(t, c.callExpectingError("load_skill", object{"name": "hidden"}), "denied", "/hidden/**)")
	assertContains(t, c.loadSkill("shown"), "CONTROL")
}

func TestDenialPersistsDuringConfigSave(t *testing.T) {
	t.Parallel()
	const config = "ask: [other]\ndeny: [payroll]\n"
	const claudeSettings = `{"permissions": {"deny": ["Skill(payroll)"]}}`
	for name, test := range map[string]struct {
		path, content string
		beginSave     func(path string) error
	}{
		"truncated": {".config/skillmcp/config.yaml", config, func(path string) error { return os.Truncate(path, 0) }},
		"partially written": {".config/skillmcp/config.yaml", config, func(path string) error {
			return os.Truncate(path, int64(len("ask: [other]\n")))
		}},
		"renamed": {".config/skillmcp/config.yaml", config, func(path string) error {
			return os.Rename(path, path+"~")
		}},
		"Claude Code settings truncated": {".claude/settings.json", claudeSettings, func(path string) error {
			return os.Truncate(path, 0)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newTestEnv(t, files{"payroll/SKILL.md": "CANARY"})
			e.writeFiles(e.home, files{test.path: test.content})
			c := e.connectBare()
			assertContains(t, c.callExpectingError("load_skill", object{"name": "payroll"}), "denied")
			requireNoError(t, test.beginSave(e.home+"/"+test.path))
			// When the skill index contains the skill "later", the server has also processed the preceding partial write.
			e.writeFiles(e.skills, files{"later/SKILL.md": "CONTROL"})
			c.waitForResult(func() bool { return strings.Contains(c.getSkillIndex(), "CONTROL") })
			assertContains(t, c.callExpectingError("load_skill", object{"name": "payroll"}), "denied", test.path)
			// If the file remains truncated, the server accepts its content after a timeout.
			c.waitForResult(func() bool { return strings.Contains(c.getSkillIndex(), "- payroll") })
		})
	}
}

func TestStartupWaitsForConfigSave(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"payroll/SKILL.md": "CANARY", "other/SKILL.md": "CONTROL"})
	e.writeConfig("")
	server := e.startStdioServer(e.buildBareArgs("serve")...)
	saved := make(chan error)
	time.AfterFunc(600*time.Millisecond, func() { saved <- os.WriteFile(e.config, []byte("deny: [payroll]"), 0o644) })
	c := e.newClient(server, modern, "test")
	assertContains(t, c.callExpectingError("load_skill", object{"name": "payroll"}), "denied")
	assertContains(t, c.loadSkill("other"), "CONTROL")
	requireNoError(t, <-saved)
}

func TestOutputMatchingReadRuleDoesNotBlockLaterRuns(t *testing.T) {
	forEachSandboxMode(t, probeSkill, func(_ *testing.T, e *testEnv, _ sandboxMode) {
		e.writeFiles(e.project, files{".claude/settings.json": `{"permissions": {"deny": ["Read(**/*token*)"]}}`})
		c := e.connectBare()
		for range 2 {
			c.runScript("probe", "do.sh", `cd "$SKILLMCP_WORKSPACE"; touch token-$RANDOM.csv; dir=tokens-$RANDOM; mkdir $dir; touch $dir/id_rsa`)
		}
	})
}
