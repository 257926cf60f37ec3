package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

type usageReport struct {
	Skills []struct {
		Name                          string
		Loads, Runs, Failures, Denied int
	}
	NeverLoaded []string `json:"never_loaded"`
}

func buildUsageSkills() files {
	return files{
		"tea/SKILL.md": formatSkill("tea", "Brew."), "tea/scripts/brew.sh": "exit $1\n",
		"pay/SKILL.md": formatSkill("pay", "Pay."), "idle/SKILL.md": formatSkill("idle", "Wait."),
	}
}

// useSkills sends requests whose arguments contain the word PRIVATE.
func (c *client) useSkills() {
	c.callExpectingSuccess("load_skill", object{"name": "tea", "arguments": "PRIVATE"})
	c.readResource("skill://tea/SKILL.md")
	c.callExpectingSuccess("run_skill_script", object{"skill": "tea", "script": "scripts/brew.sh", "args": []string{"0", "PRIVATE"}})
	c.callExpectingError("run_skill_script", object{"skill": "tea", "script": "scripts/brew.sh", "args": []string{"3"}})
	c.callExpectingError("run_command", object{"skill": "tea", "command": "echo PRIVATE; exit 4"})
	c.callExpectingError("load_skill", object{"name": "pay"})
	c.callExpectingError("load_skill", object{"name": "/請求書"})
	c.callExpectingError("load_skill", object{"name": "invoice PRIVATE"})
	c.callExpectingInvalidParams("prompts/get", object{"name": "receipt"})
	c.callExpectingSuccess("search_skills", object{"query": "zeppelin"})
}

func (e *testEnv) assertUsage(log string, args ...string) {
	e.Helper()
	assertContains(e, log, `"exit_status":3`, `"exit_status":4`, `"name":"請求書"`, `"name":"receipt"`)
	assertNotContains(e, log, "PRIVATE")
	report := parseJSON[usageReport](e, []byte(e.runExpectingSuccess(e.buildBareArgs("usage", append(args, "--json")...)...)))
	assertEqual(e, len(report.Skills), 2)
	for _, skill := range report.Skills {
		expected := map[string][4]int{"tea": {2, 3, 2, 0}, "pay": {0, 0, 0, 1}}[skill.Name]
		assertEqual(e, [4]int{skill.Loads, skill.Runs, skill.Failures, skill.Denied}, expected)
	}
	assertContains(e, strings.Join(report.NeverLoaded, " "), "idle")
}

// waitForRecordedLoad waits until "skillmcp usage" reports one load of the skill called name.
func (e *testEnv) waitForRecordedLoad(name string) {
	e.Helper()
	e.waitUntil(func() bool {
		for _, skill := range parseJSON[usageReport](e, []byte(e.runExpectingSuccess("usage", "--json"))).Skills {
			if skill.Name == name {
				return skill.Loads == 1
			}
		}
		return false
	})
}

// runSession starts a personal server, passes its client to use, and waits until the server has closed its output.
func (e *testEnv) runSession(use func(*client)) {
	server := e.startStdioServer(e.buildBareArgs("serve")...)
	use(e.newClient(server, modern, "test"))
	requireNoError(e, server.in.Close())
	_, err := io.ReadAll(server.out)
	requireNoError(e, err)
}

