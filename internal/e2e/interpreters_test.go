package e2e

import (
	"fmt"
	"testing"
)

func TestTypedToolInputIsNotExecutedAsCode(t *testing.T) {
	t.Parallel()
	for codeCommand, dataCommand := range map[string]string{
		`[php, -r, "echo '{a}';"]`:          `[php, -r, "echo $argv[1];", --, "{a}"]`,
		`[lua, "-eprint('{a}')"]`:           `[lua, a.lua, -e, "{a}"]`,
		`[Rscript, -e, "print({a})"]`:       `[Rscript, a.R, "{a}"]`,
		`[pwsh, -Command, echo, "{a}"]`:     `[pwsh, -File, a.ps1, "{a}"]`,
		`[deno, eval, "{a}"]`:               `[deno, run, a.ts, "{a}"]`,
		`[python3, -], stdin: "print({a})"`: `[python3, a.py], stdin: "{a}"`,
	} {
		const tool = "- {name: %s, description: D., schema: {properties: {a: {type: string}}}, command: %s}\n"
		e := newTestEnv(t, files{"x/SKILL.md": "X", "x/tools.yaml": fmt.Sprintf(tool+tool, "as_code", codeCommand, "as_data", dataCommand)})
		assertContains(t, e.runProgram(e.buildBareArgs("list")...).stderr, "tools.yaml:1: ignored: ", "would execute an input as code")
		tools := e.connectBare().listNames("tools/list")
		assertContains(t, tools, "as_data")
		assertNotContains(t, tools, "as_code")
	}
}

func TestInjectedArgumentIsNotExecutedAsCode(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	results := e.runInjectedCommands("'a b'", `printf '<%s>' $first`, `php -r "echo '$first';"`, `Rscript -e "$first"`,
		`echo "$first" | python3`)
	assertEqual(t, results[0], "<a b>")
	for _, result := range results[1:] {
		assertContains(t, result, "an argument would be executed as code")
	}
}
