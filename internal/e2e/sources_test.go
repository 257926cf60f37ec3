package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

type discoveredSkill struct {
	Name, Path, Source, Origin string
	Shadows                    []struct{ Name, Path string }
}

func (e *testEnv) listSkills(flags ...string) []discoveredSkill {
	e.Helper()
	return parseJSON[[]discoveredSkill](e, []byte(e.runExpectingSuccess(append([]string{"list", "--json"}, flags...)...)))
}

// listDiscoveredNames runs list with flags, and returns the sorted, space-separated names of the non-bundled skills.
func (e *testEnv) listDiscoveredNames(flags ...string) string {
	e.Helper()
	var names []string
	for _, skill := range e.listSkills(flags...) {
		if skill.Origin != "bundled" {
			names = append(names, skill.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// getManagedDir returns Claude Code's managed settings directory.
func (e *testEnv) getManagedDir() string {
	if runtime.GOOS != "linux" {
		return e.system + "/ClaudeCode"
	}
	return e.system + "/claude-code"
}

func TestDiscoveryScansAllClientDirectories(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.getManagedDir(), generateSkillsInDirs(".claude/skills/m"))
	e.writeFiles(e.home, generateSkillsInDirs(".claude/skills/u1", ".agents/skills/u2", ".codex/skills/u3", ".cursor/skills/u4",
		".gemini/skills/u5", ".copilot/skills/u6", ".config/opencode/skills/u7", "skills/no"))
	e.writeFiles(e.project, generateSkillsInDirs(".claude/skills/p1", ".agents/skills/p2", ".codex/skills/p3", ".cursor/skills/p4",
		".gemini/skills/p5", ".github/skills/p6", ".opencode/skills/p7", "skills/p8", "docs/no"))
	e.writeFiles(e.project, files{"skills/notes.md": "A document."})
	assertEqual(t, e.listDiscoveredNames(), "m p1 p2 p3 p4 p5 p6 p7 p8 u1 u2 u3 u4 u5 u6 u7")
	assertContains(t, e.connectWithDiscovery().getSkillIndex(), "- m: ", "- u7: ", "- p8: ", "- slide-converter: ")
	assertEqual(t, e.runExpectingSuccess("list", "--bare"), "")

	e.writeFiles(e.root, generateSkillsInDirs("claude/skills/moved1", "codex/skills/moved2"))
	e.variables = append(e.variables, "CLAUDE_CONFIG_DIR="+e.root+"/claude", "CODEX_HOME="+e.root+"/codex")
	assertEqual(t, e.listDiscoveredNames("--exclude", "project"), "m moved1 moved2 u2 u4 u5 u6 u7")
}

func TestDiscoveryStopsAtRepositoryRoot(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.root, generateSkillsInDirs(".claude/skills/above", "project/.claude/skills/top", "project/.claude/skills/both",
		"project/apps/web/.claude/skills/both", "project/apps/api/.claude/skills/beside"))
	root := e.project
	e.project += "/apps/web"
	assertEqual(t, e.listDiscoveredNames(), "both")
	e.writeFiles(root, files{".git": "gitdir: a worktree's"})
	assertEqual(t, e.listDiscoveredNames(), "both project:both top")
	assertEqual(t, extractBody(e.connectWithDiscovery().loadSkill("both")), "project/apps/web/.claude/skills/both")
}

func TestSourcePrecedenceResolvesNameConflicts(t *testing.T) {
	t.Parallel()
	const name = "slide-converter"
	e := newTestEnv(t, files{name + "/SKILL.md": "named"})
	dirs := []string{e.getManagedDir() + "/.claude/skills", e.skills, e.home + "/.claude/skills", e.project + "/.claude/skills"}
	origins := []string{"managed", "named", "user", "project", "bundled"}
	for i, dir := range dirs {
		e.writeFiles(dir, files{name + "/SKILL.md": origins[i]})
	}
	c := e.connectWithDiscovery("--skills", e.skills)
	for qualifier, expected := range map[string]string{"": "managed", "library:": "named", "user:": "user", "project:": "project"} {
		assertEqual(t, extractBody(c.loadSkill(qualifier+name)), expected)
	}
	assertContains(t, e.runExpectingSuccess("list", "--skills", e.skills),
		name+"\tmanaged\tmanaged\t"+dirs[0]+"\tshadows library:"+name+"; shadows user:")
	for i, origin := range origins {
		all := e.listSkills("--skills", e.skills)
		first := all[slices.IndexFunc(all, func(f discoveredSkill) bool { return f.Name == name })]
		assertEqual(t, fmt.Sprint(first.Name, first.Origin, len(first.Shadows)), fmt.Sprint(name, origin, len(dirs)-i))
		if i < len(dirs) {
			assertEqual(t, first.Source, dirs[i])
			requireNoError(t, os.RemoveAll(dirs[i]+"/"+name))
		}
	}
}

func TestCommandFilesAreServedAsSkills(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "x", "x/commands/reference.md": "Not a command."})
	e.writeFiles(e.home, files{
		".claude/commands/deploy.md":      "The command.",
		".claude/commands/git/sync up.md": "---\nname: other\npaths: '*.go'\nargument-hint: [branch]\n---\nSync $1.",
	})
	e.writeFiles(e.project, files{".claude/skills/deploy/SKILL.md": "The skill.", ".claude/commands/slide-converter.md": "Mine."})
	assertEqual(t, e.listDiscoveredNames("--skills", e.skills), "deploy git:sync-up slide-converter user.commands:deploy x")
	c := e.connectWithDiscovery()
	assertEqual(t, extractBody(c.loadSkill("deploy")), "The skill.")
	assertEqual(t, extractBody(c.loadSkill("user.commands:deploy")), "The command.")
	assertEqual(t, extractBody(c.getPrompt("git:sync-up", object{"arguments": "main"})), "Sync main.")
	assertContains(t, c.getSkillIndex(), "- git:sync-up: Sync $1.\n")
	assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "git:sync-up", "path": "../deploy.md"}), "outside")
	assertEqual(t, e.listDiscoveredNames("--exclude", "commands"), "deploy")
	e.writeFiles(e.home, files{".claude/commands/git/skill.md": "A command like any other."})
	assertContains(t, e.listDiscoveredNames(), "git:skill git:sync-up")
}

