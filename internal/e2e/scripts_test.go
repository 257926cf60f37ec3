package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// runScript calls run_skill_script with skill, script and args, expects success, and returns the result's text.
func (c *client) runScript(skill, script string, args ...string) string {
	c.Helper()
	return c.callExpectingSuccess("run_skill_script", object{"skill": skill, "script": script, "args": args})
}

// runCommand returns the text of the result of run_command for command, whether or not it fails.
func (c *client) runCommand(command string) string {
	c.Helper()
	return c.getToolText("run_command", object{"command": command})
}

// findOutputPath returns the absolute path of the file called name in the list of files in result.
func findOutputPath(tb testing.TB, result, name string) string {
	tb.Helper()
	match := regexp.MustCompile(`(?m)^- ((?:\w:)?/.*/` + regexp.QuoteMeta(name) + `) \(`).FindStringSubmatch(platformtest.NormalizePaths(result))
	if match == nil {
		tb.Fatalf("%s is not listed in:\n%s", name, result)
	}
	return match[1]
}

func (c *client) runScriptExpectingError(skill, script string, args ...string) string {
	c.Helper()
	return c.callExpectingError("run_skill_script", object{"skill": skill, "script": script, "args": args})
}

// extractStdout returns the standard output in result, which must not report stderr or changed files.
func extractStdout(result string) string {
	_, out, _ := strings.Cut(result, "\n\nstdout:\n")
	return normalizeLineEndings(out)
}

// normalizeLineEndings returns output without the carriage returns that programs print on Windows.
func normalizeLineEndings(output string) string {
	if platformtest.IsWindows {
		return strings.ReplaceAll(output, "\r\n", "\n")
	}
	return output
}

// newShellCommand returns a command that runs commandLine in the shell of a terminal, in dir, with skillmcp on the PATH.
func (e *testEnv) newShellCommand(dir, commandLine string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", commandLine)
	if platformtest.IsWindows {
		e.writeFiles(e.root, files{"typed.cmd": "@" + commandLine})
		cmd = exec.Command(filepath.Join(e.root, "typed.cmd"))
	}
	cmd.Dir = dir
	cmd.Env = append(slices.Clip(e.variables), "PATH="+filepath.Dir(programPath))
	return cmd
}

func TestScriptsRunWithAnyEncodingOrShebang(t *testing.T) {
	t.Parallel()
	requireProgram(t, "python3")
	scripts := files{
		"plain.py":    "import sibling; print(sibling.word)",
		"crlf.py":     "#!/usr/bin/env python\r\nimport sibling\r\nprint(sibling.word)\r\n",
		"cr.sh":       "#!/bin/sh\r# Old.\recho 済\r",
		"utf16.py":    encodeUTF16(binary.LittleEndian, "import sibling\r\nprint(sibling.word)\r\n"),
		"from-top.py": "from scripts.sibling import word; print(word)",
		"relative.py": "from .sibling import word\nprint(word)",
		"uv.py":       "#!/usr/bin/env -S uv run --script\nprint('済')",
		"moved.py":    "#!/opt/none/bin/python3.4\nprint('済')",
		"plain.sh":    "#!/bin/sh\n[[ a == a ]] && python -c 'print(\"済\")'",
		"crlf.sh":     "\uFEFF#!/bin/bash\r\nset -e\r\n. \"$(dirname \"${BASH_SOURCE[0]}\")/lib.sh\"\r\nsay\r\n",
		"common.js":   "console.log(require('./lib.js'))",
		"module.mjs":  "import word from './lib.js'; console.log(word)",
		"no-ending":   "#!/usr/bin/awk -f\r\nBEGIN { print \"済\" }\r\n",
		"日本 語.py":     "print('済')",
	}
	e := newTestEnv(t, files{
		"x/SKILL.md":           "X",
		"x/scripts/sibling.py": "word = '済'",
		"x/scripts/lib.sh":     "say() {\r\n echo 済\r\n}\r\n",
		"x/scripts/lib.js":     "module.exports = '済'",
		"flat.md":              "Flat",
		"../tools/tool.py":     "import helper",
		"../tools/helper.py":   "print('済')",
	})
	e.requireNode()
	if platformtest.IsWine() { // The stand-in for Git Bash has no awk and no BASH_SOURCE.
		delete(scripts, "no-ending")
		scripts["crlf.sh"] = strings.Replace(scripts["crlf.sh"], "BASH_SOURCE[0]", "0", 1)
	}
	e.writeFiles(e.skills+"/x/scripts", scripts)
	e.writeFiles(e.project, files{
		"scripts/__init__.py": "", "scripts/relative.py": "print('the project')", "runpy.py": "print('the project')",
	})
	nativePath := selectByOS("bin/native", "bin/native", "bin/echo.exe")
	e.writeFiles(e.skills+"/x", files{nativePath: e.readFile(requireProgram(t, "echo"))})
	c := e.connectBare()
	for name := range scripts {
		assertEqual(t, name+" "+extractStdout(c.runScript("x", "scripts/"+name)), name+" 済")
	}
	assertEqual(t, extractStdout(c.runScript("x", nativePath, "native")), "native")
	assertEqual(t, extractStdout(c.runScript("flat", "tools/tool.py")), "済")
	for _, spelling := range []string{
		"plain.py", "./scripts/plain.py", `scripts\plain.py`, e.skills + "/x/scripts/plain.py", "~/.claude/skills/x/scripts/plain.py",
	} {
		assertEqual(t, extractStdout(c.runScript("x", spelling)), "済")
	}
}

