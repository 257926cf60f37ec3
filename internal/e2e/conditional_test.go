package e2e

import (
	"strings"
	"testing"
)

// getSkillNote calls tool with arguments, and returns the result's trailing text block about matching skills, or "" if absent.
func (c *client) getSkillNote(tool string, arguments object) string {
	c.Helper()
	result := c.callTool(tool, arguments)
	if last := result.Content[len(result.Content)-1]; len(result.Content) > 1 {
		return last.Text
	}
	assertEqual(c, result.IsError, false)
	return ""
}

func TestConditionalSkillsMatchAccessedPaths(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"react.md":  formatSkill("react", "x", "paths: src/**/*.{ts,tsx}, !*.test.ts"),
		"pdf.md":    formatSkill("pdf", "x", "paths:", "  - '*.pdf'", "  - 資料/"),
		"html.md":   formatSkill("html", "x", "paths: **/*.html"),
		"always.md": formatSkill("always", "x", "paths: '**'"),
	})
	e.writeFiles(e.project, files{"src/ui/a.tsx": "code", "main.go": "code", "資料/a.txt": "text"})
	e.writeFiles(e.home, files{"Downloads/deck.pdf": buildSamplePDF(1, 100, 100)})
	c := e.connectBare("--allow-read", e.home+"/Downloads")
	assertEqual(t, c.getSkillIndex(), "The skill's name. The skills are:\n- always: About always.")
	for file, expected := range map[string]string{
		"src/a.ts": "- react:", e.project + "/src/ui/a.tsx": "- react:", "./docs/a.pdf": "- pdf:", "資料/b/c.txt": "- pdf:",
		"src/a.test.ts": "No skill", "lib/src/a.ts": "No skill", "node_modules/x/a.pdf": "No skill",
	} {
		if actual := c.callExpectingSuccess("search_skills", object{"files": []string{"main.go", file}}); !strings.HasPrefix(actual,
			expected) || strings.Contains(actual, "\n") {
			t.Errorf("search_skills for %s returned %q, expected one line with the prefix %q", file, actual, expected)
		}
	}
	assertEqual(t, c.callExpectingSuccess("search_skills", object{"files": "a.html", "query": "about"}),
		"- html: About html. (for **/*.html)\n- always: About always.")
	assertContains(t, c.callExpectingSuccess("search_skills", object{"query": "react"}), "- react:")

	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "src/ui/a.tsx"}), "code")
	assertContains(t, c.getSkillNote("read_file", object{"path": "src/ui/a.tsx"}), "load_skill", "- react: About react.")
	assertEqual(t, c.getSkillNote("read_file", object{"path": "main.go"}), "")
	assertContains(t, c.getSkillNote("list_files", object{"dir_path": "資料"}), "- pdf:")
	assertContains(t, c.getSkillNote("write_file", object{"path": "out/deck.html", "content": "x"}), "- html:")
	assertContains(t, c.getSkillNote("pdf_to_images", object{"pdf_path": "~/Downloads/deck.pdf"}), "- pdf:")
	assertEqual(t, extractBody(c.loadSkill("react")), "x")
	assertNotContains(t, c.getSkillIndex(), "react")
}

func TestNestedSkillsActivateOnFileAccess(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, generateSkillsInDirs(".claude/skills/deploy", "apps/web/.claude/skills/deploy", "apps/web/.claude/skills/css",
		"apps/api/.agents/skills/sql", "build/keep/.claude/skills/kept",
		"node_modules/x/.claude/skills/no1", "build/out/.claude/skills/no2", "apps/web/gen/.claude/skills/no3",
		"scratch/.claude/skills/no4", ".claude/worktrees/a/.claude/skills/no5"))
	e.writeFiles(e.project, files{
		".git/info/exclude": "scratch\n", ".gitignore": "\uFEFF/build/*\r\n!/build/keep\r\n.claude/\r\n", "apps/web/.gitignore": "gen/\n",
		"apps/web/src/a.ts": "code", "apps/web/.claude/skills/tests/SKILL.md": formatSkill("tests", "x", "paths: test/*"),
	})
	c := e.connectWithDiscovery("--exclude", "bundled")
	before := c.getSkillIndex()
	assertEqual(t, c.listNames("prompts/list"), "deploy")
	note := c.getSkillNote("read_file", object{"path": "apps/web/src/a.ts"})
	assertContains(t, note, "- css: ", "- apps.web:deploy: ")
	assertNotContains(t, note, "sql", "tests", "- deploy")
	assertEqual(t, c.listNames("prompts/list"), "deploy css tests apps.web:deploy")
	assertEqual(t, extractBody(c.loadSkill("apps/web:deploy")), "apps/web/.claude/skills/deploy")
	assertContains(t, c.callExpectingSuccess("search_skills", object{"files": []string{"apps/web/test/a.ts"}}), "- tests: ")
	assertNotContains(t, c.callExpectingSuccess("search_skills", object{
		"files": []string{"node_modules/x/a.js", "build/out/a.js", "apps/web/gen/a.ts", "scratch/a", ".claude/worktrees/a/b"},
	}), "- no")
	assertContains(t, c.getSkillNote("list_files", object{"dir_path": "build/keep"}), "- kept: ")
	assertEqual(t, c.getSkillIndex(), before)

	// Loading a nested skill by name triggers a directory scan for that skill.
	assertEqual(t, extractBody(c.loadSkill("sql")), "apps/api/.agents/skills/sql")
	assertEqual(t, e.listDiscoveredNames(), "apps.web:deploy css deploy kept sql tests")

	// A nested skill does not override an existing skill or command with the same name.
	e.writeFiles(e.project, generateSkillsInDirs("a/.claude/skills/late", "a/.claude/skills/css", "a/.claude/skills/lint"))
	e.writeFiles(e.project, files{".claude/commands/lint.md": "command"})
	c.waitForResult(func() bool {
		return !c.callTool("load_skill", object{"name": "late"}).IsError && extractBody(c.loadSkill("lint")) == "command"
	})
	assertEqual(t, extractBody(c.loadSkill("css")), "apps/web/.claude/skills/css")

	e.writeFiles(e.project, files{".gitignore": "a\napps\nbuild\n"})
	c.waitForResult(func() bool { return c.listNames("prompts/list") == "deploy lint" })
}