func TestSkillInMultipleSourcesIsListedOnce(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{
		".agents/skills/linked/SKILL.md": "linked",
		".claude/skills/copied/SKILL.md": "copied",
		".cursor/skills/copied/SKILL.md": "copied",
		".agents/skills/other/SKILL.md":  "other",
	})
	e.writeFiles(e.project, files{".agents/skills/p/SKILL.md": "p", "skills/own/SKILL.md": "own"})
	if platformtest.IsWine() { // Installers also copy a skill if they cannot link it.
		e.writeFiles(e.home, files{".claude/skills/linked/SKILL.md": "linked"})
		e.writeFiles(e.project, files{".claude/skills/p/SKILL.md": "p"})
	} else {
		platformtest.CreateDirLink(t, e.home+"/.agents/skills/linked", e.home+"/.claude/skills/linked")
		platformtest.CreateDirLink(t, e.project+"/.agents/skills", e.project+"/.claude/skills")
	}
	assertEqual(t, e.listDiscoveredNames(), "copied linked other own p")

	// Claude Code natively loads three of these skills, so their duplicates in other sources are also excluded.
	assertEqual(t, e.listDiscoveredNames("--exclude", "claude-code"), "other own")
	assertContains(t, e.runProgram("list", "--exclude", "claude-code").stderr, "excluded: claude-code loads it by itself")
	assertEqual(t, e.listDiscoveredNames("--exclude", "claude-code", "--skills", e.home+"/.claude/skills/copied"), "copied other own")
	assertEqual(t, e.listDiscoveredNames("--exclude", "./skills", "--exclude", "user"), "p")
	assertNotContains(t, e.runExpectingSuccess("list", "--exclude", "bundled"), "slide-converter")
	out := e.runProgram("list", "--exclude", "claude")
	assertEqual(t, out.code, 2)
	assertContains(t, out.stderr, "claude-code")
}