func TestScriptResultReportsOutputAndFiles(t *testing.T) {
	requireProgram(t, "python3")
	skills := files{
		"x/SKILL.md": "X", "x/image.png": buildSamplePNG(30, 20),
		"x/echo.py": "import json, os, sys\nprint(json.dumps([sys.argv[1:], sys.stdin.read(), os.getcwd()], ensure_ascii=False))",
		"x/make.sh": `cd "$SKILLMCP_WORKSPACE"; cp "$CLAUDE_SKILL_DIR/image.png" 図.png; echo more >> old.txt; echo out; echo err >&2; exit 3`,
		"x/long.py": "for n in range(20000): print('行', n)",
		"x/sjis.py": "import sys; sys.stdout.buffer.write('済 ok'.encode('cp932'))",
	}
	forEachTransport(t, skills, func(t *testing.T, c *client) {
		actual := c.callExpectingSuccess("run_skill_script", object{
			"skill": "x", "script": "echo.py", "args": []any{"a b", "; touch c", "$HOME", "*", "", 3}, "stdin": "入力",
		})
		assertEqual(t, actual, "echo.py ended with exit status 0.\n\nstdout:\n"+`[["a b", "; touch c", "$HOME", "*", "", "3"], "入力", `+
			quotePath(c.project)+`]`)
		for cwd, expected := range map[string]string{"workspace": c.workspace, "skill": c.skills + "/x", c.skills: c.skills} {
			assertContains(t, c.callExpectingSuccess("run_skill_script", object{"skill": "x", "script": "echo.py", "cwd": cwd}),
				quotePath(expected)+`]`)
		}
		assertContains(t, c.callExpectingError("run_skill_script", object{"skill": "x", "script": "echo.py", "cwd": c.home}),
			"outside the readable directories")

		c.writeFiles(c.workspace, files{"old.txt": "old", "untouched.txt": ""})
		result := c.callTool("run_skill_script", object{"skill": "x", "script": "make.sh"})
		assertEqual(t, result.IsError, true)
		assertContains(t, result.Content[0].Text,
			"exit status 3.\n\nstdout:\nout\n\nstderr:\nerr\n\nFiles created or changed:\n- "+c.workspace+"/old.txt (8 B)\n- "+c.workspace+
				"/図.png")
		assertNotContains(t, result.Content[0].Text, "untouched")
		assertEqual(t, string(result.Content[1].Data), buildSamplePNG(30, 20))

		long := c.runScript("x", "long.py")
		assertContains(t, normalizeLineEndings(long), "行 0\n", "行 19999")
		assertNotContains(t, long, "行 10000")
		assertContains(t, c.readFile(regexp.MustCompile(`are in (.*)\]`).FindStringSubmatch(long)[1]), "\n行 10000")
		assertContains(t, c.runScript("x", "sjis.py"), " ok\n[", "that are not UTF-8")
	})
}

