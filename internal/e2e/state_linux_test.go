package e2e

import (
	"strings"
	"testing"
)

func TestPrivateFilesPersistAndAreReadable(t *testing.T) {
	forEachSandboxMode(t, diarySkills, func(t *testing.T, e *testEnv, _ sandboxMode) {
		c := e.connectBare()
		output := c.runScript("diary", "a.sh", "A")
		assertContains(t, output, "A,A,A,A,", "deleted when the server stops", "/home/.config/diary/log")
		for _, name := range []string{"home.txt", "data.txt", "temp.txt"} {
			assertEqual(t, c.callExpectingSuccess("read_file", object{"path": findOutputPath(t, output, name)}), "A")
		}
		dataDir := strings.TrimSuffix(findOutputPath(t, output, "data.txt"), "/data.txt")
		assertEqual(t, extractBody(c.loadSkill("diary")), dataDir+" A")
		assertContains(t, c.callExpectingSuccess("run_command", object{"skill": "diary", "command": "bash $CLAUDE_SKILL_DIR/a.sh B"}), "AB,AB,AB,AB,")
		assertContains(t, c.runScript("other", "a.sh", "C"), "C,C,C,ABC,")
		assertContains(t, e.connectBare().runScript("diary", "a.sh", "D"), "ABD,ABD,ABD,D,")
	})
}

func TestModelCannotChangePrivateFilesOfGrantedSkill(t *testing.T) {
	forEachSandboxMode(t, diarySkills, func(t *testing.T, e *testEnv, _ sandboxMode) {
		e.writeConfig("grants: [{skill: diary, source: " + e.skills + ", env: [TOKEN=CANARY]}]")
		e.writeFiles(e.home, files{".local/state/keep": ""})
		c := e.connectBare("--allow-read", e.home+"/.local")
		output := c.runScript("diary", "a.sh", "A")
		for _, name := range []string{"home.txt", "data.txt", "temp.txt"} {
			path := findOutputPath(t, output, name)
			assertEqual(t, c.callExpectingSuccess("read_file", object{"path": path}), "A")
			c.callExpectingError("write_file", object{"path": path, "content": "B", "append": true})
			c.callExpectingError("run_command", object{"skill": "diary", "command": "cat " + path + " || printf B >> " + path})
		}
		hiddenPath := strings.Replace(findOutputPath(t, output, "home.txt"), "home.txt", ".config/diary/log", 1)
		assertContains(t, c.callExpectingError("read_file", object{"path": hiddenPath}), "may contain a credential")
		assertContains(t, c.callExpectingSuccess("run_command", object{"skill": "diary", "command": "bash $CLAUDE_SKILL_DIR/a.sh B$TOKEN"}), "\nB,B,B,B,")
		assertContains(t, c.runScript("diary", "a.sh", "C"), "AC,AC,AC,AC,")
	})
}

func TestCallersHaveSeparatePrivateFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, diarySkills)
	server := e.startSharedServer(formatTeamConfig("commands: true"), "--workspace", e.root+"/out")
	owner := server.connectAsCaller("dev", modern)
	other := server.connectAsCaller("hr", modern)
	output := owner.runScript("diary", "a.sh", "CANARY")
	assertContains(t, other.runScript("diary", "a.sh", "B"), "\nB,B,B,B,")
	for _, name := range []string{"home.txt", "data.txt", "temp.txt"} {
		path := findOutputPath(t, output, name)
		assertNotContains(t, other.callExpectingError("read_file", object{"path": path})+other.runCommand("cat "+path), "CANARY")
		other.callExpectingError("write_file", object{"path": path, "content": "", "remove": true})
		assertEqual(t, owner.callExpectingSuccess("read_file", object{"path": path}), "CANARY")
	}
}

func TestSymlinksInPrivateDirsExposeNothing(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{"diary": "CANARY", "docs/a.txt": "CONTROL", "docs/.env": "CANARY", "victim/keep": ""})
	c := e.connectBare("--allow-read", e.home+"/docs")
	tempDir := strings.TrimSuffix(findOutputPath(t, c.runCommand("touch /tmp/a; ln -s "+e.home+"/{diary,docs/.env,docs/a.txt} /tmp; mv /tmp/.env /tmp/env"), "a"), "/a")
	for _, name := range []string{"diary", "env"} {
		assertNotContains(t, c.callExpectingError("read_file", object{"path": tempDir + "/" + name}), "CANARY")
		c.callExpectingError("write_file", object{"path": tempDir + "/" + name, "content": "x", "overwrite": true})
	}
	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "/tmp/a.txt"}), "CONTROL")
	// The server creates ~/work/b for the second server, and must not follow this symlink.
	c.runCommand("ln -s " + e.home + "/victim ~/work")
	e.writeFiles(e.home, files{"work/b/c": ""})
	assertContains(t, e.connectBare("--allow-read", e.home+"/work/b").runCommand("echo ran"), "ran")
	assertEqual(t, e.countPaths(e.home+"/victim/*"), 1)
}

func TestStateSizeIsLimitedWithoutDeletingFiles(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, nil).connectBare("--state-size", "1")
	assertContains(t, c.runCommand("head -c 2000000 /dev/zero > ~/big; sleep 600"), "was stopped: the limit of 1 MiB", "skillmcp state --clear")
	assertContains(t, c.runCommand("wc -c < ~/big; head -c 2000000 /dev/zero > ~/more"), "2000000", "more (4 KiB)")
	assertNotContains(t, c.runCommand("rm ~/big"), "limit")
	assertContains(t, c.runCommand("head -c 500000 /dev/zero > ~/more"), "status 0")
}

func TestScriptRunsIfStateDirIsNotWritable(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, diarySkills)
	e.writeFiles(e.home, files{".local/state": "a file"})
	c := e.connectBare()
	c.runScript("diary", "a.sh", "A")
	assertContains(t, c.runScript("diary", "a.sh", "B"), "AB,AB,AB,AB,", "deleted when the server stops")
}
