package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"skillmcp/internal/sandbox/supervisor"
)

// forEachSandboxMode marks t as parallel, and runs test as root and unprivileged, with and without user namespaces.
func forEachSandboxMode(t *testing.T, skills files, test func(*testing.T, *testEnv, sandboxMode)) {
	t.Parallel()
	requireProgram(t, "python3")
	requireUserNamespaces(t)
	for _, m := range []sandboxMode{{true, true}, {true, false}, {false, true}, {false, false}} {
		t.Run(fmt.Sprint("root ", m.isRoot, " namespaces ", m.hasNamespaces), func(t *testing.T) {
			t.Parallel()
			test(t, m.newEnv(t, skills), m)
		})
	}
}

// newEnv returns a test environment that contains skills and runs the program in mode m.
func (m sandboxMode) newEnv(tb testing.TB, skills files) *testEnv {
	createEnv := newTestEnv
	if !m.isRoot {
		createEnv = newTestEnvOutsideTmp
	}
	e := createEnv(tb, skills)
	// Each prefix ends in exec, so that the server keeps the PID of the started process.
	const limit = `echo %d > /proc/sys/user/max_user_namespaces && exec %s "$@"`
	var prefix []string
	switch {
	case !m.hasNamespaces && m.isRoot:
		prefix = []string{"-Ur", "sh", "-c", fmt.Sprintf(limit, 0, ""), "sh"}
	case !m.hasNamespaces:
		prefix = []string{"-Ur", "sh", "-c", fmt.Sprintf(limit, 1, "unshare --map-user=1000 --map-group=1000"), "sh"}
	case m.isRoot && os.Getuid() != 0:
		prefix = []string{"-Ur"}
	}
	e.configureCommand = func(cmd *exec.Cmd) {
		if prefix != nil {
			cmd.Path = requireProgram(tb, "unshare")
			cmd.Args = append(append([]string{cmd.Path}, prefix...), cmd.Args...)
		}
		if !m.isRoot && os.Getuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobodyUID, Gid: nobodyUID}}
			changeOwnerToNobody(tb, filepath.Dir(e.root))
		}
	}
	return e
}

// daemonScript starts a daemon in a new session, and then sleeps for argv[1] seconds.
// The daemon holds a file lock while it runs.
const daemonScript = `import fcntl, os, sys, time
ready, said = os.pipe()
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        lock = open(os.environ["SKILLMCP_WORKSPACE"] + "/lock", "w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.write(said, b"x")
        time.sleep(600)
    os._exit(0)
os.read(ready, 1)
print("lingering")
time.sleep(int(sys.argv[1]))
`

// isDaemonRunning reports whether the daemon of daemonScript holds its file lock.
func (e *testEnv) isDaemonRunning() bool {
	lock, err := os.Open(e.workspace + "/lock")
	if err != nil {
		return false
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func TestScriptDescendantsAreKilledAfterRun(t *testing.T) {
	forEachSandboxMode(t, files{"x/SKILL.md": "X", "x/linger.py": daemonScript}, func(t *testing.T, e *testEnv, _ sandboxMode) {
		request := object{"skill": "x", "script": "linger.py", "args": []string{"600"}}
		server := e.startStdioServer(e.buildBareArgs("serve")...)
		c := e.newClient(server, modern, "test")
		assertContains(t, c.runScript("x", "linger.py", "0"), "lingering")
		assertEqual(t, e.isDaemonRunning(), false)

		assertContains(t, e.connectBare("--script-timeout", "3").callExpectingError("run_skill_script", request), "the time limit",
			"lingering", "--script-timeout")
		assertEqual(t, e.isDaemonRunning(), false)

		line, _ := c.encodeRequest("tools/call", object{"name": "run_skill_script", "arguments": request})
		server.sendLine(line)
		assertContains(t, string(server.readMessage().Params), `"progress":1`)
		c.waitForResult(e.isDaemonRunning)
		server.cancelCall(c.lastID)
		c.waitForResult(func() bool { return !e.isDaemonRunning() })
		server.allowsExtraOutput = true // further progress notifications may be pending

		e.variables = append(e.variables, "TMPDIR="+e.root) // a killed server does not remove its temporary directory
		killed := e.newCommand(e.buildBareArgs("run", "x", "linger.py", "600")...)
		requireNoError(t, killed.Start())
		c.waitForResult(e.isDaemonRunning)
		requireNoError(t, killed.Process.Kill())
		_ = killed.Wait()
		c.waitForResult(func() bool { return !e.isDaemonRunning() })
	})
}

// disableLandlockScript executes its arguments under a seccomp filter that fails landlock_create_ruleset
// with ENOSYS, like a kernel without Landlock.
const disableLandlockScript = `import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 + 38), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])`

func TestScriptsRequireOptOutWithoutLandlock(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md": "!`echo r''an`",
		"x/a.sh":     "echo ran $API_KEY",
		"x/slow.sh":  "sleep 600 & wait",
		"x/big.py":   "import time\nx = b'x' * (200 << 20)\ntime.sleep(600)",
	})
	e.variables = append(e.variables, "API_KEY=s3cret")
	e.configureCommand = func(cmd *exec.Cmd) {
		cmd.Path = requireProgram(t, "python3")
		cmd.Args = append([]string{cmd.Path, "-c", disableLandlockScript}, cmd.Args...)
	}
	c := e.connectBare()
	assertContains(t, c.runScriptExpectingError("x", "a.sh"), "does not support Landlock", "sandbox: false", "--no-sandbox")
	assertContains(t, e.runProgram(e.buildBareArgs("doctor")...).stdout, "no sandbox is available", "so no script runs")
	bundle := e.newClient(e.startStdioServer("mcpb", "--skills", e.skills, "--no-sandbox", "false"), modern, "test")
	assertContains(t, bundle.runScriptExpectingError("x", "a.sh"), `turn on "Run scripts without a sandbox"`)
	assertContains(t, extractBody(c.loadSkill("x")), "not run", "--no-sandbox", "`echo r''an`")

	e.writeFiles(e.project, files{".skillmcp.yaml": "sandbox: false"})
	e.runExpectingSuccess("trust")
	assertContains(t, e.runProgram(e.buildBareArgs("run", "x", "a.sh")...).stderr, "does not support Landlock")
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("run", "--no-sandbox", "x", "a.sh")...), "ran\n")
	e.writeConfig("sandbox: false")
	assertEqual(t, extractBody(e.connectBare().loadSkill("x")), "ran")
	assertContains(t, e.connectBare("--script-timeout", "1").runScriptExpectingError("x", "slow.sh"), "the time limit")
	requireProgram(t, "ps")
	assertContains(t, e.connectBare("--script-memory", "100").runScriptExpectingError("x", "big.py"), "the memory limit of 100 MiB was exceeded")

	e.writeFiles(e.system, files{"skillmcp/config.yaml": "sandbox: true"})
	assertContains(t, e.runProgram(e.buildBareArgs("run", "x", "a.sh")...).stderr, "the managed sandbox cannot be disabled")
}