func TestSlowScriptReportsProgress(t *testing.T) {
	forEachTransport(t, files{"x/SKILL.md": "X", "x/slow.sh": "echo 半分; sleep 2.5"}, func(t *testing.T, c *client) {
		all := c.exchangeMessages(c.encodeRequest("tools/call", object{
			"name": "run_skill_script", "arguments": object{"skill": "x", "script": "slow.sh"},
		}))
		assertContains(t, string(all[len(all)-2].Params), `"message":"半分"`)
	})
}

func TestLoadListsScriptDescriptions(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md":            "X",
		"x/scripts/a.py":        "#!/usr/bin/env python3\n# /// script\n# dependencies = []\n# ///\n\"\"\"\nSplit a file.\n\nUsage:\n    a.py FILE\n\"\"\"",
		"x/scripts/b.sh":        "#!/bin/sh\r\n# Copyright 2027\r\n# b.sh - 画像を縮小する\r\n# 使い方: b.sh DIR\r\n",
		"x/scripts/c.js":        "/**\n * Count words.\n */",
		"x/scripts/d.py":        "import argparse\nargparse.ArgumentParser(description='Merge tables')",
		"x/scripts/e":           "#!/bin/sh\ntrue",
		"x/scripts/LICENSE":     "Text",
		"x/scripts/__init__.py": "",
	})
	_, scripts, _ := strings.Cut(e.connectBare().loadSkill("x"),
		`call run_skill_script with skill "x", its path as script and a list of args:`)
	assertEqual(t, scripts, `
- scripts/a.py: Split a file. Usage: a.py FILE
- scripts/b.sh: 画像を縮小する Usage: b.sh DIR
- scripts/c.js: Count words.
- scripts/d.py: Merge tables
- scripts/e

X`)
}

func TestUnrunnableScriptReportsCause(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md": "X", "x/scripts/convert.sh": "true", "x/notes.txt": "text", "x/odd": "#!/usr/bin/env no-such-lang\n",
		"y/SKILL.md": "Y", "y/own.sh": "true", "shared/lib.sh": "echo shared",
	})
	e.writeFiles(e.project, files{"mine.sh": "true"})
	c := e.connectBare()
	assertContains(t, c.runScript("x", "../shared/lib.sh"), "shared")
	for script, expected := range map[string]string{
		"scripts/convret.sh":    "did you mean scripts/convert.sh?",
		"bash convert.sh in":    "its arguments in args",
		"notes.txt":             "no shebang line and no supported script extension",
		"odd":                   "no-such-lang was not found",
		"../y/own.sh":           "belongs to the skill y",
		e.project + "/mine.sh":  "outside",
		"../../../../../bin/sh": "outside",
	} {
		assertContains(t, c.runScriptExpectingError("x", script), expected)
	}
	assertContains(t, c.runScriptExpectingError("x", "convert.sh", "a\x00b"), "NUL")
	assertContains(t, c.runScriptExpectingError("x", "convert.sh", strings.Repeat("a", 200_000)), "over the limit")
}

// runSuggestedGrant runs the skillmcp grant command at the end of a line of advice, in a shell outside the project.
func (e *testEnv) runSuggestedGrant(advice string) {
	e.Helper()
	match := regexp.MustCompile(`(?m)skillmcp grant .*$`).FindStringSubmatch(advice)
	if match == nil {
		e.Fatalf("the advice has no grant command:\n%s", advice)
	}
	e.requireSuccess(e.newShellCommand(e.home, match[0]+" --yes"))
}

