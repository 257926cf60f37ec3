package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

const walrusQueries = `[{"query": "feed the walrus clams", "should_trigger": true}, {"query": "wash a zebra", "should_trigger": false}]`

// testReport is the output of skillmcp test --json.
type testReport struct {
	Passed bool
	Skills []struct {
		Name     string
		Triggers []struct {
			Query, Winner string
			ShouldTrigger bool `json:"should_trigger"`
			Rank          int
		}
	}
}

func TestTestCommandExplainsFailureUntilDescriptionIsFixed(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"rival/SKILL.md": formatDescribedSkill("Feed a walrus or a zebra.", "Body")})
	e.runExpectingSuccess("new", "keeper", "--dir", e.skills, "--description", "Look after a walrus.")
	args := e.buildBareArgs("test", "keeper", "--top", "1")
	assertContains(t, e.runExpectingFailure(args...), "keeper/evals/trigger-evals.json:2: the query is a placeholder")

	e.writeFiles(e.skills, files{"keeper/evals/trigger-evals.json": walrusQueries})
	assertContains(t, e.runExpectingFailure(args...), `FAIL  should trigger: "feed the walrus clams"`, "rank 2, not in the top 1",
		"first:      rival, score ", "words that it lacks: feed, clams", "not a model's choice", "1 skill failed: keeper")
	assertNotContains(t, e.runExpectingSuccess(e.buildBareArgs("show", "keeper")...), "evals")

	e.writeFiles(e.skills, files{"keeper/SKILL.md": formatDescribedSkill("Feed clams to a walrus.", "Body")})
	report := parseJSON[testReport](t, []byte(e.runExpectingSuccess(append(args, "--json")...)))
	assertEqual(t, report.Passed, true)
	assertEqual(t, report.Skills[0].Triggers[0].Rank, 1)
	assertEqual(t, report.Skills[0].Triggers[1].Winner, "rival")
	assertContains(t, e.runExpectingFailure(e.buildBareArgs("test", "keeper", "rival")...), "nothing to test for "+e.skills+"/rival/SKILL.md")
	assertEqual(t, e.runProgram("test", "--top", "0").code, 2)

	e.writeFiles(e.skills, files{"keeper/evals/trigger-evals.json": `[{"query": "wash a zebra", "should_trigger": false}]`})
	assertContains(t, e.runExpectingFailure(args...), "no query should trigger the skill", "nothing to test for")
}

func TestTestCommandSelectsSkillsByPath(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"keeper/SKILL.md": formatDescribedSkill("Wash a zebra.", "Body")})
	assertContains(t, e.runExpectingFailure("test"), "contains no skill")
	e.writeFiles(e.project, files{
		"skills/keeper/SKILL.md":                 formatDescribedSkill("Feed clams to a walrus.", "Body"),
		"skills/keeper/evals/trigger-evals.json": walrusQueries,
		"skills/idle/SKILL.md":                   formatDescribedSkill("Wait.", "Body"),
		"kit/.claude-plugin/plugin.json":         `{"name": "kit"}`,
		"kit/skills/saw/SKILL.md":                formatDescribedSkill("Cut boards.", "Body"),
		"kit/evals/cut/case.yaml":                "execution: {prompt: cut a board}\ngraders: [{type: tool_used, tool: Skill}]",
	})
	assertContains(t, e.runExpectingSuccess("test", "--skills", e.skills), "so this skill is served as project.skills:keeper",
		filepath.FromSlash("kit:saw (kit/skills/saw/SKILL.md)"), "2 of 2 passed by", "Nothing to test in 1 skill: idle")
	assertContains(t, e.runExpectingSuccess("test", "kit/skills/saw/SKILL.md"), `should trigger: "cut a board"`)

	e.writeFiles(e.project, files{"skills/broken/SKILL.md": ""})
	e.writeConfig("deny: [keeper]")
	assertContains(t, e.runExpectingFailure("test", "skills"), "broken/SKILL.md:1", "keeper/SKILL.md is not served")
}

