package triggertest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/platformtest"
)

// describeSet returns one line for each case and each problem of the skill called name.
func describeSet(f *enginetest.Fixture, name string) string {
	view := f.GetView()
	set := ReadSet(view, view.FindByName(name))
	var lines []string
	for _, c := range set.Cases {
		lines = append(lines, fmt.Sprintf("%s:%d %t %s", c.Path, c.Line, c.ShouldTrigger, c.Query))
	}
	for _, p := range set.Problems {
		lines = append(lines, fmt.Sprintf("%s:%d error=%t %s", p.Path, p.Line, p.IsError, p.Message))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestReadSetReadsEachFormatAndReportsProblems(t *testing.T) {
	const triggerSet = "[\n{\"query\": \"会議 \\ud83d\\ude00\", \"should_trigger\": true},\n{\"query\": \"b\", \"should_trigger\": false},\n]"
	utf16Set, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(triggerSet, "\n", "\r\n"))
	cases := []struct {
		path, content string
		expected      []string
	}{
		{DefaultFile, triggerSet, []string{":2 true 会議 😀\n", ":3 false b\n", "!error"}},
		{"eval_queries.json", utf16Set, []string{":2 true 会議 😀\n", ":3 false b\n", "!error"}},
		{"evals/any-name.json", triggerSet, []string{":3 false b"}},
		{"evals/evals.json", `{"skill_name": "x", "evals": [{"id": 1, "prompt": "a", "assertions": []}]}`, []string{":1 true a", "!error"}},
		{"evals/evals.json", `{"question": "a", "expected_skill": "NAME"}`, []string{":1 true a"}},
		{"evals/evals.json", `[{"question": "a", "expected_skill": null}, {"question": "b", "expected_skill": "other"},
			{"question": "c", "expected_skill": "NAME", "should_trigger": false},
			{"question": "d", "expected_skill": "other", "acceptable_skills": ["NAME"]}]`,
			[]string{"false a", "false b", ":2 false c", ":3 true d", "!error"}},
		{"evals/evals.json", `{"skill_name": "old", "cases": [{"prompt": "a", "expected_skill": "old"}, {"prompt": "b", "expected_skill": "x"}]}`,
			[]string{"true a", "false b", `error=false expected_skill "x" is not in the catalog`}},
		{"evals/trigger-fixtures.json", `{"queries": [{"q": "a", "expect": "trigger"}, {"q": "b", "expect": "no-trigger"}]}`,
			[]string{"true a", "false b", "!error"}},
		{"evals/trigger_evals.json", `{"trigger_evals": [{"prompt": "a", "expected": "no_trigger"}]}`,
			[]string{"false a", "error=false no query should trigger the skill", "!error=true"}},
		{"tests/trigger_tests.yaml", "should_trigger_prompts:\n- prompt: a\nshould_not_trigger_prompts:\n- b\n",
			[]string{":2 true a", ":4 false b", "!error"}},
		{"eval.yaml", "tasks:\n- prompt: a\n  expected: Should not start", []string{":2 error=false the case does not say", "!true a"}},
		{"eval.yaml", "tasks:\n- missing/*.yaml", []string{":2 error=true no readable file matches"}},

		{DefaultFile, "[\n{\"query\": \"a\"\n\"should_trigger\": true}]", []string{":3 error=true invalid JSON"}},
		{DefaultFile, "", []string{":1 error=true invalid JSON"}},
		{DefaultFile, "[]", []string{"error=false the list of queries is empty"}},
		{DefaultFile, "[\n\"\x89\xef\"]", []string{":2 error=true byte 0x89 is not UTF-8"}},
		{DefaultFile, `{"tests": 1}`, []string{"error=true the file has no list of queries"}},
		{DefaultFile, "[\n{\"query\": \"a\"},\n{\"query\": \" \"},\n\"b\"]",
			[]string{":2 error=true the case has no should_trigger", ":3 error=true the case has no query", ":4 error=true the case has no query"}},
		{DefaultFile, `[{"query": "a", "should_trigger": "maybe"}]`, []string{`error=true the expectation "maybe" is invalid`}},
		{DefaultFile, `[{"query": "a", "query": "b", "should_trigger": true}]`, []string{`error=true the key "query" is set twice`}},
		{"evals/evals.json", `[{"prompt": "a", "should_triger": false}]`, []string{"error=true", "did you mean should_trigger?"}},
		{"evals/evals.json", `{"evals": [{"prompt": "a"}], "later": [{"prompt": "b"}]}`, []string{"true a", `error=false the list "later"`}},
		{"evals/trigger_tests.yaml", "should_trigger_prompt:\n- a", []string{`:1 error=true the list "should_trigger_prompt" is not read`}},
		{"evals/trigger_tests.yaml", "should_trigger_prompts: a", []string{"error=true should_trigger_prompts must be a list"}},
		{"evals/trigger_tests.yaml", "should_trigger_prompts: [a]\n---\nb: c", []string{"error=true the file has a second YAML document"}},
		{"evals/triggers.csv", "a,true", []string{"error=true the format is not supported"}},
		{"evals/config.yml", "runs: 3", []string{"error=false the file has no list of queries"}},
		{"tests/trigger-payload.json", "{", []string{"!error"}},
	}
	files := enginetest.Files{"skills/other/SKILL.md": enginetest.FormatSkill("other", "Body")}
	for i, c := range cases {
		name := fmt.Sprint("skill", i)
		files["skills/"+name+"/SKILL.md"] = enginetest.FormatSkill(name, "Body")
		files["skills/"+name+"/"+c.path] = strings.ReplaceAll(c.content, "NAME", name)
	}
	f := enginetest.Start(t, files)
	for i, c := range cases {
		f.CheckOutput(describeSet(f, fmt.Sprint("skill", i)), nil, c.expected...)
	}
}

func TestReadSetReadsDirectoriesOutsideSkill(t *testing.T) {
	const skillGrader = "---\ntype: tool_used\ntool: Skill\n%s\n---\n"
	f := enginetest.Start(t, enginetest.Files{
		"skills/solo/SKILL.md":      enginetest.FormatSkill("solo", "Body"),
		"evals/solo/eval.yaml":      "skill: solo\ntasks:\n- tasks/*.yaml",
		"evals/solo/tasks/one.yaml": "inputs:\n  prompt: first\nexpected:\n  should_trigger: false",
		"evals/solo/tasks/two.yaml": "inputs:\n  prompt_file: two.txt\nexpected:\n  should_trigger: true",
		"evals/solo/tasks/two.txt":  "second\n",

		"skills/kit/.claude-plugin/plugin.json":     `{"name": "kit"}`,
		"skills/kit/skills/saw/SKILL.md":            enginetest.FormatSkill("saw", "Body"),
		"skills/kit/skills/drill/SKILL.md":          enginetest.FormatSkill("drill", "Body"),
		"skills/kit/evals/cut/prompt.md":            "---\nruns: 3\n---\nCut a board\n",
		"skills/kit/evals/cut/graders/fired.md":     fmt.Sprintf(skillGrader, "input_match: kit:saw"),
		"skills/kit/evals/cases/paint/prompt.md":    "Paint a wall",
		"skills/kit/evals/cases/paint/graders/a.md": fmt.Sprintf(skillGrader, "max: 0"),
		"skills/kit/evals/hole/case.yaml":           "execution:\n  prompt: Make a hole\ngraders:\n- {type: tool_used, tool: Skill, input_match: drill}",
		"skills/kit/evals/any/prompt.md":            "Build a shelf",
		"skills/kit/evals/any/graders/fired.md":     fmt.Sprintf(skillGrader, "min: 1"),
		"skills/kit/evals/ungraded/prompt.md":       "Sand a chair",
	})
	f.CheckOutput(describeSet(f, "solo"), nil, "one.yaml:2 false first\n", "two.yaml:2 true second\n", "!error")
	f.CheckOutput(describeSet(f, "kit:saw"), nil, "cut/prompt.md:1 true Cut a board\n", "false Paint a wall", "!hole", "!Build a shelf",
		"fired.md:2 error=false the grader matches 2 skills", "ungraded/prompt.md:1 error=false no grader says")
	f.CheckOutput(describeSet(f, "kit:drill"), nil, "case.yaml:2 true Make a hole\n", "false Paint a wall", "!Cut a board")
}

func TestReadSetReportsSymlinkOutsideSkills(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		"skills/a/SKILL.md": "Body", "skills/a/evals/README.md": "", "skills/a/eval": "a file",
		"home/set.json": `[{"query": "private", "should_trigger": true}]`,
	})
	platformtest.CreateSymlink(t, f.GetPath("home/set.json"), f.GetPath("skills/a/"+DefaultFile))
	f.CheckOutput(describeSet(f, "a"), nil, "trigger-evals.json:1 error=true", "!private", "!a/eval:")
}

func TestReadSetPreservesRandomQueries(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	alphabet := []rune("ab \n\t\"\\/:#{}[],会😀\u2028")
	var items []map[string]any
	for i := range 200 {
		query := make([]rune, random.IntN(20))
		for j := range query {
			query[j] = alphabet[random.IntN(len(alphabet))]
		}
		items = append(items, map[string]any{"query": "<" + string(query) + ">", "should_trigger": i%3 == 0})
	}
	data, _ := json.MarshalIndent(items, "", " ")
	view := enginetest.Start(t, enginetest.Files{"skills/a/SKILL.md": "Body", "skills/a/" + DefaultFile: string(data)}).GetView()
	set := ReadSet(view, view.FindByName("a"))
	if len(set.Cases) != len(items) {
		t.Fatalf("read %d cases, expected %d; problems: %v", len(set.Cases), len(items), set.Problems)
	}
	for i, c := range set.Cases {
		if c.Query != items[i]["query"] || c.ShouldTrigger != items[i]["should_trigger"] || c.Line != 3+4*i {
			t.Errorf("case %d is %+v, expected %v", i, c, items[i])
		}
	}
}
