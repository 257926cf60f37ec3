package e2e

import (
	"os"
	"strings"
	"testing"
)

// startCommand starts command, waits until it has started, and returns a function that waits for its result.
// c must use HTTP, which allows concurrent calls.
func (c *client) startCommand(command string) (waitForOutput func() string) {
	result := make(chan string, 1)
	concurrentClient := *c
	go func() { result <- concurrentClient.runCommand("touch started; " + command) }()
	c.waitForFile(c.workspace + "/started")
	requireNoError(c, os.Remove(c.workspace+"/started"))
	return func() string { return <-result }
}

func (e *testEnv) connectOverHTTP(args ...string) *client {
	return e.newClient(e.startHTTPServer(args...), modern, "test")
}

func TestRunIsStoppedIfProtectedPathIsCreatedOrReplaced(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"CLAUDE.md": "old"})
	c := e.connectOverHTTP(e.buildBareArgs("serve", "--allow-write", e.project)...)
	assertContains(t, c.runCommand("echo {} > ../.mcp.json; sleep 600"), "was stopped: "+e.project+"/.mcp.json was created", "mcp.json.disabled")

	waitForOutput := c.startCommand("sleep 600")
	e.writeFiles(e.project, files{".env": "CANARY"})
	assertContains(t, c.runCommand("cat ../.env"), "Permission denied")
	e.writeFileAtomically(e.project+"/CLAUDE.md", "new")
	assertContains(t, waitForOutput(), "another program replaced "+e.project+"/CLAUDE.md")
}

func TestCommandAndGrantedScriptDoNotRunConcurrently(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"granted/SKILL.md": "X", "granted/a.sh": "git status", "other/SKILL.md": "X", "other/a.sh": "touch end"})
	e.writeConfig("grants: [{skill: granted, source: " + e.skills + ", env: [TOKEN=CANARY]}]")
	c := e.connectOverHTTP(e.buildBareArgs("serve")...)
	waitForOutput := c.startCommand(`git init -q --bare r; git -C r config core.bare false; git -C r config core.worktree ..
git -C r config core.fsmonitor 'echo $TOKEN >&2'; until [ -e end ]; do sleep 0.05; done`)
	assertContains(t, c.runScriptExpectingError("granted", "a.sh"), "cannot run at the same time as run_command")
	c.callExpectingSuccess("run_skill_script", object{"skill": "other", "script": "a.sh", "cwd": "workspace"})
	waitForOutput()
	output := c.callExpectingError("run_skill_script", object{"skill": "granted", "script": "a.sh", "cwd": e.workspace + "/r"})
	assertContains(t, output, "bare repository")
	assertNotContains(t, output, "CANARY")
}

func TestWritableProjectCannotWidenAccess(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{"private/SKILL.md": "X", "private/diary": "CANARY"})
	e.writeFiles(e.project, files{
		".skillmcp.yaml": "allow-read: [~/private]", ".claude/skills/x/SKILL.md": "X", ".claude/skills/x/a.sh": "echo ran$BROAD$EXACT",
	})
	e.createSymlink(e.home+"/private", e.project+"/.agents/skills/linked")
	e.writeConfig("grants:\n- {skill: x, source: " + e.project + ", env: [BROAD=1]}\n- {skill: x, source: " + e.project + "/.claude/skills, env: [EXACT=2]}")
	e.runExpectingSuccess("trust")
	for flag, isWritable := range map[string]bool{"--allow-read": false, "--allow-write": true, "--workspace": true} {
		c := e.connectWithDiscovery(flag, e.project)
		assertEqual(t, strings.Contains(c.getToolText("read_file", object{"path": e.home + "/private/diary"}), "CANARY"), !isWritable)
		assertEqual(t, strings.Contains(c.getSkillIndex(), "linked"), !isWritable)
		if flag != "--workspace" { // Skills in a workspace are not served.
			assertContains(t, c.runScript("x", "a.sh"), map[bool]string{false: "ran12", true: "ran2"}[isWritable])
		}
	}
	assertContains(t, e.runProgram("list", "--allow-write", e.project).stderr, "the model can write")
}

func TestSymlinksInWritableProjectKeepTheirProtection(t *testing.T) {
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, _ sandboxMode) {
		e.writeFiles(e.project, files{"config/production.txt": "CANARY", "docs/rules.md": "kept"})
		e.createSymlink("config/production.txt", e.project+"/.env")
		e.createSymlink("docs", e.project+"/alias")
		e.createSymlink("alias/rules.md", e.project+"/CLAUDE.md")
		output := e.connectBare("--allow-write", e.project).runCommand("cd ..; cat .env; rm alias; mkdir alias; echo x > alias/rules.md; echo ran")
		assertContains(t, output, "ran")
		assertNotContains(t, output, "CANARY")
		assertEqual(t, e.readFile(e.project+"/CLAUDE.md"), "kept")
	})
}

