package run

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/text"
)

const toolFile = `
- name: greet
  description: Greets.
  parameters: {properties: {who: {type: string}}, required: [who]}
  command: [python3, scripts/convert.py, "--who={who}"]
- {name: count, description: Counts., command: [wc, -l]}
`

func startFixture(t *testing.T, userConfig string) *enginetest.Fixture {
	return enginetest.Start(t, enginetest.Files{
		"skills/demo/SKILL.md":           enginetest.FormatSkill("demo", "Body"),
		"skills/demo/tools.yaml":         toolFile,
		"skills/demo/scripts/convert.py": "",
		"skills/demo/a/same.py":          "",
		"skills/demo/b/same.py":          "",
		"skills/other/SKILL.md":          enginetest.FormatSkill("other", "Body"),
		"skills/other/other.py":          "",
		"project/src/main.go":            "",
		enginetest.ConfigFile:            userConfig,
	})
}

// newScriptRun returns a model-invoked scriptRun for request in the demo skill. Tests prepare its job but never execute it.
func newScriptRun(f *enginetest.Fixture, request Request) *scriptRun {
	return &scriptRun{
		runner:  NewRunner(&sandbox.Runner{}, files.NewReader(nil)),
		view:    f.GetView(),
		entry:   f.GetView().FindByName("demo"),
		request: request,
		streams: Streams{Stdin: strings.NewReader(request.Stdin)},
	}
}

func TestScriptNameResolvesToFileOfSkill(t *testing.T) {
	f := startFixture(t, "version: 1")
	for name, expected := range map[string][]string{
		"scripts/convert.py":                   {"<scripts/convert.py>"},
		`.\Scripts\convert.py`:                 {"<scripts/convert.py>"},
		"convert.py":                           {"<scripts/convert.py>"},
		"/home/author/demo/scripts/convert.py": {"<scripts/convert.py>"},
		f.GetPath("skills/demo/a/same.py"):     {"<a/same.py>"},
		"same.py":                              {"error: ", "did you mean a/same.py, b/same.py"},
		"scripts/convrt.py":                    {"error: ", "did you mean scripts/convert.py?"},
		"scripts/convert.py --help":            {"error: ", "its arguments in args"},
		"zzzzzz.rb":                            {"error: ", "the skill has ", "greet, count"},
		"../other/other.py":                    {"error: the script belongs to the skill other"},
	} {
		s := newScriptRun(f, Request{Script: name})
		err := s.prepareJob()
		f.CheckOutput("<"+s.job.ScriptPath+">", err, expected...)
	}
}

func TestTypedToolBindsInputToCommand(t *testing.T) {
	f := startFixture(t, "version: 1")
	for _, c := range []struct {
		request  Request
		expected string
	}{
		{Request{Script: "greet", Stdin: `{"who": "a b"}`}, `"scripts/convert.py" "" ["--who=a b"]`},
		{Request{Script: "demo_greet", Args: []string{`{"who": "c"}`}}, `"scripts/convert.py" "" ["--who=c"]`},
		{Request{Script: "count"}, `"" "wc" ["-l"]`},
		{Request{Script: "greet", Stdin: "{}"}, "error: "},
		{Request{Script: "greet", Args: []string{"--who", "c"}}, "error: a tool takes one JSON object"},
	} {
		s := newScriptRun(f, c.request)
		err := s.prepareJob()
		var args []string
		for _, arg := range s.job.InputArgs {
			args = append(args, arg.Text)
		}
		f.CheckOutput(fmt.Sprintf("%q %q %q", s.job.ScriptPath, s.job.Program, args), err, c.expected)
	}
}

func TestScriptGetsRequestStdin(t *testing.T) {
	s := newScriptRun(startFixture(t, "version: 1"), Request{Script: "convert.py", Stdin: "input"})
	if err := s.prepareJob(); err != nil {
		t.Fatal(err)
	}
	if stdin, _ := io.ReadAll(s.job.Stdin); string(stdin) != "input" {
		t.Errorf("stdin is %q, expected input", stdin)
	}
}

func TestWorkingDirMustBeReadable(t *testing.T) {
	f := startFixture(t, "version: 1")
	for cwd, expected := range map[string]string{
		"":            "<$ROOT/project>",
		"workspace":   "<$ROOT/workspace>",
		"skill":       "<$ROOT/skills/demo>",
		"src":         "<$ROOT/project/src>",
		"src/main.go": "error: cannot start in",
		f.Root:        "error: ",
	} {
		s := newScriptRun(f, Request{Script: "convert.py", Cwd: cwd})
		err := s.prepareJob()
		f.CheckOutput("<"+s.job.Dir+">", err, expected)
	}
}

func TestApprovalKeyAppliesToOneRequest(t *testing.T) {
	f := startFixture(t, "ask: [demo]")
	approved := Request{Script: "convert.py", Args: []string{"a b"}}
	approval, ok := errors.AsType[*engine.ApprovalRequiredError](newScriptRun(f, approved).prepareJob())
	if !ok {
		t.Fatal("the run needs no approval")
	}
	f.CheckOutput(approval.Prompt, nil, "Run "+text.Quote("convert.py "+text.QuoteCommandArg("a b"))+" of the skill demo")
	const approvalError = "error: the user must approve each run"
	for _, c := range []struct {
		request  Request
		invoker  engine.Invoker
		expected string
	}{
		{approved, engine.Model, "allowed"},
		{Request{Script: "convert.py", Args: []string{"a", "b"}}, engine.Model, approvalError},
		{Request{Script: "convert.py", Args: approved.Args, Stdin: "input"}, engine.Model, approvalError},
		{Request{Script: "convert.py", Args: approved.Args, Cwd: "skill"}, engine.Model, approvalError},
		{Request{Script: "a/same.py"}, engine.Author, "allowed"},
	} {
		s := newScriptRun(f, c.request)
		s.invoker = c.invoker
		s.call.ApprovedKey = approval.Key
		f.CheckOutput("allowed", s.prepareJob(), c.expected)
	}
}

func TestPolicyRefusesScriptsAndCommands(t *testing.T) {
	s := newScriptRun(startFixture(t, "shell: false"), Request{Script: "convert.py"})
	if err := s.prepareJob(); !errors.Is(err, engine.ErrShellDisabled) {
		t.Errorf("prepareJob returned %v, expected ErrShellDisabled", err)
	}
	s = newScriptRun(startFixture(t, "deny: ['Bash(rm *)']\nask: ['Bash(mv *)']"), Request{})
	for program, expected := range map[string]struct{ isError, needsApproval bool }{"ls": {}, "rm": {true, false}, "mv": {true, true}} {
		err := s.checkCommandRules([]string{program, "a"})
		_, needsApproval := errors.AsType[*engine.ApprovalRequiredError](err)
		if (err != nil) != expected.isError || needsApproval != expected.needsApproval {
			t.Errorf("%s: checkCommandRules returned %v, expected %+v", program, err, expected)
		}
	}
}
