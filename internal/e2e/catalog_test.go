package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

func TestMisnamedSkillFilesAreReported(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"team/x.md": formatSkill("x", "x"), "y.markdown": "y", "v/SKILL - コピー.md": "v", "w/SKILL 2.md": "w", "team/notes.md": "Prose.",
	})
	names, diagnostics := e.listNamesAndDiagnostics()
	assertEqual(t, names, "")
	assertContains(t, filepath.ToSlash(diagnostics), "team/x.md:1: skipped: a skill at this depth must be a directory; move it to x/SKILL.md", "y.markdown:1",
		"SKILL - コピー.md:1", "SKILL 2.md:1")
	assertNotContains(t, diagnostics, "notes.md")
}

func TestDownloadedSkillCannotReadOtherDownloads(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{"Downloads/SKILL.md": formatSkill("x", "Body"), "Downloads/tax.txt": "hush"})
	c := e.connectBare("--skills", e.home+"/Downloads/SKILL.md")
	assertNotContains(t, c.loadSkill("x"), "tax.txt")
	assertNotContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": "tax.txt"}), "hush")
}

func TestCatalogSupportsFlatAndNestedLayouts(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"default.md":             "---\ndescription: The default.\n---\nx",
		"notes.md":               "Plain notes.\n",
		"README.md":              "# About\n",
		"LICENSE.md":             "Terms\n",
		"docs/guide.md":          "Not a skill.\n",
		"team/x/SKILL.md":        "Nested.\n",
		"team/x/references/a.md": "---\ndescription: A reference.\n---\n",
		"lower/skill.md":         "Lower case.\n",
	})
	names, _ := e.listNamesAndDiagnostics()
	assertEqual(t, names, "default lower notes x")
	for _, source := range []string{"team/x", "team/x/SKILL.md"} {
		assertEqual(t, e.runExpectingSuccess("list", "--bare", "--skills", e.skills+"/"+source),
			"x\tNested.\tnamed\t"+e.skills+"/"+source+"\t\n")
	}
}

func TestSymlinkedSkillsAreListedOnce(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	dotfiles := e.home + "/dotfiles"
	e.writeFiles(dotfiles, files{
		"x/SKILL.md": formatSkill("x", "X"), "x/a.txt": "A", "y/SKILL.md": formatSkill("y", "Y"), "private.txt": "mine",
	})
	e.createSymlink(dotfiles+"/x", e.skills+"/x")
	e.createSymlink(dotfiles+"/x", e.skills+"/team/x-again")
	e.createSymlink(dotfiles+"/y/SKILL.md", e.skills+"/y/SKILL.md")
	names, _ := e.listNamesAndDiagnostics("--skills", dotfiles+"/y")
	assertEqual(t, names, "x y")
	c := e.connectBare()
	assertEqual(t, c.callExpectingSuccess("read_skill_file", object{"skill": "x", "path": "a.txt"}), "A")
	assertEqual(t, extractBody(c.loadSkill("y")), "Y")
	assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": "../private.txt"}), "outside")
}

func TestBrokenSymlinksAreReported(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"good/SKILL.md": "Fine"})
	e.createSymlink("nowhere", e.skills+"/dangling")
	e.createSymlink("b", e.skills+"/a")
	e.createSymlink("a", e.skills+"/b")
	e.createSymlink("..", e.skills+"/team/up")
	names, diagnostics := e.listNamesAndDiagnostics()
	assertEqual(t, names, "good")
	assertContains(t, diagnostics, e.skills+"/dangling:1: skipped", e.skills+"/a:1: skipped", e.skills+"/team/up:1: skipped")
	assertContains(t, e.connectBare().callExpectingError("load_skill", object{"name": "dangling"}), e.skills+"/dangling")
}

func TestNameConflictQualifiesShadowedSkill(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"deploy/SKILL.md": formatSkill("deploy", "Strong")})
	lowerPrecedenceDir := e.root + "/team/skills"
	e.writeFiles(lowerPrecedenceDir, files{"deploy/SKILL.md": formatSkill("deploy", "Weak"), "deploy/a.md": "Weak file"})
	names, diagnostics := e.listNamesAndDiagnostics("--skills", lowerPrecedenceDir)
	assertEqual(t, names, "deploy team:deploy")
	assertContains(t, diagnostics, lowerPrecedenceDir+"/deploy/SKILL.md:1: shadowed", "team:deploy")

	c := e.connectBare("--skills", lowerPrecedenceDir)
	assertContains(t, c.loadSkill("deploy"), "Strong", "served as team:deploy")
	assertEqual(t, extractBody(c.loadSkill("team:deploy")), "Weak")
	assertEqual(t, extractBody(c.getPrompt("team:deploy", nil)), "Weak")
	file, _ := c.readResource("skill://~team/deploy/a.md")
	assertEqual(t, file, "Weak file")

	requireNoError(t, os.RemoveAll(e.skills+"/deploy"))
	assertEqual(t, extractBody(e.runExpectingSuccess(e.buildBareArgs("show", "--skills", lowerPrecedenceDir, "team:deploy")...)), "Weak\n")
}

