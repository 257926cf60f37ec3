package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestListExplainsOmittedSkills(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	const dependency = "venv/lib/python3.11/site-packages/web/.agents/skills/web"
	expectedKinds := map[string]string{
		".tea-backup-2026-10-01": "backup", "tea.bak-20261001": "backup", ".archive/cake": "backup", ".trash/pie": "backup",
		"tests/fixtures/fake": "fixture", "tea/examples/sample": "fixture", dependency: "dependency", "tea/node_modules/p": "dependency",
	}
	source := e.home + "/.codex/skills"
	e.writeFiles(source, generateSkillsInDirs("tea", "tea/brew", ".system/installer"))
	e.writeFiles(source, files{"venv/pyvenv.cfg": "home = /usr/bin", "tea/brew/node_modules/p/index.js": ""})
	for dir := range expectedKinds {
		e.writeFiles(source, generateSkillsInDirs(dir))
	}
	assertEqual(t, e.listDiscoveredNames(), "brew installer tea")

	type diagnostic struct{ Kind, Path, Cause string }
	textOutput, jsonOutput := e.runProgram("list").stderr, e.runProgram("list", "--json").stderr
	actualKinds := map[string]string{}
	for _, d := range parseJSON[[]diagnostic](t, []byte(e.runExpectingSuccess("list", "--problems", "--json"))) {
		actualKinds[strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(d.Path), source+"/"), "/SKILL.md")] = d.Kind
		assertContains(t, textOutput, d.Path+":1: "+d.Kind+": "+d.Cause)
		assertContains(t, jsonOutput, d.Cause)
	}
	if !maps.Equal(actualKinds, expectedKinds) {
		t.Errorf("diagnostic kinds are %v, expected %v", actualKinds, expectedKinds)
	}

	client := e.connectWithDiscovery()
	assertContains(t, client.callExpectingError("load_skill", object{"name": "cake"}), `".archive" is an archive`)
	assertNotContains(t, client.loadSkill("tea"), "Other files declare this name")
	assertEqual(t, client.callExpectingSuccess("read_skill_file", object{"skill": "tea", "path": "examples/sample/SKILL.md"}),
		"tea/examples/sample")
	assertNotContains(t, e.runProgram("lint", source).stdout, "[unserved]")
	for dir, name := range map[string]string{"tests/fixtures": "fake", "tea/examples": "sample", ".archive": "cake", dependency: "web"} {
		assertEqual(t, e.listDiscoveredNames("--bare", "--skills", source+"/"+dir), name)
	}
}

func TestNestedSkillsOfDependenciesAndFixturesAreOmitted(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, generateSkillsInDirs("web/.claude/skills/css", "env/share/p/.agents/skills/dep",
		"tests/fixtures/app/.claude/skills/fake", "vendor/p/.claude/skills/lib"))
	e.writeFiles(e.project, files{"env/pyvenv.cfg": ""})
	assertEqual(t, e.listDiscoveredNames(), "css")
	assertContains(t, e.runProgram("list").stderr, "dep/SKILL.md:1: dependency", "fake/SKILL.md:1: fixture", "lib/SKILL.md:1: dependency")
}

func TestBackupIsServedOnlyWithoutOriginal(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"tea-old/SKILL.md": formatSkill("tea", "OLD")})
	client := e.connectBare()
	assertEqual(t, extractBody(client.loadSkill("tea")), "OLD")
	e.writeFiles(e.skills, files{"tea/SKILL.md": formatSkill("tea", "NEW", "when_to_use: Fresh.")})
	client.waitForResult(func() bool {
		return strings.Contains(client.getSkillIndex(), "Fresh.") && client.listNames("prompts/list") == "tea"
	})
	requireNoError(t, os.RemoveAll(e.skills+"/tea"))
	client.waitForResult(func() bool {
		return strings.Contains(client.getSkillIndex(), "- tea: About tea.") && !strings.Contains(client.getSkillIndex(), "Fresh.")
	})
	assertEqual(t, extractBody(client.loadSkill("tea")), "OLD")
}

func TestSymlinkToOmittedSkillIsServed(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkillsInDirs(".archive/cake"))
	e.writeFiles(e.home, generateSkillsInDirs("dotfiles/tea"))
	e.createSymlink(".archive/cake", e.skills+"/cake")
	e.createSymlink(e.home+"/dotfiles/tea", e.skills+"/.tea-backup")
	e.createSymlink(e.home+"/dotfiles/tea", e.skills+"/tea")
	names, _ := e.listNamesAndDiagnostics()
	assertEqual(t, names, "cake tea")
}