func TestDeduplicationPrefersTrustedCopy(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	requireNoError(t, os.CopyFS(e.project+"/skills/slide-converter", os.DirFS("../../skills/slide-converter")))
	getOrigin := func() string {
		all := slices.DeleteFunc(e.listSkills(), func(f discoveredSkill) bool { return !strings.HasSuffix(f.Name, "slide-converter") })
		assertEqual(t, len(all), 1)
		return all[0].Origin
	}
	assertEqual(t, getOrigin(), "bundled")
	e.runExpectingSuccess("trust")
	assertEqual(t, getOrigin(), "project")
}

func TestSymlinksOutsideProjectRequireTrust(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{"private/x/SKILL.md": "x", "private/note.md": "hush"})
	e.createSymlink(e.home+"/private/x", e.project+"/.claude/skills/x")
	e.createSymlink(e.home+"/private/note.md", e.project+"/.claude/commands/note.md")
	e.createSymlink(e.home+"/private/note.md", e.project+"/.agents/skills/y/SKILL.md")
	e.createSymlink(e.home+"/private", e.project+"/skills")
	assertEqual(t, e.listDiscoveredNames(), "")
	assertEqual(t, strings.Count(e.runProgram("list").stderr, "resolves outside the project; if you created it, run skillmcp trust"), 4)
	assertNotContains(t, e.connectWithDiscovery().callExpectingError("read_file", object{"path": e.home + "/private/note.md"}), "hush")
	e.runExpectingSuccess("trust")
	assertContains(t, e.listDiscoveredNames(), "x", "y")
}

func TestInstalledPluginsAreDiscovered(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	dir := e.home + "/.claude/plugins"
	formatRecord := func(name, extra string) string {
		return fmt.Sprintf(`"%s@shop": [{"installPath": "%s/cache/shop/%[1]s/2"%[3]s}]`, name, dir, extra)
	}
	e.writeFiles(dir, files{
		"installed_plugins.json": `{"version": 2, "plugins": {` + strings.Join([]string{
			formatRecord("kit", ""), formatRecord("off", ""), formatRecord("shy", ""), formatRecord("docs", ""),
			formatRecord("here", `, "projectPath": "`+e.project+`"`), formatRecord("there", `, "projectPath": "/elsewhere"`),
		}, ",") + "}}",
		"marketplaces/shop/.claude-plugin/marketplace.json": `{"plugins": [{"name": "docs", "source": "./", "strict": false, "skills": ["./skills/pdf"]}]}`,
		"cache/shop/kit/2/.claude-plugin/plugin.json":       `{"name": "kit", "skills": "./extra", "commands": ["./cmd", "./one/off.md"]}`,
		"cache/shop/kit/2/skills/a/SKILL.md":                formatSkill("kit:a", "${CLAUDE_PLUGIN_ROOT} ${CLAUDE_PLUGIN_DATA}"),
		"cache/shop/kit/2/cmd/go.md":                        "go",
		"cache/shop/kit/2/one/off.md":                       "off",
		"cache/shop/kit/2/one/unlisted.md":                  "no",
		"cache/shop/kit/2/commands/replaced.md":             "no",
		"cache/shop/kit/2/lib/shared.txt":                   "shared",
		"cache/shop/shy/2/.claude-plugin/plugin.json":       `{"name": "shy", "defaultEnabled": false}`,
	})
	e.writeFiles(dir+"/cache/shop", generateSkillsInDirs("kit/2/extra/b", "kit/2/tests/fixture", "kit/1/skills/old", "off/2/skills/x",
		"shy/2/skills/x", "here/2/skills/x", "there/2/skills/x", "docs/2/skills/pdf", "docs/2/skills/art"))
	e.writeFiles(e.home, files{
		".claude/settings.json": `{"enabledPlugins": {"kit@shop": true, "off@shop": false, "docs@shop": true, "here@shop": true, "there@shop": true}}`,
	})
	assertEqual(t, e.listDiscoveredNames(), "docs:pdf here:x kit:a kit:b kit:go kit:off")

	c := e.connectWithDiscovery("--exclude", "codex")
	assertEqual(t, extractBody(c.loadSkill("a")), dir+"/cache/shop/kit/2 "+dir+"/data/kit-shop")
	if !platformtest.IsWindows { // Only the sandbox has a separate data directory.
		c = e.connectWithDiscovery()
		assertContains(t, extractBody(c.loadSkill("a")), dir+"/cache/shop/kit/2 "+e.getStateDir()+"/skills/kit-")
	}
	assertEqual(t, c.callExpectingSuccess("read_skill_file", object{"skill": "kit:a", "path": "../../lib/shared.txt"}), "shared")
	assertEqual(t, c.callExpectingSuccess("read_skill_file", object{"skill": "kit:go", "path": "../lib/shared.txt"}), "shared")
	data, _ := c.readResource("skill://~kit/b/SKILL.md")
	assertEqual(t, data, "kit/2/extra/b")

	e.writeFiles(e.project, files{".claude/settings.local.json": `{"enabledPlugins": {"kit@shop": false, "shy@shop": true}}`})
	e.writeFiles(e.project, files{".claude/settings.json": `{"enabledPlugins": {"off@shop": true}}`}) // ignored, because the project is not trusted
	e.writeFiles(e.getManagedDir(), files{"managed-settings.json": `{"enabledPlugins": {"docs@shop": false}}`})
	assertEqual(t, e.listDiscoveredNames(), "here:x shy:x")
	c.waitForResult(func() bool {
		return strings.Contains(c.getSkillIndex(), "shy:x") && !strings.Contains(c.getSkillIndex(), "docs:pdf")
	})
	assertContains(t, c.callExpectingError("load_skill", object{"name": "x"}), "here:x, shy:x")
	assertEqual(t, e.listDiscoveredNames("--exclude", "plugins")+e.listDiscoveredNames("--exclude", "claude-code"), "")
}

