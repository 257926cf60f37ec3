package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/fsnotify/fsnotify"
)

// updateFixture is a test environment with one source. The lock file pins its old version, and the remote contains its new version.
type updateFixture struct {
	*testEnv
	store            string
	oldLock, newLock string
}

func newUpdateFixture(t *testing.T) *updateFixture {
	v := &updateFixture{testEnv: newTestEnv(t, nil)}
	v.commitToRemote("kit", files{"a/SKILL.md": "Old", "a/big.txt": "small"})
	v.useStore("pristine")
	v.runExpectingSuccess("add", "team/kit", "--yes")
	v.oldLock = v.readFile(v.getUserLockPath())
	v.commitToRemote("kit", files{"a/SKILL.md": "New", "a/big.txt": strings.Repeat("x", 1<<20)})
	v.store = v.useStore("store")
	v.runExpectingSuccess("update", "--yes")
	v.newLock = v.readFile(v.getUserLockPath())
	v.restoreOldVersion()
	return v
}

func (v *updateFixture) restoreOldVersion() {
	requireNoError(v, os.RemoveAll(v.store))
	requireNoError(v, os.CopyFS(v.store, os.DirFS(v.root+"/pristine")))
	v.writeFileAtomically(v.getUserLockPath(), v.oldLock)
}

// assertStoreIsConsistent checks that the lock file equals an element of locks, and that the store contains every locked source.
// step identifies the preceding operation in the failure message.
func (v *updateFixture) assertStoreIsConsistent(step string, locks ...string) {
	v.Helper()
	lock := v.readFile(v.getUserLockPath())
	found := false
	for _, allowed := range locks {
		found = found || lock == allowed
	}
	if out := v.runProgram("sync", "--check"); !found || out.code != 0 {
		v.Errorf("after %s: %s%s\n%s", step, out.stdout, out.stderr, lock)
	}
}

func TestStoreIsConsistentAfterKillAtEachGitCall(t *testing.T) {
	t.Parallel()
	v := newUpdateFixture(t)
	v.writeFiles(v.root, files{
		"bin/git": fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *\"$KILL_AT\"*) kill -9 $PPID;; esac\nexec %s \"$@\"", requireProgram(t, "git")),
	})
	requireNoError(t, os.Chmod(v.root+"/bin/git", 0o755))
	for _, step := range []string{" init ", " fetch ", " rev-parse ", " cat-file --batch", " ls-tree "} {
		cmd := v.newCommand("update", "--yes")
		cmd.Env = append(cmd.Environ(), "PATH="+v.root+"/bin", "KILL_AT="+step)
		assertEqual(t, v.runCommand(cmd).code, -1)
		v.assertStoreIsConsistent(step, v.oldLock)
	}
	v.runExpectingSuccess("update", "--yes")
	v.assertStoreIsConsistent("the retry", v.newLock)
}

// killOnFileEvent runs the program with args, and kills it when a file whose name starts with prefix changes in dir.
func (v *updateFixture) killOnFileEvent(dir, prefix string, args ...string) {
	watcher, err := fsnotify.NewWatcher()
	requireNoError(v, err)
	requireNoError(v, watcher.Add(dir))
	cmd := v.newCommand(args...)
	requireNoError(v, cmd.Start())
	var watching sync.WaitGroup
	watching.Go(func() {
		for event := range watcher.Events {
			if strings.HasPrefix(filepath.Base(event.Name), prefix) {
				_ = cmd.Process.Kill() // the process may already have exited
			}
		}
	})
	_ = cmd.Wait()
	requireNoError(v, watcher.Close())
	watching.Wait()
}

func TestStoreIsConsistentAfterKillAtEachWrite(t *testing.T) {
	t.Parallel()
	v := newUpdateFixture(t)
	sourceDirs, _ := filepath.Glob(v.store + "/sources/*")
	settings := filepath.Dir(v.getUserLockPath())
	for _, step := range [][2]string{
		{v.store, "skillmcp-staging"}, {sourceDirs[0], ""}, {settings, ".skillmcp-"}, {settings, "skillmcp.lock"},
	} {
		v.restoreOldVersion()
		v.killOnFileEvent(step[0], step[1], "update", "--yes")
		v.assertStoreIsConsistent("update at "+step[0]+step[1], v.oldLock, v.newLock)
	}
	for _, step := range [][2]string{{settings, ".skillmcp-"}, {v.store + "/sources", ""}} {
		v.restoreOldVersion()
		v.killOnFileEvent(step[0], step[1], "remove", "kit")
		v.assertStoreIsConsistent("remove at "+step[0]+step[1], v.oldLock, "{\n  \"version\": 1,\n  \"sources\": []\n}\n")
	}
	v.restoreOldVersion()
	v.writeFiles(v.assertAddedSkills("a")["a"], files{"SKILL.md": "Tampered"})
	v.killOnFileEvent(sourceDirs[0], "", "sync")
	v.assertStoreIsConsistent("sync", v.oldLock)
	v.runExpectingSuccess("update", "--yes")
	v.assertStoreIsConsistent("the retry", v.newLock)
	assertEqual(t, v.countPaths(v.store+"/skillmcp-staging"), 0)
}

func TestFailedWritesPreserveState(t *testing.T) {
	t.Parallel()
	v := newUpdateFixture(t)
	// The file size limit, in blocks, simulates a full disk.
	for _, blocks := range []string{"0", "100"} {
		cmd := exec.Command("sh", "-c", `ulimit -f $0; exec "$@"`, blocks, programPath, "update", "--yes")
		cmd.Dir, cmd.Env = v.project, v.variables
		assertEqual(t, v.runCommand(cmd).code, 1)
		v.assertStoreIsConsistent(blocks+" blocks", v.oldLock)
	}
	cmd := exec.Command("sh", "-c", `ulimit -f 0; exec "$0" remove kit`, programPath)
	cmd.Dir, cmd.Env = v.project, v.variables
	assertContains(t, v.runCommand(cmd).stderr, "nothing has changed")
	v.assertStoreIsConsistent("remove", v.oldLock)
}

func TestStoreSupportsConcurrentCommandsAndLoads(t *testing.T) {
	t.Parallel()
	v := newUpdateFixture(t)
	c := v.connectWithDiscovery("--exclude", "bundled")
	assertEqual(t, extractBody(c.loadSkill("a")), "Old")
	var commands sync.WaitGroup
	commands.Go(func() { assertEqual(t, v.runProgram("update", "--yes").code, 0) })
	for _, name := range []string{"b", "c", "d"} {
		v.writeFiles(v.root, files{name + "/SKILL.md": name})
		commands.Go(func() { assertEqual(t, v.runProgram("add", "../"+name, "--yes").code, 0) })
	}
	c.waitForResult(func() bool {
		actual := extractBody(c.loadSkill("a"))
		if actual != "New" {
			assertEqual(t, actual, "Old")
		}
		return actual == "New"
	})
	commands.Wait()
	c.waitForSkills("b: b; c: c; d: d; a: New")
	v.writeFileAtomically(v.getUserLockPath(), v.oldLock) // simulate a git checkout of the old lock file
	c.waitForSkills("a: Old")
}
