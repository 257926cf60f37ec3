package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestCLIReturnsExitCodes(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	for _, c := range []struct {
		line         string
		code         int
		expectedText string
	}{
		{"--version", 0, "skillmcp version"},
		{"--help", 0, "inspect"},
		{"completion zsh", 0, "#compdef skillmcp"},
		{"lsit", 2, "Did you mean this?\n\tlist"},
		{"list --nope", 2, "skillmcp list --help"},
		{"list extra", 2, "extra"},
		{"show", 2, "name of a skill"},
		{"list --index-budget 1", 2, "at least 200"},
		{"list --project none", 2, "not a directory"},
		{"serve --http a:b:c", 2, "HOST:PORT"},
		{"inspect --arg a=b", 2, "--tool"},
		{"inspect localhost", 2, "http://"},
		{"list --skills none", 1, e.project + "/none:1: unreachable"},
		{"show slide-convertr", 1, "Did you mean slide-converter?"},
		{"inspect --tool load_skill --arg name=none", 1, `skill "none" not found`},
		{"inspect --prompt none", 1, `skill "none" not found`},
		{"inspect -- /none", 1, "cannot start"},
	} {
		out := e.runProgram(strings.Fields(c.line)...)
		if out.code != c.code || !containsText(out.stdout+out.stderr, c.expectedText) {
			t.Errorf("%s: %+v", c.line, out)
		}
	}
}

func TestFlagsOverrideEnvironmentVariables(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "A", "b/SKILL.md": "B", "c,d/SKILL.md": "C"})
	e.variables = append(e.variables, "SKILLMCP_BARE=true", "SKILLMCP_SKILLS="+e.skills+"/a"+string(os.PathListSeparator)+e.skills+"/b")
	assertEqual(t, e.listDiscoveredNames(), "a b")
	assertEqual(t, e.listDiscoveredNames("--skills", e.skills+"/c,d"), "c-d")
	assertContains(t, e.runExpectingSuccess("list", "--bare=false"), "slide-converter")
	e.variables = append(e.variables, "SKILLMCP_LIST_LIMIT=many")
	assertContains(t, e.runProgram("list").stderr, `SKILLMCP_LIST_LIMIT is "many"`)
}

func TestSmokeListAndShowPrintSkills(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x.md": "---\ndescription: \"Red \\e[31m\"\n---\n<$0> <$1>", "empty/SKILL.md": ""})
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("list")...), "x\tRed [31m\t")
	assertEqual(t, e.runExpectingSuccess("list", "--bare", "--json"), "[]\n")
	type problem struct {
		Kind, Name, Path, Cause string
		Line                    int
	}
	assertEqual(t, parseJSON[[]problem](t, []byte(e.runExpectingSuccess(e.buildBareArgs("list", "--problems", "--json")...)))[0], problem{
		"skipped", "empty", e.skills + "/empty/SKILL.md", "the file is empty; add frontmatter and instructions, or delete the file", 1,
	})
	assertEqual(t, extractBody(e.runExpectingSuccess(e.buildBareArgs("show", "x", "--", "a b", "-c")...)), "<a b> <-c>\n")
	assertEqual(t, extractBody(parseJSON[struct{ Text string }](t,
		[]byte(e.runExpectingSuccess(e.buildBareArgs("show", "x", "a b", "--json")...))).Text), "<a> <b>")
	assertContains(t, e.runExpectingSuccess("__complete", "show", "--skills", e.skills, "sl"), "slide-converter\t")
}

func TestInspectReportsAndCallsServer(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, resourceSkills)
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("inspect")...), "protocol "+modern, "Context before any call",
		selectByOS("Tools (13)", "Tools (13)", "Tools (12)"), // install_packages requires the sandbox
		"Prompts (2)", "kit(arguments)", "Skills extension (2)")
	assertContains(t, e.runExpectingSuccess(append([]string{"inspect", "--legacy", "--", programPath}, e.buildBareArgs("serve")...)...),
		"protocol "+legacy, "Resources (2)")
	report := parseJSON[struct {
		Tools   []listItem
		Context struct{ Bytes int }
	}](t, []byte(e.runExpectingSuccess(e.buildBareArgs("inspect", "--json")...)))
	loadIndex := slices.IndexFunc(report.Tools, func(tool listItem) bool { return tool.Name == "load_skill" })
	assertContains(t, report.Tools[loadIndex].InputSchema.Properties["name"].Description, "- kit: About kit.")
	if report.Context.Bytes < 2000 || report.Context.Bytes > 9500 {
		t.Errorf("the context for two skills has %d bytes, expected 2000 to 9500", report.Context.Bytes)
	}
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("inspect", "--tool", "load_skill", "--arg", "name=kit", "--arg",
		"arguments=a=1", "--arg", "offset=0")...), "Use a=1")
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("inspect", "--prompt", "kit", "--arg", "arguments=true")...), "Use true")
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("inspect", "--resource", "skill://kit/assets/logo.png")...),
		resourceSkills["kit/assets/logo.png"])
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("inspect", "--tool", "write_file", "--arg", "path=a.txt", "--arg", "content=a")...),
		"[workspace:///a.txt, text/plain]")
	assertContains(t, e.runExpectingFailure(e.buildBareArgs("inspect", "--tool", "create_file_link", "--arg", "path=a.txt")...), "--http")
}

func TestServePrintsInstallHintOnTerminal(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	output := e.runOnTerminal("serve --skills ../library/skills </dev/null >stdout", "")
	assertContains(t, output, "serves 9 skills on stdio", "Skills: x, code-reviewer, ", "claude-code, claude-desktop, ",
		"skillmcp install CLIENT --skills "+e.skills)
	assertEqual(t, e.readFile(e.project+"/stdout"), "")
	assertNotContains(t, e.runProgram("serve").stderr, "install CLIENT")
}