func TestDeeplyNestedManifestIsIgnored(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"kit/.claude-plugin/plugin.json": strings.Repeat("[", 1_048_000), "kit/skills/a/SKILL.md": "a", "b/SKILL.md": "b",
	})
	names, diagnostics := e.listNamesAndDiagnostics()
	assertEqual(t, names, "b kit:a")
	assertContains(t, diagnostics, "plugin.json:1: ignored", "max depth")
}

func TestPluginCheckoutsAreDiscovered(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.root+"/shop", files{
		".claude-plugin/marketplace.json": `{"metadata": {"pluginRoot": "./plugins"}, "plugins": [
			{"name": "docs", "source": "./", "skills": ["./skills/pdf"]},
			{"name": "art", "source": "./", "skills": ["./skills/paint"]},
			{"name": "plain", "source": "no-manifest"},
			{"name": "kit", "source": "./plugins/kit-folder"},
			{"name": "remote", "source": {"source": "github", "repo": "a/b"}}]}`,
		"plugins/kit-folder/.claude-plugin/plugin.json": `{"name": "kit", "commands": "./cmd", "skills": ["../../.."]}`,
		"plugins/kit-folder/cmd/db/up.md":               "up",
		"plugins/kit-folder/commands/replaced.md":       "no",
		"plugins/kit-folder/skills/a/SKILL.md":          formatSkill("a", "declared"),
		"plugins/kit-folder/ja/a/SKILL.md":              formatSkill("a", "stray"),
		"plugins/no-manifest/commands/go.md":            "go",
	})
	e.writeFiles(e.root+"/shop", generateSkillsInDirs("skills/pdf", "skills/paint", "template"))
	assertEqual(t, e.listDiscoveredNames("--skills", "../shop"),
		"art:paint docs:pdf kit:a kit:db:up plain:go shop.plugins.kit-folder.ja:kit:a template")
	assertEqual(t, e.listDiscoveredNames("--skills", "../shop/plugins/kit-folder"), "kit-folder.ja:kit:a kit:a kit:db:up")
	assertContains(t, e.runProgram("list", "--skills", "../shop").stderr, "plugin.json:1: ignored", "is outside the plugin")
	c := e.connectBare("--skills", e.root+"/shop")
	assertEqual(t, extractBody(c.loadSkill("a")), "declared")
	assertEqual(t, c.listNames("skills/list"), "skill://~kit/a/SKILL.md")
	data, _ := c.readResource("skill://~kit%3Adb/up/SKILL.md")
	assertEqual(t, data, "up")
}