func TestScriptFailureSuggestsWorkingFix(t *testing.T) {
	platformtest.SkipOnWindows(t, "sandbox")
	t.Parallel()
	requireProgram(t, "python3")
	e := newTestEnv(t, files{
		"x/SKILL.md": "X",
		"x/copy.py":  "import sys\nopen('out.txt', 'w').write(open(sys.argv[1]).read())",
		"x/key.py":   "import os\nprint(os.environ['SERVICE_REGION'], os.environ.get('OTHER_KEY'))",
		"x/pil.py":   "import json\nimport MeCab",
		"x/dep.mjs":  "import '@scope/left-out/deep'",
	})
	e.writeFiles(e.project, files{"in.txt": "text"})
	e.writeFiles(e.root, files{"else where/in.txt": "far"})
	e.variables = append(e.variables, "SERVICE_REGION=jp", "OTHER_KEY=other")
	c := e.connectBare()

	denied := c.runScriptExpectingError("x", "copy.py", "in.txt")
	assertContains(t, denied, fmt.Sprintf("cwd %q", e.workspace), fmt.Sprintf("(args [%q])", e.project+"/in.txt"), "cd "+e.project+" && ",
		e.skills+"/x/copy.py in.txt")
	assertContains(t, c.callExpectingSuccess("run_skill_script", object{
		"skill": "x", "script": "copy.py", "args": []string{e.project + "/in.txt"}, "cwd": e.workspace,
	}), e.workspace+"/out.txt")

	outsideDir := e.root + "/else where"
	assertContains(t, c.runScriptExpectingError("x", "copy.py", outsideDir+"/in.txt", "x"), "is not in a writable directory")
	e.runExpectingSuccess(e.buildBareArgs("run", "--allow-read", outsideDir, "--cwd", "workspace", "x", "copy.py", outsideDir+"/in.txt")...)
	assertContains(t, e.runProgram(e.buildBareArgs("run", "--cwd", "workspace", "x", "copy.py", outsideDir+"/in.txt")...).stderr,
		"--allow-read '"+outsideDir+"'")

	for script, expected := range map[string]string{"copy.py": "", "key.py": "jp None\n"} {
		e.writeConfig("version: 1\n")
		e.runSuggestedGrant(e.runProgram(e.buildBareArgs("run", "x", script, "in.txt")...).stderr)
		assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("run", "x", script, "in.txt")...), expected)
	}
	assertEqual(t, e.readFile(e.project+"/out.txt"), "text")

	assertContains(t, e.connectWithDiscovery().callExpectingError("profile_csv", object{"path": outsideDir + "/in.txt"}),
		"--allow-read '"+outsideDir+"'")
	assertContains(t, c.runScriptExpectingError("x", "pil.py"), "skillmcp setup --skills "+e.skills+" x pip:mecab-python3")
	e.requireNode()
	assertContains(t, e.connectBare().runScriptExpectingError("x", "dep.mjs"), "skillmcp setup --skills "+e.skills+" x npm:@scope/left-out")
}

func TestGrantMatchesSkillAndSource(t *testing.T) {
	t.Parallel()
	skills := files{"x/SKILL.md": "!`echo \"<$TOKEN>\"`", "x/a.sh": `echo "<$TOKEN$MODE>"`, "y/SKILL.md": "Y", "y/a.sh": `echo "<$TOKEN>"`}
	e := newTestEnv(t, skills)
	e.writeFiles(e.root+"/namesake", skills)
	e.variables = append(e.variables, "TOKEN=t")
	grant := "grants:\n  - skill: x\n    source: " + e.skills + "\n    env: [TOKEN, MODE=m]\n"
	e.writeFiles(e.project, files{".skillmcp.yaml": grant})
	e.runExpectingSuccess("trust")
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("run", "x", "a.sh")...), "<>\n")
	assertContains(t, e.runProgram(e.buildBareArgs("list")...).stderr, "grants has no effect in a project; move it to the user's config.yaml")

	e.writeConfig(grant)
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("run", "x", "a.sh")...), "<tm>\n")
	assertEqual(t, extractBody(e.runExpectingSuccess(e.buildBareArgs("show", "x")...)), "<t>\n")
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("run", "y", "a.sh")...), "<>\n")
	assertEqual(t, e.runExpectingSuccess("run", "--skills", e.root+"/namesake", "x", "a.sh"), "<>\n")
	e.writeFiles(e.system, files{"skillmcp/config.yaml": "grants: []" + selectByOS("", "", "\nsandbox: false")})
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("run", "x", "a.sh")...), "<>\n")

	for config, expected := range map[string]string{
		"grants:\n  - skill: x\n    netwrok: true":     `config.yaml:3: grants has an invalid setting: unknown key "netwrok"; did you mean network?`,
		"grants: [{skill: x, network: true}]":          "must each have a skill and its source",
		"grants: [{skill: x, source: /, write: [~/]}]": "the entire home directory",
	} {
		e.writeConfig(config)
		assertContains(t, e.runProgram(e.buildBareArgs("list")...).stderr, expected)
	}
}