func TestDoctorFailsIfKernelIgnoresLandlock(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	// With this filter, landlock_restrict_self reports success and does nothing.
	script := strings.NewReplacer("444", "446", "0x50000 + 38", "0x50000").Replace(disableLandlockScript)
	e.configureCommand = func(cmd *exec.Cmd) {
		cmd.Path = requireProgram(t, "python3")
		cmd.Args = append([]string{cmd.Path, "-c", script}, cmd.Args...)
	}
	assertContains(t, e.runExpectingFailure(e.buildBareArgs("doctor")...), "the sandbox did not prevent reading a file outside")
}

func TestPDFWorkerIsConfinedAndCrashFailsOneCall(t *testing.T) {
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, _ sandboxMode) {
		e.writeFiles(e.project, files{"long.pdf": buildSamplePDF(2000, 720, 720)})
		server := e.startStdioServer(e.buildBareArgs("serve")...)
		c := e.newClient(server, modern, "test")
		line, _ := c.encodeRequest("tools/call", object{"name": "pdf_to_images", "arguments": object{"pdf_path": "long.pdf"}})
		server.sendLine(line)
		reply := server.readMessage()
		for pid := range supervisor.WalkDescendants(server.cmd.Process.Pid) {
			if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.Contains(string(command), "pdf-worker") {
				assertContains(t, e.readFile(fmt.Sprintf("/proc/%d/status", pid)), "NoNewPrivs:\t1", "Seccomp:\t2",
					"CapEff:\t0000000000000000")
				requireNoError(t, syscall.Kill(pid, syscall.SIGKILL))
			}
		}
		for reply.Method != "" {
			reply = server.readMessage()
		}
		assertContains(t, string(reply.Result), "the renderer was killed", "try again")
		assertContains(t, c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "long.pdf", "pages": "2"}), "/long/page-0002.jpg")
	})
}

func TestFailedSandboxProbeIsRetried(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.writeFiles(e.project, files{"a.pdf": buildSamplePDF(1, 200, 50), ".env": "CANARY"})
	server := e.startStdioServer(e.buildBareArgs("serve", "--poll", "--exclude", "tool:run_command")...)
	c := e.newClient(server, modern, "test")
	c.loadSkill("probe")
	pid := server.cmd.Process.Pid
	var original unix.Rlimit
	requireNoError(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &original))
	// Raise the limit until the server can open the PDF, which requires fewer descriptors than the sandbox probe.
	result := ""
	for limit := uint64(3); limit < 100 && !strings.Contains(result, "sandbox") && !strings.Contains(result, "Page 1"); limit++ {
		requireNoError(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: original.Max}, nil))
		result = c.getToolText("read_file", object{"path": "a.pdf"})
	}
	assertContains(t, result, "the sandbox could not start", "too many open files")

	requireNoError(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &original, nil))
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "a.pdf"}), "Page 1")
	assertContains(t, c.runShell("cat .env"), "Permission denied")
}
