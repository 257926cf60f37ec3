package e2e

import (
	"crypto/rand"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestCommandToolIsListedOnlyWhereItIsEnabled(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		config   string
		flags    []string
		expected string // the cause, or "" if the tool is enabled
	}{
		{"version: 1", nil, ""},
		{"shell: false", nil, "shell: false"},
		{"commands: false", nil, "commands: false"},
		{"sandbox: false", nil, "commands: true"},
		{"sandbox: false\ncommands: true", nil, ""},
		{"version: 1", []string{"--exclude", "claude-code"}, "the client's own shell"},
	} {
		e := newTestEnv(t, files{"x/SKILL.md": "```sh\nls\n```"})
		e.writeConfig(test.config)
		c := e.connectBare(test.flags...)
		isEnabled := test.expected == ""
		assertEqual(t, strings.Contains(c.listNames("tools/list"), "run_command"), isEnabled)
		assertEqual(t, strings.Contains(c.loadSkill("x"), "run_command"), isEnabled)
		result := c.callTool("run_command", object{"command": ":"})
		assertEqual(t, result.IsError, !isEnabled)
		assertContains(t, result.Content[0].Text, test.expected)
	}
}

func TestCommandHasPrivateLoopbackAndTmpWhereNamespacesExist(t *testing.T) {
	const serverCommand = `python3 -m http.server 8000 2>/dev/null >&2 &
for i in $(seq 300); do python3 -c 'import urllib.request as r; print(r.urlopen("http://localhost:8000/a").read())' 2>/dev/null && break; sleep 0.1; done`
	name := "/tmp/" + rand.Text()
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, m sandboxMode) {
		c := e.connectBare()
		tools := string(c.sendRequest("tools/list", nil).Result)
		assertEqual(t, strings.Contains(tools, "no localhost and no private /tmp: use $TMPDIR"), !m.hasNamespaces)
		output := c.runCommand("echo saved > " + name)
		_, err := os.Stat(name)
		assertEqual(t, os.IsNotExist(err), true)
		if !m.hasNamespaces {
			assertContains(t, output, "Use $TMPDIR")
			assertNotContains(t, output, "--allow-read")
			return
		}
		assertContains(t, c.callExpectingSuccess("read_file", object{"path": name}), "saved")
		c.callExpectingSuccess("edit_file", object{"path": name, "old_text": "saved", "new_text": "edited"})
		c.callExpectingSuccess("write_file", object{"path": name + ".d/.rc", "content": "written"})
		realPath := findOutputPath(t, output, name[len("/tmp/"):])
		assertContains(t, c.runCommand("cat "+name+" "+realPath+" "+name+".d/.rc; find /tmp >/dev/null"), "status 0", "edited\nedited\nwritten")
		assertContains(t, c.runCommand("echo served > a; "+serverCommand), "served")
		assertContains(t, c.runCommand(": < /dev/tcp/127.0.0.1/8000"), "Start the server and its client in one command")
	})
}

func TestFileToolsAndCommandsAgreeOnVariables(t *testing.T) {
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, _ sandboxMode) {
		c := e.connectBare()
		c.callExpectingSuccess("write_file", object{"path": "$TMPDIR/a.txt", "content": "written"})
		assertContains(t, c.runCommand("cat $TMPDIR/a.txt; echo > ~/b.txt"), "written")
		assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "${TMPDIR}/a.txt"}), "written")
		assertContains(t, c.callExpectingError("write_file", object{"path": "$CLAUDE_PLUGIN_DATA/a.txt", "content": ""}), "shell variable")
		for _, path := range []string{"~/b.txt", "/tmp/missing.txt"} {
			assertNotContains(t, c.callExpectingError("read_file", object{"path": path}), "--allow-read")
		}
	})
}

func TestCommandExplainsRestrictionsOfRepositoriesAndSecretNames(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.commitFiles(e.project, files{"a.txt": "a"})
	c := e.connectBare("--allow-write", e.project)
	assertContains(t, c.runCommand("cd ..; echo b > a.txt; git add a.txt"), "Git can read this repository, but cannot change it")
	assertContains(t, c.runCommand("git init -q r; echo > cert.pem"), "A repository in $TMPDIR", "cert.pem has the name of a secret file")
}

