package scriptsyntax

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

// syntaxCases lists scripts with the line of their error. It is 0 for valid code, which an old interpreter may skip.
var syntaxCases = []struct {
	name, source string
	errorLine    int
}{
	{"a.py", "import missing_module\nprint('日本語')\n", 0},
	{"a.py", "# coding: shift_jis\nprint('\\d')\n", 0},
	{"a.py", "x = 1\ndef f(:\n    pass\n", 2},
	{"a.py", "if True:\npass\n", 2},
	{"a.py", "x = 1\nreturn x\n", 2},
	{"a.py", "x = 1\nprint 'old'\n", 2},
	{"a.py", "x = 1\nprint(f'{x}'\n", 2},
	{"a.py", "x = 1\nprint(f'{x')\n", 2},
	{"a.py", "x = 1\nprint(f'{x +}')\n", 2},
	{"a.py", "x = 1\npath = 'C:\\Users'\n", 2},
	{"a.py", "x = 1\n\u3000print(x)\n", 2},
	{"a.py", "await main()\n", 0},
	{"a.py", "match x:\n    case [1, *rest]:\n        pass\n    case _: pass\n", 0},
	{"a.py", "x = f\"{d[\"k\"]:>{width}} {'\\n'.join(y)!r} {{ \\N{BULLET}\" 'z'\ny = f'{a # comment\n}'\n", 0},
	{"a.py", "type Pair[T] = tuple[T, T]\nclass Box[T: list[int] = list[int]]:\n    def get[\n        U,\n    ](self): ...\n", 0},
	{"a.py", "try:\n    x = t'{y}'\nexcept KeyError, os.error:\n    pass\n", 0},
	{"a.py", "lazy import json\nx = [*row for row in rows]\ny = {**d for d in ds}\n", 0},
	{"a.py", "type A = int\nx = f\"{d[\"k\"]}\"\n'''a\nb'''\ndef f(:\n", 5},
	{"a.js", "#!/usr/bin/env node\nconst fs = require('fs');\nreturn;\n", 0},
	{"a.js", "import x from './missing.js' with { type: 'json' };\nawait x(import.meta.url);\n", 0},
	{"a.js", "const a = 1;\nconst b = (;\n", 2},
	{"a.js", "import x from 'x';\n\nconst b = (;\n", 3},
	{"a.mjs", "export const a = 1;\nconst a = 2;\n", 2},
	{"a.cjs", "\nimport x from 'x';\n", 2},
	{"a.js", "import React from 'react';\nexport default () => (\n  <div>a</div>\n);\n", 0},
	{"a.js", "@sealed\nclass A {}\n", 0},
	{"a.js", "export const meta = {};\nreturn await agent('a');\n", 0},
	{"a.ts", "enum A { B }\nexport const f = <T,>(x: T): T => x satisfies T;\n", 0},
	{"a.ts", "enum A { B }\nlet x: number = (;\n", 2},
	{"a.sh", "declare -A m=([a]=1)\ncase $1 in @(a|b)) echo \"${m[a]^^}\";; esac\n", 0},
	{"a.sh", "echo $((echo a) | cat)\n", 0},
	{"a.sh", "sed 1,2d \"$0\"\nexit 0\n)( data\n", 0},
	{"a.sh", "ls\nif true; then\n  ls\n", 2},
	{"a.sh", "ls\necho 'open\n", 2},
	{"a.sh", "\"exec\" \"python3\" \"$0\"\nprint(1)\n", 0},
	{"a.sh", "''''exec python3 \"$0\" #'''\nprint(1)\n", 0},
	{"a.bun", "const a: Node = <b>x</b>;\n", 0},
	{"a.bun", "let a;\nconst b = (;\n", 2},
	{"a.zsh", "for f (*.txt(.N)) print ${(U)f}\n", 0},
}

var interpreterByExtension = map[string]string{
	".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node", ".ts": "TypeScript", ".sh": "bash", ".zsh": "zsh", ".bun": "bun",
}

func newScript(name, source string) Script {
	return Script{name, interpreterByExtension[filepath.Ext(name)], []byte(source)}
}

