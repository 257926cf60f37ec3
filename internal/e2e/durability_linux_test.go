package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// runProgramWithStrace runs the program with args under strace with options, and returns the result and the trace.
func (e *testEnv) runProgramWithStrace(options []string, args ...string) (commandResult, string) {
	e.Helper()
	tracePath := e.root + "/trace"
	cmd := exec.Command(requireStrace(e), slices.Concat([]string{"-f", "-y", "-qq", "-s", "4096", "-o", tracePath}, options,
		[]string{programPath}, args)...)
	cmd.Dir, cmd.Env = e.project, e.variables
	out := e.runCommand(cmd)
	return out, e.readFile(tracePath)
}

// assertTraceOrder checks that trace matches each of patterns, in order.
func assertTraceOrder(t *testing.T, trace string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		match := regexp.MustCompile(pattern).FindStringIndex(trace)
		if match == nil {
			t.Fatalf("the trace does not match %s after the preceding patterns in %q", pattern, patterns)
		}
		trace = trace[match[1]:]
	}
}

func TestStoreSyncsContentBeforeWritingLock(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "A", "a/deep/er/notes.md": "Notes"})
	store := e.useStore("new/store")
	matchSync := func(pathPattern string) string { return `fsync\(\d+<` + pathPattern + `>` }
	for _, args := range [][]string{{"add", e.skills, "--yes"}, {"update", "--yes"}, {"sync"}} {
		if args[0] == "update" {
			e.writeFiles(e.skills, files{"a/SKILL.md": "B"})
		} else {
			requireNoError(t, os.RemoveAll(e.root+"/new"))
		}
		out, trace := e.runProgramWithStrace([]string{"-e", "trace=fsync,/^rename"}, args...)
		assertEqual(t, out.code, 0)
		version := filepath.Dir(filepath.Dir(e.assertAddedSkills("a")["a"]))
		laterSteps := []string{
			`rename.*/version", .*` + filepath.Base(version), matchSync(filepath.Dir(version)), matchSync(store + "/sources"),
			matchSync(store),
		}
		if args[0] != "sync" {
			settings := filepath.Dir(e.getUserLockPath())
			laterSteps = append(laterSteps, matchSync(settings+`/\.skillmcp-[^>]*`), `rename.*"skillmcp\.lock"`, matchSync(settings))
		}
		requireNoError(t, filepath.WalkDir(version, func(path string, _ fs.DirEntry, err error) error {
			assertTraceOrder(t, trace, append([]string{matchSync(`[^>]*/version` + strings.TrimPrefix(path, version))}, laterSteps...)...)
			return err
		}))
		if args[0] != "update" {
			assertTraceOrder(t, trace, matchSync(e.root+"/new"), matchSync(e.root), laterSteps[0])
		}
	}
}

func TestFailedSystemCallsPreserveState(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "Old"})
	store := e.useStore("store")
	e.runExpectingSuccess("trust")
	e.runExpectingSuccess("add", e.skills, "--yes", "--scope", "project")
	e.runExpectingSuccess("install", "claude-code", "--scope", "project")
	readState := func() string { return e.readFile(e.project+"/skillmcp.lock") + e.readFile(e.project+"/.mcp.json") }
	for i, injection := range []string{"fsync:error=EIO", "write:error=ENOSPC", "/^rename:error=ENOSPC", "/^rename:signal=KILL"} {
		e.writeFiles(e.skills, files{"a/SKILL.md": injection})
		for _, args := range [][]string{{"update", "--yes"}, {"install", "claude-code", "--name", fmt.Sprint("server", i)}} {
			args = append(args, "--scope", "project")
			oldState := readState()
			out, _ := e.runProgramWithStrace([]string{"-e", "inject=" + injection}, args...)
			assertEqual(t, out.code != 0, true)
			assertEqual(t, readState(), oldState)
			e.runExpectingSuccess("sync", "--check")

			e.runExpectingSuccess(args...)
			assertEqual(t, readState() != oldState, true)
			e.runExpectingSuccess("sync", "--check")
			assertEqual(t, e.countPaths(e.project+"/*"), 2)
			assertEqual(t, e.countPaths(store+"/skillmcp-staging"), 0)
		}
	}
}

func TestSignalKillsGitProcessesAndRemovesTemporaryFiles(t *testing.T) {
	t.Parallel()
	v := newUpdateFixture(t)
	pidPath := v.root + "/pids"
	// The fetch blocks in a grandchild process that ignores the signals, like an unresponsive transport helper.
	script := `#!/bin/sh
case "$*" in *" fetch "*)
  sh -c 'trap "" INT TERM HUP; sleep 60 & echo "[$PPID, $$, $!]" > %[1]s.new; mv %[1]s.new %[1]s; wait';;
esac
exec %s "$@"`
	v.writeFiles(v.root, files{"bin/git": fmt.Sprintf(script, pidPath, requireProgram(t, "git"))})
	requireNoError(t, os.Chmod(v.root+"/bin/git", 0o755))
	for signal, args := range map[syscall.Signal][]string{
		syscall.SIGINT: {"add", "team/kit", "--yes"}, syscall.SIGTERM: {"update", "--yes"}, syscall.SIGHUP: {"sync"},
	} {
		v.restoreOldVersion()
		if args[0] == "sync" {
			requireNoError(t, os.RemoveAll(v.store+"/sources"))
		}
		cmd := v.newCommand(args...)
		cmd.Env = append(cmd.Environ(), "PATH="+v.root+"/bin:/usr/bin:/bin")
		var stderr strings.Builder
		cmd.Stderr = &stderr
		requireNoError(t, cmd.Start())
		v.waitUntil(func() bool { return v.countPaths(pidPath) == 1 })
		pids := parseJSON[[]int](t, []byte(v.readFile(pidPath)))
		requireNoError(t, os.Remove(pidPath))
		assertEqual(t, len(pids), 3)

		requireNoError(t, cmd.Process.Signal(signal))
		assertEqual(t, fmt.Sprint(cmd.Wait()), "exit status 1")
		assertContains(t, stderr.String(), signal.String())
		v.waitUntil(func() bool { return !slices.ContainsFunc(pids, isProcessRunning) })
		assertEqual(t, v.countPaths(v.store+"/skillmcp-staging"), 0)
		v.runExpectingSuccess("sync")
		v.assertStoreIsConsistent(signal.String(), v.oldLock)
	}
}

// BenchmarkAddManyFiles measures add for 5,000 files, including fsync.
func BenchmarkAddManyFiles(b *testing.B) {
	contents := files{"a/SKILL.md": "A"}
	for i := range 5000 {
		contents[fmt.Sprintf("a/data/%d/%d.txt", i/5, i)] = strings.Repeat("x", 5000)
	}
	e := newTestEnv(b, contents)
	for i := 0; b.Loop(); i++ {
		e.useStore(fmt.Sprint("store", i))
		e.runExpectingSuccess("add", e.skills, "--yes", "--lock", fmt.Sprint(e.root, "/lock", i))
	}
}
