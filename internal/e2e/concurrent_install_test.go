package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// runCommandsConcurrently runs the program once for each argument list in commands, in parallel. Each run must succeed.
func (e *testEnv) runCommandsConcurrently(commands [][]string) {
	var running sync.WaitGroup
	for _, args := range commands {
		running.Go(func() {
			out := e.runProgram(args...)
			if out.code != 0 {
				e.Errorf("%v: exit code %d: %s", args, out.code, out.stderr)
			}
		})
	}
	running.Wait()
}

func TestConcurrentInstallsPreserveAllEntries(t *testing.T) {
	t.Parallel()
	const count = 6
	for client, name := range map[string]string{"cursor": ".cursor/mcp.json", "codex": ".codex/config.toml"} {
		e := newTestEnv(t, nil)
		path := e.project + "/" + name
		buildCommand := func(command, prefix string, i int) []string {
			return []string{command, client, "--scope", "project", "--name", fmt.Sprint(prefix, i)}
		}
		var first, second [][]string
		for i := range count {
			first = append(first, buildCommand("install", "first-entry", i))
			second = append(second, buildCommand("uninstall", "first-entry", i), buildCommand("install", "second-entry", i))
		}
		e.runCommandsConcurrently(first)
		for i := range count {
			assertContains(t, e.readFile(path), fmt.Sprint("first-entry", i))
		}
		e.runCommandsConcurrently(second)
		for i := range count {
			assertContains(t, e.readFile(path), fmt.Sprint("second-entry", i))
		}
		assertNotContains(t, e.readFile(path), "first-entry")
		assertEqual(t, e.countPaths(e.project+"/*"), 1)
		assertEqual(t, e.countPaths(e.project+"/*/*"), 1)
	}
}

func TestConcurrentTrustCommandsPreserveAllProjects(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	var commands [][]string
	for i := range 6 {
		dir := fmt.Sprint(e.root, "/project", i)
		e.writeFiles(dir, files{"README.md": ""})
		commands = append(commands, []string{"trust", dir})
	}
	e.runCommandsConcurrently(commands)
	assertEqual(t, strings.Count(e.runExpectingSuccess("trust", "--list"), "\n"), len(commands))
}