func TestCheckScriptsReportsOnlyInvalidCode(t *testing.T) {
	var scripts []Script
	for _, c := range syntaxCases {
		scripts = append(scripts, newScript(c.name, c.source))
	}
	for i, result := range new(Checker).CheckScripts(t.Context(), config.NewStartupConfig(environ.Capture()), nil, scripts) {
		c := syntaxCases[i]
		if platformtest.IsWine() && strings.Contains(c.source, "$((echo") { // Only a real bash accepts it.
			continue
		}
		if (result.Message != "") != (c.errorLine > 0) || c.errorLine > 0 && result.Line != c.errorLine {
			t.Errorf("%s %q: got %+v, expected the error line %d", c.name, c.source, result, c.errorLine)
		}
	}
}

// installFakeProgram returns a config whose first program called name is a shell script with body, and the directory of that script.
func installFakeProgram(t *testing.T, name, body string) (*config.StartupConfig, string) {
	t.Helper()
	platformtest.SkipOnWindows(t, "executable shell scripts")
	dir := safefs.ResolveSymlinks(t.TempDir())
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho >>starts\n"+body), 0o755); err != nil {
		t.Fatal(err)
	}
	return config.NewStartupConfig(&environ.Env{Variables: []string{"PATH=" + dir}}), dir
}

func TestCheckScriptsBatchesAndCaches(t *testing.T) {
	startup, dir := installFakeProgram(t, "python3", "while read -r line; do echo '{}'; done\n")
	var scripts []Script
	for i := range 2 * maxBatchSize {
		scripts = append(scripts, newScript("a.py", fmt.Sprint(i)))
	}
	checker := &Checker{}
	for range 2 {
		checker.CheckScripts(t.Context(), startup, nil, scripts)
	}
	if starts, err := os.ReadFile(filepath.Join(dir, "starts")); len(starts) != 2 {
		t.Errorf("python3 started %d times (%v), expected 2", len(starts), err)
	}
}

func TestFailedInterpreterGivesSkipCause(t *testing.T) {
	startup, _ := installFakeProgram(t, "python3", "echo '{}'\nexit 3\n")
	results := new(Checker).CheckScripts(t.Context(), startup, nil, []Script{newScript("a.py", "1"), newScript("b.py", "2")})
	if results[0] != (Result{}) || !strings.Contains(results[1].SkipCause, "exit status 3") {
		t.Errorf("got %+v", results)
	}
}

func TestInterpreterInUntrustedDirIsNotStarted(t *testing.T) {
	startup, dir := installFakeProgram(t, "python3", "")
	results := new(Checker).CheckScripts(t.Context(), startup, []string{filepath.VolumeName(dir) + "/"}, []Script{newScript("a.py", "(")})
	if !strings.Contains(results[0].SkipCause, "python is not installed") || safefs.Exists(filepath.Join(dir, "starts")) {
		t.Errorf("got %+v, expected no start of python3", results)
	}
}

func TestUnconfirmedShellErrorGivesSkipCause(t *testing.T) {
	for _, c := range []struct{ program, fileName, expectedCause, expectedStarts string }{
		{"zsh", "a.zsh", "lacks some syntax of zsh", ""},
		{"bash", "a.sh", "did not finish (signal: killed)", "\n\n"},
	} {
		startup, dir := installFakeProgram(t, c.program, "kill -9 $$\n")
		checker := &Checker{}
		for range 2 {
			result := checker.CheckScripts(t.Context(), startup, nil, []Script{newScript(c.fileName, "ls\nfi\n")})[0]
			if result.Message != "" || result.Line != 2 || !strings.Contains(result.SkipCause, c.expectedCause) {
				t.Errorf("%s: got %+v, expected the cause %q", c.program, result, c.expectedCause)
			}
		}
		if starts, _ := os.ReadFile(filepath.Join(dir, "starts")); string(starts) != c.expectedStarts {
			t.Errorf("%s started %d times, expected %d", c.program, len(starts), len(c.expectedStarts))
		}
	}
}

func BenchmarkCheckScripts(b *testing.B) {
	var scripts []Script
	for i := range 1000 {
		name, line := []string{"a.py", "a.js", "a.sh"}[i%3], []string{"x = [%d, f(y)]\n", "x = [%d, f(y)];\n", "x=$(f %d)\n"}[i%3]
		scripts = append(scripts, newScript(name, strings.Repeat(fmt.Sprintf(line, i), 200)))
	}
	startup := config.NewStartupConfig(environ.Capture())
	for b.Loop() {
		new(Checker).CheckScripts(b.Context(), startup, nil, scripts)
	}
}
