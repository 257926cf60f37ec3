package shell

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

const maliciousArgument = "x'\"; $(echo RAN) `echo RAN` * a[$(echo RAN)]"

// newTaintedInput returns an input for script whose arguments are maliciousArgument and "*".
func newTaintedInput(script string) Input {
	return Input{
		Script:        script,
		Arguments:     map[string]string{AllArgumentsVariable: maliciousArgument + " *", "ARGUMENT_0": maliciousArgument},
		ArgumentWords: []string{maliciousArgument, "*"},
	}
}

// nestCommand wraps command in random shell constructs that do not change its output.
func nestCommand(r *rand.Rand, command string) string {
	templates := []string{
		"true && %", "( %)", "{ %; }", "if true; then %; fi", "for i in 1; do %; done", "% | cat",
		`printf %s "$( %)"`, "cat <( %)", "f() { %; }; f", ": 日本語\n%",
	}
	for range r.IntN(4) {
		template := templates[r.IntN(len(templates))]
		index := strings.LastIndexByte(template, '%')
		command = template[:index] + command + template[index+1:]
	}
	return command
}

func TestArgumentsReachProgramUnchanged(t *testing.T) {
	if testing.Short() {
		t.Skip("starts bash 100 times")
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		script := nestCommand(r, `printf '<%s>' ${ARGUMENTS} a${ARGUMENT_0} "${ARGUMENT_0}"`)
		if strings.Count(script, "f()") > 1 || platformtest.IsWine() && strings.Contains(script, "<(") { // The stand-in for bash lacks <(...).
			continue
		}
		c, err := PrepareCommand(newTaintedInput(script), nil)
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		cmd := exec.Command("bash", "-c", c.Script)
		cmd.Env = c.Env
		expected := "<" + maliciousArgument + "><*><a" + maliciousArgument + "><" + maliciousArgument + ">"
		if output, err := cmd.Output(); string(output) != expected {
			t.Fatalf("%s printed %s, %v", c.Script, output, err)
		}
	}
}

func TestRuleAppliesAtAnyDepth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	rules := []Rule{{Pattern: "rm *"}}
	for range 2000 {
		denied := nestCommand(r, "rm -r x")
		allowed := nestCommand(r, "rmdir rm")
		if _, err := PrepareCommand(newTaintedInput(denied), rules); err != &rules[0] { //nolint:errorlint // The error must be the same pointer.
			t.Fatalf("%s: %v", denied, err)
		}
		if _, err := PrepareCommand(newTaintedInput(allowed), rules); err != nil {
			t.Fatalf("%s: %v", allowed, err)
		}
	}
}

func TestRuleAppliesToWindowsSpellings(t *testing.T) {
	rules := []Rule{{Pattern: "git push *"}}
	for script, expected := range map[string]bool{"git.exe push": true, "GIT push": true, `'C:\Git\git.EXE' push`: true, "git.exe pull": false} {
		if rule, err := MatchScript(script, nil, rules); err != nil || (rule != nil) != expected {
			t.Errorf("MatchScript(%q) = %v, %v, expected a match: %t", script, rule, err, expected)
		}
	}
}

func FuzzPrepareCommand(f *testing.F) {
	for _, seed := range []string{
		"git diff ${ARGUMENTS} | head", "echo `a ${ARGUMENT_0}` $((1+${x:=2}))",
		"env -i sh -c 'eval {1..9}'", "cat <<E\n${ARGUMENTS}\nE", "find -exec",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		c, err := PrepareCommand(newTaintedInput(script), []Rule{{Pattern: "rm *"}})
		if err == nil && strings.Contains(c.Script, "RAN") && !strings.Contains(script, "RAN") {
			t.Fatalf("%q became %q", script, c.Script)
		}
	})
}

func TestExitStatusOneIsAllowedForQueryCommands(t *testing.T) {
	for script, expected := range map[string]bool{
		"grep a b": true, "cat a | rg b": true, "git diff --quiet": true, "[ -f a ]": true, "[[ -f a ]]": true,
		"grep a b; cat c": false, "git push": false, "git": false, "A=b": false, "$PROGRAM": false, "": false,
	} {
		command, err := PrepareCommand(Input{Script: script}, nil)
		if err != nil || command.AllowsExitOne != expected {
			t.Errorf("%q: got %+v, %v; expected AllowsExitOne: %t", script, command, err, expected)
		}
	}
}
