package e2e

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"skillmcp/internal/platformtest"
)

// daemonSkill starts a detached grandchild that keeps the output pipes open and whose parent exits. It writes the grandchild's PID
// to daemon.pid, and runs until the file resume exists.
var daemonSkill = files{
	"x/SKILL.md": "X",
	"x/a.py": `import os, subprocess, sys, time
os.chdir(os.environ["SKILLMCP_WORKSPACE"])
if len(sys.argv) > 1:
    daemon = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], stdout=sys.stdout, creationflags=subprocess.DETACHED_PROCESS)
    sys.exit(os.write(os.open("daemon.pid", os.O_CREAT | os.O_WRONLY), b"%d" % daemon.pid) == 0)
subprocess.run([sys.executable, __file__, "child"], check=True)
print("started")
while not os.path.exists("resume"):
    time.sleep(0.2)
`,
}

// openDaemon waits until the daemon of daemonSkill runs, and returns a function that reports whether it has exited.
func (e *testEnv) openDaemon() (hasExited func() bool) {
	e.Helper()
	var pid int
	e.waitUntil(func() bool {
		content, _ := os.ReadFile(e.workspace + "/daemon.pid")
		pid, _ = strconv.Atoi(string(content))
		return pid != 0
	})
	process, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, uint32(pid))
	requireNoError(e, err)
	e.Cleanup(func() {
		_ = windows.TerminateProcess(process, 1)
		_ = windows.CloseHandle(process)
	})
	hasExited = func() bool {
		event, _ := windows.WaitForSingleObject(process, 0)
		return event == windows.WAIT_OBJECT_0
	}
	assertEqual(e, hasExited(), false)
	return hasExited
}

func TestProcessTreeEndsWithItsRun(t *testing.T) {
	t.Parallel()
	for name, endRun := range map[string]func(*stdioServer){
		"script exit": func(s *stdioServer) { s.writeFiles(s.workspace, files{"resume": ""}) },
		"cancellation": func(s *stdioServer) {
			s.sendLine([]byte(`{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 99}}`))
		},
		"server exit": func(s *stdioServer) { requireNoError(s, s.in.Close()) },
		"server kill": func(s *stdioServer) { requireNoError(s, s.cmd.Process.Kill()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newTestEnv(t, daemonSkill)
			server, _ := e.startUnmanagedServer()
			server.startCall(99, "run_skill_script", object{"skill": "x", "script": "a.py"})
			server.discardOutput()
			hasExited := e.openDaemon()
			endRun(server)
			e.waitUntil(hasExited)
		})
	}
}

func TestStoppedJobEndsItsProcessTree(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, daemonSkill)
	c := e.connectBare()
	assertContains(t, c.callExpectingSuccess("run_command", object{"command": `python3 $CLAUDE_SKILL_DIR/a.py`, "skill": "x"}), "as job 1", "started")
	hasExited := e.openDaemon()
	assertContains(t, c.callExpectingSuccess("run_command", object{"job": "1", "stop": true}), "was stopped")
	assertEqual(t, hasExited(), true)
}

func TestMemoryLimitAppliesOnWindows(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, files{"x/SKILL.md": "X", "x/a.py": "import time\ndata = b'a' * (200 << 20)\ntime.sleep(60)"}).connectBare("--script-memory", "128")
	assertContains(t, c.runScriptExpectingError("x", "a.py"), "the memory limit of 128 MiB")
}