func TestScriptExecutionRequiresTrustAndPermission(t *testing.T) {
	t.Parallel()
	const tools = "tools: [{name: mark, description: Mark., command: a.sh}]"
	e := newTestEnv(t, nil)
	e.writeFiles(e.project+"/.claude/skills", files{"x/SKILL.md": "!`echo r''an`", "x/a.sh": "echo ran", "x/tools.yaml": tools})
	c := e.connectWithDiscovery("--exclude", "bundled")
	assertContains(t, c.loadSkill("x"), "not run, because the project is not trusted", "skillmcp trust", "`echo r''an`")
	assertContains(t, c.runScriptExpectingError("x", "a.sh")+e.runProgram("setup", "x", "anything").stderr, "cannot run", "cannot set up",
		"skillmcp trust")
	assertNotContains(t, c.listNames("tools/list"), "mark")

	e.runExpectingSuccess("trust")
	c.waitForResult(func() bool { return strings.Contains(c.listNames("tools/list"), "mark") })
	assertEqual(t, extractBody(c.loadSkill("x"))+c.callExpectingSuccess("mark", nil), "ranran")

	for config, expected := range map[string]string{
		"deny: [x]":                 "not allowed",
		"shell: false":              "the policy disables scripts",
		"deny: ['Bash(bash *)']":    "Bash(bash *) is denied",
		"deny: ['Bash(a.sh:*)']":    "is denied",
		"ask: [x]":                  "must approve each run of the skill x",
		"ask: ['Bash(* a.sh one)']": "must approve Bash(* a.sh one)",
	} {
		e.writeConfig(config)
		assertContains(t, e.connectWithDiscovery().runScriptExpectingError("x", "a.sh", "one"), expected)
	}

	e.writeConfig("ask: [x]")
	var approvalRequest string
	e.handleRequest = func(m message) object {
		approvalRequest = string(m.Params)
		return object{"result": object{"action": "accept", "content": object{"approve": true}}}
	}
	approvingClient := (&client{
		testEnv: e, transport: e.startStdioServer("serve"), revision: legacy, capabilities: object{"elicitation": object{}},
	}).initializeSession()
	assertContains(t, approvingClient.runScript("x", "a.sh", "two words"), "ran")
	assertContains(t, approvalRequest, selectByOS(`a.sh 'two words'`, `a.sh 'two words'`, `two words`))
}

func TestInterpreterIsFoundWithMinimalPATH(t *testing.T) {
	platformtest.SkipOnWindows(t, "executable shell scripts; package programs tests its installation directories")
	t.Parallel()
	// installInterpreter creates the mock interpreter ~/prefix/bin/name, which fails unless it can read ~/prefix/lib/which.
	installInterpreter := func(e *testEnv, prefix, name string) {
		e.writeFiles(e.home+"/"+prefix, files{"bin/" + name: "#!/bin/sh\ncat \"$(dirname \"$0\")/../lib/which\"", "lib/which": prefix})
		requireNoError(t, os.Chmod(e.home+"/"+prefix+"/bin/"+name, 0o755))
	}
	for prefix, script := range map[string]string{
		".pyenv/versions/3.12.1": "a.py", "miniconda3": "a.py", ".local/share/uv/python/cpython-3.13.1-linux": "a.py",
		".nvm/versions/node/v20.11.0": "a.js", ".bun": "a.ts",
	} {
		e := newTestEnv(t, files{"x/SKILL.md": "X", "x/" + script: "", "x/calls.sh": "python3; node; bun"})
		e.variables = append(e.variables, "PATH=/usr/bin:/bin:/usr/sbin:/sbin")
		installInterpreter(e, prefix, map[string]string{"a.py": "python3", "a.js": "node", "a.ts": "bun"}[script])
		switch {
		case strings.HasPrefix(prefix, ".pyenv"):
			e.writeFiles(e.home, files{".pyenv/shims/python3": "#!/bin/sh\necho " + e.home + "/" + prefix + "/bin/python3"})
			requireNoError(t, os.Chmod(e.home+"/.pyenv/shims/python3", 0o755))
		case strings.HasPrefix(prefix, ".nvm"):
			installInterpreter(e, ".nvm/versions/node/v20.9.0", "node")
			installInterpreter(e, ".nvm/versions/node/v22.1.0", "node")
			e.writeFiles(e.home, files{".nvm/alias/default": "20\n"})
		}
		assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("run", "x", script)...), prefix)
		assertContains(t, e.runProgram(e.buildBareArgs("run", "x", "calls.sh")...).stdout, prefix)
	}
}