func TestCommandChangesWritableProjectButNotItsProtectedFiles(t *testing.T) {
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, m sandboxMode) {
		protectedFiles := files{".env": "SECRET", ".claude/settings.json": "{}", "docs/rules.md": "kept", "lib/AGENTS.md": "kept"}
		e.commitFiles(e.project, files{"top.txt": "old", "src/a.txt": "old"})
		e.writeFiles(e.project, protectedFiles)
		e.createSymlink("docs/rules.md", e.project+"/CLAUDE.md")
		runInProject := func(c *client, command string) string {
			return c.getToolText("run_command", object{"command": command, "cwd": "project"})
		}
		assertContains(t, runInProject(e.connectBare(), "echo new > src/a.txt"), "--allow-write "+e.project+"/src")

		c := e.connectBare("--allow-write", e.project)
		assertContains(t, runInProject(c, "sed -i s/old/new/ src/a.txt && echo new > top.txt && git status -s"),
			"status 0", " M src/a.txt", " M top.txt", "- "+e.project+"/src/a.txt")
		output := runInProject(c, `for f in .env .claude/settings.json CLAUDE.md docs/rules.md lib/AGENTS.md .git/HEAD .git/refs/x .git/hooks/x; do
			chmod 777 $f; echo x > $f; rm -f $f; perl -e "rename q(${f%/*}), q(moved)"; done; mkdir src/.vscode; cat .env`)
		assertNotContains(t, output, "SECRET")
		assertContains(t, output, "renamed to vscode.disabled")
		for name, content := range protectedFiles {
			assertEqual(t, e.readFile(e.project+"/"+name), content)
		}
		assertContains(t, e.readFile(e.project+"/.git/HEAD"), "ref: ")
		assertEqual(t, e.countPaths(e.project+"/.git/*/x")+e.countPaths(e.project+"/moved"), 0)
		output = runInProject(c, "echo new > new.txt")
		assertEqual(t, strings.Contains(output, "use write_file"), !m.hasNamespaces)
	})
}

// The servers run concurrently, because each first call takes 45 s.
func TestLongCommandBecomesJobExceptOnSharedServer(t *testing.T) {
	t.Parallel()
	const command = "echo first; mkdir .git; until [ -e resume ]; do sleep 0.2; done; echo second; echo > made; exit 4"
	startJob := func(c *client) object {
		output := c.callExpectingSuccess("run_command", object{"command": command})
		assertContains(t, output, "still running", "stdout:\nfirst")
		return object{"job": regexp.MustCompile(`as job (\d+)`).FindStringSubmatch(output)[1]}
	}
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { assertLongScriptBecomesJob(t) })
	group.Go(func() { assertLongScriptReturnsFinalResult(t) })
	group.Go(func() {
		c := newTestEnv(t, nil).connectBare()
		job := startJob(c)
		assertContains(t, c.runCommand("echo other; touch resume"), "other")
		output := c.callExpectingError("run_command", job)
		assertContains(t, output, "exit status 4", "stdout:\nsecond", c.workspace+"/made")
		assertContains(t, c.callExpectingError("run_command", job), "there is no job")
	})
	group.Go(func() {
		c := newTestEnv(t, nil).connectBare()
		job := startJob(c)
		job["stop"] = true
		assertContains(t, c.callExpectingSuccess("run_command", job), "was stopped", "renamed to git.disabled")
	})
	group.Go(func() {
		e := newTestEnv(t, nil)
		server, c := e.startUnmanagedServer()
		startJob(c)
		descendants := server.listDescendants()
		requireNoError(t, server.in.Close())
		assertEqual(t, server.waitForExit(), 0)
		e.waitUntil(func() bool { return !slices.ContainsFunc(descendants, isProcessRunning) })
		assertEqual(t, e.countPaths(e.workspace+"/git.disabled")-e.countPaths(e.getTempDir()+"/*"), 1)
	})
	e := newTestEnv(t, nil)
	c := e.startSharedServer(formatTeamConfig("commands: true"), "--workspace", e.root+"/out").connectAsCaller("dev", modern)
	assertContains(t, c.callExpectingError("run_command", object{"command": command}), "the time limit of 45 s", "first", "has no jobs")
}