func TestArgumentsReachWindowsProgramsUnchanged(t *testing.T) {
	t.Parallel()
	args := []string{`C:\a\\b\`, `"q" 'r'`, "*", "{a,b}", "~", "@SKILL.md", "", "a\nb", "1&hostname", "%OS%", "^1", "表 示"}
	expected, err := json.Marshal(args)
	requireNoError(t, err)
	e := newTestEnv(t, files{
		"x/SKILL.md": "X", "x/a.sh": `printf '<%s>' "$@"`, "x/a.cmd": "@echo ran\r\n",
		"x/tools.yaml": `[{name: shim, description: D., schema: {properties: {a: {type: array}}}, command: [print-args, "{a}"]}]`,
	})
	e.requireNode()
	e.writeFiles(e.home+"/AppData/Roaming/npm", files{
		"print-args.cmd":                 `IF EXIST "%dp0%\node.exe" SET "_prog=node"` + "\r\n" + `"%_prog%"  "%dp0%\node_modules\print-args\cli.js" %*`,
		"node_modules/print-args/cli.js": "console.log(JSON.stringify(process.argv.slice(2)).replace('&', '\\\\u0026'))",
	})
	c := e.connectBare()
	assertEqual(t, extractStdout(c.callExpectingSuccess("run_skill_script", object{"skill": "x", "script": "a.sh", "args": args, "cwd": "skill"})),
		"<"+strings.Join(args, "><")+">")
	assertEqual(t, c.callExpectingSuccess("shim", object{"a": args}), string(expected))
	assertEqual(t, extractStdout(c.runScript("x", "a.cmd")), "ran")
	assertContains(t, c.runScriptExpectingError("x", "a.cmd", "1&hostname"), "cmd.exe would run its arguments as code")
	assertContains(t, c.runScriptExpectingError("x", "a.sh", strings.Repeat("a", 40_000)), "pass the data in a file or in stdin")
	assertEqual(t, extractStdout(c.runCommand("#"+strings.Repeat("a", 40_000)+"\necho '\\\\ 済'")), `\\ 済`)
}

func TestScriptsFindTheUsersWindowsPackages(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md": "!`cat ${CLAUDE_SKILL_DIR}/a.py`", "x/a.py": "import mine", "x/a.mjs": "import 'mine'",
		"x/site.py": "import sysconfig; print(sysconfig.get_path('purelib', 'nt_user'), end='')",
	})
	e.requireNode()
	userSite := e.runExpectingSuccess(e.buildBareArgs("run", "x", "site.py")...)
	requireNoError(t, os.Remove(e.skills+"/x/site.py"))
	assertContains(t, userSite, e.home+"/AppData/Roaming/Python/")
	e.writeFiles(userSite, files{"mine.py": "print('済')"})
	e.writeFiles(e.home+"/AppData/Roaming/npm", files{"node_modules/mine/index.js": "console.log('済')"})
	c := e.connectBare()
	assertEqual(t, extractStdout(c.runScript("x", "a.py"))+extractStdout(c.runScript("x", "a.mjs")), "済済")
	assertEqual(t, extractBody(c.loadSkill("x")), "import mine")
}

func TestPowerShellRunsScriptsAndInjectedCommands(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWine(t, "PowerShell, which does not run under it")
	c := newTestEnv(t, files{
		"x/SKILL.md": formatSkill("x", "!`Write-Output '済'` !`Test-Path ${CLAUDE_SKILL_DIR}/a.ps1` !`Get-Item missing`", "shell: powershell"),
		"x/a.ps1":    "Write-Output ([int]'済'[0]) $args[0]",
	}).connectBare()
	assertContains(t, extractBody(c.loadSkill("x")), "済 True [Command failed with exit status 1")
	assertContains(t, c.runScript("x", "a.ps1", "a; b"), "28168", "a; b")
}

func TestWindowsRunsNothingByDefault(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "!`echo r''an`", "x/a.sh": "echo ran", "x/tools.yaml": "[{name: mark, description: D., command: a.sh}]"})
	requireNoError(t, os.RemoveAll(e.system))
	c := e.connectBare()
	assertNotContains(t, c.listNames("tools/list"), "run_command", "install_packages", "mark")
	assertContains(t, string(c.sendRequest("tools/list", nil).Result), "Windows has no sandbox")
	assertContains(t, c.runScriptExpectingError("x", "a.sh"), "no sandbox", "sandbox: false")
	assertContains(t, c.loadSkill("x"), "not run, because no sandbox", "sandbox: false")
}

func TestGrantedHostsNeedASandbox(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/a.sh": "echo ran"})
	e.writeConfig("grants: [{skill: x, source: " + e.skills + ", hosts: [api.example.com], secrets: [TOKEN]}]")
	e.variables = append(e.variables, "TOKEN=secret-value")
	assertContains(t, e.connectBare().runScriptExpectingError("x", "a.sh"), "its grant has hosts", "--env")
}