func TestTestCommandRunsTestFilesInSandbox(t *testing.T) {
	t.Parallel()
	requireProgram(t, "python3")
	e := newTestEnv(t, nil)
	e.useSystemPath(filepath.Dir(requireProgram(t, "node")))
	e.writeFiles(e.home, files{"private.txt": "private"})
	e.writeFiles(e.project+"/skills/calc", files{
		"SKILL.md":           formatDescribedSkill("Add numbers.", "Body"),
		"scripts/calc.py":    "TWO = 2\n",
		"tests/test_calc.py": "import unittest\nfrom scripts import calc\nclass T(unittest.TestCase):\n  def test_a(self): assert calc.TWO == 2\n",
		"tests/calc.test.js": `require("node:test").test("a", () => {})`,
		"tests/test_home.sh": "test -f scripts/calc.py && " + selectByOS("!", "!", "") + " cat " + e.home + "/private.txt\n",
	})
	assertContains(t, e.runExpectingFailure("test", "calc"), "the project is not trusted")
	e.writeFiles(e.project, files{"other/SKILL.md": formatDescribedSkill("Other.", "Body"), "other/tests/test_a.sh": "true"})
	assertContains(t, e.runExpectingFailure("test", "./other"), "the project is not trusted")

	e.runExpectingSuccess("trust")
	assertContains(t, e.runExpectingSuccess("test", "calc"), "test_calc.py (unittest): 1 passed", "calc.test.js (node:test): 1 passed",
		"test_home.sh (script): 1 passed")

	e.writeFiles(e.project+"/other/tests", files{
		"test_a.sh": `printf '\033[2Jfailure\n\233\342\200\256\n'; exit 3`, "test_comment.sh": "# later\n", "test_empty.py": "import unittest\n",
		"test_denied.sh": "true", "a_test.go": "package a",
	})
	e.writeConfig(`deny: ["Bash(bash tests/test_denied.sh)"]`)
	output := e.runExpectingFailure("test", "./other")
	assertContains(t, output, "test_a.sh (script): exit status 3", `\x1b[2Jfailure`, `\x9b\u202e`, "test_comment.sh (script): no test ran",
		"test_empty.py (unittest): no test ran", "test_denied.sh (script): not run: ", "FAIL  tests/a_test.go (none): not run")
	if !platformtest.CanCreateSymlinks(t) {
		return
	}
	e.createSymlink(e.home+"/private.txt", e.project+"/other/tests/test_outside.sh")
	e.createSymlink("missing", e.project+"/other/test")
	assertContains(t, e.runExpectingFailure("test", "./other"),
		"FAIL  tests/test_outside.sh (none): not run: the symlink", "FAIL  test (none): not run: the symlink")
}

func TestTestCommandRunsPytest(t *testing.T) {
	t.Parallel()
	if exec.Command(requireProgram(t, "python3"), "-I", "-c", "import pytest").Run() != nil {
		platformtest.SkipOnWine(t, "pytest, because no Windows build of it is installed")
		skipTest(t, "pytest is not installed", "install the Debian package python3-pytest")
	}
	e := newTestEnv(t, files{
		"calc/SKILL.md":           formatDescribedSkill("Add numbers.", "Body"),
		"calc/tests/conftest.py":  "import pytest\n@pytest.fixture\ndef two(): return 2\n",
		"calc/tests/test_calc.py": "def test_a(two): assert two == 2\ndef test_b(two, tmp_path): assert two == 3\n",
	})
	e.useSystemPath()
	assertContains(t, e.runExpectingFailure(e.buildBareArgs("test", "calc")...), "(pytest): 1 passed, 1 failed", "assert 2 == 3")
}

func TestBundledSkillsPassTriggerSetsInBothLanguages(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	report := parseJSON[testReport](t, []byte(e.runExpectingSuccess("test", getRepositoryPath(t, "skills"), "--only", "triggers", "--top", "1", "--json")))
	assertEqual(t, len(report.Skills), strings.Count(e.runExpectingSuccess("list"), "\tbundled\t"))
	japanesePattern := regexp.MustCompile(`\p{Hiragana}`)
	for _, skill := range report.Skills {
		type queryKind struct{ isJapanese, shouldTrigger bool }
		hasKind := map[queryKind]bool{}
		for _, trigger := range skill.Triggers {
			hasKind[queryKind{japanesePattern.MatchString(trigger.Query), trigger.ShouldTrigger}] = true
		}
		if len(hasKind) != 4 {
			t.Errorf("%s needs positive and negative queries in English and Japanese, and has %+v", skill.Name, hasKind)
		}
	}
}
