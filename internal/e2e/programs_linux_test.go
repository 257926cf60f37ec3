package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// programCommands maps each installed program to a command that uses it, and that prints "works" if it succeeded.
var programCommands = map[string]string{
	"soffice":  `echo works > a.txt && soffice --headless --convert-to pdf a.txt >&2 && pdftotext a.pdf -`,
	"chromium": `echo '<script>document.write("wo" + "rks")</script>' > a.html && chromium --headless --screenshot --dump-dom a.html && test -s screenshot.png`,
	"gcc":      `echo 'int puts(const char *); int main() { puts("works"); }' | gcc -fsanitize=address -xc - && ASAN_OPTIONS=detect_leaks=0 ./a.out`,
	"git":      `cd ~ && git init -q r && cd r && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m works && git log`,
	"whoami":   `test "$(whoami)" = "$USER" && test "$(getent passwd "$USER" | cut -d: -f6)" = "$HOME" && echo works`,
	"ps":       `sleep 600 & until ps ax | grep -q 'slee[p] 600'; do :; done; echo works`,
}

func TestInstalledProgramsWork(t *testing.T) {
	requireProgram(t, "pdftotext")
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, _ sandboxMode) {
		c := e.connectBare()
		for program, command := range programCommands {
			requireProgram(t, program)
			_, stdout, _ := strings.Cut(c.callExpectingSuccess("run_command", object{"command": command}), "stdout:\n")
			assertContains(t, stdout, "works")
		}
	})
}

// writeExecutables writes contents below dir, with the execute permission.
func (e *testEnv) writeExecutables(dir string, contents files) {
	e.writeFiles(dir, contents)
	for name := range contents {
		requireNoError(e, os.Chmod(filepath.Join(dir, name), 0o755))
	}
}

func TestProgramsOnPathWorkWithoutExposingOtherFiles(t *testing.T) {
	const printData = "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../share/data\""
	forEachSandboxMode(t, files{"x/SKILL.md": "X", "x/a.sh": `"$1"`}, func(t *testing.T, e *testEnv, _ sandboxMode) {
		e.writeExecutables(e.home, files{"sdk-1/bin/sdk": printData, "linked/bin/tool": printData, "bin/own": "#!/bin/sh\necho own", "private/bin/x": ""})
		e.writeFiles(e.home, files{
			"sdk-1/share/data": "sdk\n", "linked/share/data": "tool\n", "sdk-1/share/.env": "CANARY", "sdk-1/notes": "CANARY",
			"bin/notes": "CANARY", "share/notes": "CANARY", "private/share/notes": "CANARY", "diary": "CANARY",
		})
		e.createSymlink("sdk-1", e.home+"/sdk")
		e.createSymlink("../linked/bin/tool", e.home+"/bin/tool")
		e.createSymlink(e.home+"/private/bin/x", e.project+"/bin/x")
		e.variables = append(e.variables, "PATH="+strings.Join([]string{e.home + "/sdk/bin", e.home + "/bin", e.project + "/bin", e.home, "/usr/bin"}, ":"))
		c := e.connectBare()
		assertContains(t, c.runCommand("sdk; tool; own"), "sdk\ntool\nown")
		assertContains(t, c.runScript("x", "a.sh", "tool"), "stdout:\ntool")
		assertNotContains(t, c.runCommand("cd "+e.home+"; cat sdk-1/share/.env sdk-1/notes bin/notes share/notes private/share/notes diary"), "CANARY")

		assertContains(t, c.runCommand("later"), "later is not installed")
		e.writeExecutables(e.home, files{"bin/later": "#!/bin/sh\necho installed"})
		assertContains(t, c.runCommand("later"), "stdout:\ninstalled")
	})
}

func TestSkillModulesAndPluginProgramsAreFound(t *testing.T) {
	t.Parallel()
	requireProgram(t, "python3")
	e := newTestEnv(t, files{
		"kit/.claude-plugin/plugin.json": `{"name": "kit"}`, "kit/scripts/top.py": "print('top script')",
		"kit/skills/x/SKILL.md": "X", "kit/skills/x/core/frames.py": "name = 'own module'", "kit/skills/x/scripts/office/a.py": "",
	})
	e.writeExecutables(e.skills, files{"kit/bin/kit-tool": "#!/bin/sh\necho plugin program"})
	c := e.connectWithDiscovery("--bare", "--skills", e.skills+"/kit")
	runWithSkill := func(command string) string {
		return c.getToolText("run_command", object{"skill": "x", "command": command})
	}
	assertContains(t, runWithSkill("python -c 'from core.frames import name; print(name)'; kit-tool"), "own module\nplugin program")
	assertContains(t, c.runScript("x", "scripts/top.py")+c.runScript("x", "kit-tool"), "top script", "plugin program")
	output := runWithSkill("python -c 'import office.a'") + c.runCommand("python -c 'import core.frames'")
	assertContains(t, output, "$CLAUDE_SKILL_DIR/scripts", "pass its name as skill")
	assertNotContains(t, output, "skillmcp setup")
}

func TestModuleInWorkspaceImportsInstalledPackage(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.requireNode()
	e.writeFiles(e.home+"/npm/node_modules/@scope/greeter", files{
		"package.json": `{"exports": {"./hello": {"import": "./a.mjs", "require": "./a.cjs"}}}`,
		"a.mjs":        "export default 'module'", "a.cjs": "module.exports = 'script'",
	})
	e.writeFiles(e.workspace, files{
		"a.mjs": "import a from '@scope/greeter/hello'; console.log(a, Object.keys((await import('os')).networkInterfaces()))",
		"a.cjs": "console.log(require('@scope/greeter/hello'))", "b.mjs": "import 'absent'",
	})
	e.variables = append(e.variables, "NODE_PATH="+e.home+"/npm/node_modules")
	assertContains(t, e.connectBare().runCommand("node a.mjs; node a.cjs; node b.mjs"), "module [ 'lo' ]\nscript", "Cannot find package 'absent'")
}

func TestTerminalAccessSuggestsStdin(t *testing.T) {
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, _ sandboxMode) {
		output := e.connectBare().runCommand(`python3 -c 'open("/dev/tty")'`)
		assertContains(t, output, "Pass the input in stdin")
		assertNotContains(t, output, "--allow-read")
	})
}