func TestPersonalServerRecordsUsage(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, buildUsageSkills())
	logPath := e.root + "/state/" + selectByOS("skillmcp", "skillmcp-state", "skillmcp-state") + "/usage.jsonl"
	e.variables = append(e.variables, "XDG_STATE_HOME="+e.root+"/state")
	e.writeConfig("deny: [pay]\nallow-read: [" + e.root + "/state]\n")
	e.writeFiles(e.project, files{".skillmcp.yaml": "log-searches: true\n"})
	e.runProgram(e.buildBareArgs("doctor")...)
	e.runExpectingSuccess(e.buildBareArgs("show", "tea")...)
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("usage")...), "No load, run or search is recorded.")

	e.runSession((*client).useSkills)
	log := e.readFile(logPath)
	e.assertUsage(log)
	assertNotContains(t, log, "zeppelin")
	info, err := os.Stat(logPath)
	requireNoError(t, err)
	assertEqual(t, info.Mode().Perm(), selectByOS[os.FileMode](0o600, 0o600, 0o666))

	e.writeConfig("usage-log: false\nallow-read: [" + e.root + "/state]\n")
	e.runSession(func(c *client) {
		c.loadSkill("tea")
		assertNotContains(t, c.callExpectingError("read_file", object{"path": logPath}), "exit_status")
		assertNotContains(t, c.getToolText("search_documents", object{"query": "tea", "dir_path": filepath.Dir(logPath)}), "exit_status")
		if !platformtest.IsWindows { // Only the sandbox hides a file from a command.
			assertNotContains(t, c.callExpectingError("run_command", object{"command": "cat " + logPath}), "exit_status")
		}
	})
	assertEqual(t, e.readFile(logPath), log)
}

func TestUsageReadsAuditLogOfSharedServer(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWindows(t, "sandbox")
	e := newTestEnv(t, buildUsageSkills())
	settings := formatTeamConfig("commands: true\nlog-searches: true\nrules: [{deny: [pay]}]\n")
	e.startSharedServer(settings, "--workspace", e.root+"/work").connectAsCaller("dev", modern).useSkills()
	logPath := e.root + "/audit.log"
	e.assertUsage(e.readFile(logPath), logPath)
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("usage", logPath)...),
		"scripts/brew.sh 1", "Never loaded in this period: 2 of 3", "1  請求書", "1  zeppelin")
	assertEqual(t, e.countPaths(e.getStateDir()+"/usage*"), 0)
	assertContains(t, e.runExpectingFailure("usage", e.getServerConfigPath()), "no line is an event")
}

func TestUsageLogHasCommitOfAddedSkill(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.variables = append(e.variables, "PATH="+filepath.Dir(requireProgram(e, "git")))
	e.commitFiles(e.root+"/team", buildUsageSkills())
	e.runExpectingSuccess("add", e.root+"/team", "--yes")
	e.connectWithDiscovery().loadSkill("tea")
	commit := strings.TrimSpace(e.readFile(e.root + "/team/.git/refs/heads/main"))
	e.waitForRecordedLoad("tea")
	assertContains(t, e.runExpectingSuccess("usage", "--json"), `"commit": "`+commit+`"`)
}

func TestUsageDoesNotCountRefusalsAsFailures(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"manual/SKILL.md": "---\ndisable-model-invocation: true\n---\nM", "tea/SKILL.md": "T",
		"p/.claude-plugin/plugin.json": `{"name": "p"}`, "p/skills/report/SKILL.md": "P",
		"q/.claude-plugin/plugin.json": `{"name": "q"}`, "q/skills/report/SKILL.md": "Q",
	})
	e.writeFiles(e.home, files{".claude/settings.json": `{"permissions": {"deny": ["Bash(rm *)"]}}`})
	e.runSession(func(c *client) {
		for _, name := range []string{"manual", "report", "先月の給与を計算してください"} {
			c.callExpectingError("load_skill", object{"name": name})
		}
		c.callExpectingError("run_command", object{"skill": "tea", "command": "rm notes.txt"})
	})
	output := e.runExpectingSuccess(e.buildBareArgs("usage", "--json")...)
	report := parseJSON[usageReport](e, []byte(output))
	assertEqual(t, strings.Join(report.NeverLoaded, " "), "manual p:report q:report tea")
	assertEqual(t, len(report.Skills), 2)
	for _, skill := range report.Skills {
		assertEqual(t, [2]int{skill.Failures, skill.Denied}, [2]int{0, 1})
	}
	assertContains(t, output, `"text": "report"`)
	assertNotContains(t, output, "給与")
}