func TestDuplicatesMergeOnlyIfAllFilesMatch(t *testing.T) {
	t.Parallel()
	same := formatSkill("x", "Same")
	names, diagnostics := newTestEnv(t, files{
		"a/x/SKILL.md": same, "a/x/run.py": "1",
		"b/x/SKILL.md": same, "b/x/run.py": "1",
		"c/x/SKILL.md": same, "c/x/run.py": "2",
	}).listNamesAndDiagnostics()
	assertEqual(t, names, "x library.c:x")
	assertContains(t, diagnostics, "/b/x/SKILL.md:1: duplicate")
}

func TestMisspelledNameReturnsSuggestion(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, files{"review/SKILL.md": formatSkill("code-review", "Review")}).connectBare()
	for _, name := range []string{"/Code-Review", "ｃｏｄｅ-review ", "review"} {
		assertEqual(t, extractBody(c.loadSkill(name)), "Review")
	}
	assertContains(t, c.callExpectingError("load_skill", object{"name": "code-reveiw"}), "Did you mean code-review?")
	assertContains(t, c.callExpectingInvalidParams("prompts/get", object{"name": "code-reveiw"}), "Did you mean code-review?")
}

func TestBundledSkillIsServedFromAnyDirectory(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.project = "/"
	c := e.newClient(e.startStdioServer("serve"), legacy, "test")
	assertContains(t, c.loadSkill("slide-converter"), "pdf_to_images", "- assets/template.html", "- references/layouts.md")
	assertContains(t, c.callExpectingSuccess("read_skill_file", object{"skill": "slide-converter", "path": "assets/template.html"}),
		"<!doctype html>")
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "skill://slide-converter/assets/template.html"}),
		"<!doctype html>")
	assertContains(t, c.callExpectingSuccess("write_file", object{"path": "a.txt", "content": "a"}), e.home+"/skillmcp-out/a.txt")
	assertContains(t, c.callExpectingError("read_file", object{"path": e.root + "/notes.txt"}), "outside")
}

func TestRepositorySkillsOverrideBundledSkills(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	requireNoError(t, os.CopyFS(e.skills, os.DirFS("../../skills")))
	e.writeFiles(e.skills, files{"dropped-in.md": "New."})
	out := e.runProgram("list", "--json", "--skills", e.skills)
	assertContains(t, out.stdout, `"dropped-in"`, quotePath(e.skills+"/slide-converter/SKILL.md"))
	assertNotContains(t, out.stdout, `"bundled"`)
}

func TestSkillIndexFitsCodexSchemaLimit(t *testing.T) {
	t.Parallel()
	for count, expected := range map[int]string{40: "- wordy-39: Use for", 2000: "search_skills finds"} {
		if count > 40 && platformtest.IsWine() { // Wine takes minutes for this many skills.
			continue
		}
		e := newTestEnv(t, generateVerboseSkills(count))
		for _, revision := range []string{modern, legacy} {
			c := e.newClient(e.startStdioServer(e.buildBareArgs("serve")...), revision, "codex-mcp-client")
			assertContains(t, c.getSkillIndex(), expected)
			for _, tool := range callMethod[struct {
				Tools []struct{ InputSchema json.RawMessage }
			}](c, "tools/list", nil).Tools {
				if size := len(tool.InputSchema); size > 5000 {
					t.Errorf("with %d skills a schema has %d bytes, and Codex would drop its descriptions", count, size)
				}
			}
		}
		if size := len(e.connectBare().getSkillIndex()); size < 7000 {
			t.Errorf("with %d skills, the skill index for other clients has %d bytes, expected at least 7000", count, size)
		}
	}
}

func TestSkillIndexRespectsBudget(t *testing.T) {
	t.Parallel()
	few := files{}
	for name := range strings.FieldsSeq("a b c d e f g h i j") {
		few[name+".md"] = "---\ndescription: " + strings.Repeat("説明", 500) + "\n---\nx"
	}
	index := newTestEnv(t, few).connectBare().getSkillIndex()
	if len(index) > 8000 || len(index) < 7500 {
		t.Errorf("the skill index has %d bytes, expected 7500 to 8000", len(index))
	}
	assertContains(t, index, "- a: 説明", "- j: 説明", "…")
	assertNotContains(t, index, "search_skills", "\uFFFD")

	e := newTestEnv(t, generateSkills(300))
	index = e.connectBare().getSkillIndex()
	assertContains(t, index, "- skill-00000: About skill-00000.\n", "\n- skill-00299")
	assertNotContains(t, index, "search_skills", "- skill-00299:")
	index = e.connectBare("--index-budget", "500").getSkillIndex()
	if len(index) > 500 {
		t.Errorf("the skill index has %d bytes, expected at most 500", len(index))
	}
	assertEqual(t, strings.Count(index, "\n- "), 25)
	assertContains(t, index, "search_skills finds 275 more")

	e.writeFiles(e.home, files{".claude/skills/mine/SKILL.md": formatSkill("mine", "")})
	e.writeFiles(e.project, files{".claude/skills/ours/SKILL.md": formatSkill("ours", "")})
	e.writeConfig("pin: [skill-00250]")
	assertContains(t, e.connectWithDiscovery("--skills", e.skills, "--index-budget", "1000").getSkillIndex(),
		":\n- skill-00250: About skill-00250.\n- ours: About ours.\n- mine: About mine.\n- code-reviewer: ")
}