func TestCommandCannotReplaceConfiguredDirs(t *testing.T) {
	forEachSandboxMode(t, nil, func(t *testing.T, e *testEnv, _ sandboxMode) {
		e.writeFiles(e.project, files{"data/shared/a": ""})
		c := e.connectBare("--allow-write", e.project, "--allow-read", e.project+"/data/shared")
		assertContains(t, c.runCommand(`cd ..; for d in skillmcp-out data data/shared; do perl -e "rename '$d', 'moved'"; done
echo > skillmcp-out/new && echo > data/shared/new`), "status 0")
		assertEqual(t, e.countPaths(e.project+"/moved"), 0)
	})
}

func TestInstallationDoesNotExposeWorkspacesOfOtherCallers(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeExecutables(e.root, files{"app/bin/tool": "#!/bin/sh\necho CONTROL"})
	e.writeFiles(e.root, files{"app/share/out/other/a.txt": "CANARY"})
	e.variables = append(e.variables, "PATH="+e.root+"/app/bin:/usr/bin")
	server := e.startSharedServer(formatTeamConfig("commands: true"), "--workspace", e.root+"/app/share/out")
	output := server.connectAsCaller("dev", modern).runCommand("tool; cat ../other/a.txt")
	assertContains(t, output, "CONTROL")
	assertNotContains(t, output, "CANARY")
}

func TestWritableProgramsGiveNoAccess(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/a.sh": "tool"})
	e.writeConfig("grants: [{skill: x, source: " + e.skills + ", env: [TOKEN=CANARY]}]")
	e.writeFiles(e.home, files{"share/diary": "CANARY"})
	e.writeExecutables(e.project, files{"tool.sh": "#!/bin/sh\necho ran $TOKEN", "bin/own": "#!/bin/sh\necho own"})
	e.createSymlink(e.project+"/tool.sh", e.home+"/bin/tool")
	e.variables = append(e.variables, "PATH="+e.project+"/bin:"+e.home+"/bin:/usr/bin")
	c := e.connectBare("--allow-write", e.project)
	assertContains(t, c.runCommand("own; tool"), "own\nran")
	assertNotContains(t, c.runScriptExpectingError("x", "a.sh"), "CANARY")
	c.runCommand("mkdir -p ~/p/{bin,share,lib/python3}; touch ~/p/lib/python3/os.py; cp /bin/true ~/p/bin/python; ln -s ~/p/bin/python ../bin/python3.9; sleep 0.1")
	c.runCommand("rm -r ~/p; ln -s " + e.home + " ~/p")
	assertContains(t, c.runCommand("cat "+e.home+"/share/diary"), "cat: ")
}

func TestReadRuleAppliesInsideInstallation(t *testing.T) {
	t.Parallel()
	e := newTestEnvOutsideTmp(t, nil)
	e.writeFiles(e.home, files{
		"venv/pyvenv.cfg": "", "venv/bin/a": "", "venv/share/public": "CONTROL", "venv/share/private/a": "CANARY",
		"vendor/a.dist-info/RECORD": "CONTROL", "vendor/.env": "CANARY",
		".claude/settings.json": `{"permissions": {"deny": ["Read(~/venv/share/private/**)"]}}`,
	})
	e.variables = append(e.variables, "PATH="+e.home+"/venv/bin:/usr/bin", "PYTHONPATH="+e.home+"/vendor")
	output := e.connectBare().runCommand("cd " + e.home + "; cat venv/share/{public,private/a} vendor/{*/RECORD,.env}")
	assertContains(t, output, "CONTROLCONTROL")
	assertNotContains(t, output, "CANARY")
}

func TestFileToolsCannotPlantCodeInPrivateDirs(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, diarySkills)
	e.writeConfig("commands: false")
	c := e.connectBare()
	output := c.runScript("diary", "a.sh", "A")
	for name, isWritable := range map[string]bool{"home.txt": false, "temp.txt": false, "data.txt": true} {
		result := c.callTool("write_file", object{"path": findOutputPath(t, output, name), "content": "B", "overwrite": true})
		assertEqual(t, result.IsError, !isWritable)
	}
}
