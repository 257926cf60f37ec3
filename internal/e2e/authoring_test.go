package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/text"
)

func TestNewCommandCreatesUsableSkill(t *testing.T) {
	t.Parallel()
	requireProgram(t, "python3")
	e := newTestEnv(t, nil)
	c := e.connectWithDiscovery("--exclude", "codex") // Codex reads ~/.agents/skills, but does not support tools.yaml
	description := `文字数を数える: "原稿" の長さを確認するときに使う #1`
	assertContains(t, e.runExpectingSuccess("new", "count-text", "--user", "--tool", "--description", description),
		e.home+"/.agents/skills/count-text/tools.yaml", "skillmcp run count-text scripts/main.py")
	c.waitForResult(func() bool { return strings.Contains(c.getSkillIndex(), "- count-text: "+description) })
	assertContains(t, c.callExpectingSuccess("load_skill", object{"name": "count-text", "arguments": "原稿.md"}), "Work on: 原稿.md")
	assertContains(t, c.callExpectingSuccess("run_count_text", object{"text": "-あい"}), `"characters": 3`)
	assertEqual(t, e.runExpectingSuccess("lint", "--strict", e.home+"/.agents/skills"), "")

	assertContains(t, e.runExpectingSuccess("new", "123", "--script"), e.project+"/skills/123/scripts/main.py", "skillmcp trust")
	e.writeFiles(e.project, files{".git/HEAD": "", "src/a": ""})
	e.project += "/src"
	assertContains(t, e.runExpectingSuccess("new", "from-below"), filepath.Dir(e.project)+"/skills/from-below/SKILL.md")
	e.project = filepath.Dir(e.project)
	assertContains(t, e.runExpectingSuccess("lint"), "still the placeholder text")
	assertContains(t, e.runExpectingSuccess("new", "plain", "--dir", e.skills),
		"skillmcp show --skills "+text.QuoteCommandArg(filepath.Clean(e.skills))+" plain")
	e.writeFiles(e.skills, files{"plain/SKILL.md": "Mine"})
	assertEqual(t, e.runProgram("new", "plain", "--dir", e.skills).code, 1)
	assertEqual(t, e.readFile(e.skills+"/plain/SKILL.md"), "Mine")
	assertContains(t, e.runProgram("new", "../My Skill").stderr, "as in my-skill")
}

// runDoctor runs doctor with flags, and returns one line for each finding and the exit code.
func (e *testEnv) runDoctor(flags ...string) (string, int) {
	out := e.runProgram(append([]string{"doctor", "--json"}, flags...)...)
	lines := ""
	for _, f := range parseJSON[[]struct{ Area, Status, Message, Fix string }](e, []byte(out.stdout)) {
		lines += fmt.Sprintf("%s %s: %s -> %s\n", f.Area, f.Status, f.Message, f.Fix)
		if (f.Status == "ok") != (f.Fix == "") {
			e.Errorf("finding %+v must have a fix if and only if its status is not ok", f)
		}
	}
	return lines, out.code
}

func TestDoctorReportsProblemsWithFixes(t *testing.T) {
	t.Parallel()
	requireFile(t, notoCJKPath)
	e := newTestEnv(t, nil)
	findings, code := e.runDoctor()
	assertEqual(t, code, 0)
	assertContains(t, findings, "sources ok: 8 skills built in", "sandbox ok: a test command ran",
		"fonts ok: PDFs that embed no font can be rendered in Japanese, Chinese, Korean",
		"round trip ok: a server started on stdio and loaded ")
	if entries, _ := os.ReadDir(e.project); len(entries) > 0 {
		t.Errorf("doctor left files in the project: %v", entries)
	}

	e.writeFiles(e.skills, files{
		"deploy/SKILL.md":   "D",
		"deploy/scripts/a":  "#!/usr/bin/env no-such-language\n",
		"old/SKILL.md":      "\x97\xcc",
		"lost/SKILL.md.txt": "L",
	})
	e.writeFiles(e.project, files{"skills/here/SKILL.md": "H", "skills/here/scripts/a.sh": ""})
	e.writeConfig("deny: [deplyo]")
	e.variables = append(e.variables, "SKILLMCP_FONT_DIRS="+e.skills)
	findings, code = e.runDoctor("--skills", e.skills, "--skills", e.root+"/gone", "--no-sandbox", "--index-budget", "200", "--tool-limit",
		"0")
	assertEqual(t, code, 1)
	assertContains(t, findings, `"deplyo", and no skill here has that name -> write deploy`, "sources failed: "+e.root+"/gone",
		"old/SKILL.md:1: skipped", "must be named SKILL.md",
		"sandbox warning: "+selectByOS("the sandbox is disabled", "the sandbox is disabled", "no sandbox is available"),
		"no-such-language is not installed, so scripts of deploy cannot run",
		"scripts of here may not run", "skillmcp trust",
		"cannot be rendered in Japanese, Chinese, Korean -> install Noto", "round trip ok")

	assertContains(t, findings, "clients warning: no client is set up")
	e.runExpectingSuccess("install", "codex")
	e.runExpectingSuccess("install", "cursor", "--scope", "project", "--skills", e.root+"/moved")
	e.writeFiles(e.home, files{
		".claude.json":          `{"mcpServers": {"mine": {"command": "/gone/skillmcp", "args": ["serve", "--skill", "x"]}}}`,
		".gemini/settings.json": "{",
	})
	findings, code = e.runDoctor()
	assertEqual(t, code, 1)
	assertContains(t, findings, `clients ok: Codex (user) has "skills": skillmcp serve --exclude codex`,
		"/moved does not exist -> create it, or run skillmcp install cursor --scope project",
		"unknown flag: --skill", "/gone/skillmcp does not exist -> skillmcp install claude-code --name mine",
		"clients failed: "+e.home+"/.gemini/settings.json:")

	e.writeConfig("dney: [a]")
	findings, code = e.runDoctor()
	assertEqual(t, code, 1)
	assertContains(t, findings, "config failed: "+e.config+":1", "did you mean deny?")
	assertContains(t, e.runProgram("doctor").stdout, "config\n  failed ", "fix: correct that file", "\n4 failures, ")
}