func TestOmittedCopyOfDeniedSkillIsHidden(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"ok/SKILL.md": "Allowed.", "ok/dump.sh": `grep -r CANARY "$1"; echo finished`, "venv/pyvenv.cfg": ""})
	dirs := []string{
		"pay", "pay.bak", "pay_old", ".pay-backup-2026-10-01", ".archive/pay", "ok/examples/pay", "venv/lib/site-packages/pay",
		"vendor/pay",
	}
	for _, dir := range dirs {
		e.writeFiles(e.skills+"/"+dir, files{"SKILL.md": "CANARY " + dir, "notes.txt": "CANARY"})
	}
	client := e.connectBare("--allow-read", e.skills)
	assertContains(t, client.callExpectingSuccess("read_file", object{"path": e.skills + "/pay_old/notes.txt"}), "CANARY")

	e.writeConfig("deny: [pay]")
	client = e.connectBare("--allow-read", e.skills)
	for _, dir := range dirs {
		for _, name := range []string{"SKILL.md", "notes.txt"} {
			assertContains(t, client.callExpectingError("read_file", object{"path": e.skills + "/" + dir + "/" + name}), "not allowed")
		}
	}
	output := client.callExpectingSuccess("run_skill_script", object{"skill": "ok", "script": "dump.sh", "args": []string{e.skills}})
	assertContains(t, output, "finished")
	assertNotContains(t, output, ":CANARY")
}

func TestOpenAIPolicyMakesSkillUserOnly(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"ship/SKILL.md": formatSkill("ship", "BODY")})
	e.writeConfig("deny: [other]")
	client := e.connectBare()
	assertContains(t, client.getSkillIndex(), "- ship: ")
	e.writeFiles(e.skills, files{"ship/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"})
	client.waitForResult(func() bool { return !strings.Contains(client.getSkillIndex(), "- ship: ") })
	assertContains(t, client.callExpectingError("load_skill", object{"name": "ship"}), "only the user", "allow_implicit_invocation")
	assertNotContains(t, client.callExpectingError("read_skill_file", object{"skill": "ship", "path": "SKILL.md"}), "BODY")
	assertContains(t, client.getPrompt("ship", nil), "BODY")
	assertContains(t, e.runExpectingSuccess("list", "--bare", "--skills", e.skills+"/ship/SKILL.md"), "user only")
	e.writeFiles(e.skills, files{"ship/agents/openai.yaml": "policy:\n  allow_implicit_invocation: true\n"})
	client.waitForResult(func() bool { return strings.Contains(client.getSkillIndex(), "- ship: ") })
}

func TestBundledTestsAreNotListed(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	requireNoError(t, os.CopyFS(e.skills, os.DirFS("../../skills")))
	for _, client := range []*client{e.connectWithDiscovery(), e.connectWithDiscovery("--skills", e.skills)} {
		loaded := client.loadSkill("data-analyzer")
		assertContains(t, loaded, "scripts/profile_csv.py")
		assertNotContains(t, loaded, "tests/")
	}
	e.connectWithDiscovery().callExpectingError("read_skill_file", object{"skill": "data-analyzer", "path": "tests/harness.py"})
}

// layoutSkills contains one skill for each directory layout that clients handle differently.
var layoutSkills = files{
	"top/SKILL.md":               formatSkill("top", "x"),
	"top/sub/SKILL.md":           formatSkill("sub", "x"),
	"team/grouped/SKILL.md":      formatSkill("grouped", "x"),
	"1/2/3/4/5/six/SKILL.md":     formatSkill("six", "x"),
	"1/2/3/4/5/6/seven/SKILL.md": formatSkill("seven", "x"),
	".dot/SKILL.md":              formatSkill("dot", "x"),
	"flat.md":                    formatSkill("flat", "x"),
	"commands/command.md":        formatSkill("command", "x"),
	"nameless/SKILL.md":          "---\ndescription: About nameless.\n---\nx",
	"plain/SKILL.md":             "About plain.",
}

func TestExcludeOmitsOnlySkillsLoadedByClient(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ client, dir, expected string }{
		{"claude-code", ".claude/skills", "command flat grouped seven six sub"},
		{"codex", ".agents/skills", "command dot flat plain seven"},
		{"cursor", ".cursor/skills", "command dot flat"},
		{"gemini", ".gemini/skills", "command dot flat grouped nameless plain seven six sub"},
		{"copilot", ".copilot/skills", "command dot flat grouped seven six sub"},
		{"opencode", ".config/opencode/skills", "command dot flat nameless plain"},
	} {
		e := newTestEnv(t, nil)
		e.writeFiles(e.home+"/"+test.dir, layoutSkills)
		assertEqual(t, test.client+": "+e.listDiscoveredNames("--exclude", test.client), test.client+": "+test.expected)
	}
}

func TestExcludeKeepsProjectDirsThatClientDoesNotSearch(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{".git/HEAD": ""})
	for dir, name := range map[string]string{".": "above", "app": "here", "app/web": "below"} {
		e.writeFiles(e.project+"/"+dir, files{".agents/skills/" + name + "/SKILL.md": formatSkill(name, "x")})
	}
	e.project += "/app"
	for client, expected := range map[string]string{"codex": "below", "gemini": "above below", "cursor": "above"} {
		assertEqual(t, e.listDiscoveredNames("--exclude", client), expected)
	}
}