func TestSmokeRunForwardsStreamsAndExitCode(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/a.sh": `cat; echo "$@" "$TZ"; echo err >&2; echo > "$SKILLMCP_WORKSPACE/made"; exit 7`})
	e.variables = append(e.variables, "TZ=Asia/Tokyo")
	cmd := e.newCommand(e.buildBareArgs("run", "x", "a.sh", "--json", "-v")...)
	cmd.Stdin = strings.NewReader("in ")
	assertEqual(t, e.runCommand(cmd), commandResult{
		"in --json -v Asia/Tokyo\n", "err\nskillmcp: Files created or changed:\n- " + e.workspace + "/made (1 B)\n", 7,
	})

	requireNoError(t, os.Remove(e.workspace+"/made"))
	actual := e.runProgram("run", "x", "--skills", e.skills, "--json", "a.sh", "--", "--json")
	compact, err := json.Marshal(json.RawMessage(actual.stdout))
	requireNoError(t, err)
	assertEqual(t, string(compact), `{"exit_status":7,"stdout":"--json Asia/Tokyo\n","stderr":"err\n","files":[{"path":`+quotePath(e.workspace+"/made")+
		`,"size":1}],"notes":[]}`)
	assertEqual(t, e.runProgram(e.buildBareArgs("run", "x")...).code, 2)
	assertEqual(t, e.runProgram(e.buildBareArgs("run", "x", "none.sh")...).code, 1)
}

func TestScriptUsesPrivateHome(t *testing.T) {
	platformtest.RequireSymlinks(t)
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md": "!`cat ~/data/in`",
		"x/a.sh":     `cat ~/data/in ~/diary > ~/result; echo "Saved $HOME/result"; echo > $SKILLMCP_WORKSPACE/.gitignore`,
	})
	e.writeFiles(e.home, files{"data/in": "granted", "diary": "private"})
	e.writeConfig("grants: [{skill: x, source: " + e.skills + ", read: [~/data]}]")
	c := e.connectBare()
	assertEqual(t, extractBody(c.loadSkill("x")), "granted")
	resultPath := findOutputPath(t, c.runScript("x", "a.sh"), "result")
	assertEqual(t, e.readFile(resultPath)+e.readFile(e.workspace+"/.gitignore"), "granted*\n")
}

func TestWorkspaceCleanupWaitsForConcurrentScripts(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md": "X", "x/quick.sh": `touch "$SKILLMCP_WORKSPACE/$1"`,
		"x/slow.sh": `cd "$SKILLMCP_WORKSPACE"; mkdir .git; until [ -e end ]; do sleep 0.01; done; touch .git/HEAD`,
	})
	server := e.startHTTPServer(e.buildBareArgs("serve")...)
	slow := make(chan string, 1)
	go func() {
		slow <- fmt.Sprint(e.newClient(server, modern, "slow").callTool("run_skill_script", object{"skill": "x", "script": "slow.sh"}))
	}()
	c := e.newClient(server, modern, "quick")
	c.waitForResult(func() bool { _, err := os.Stat(e.workspace + "/.git"); return err == nil })
	assertContains(t, c.runScript("x", "quick.sh", "a"), "will be renamed after the other scripts exit")
	e.writeFiles(e.workspace, files{"end": ""})
	assertContains(t, <-slow, "exit status 0", "renamed to git.disabled")
}
