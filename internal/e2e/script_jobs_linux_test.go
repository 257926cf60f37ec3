package e2e

import "testing"

// assertLongScriptBecomesJob checks that Claude Desktop gets a script's output in two calls, also without run_command. It takes 45 s.
func assertLongScriptBecomesJob(t *testing.T) {
	t.Helper()
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/a.sh": "echo first; until [ -e resume ]; do sleep 0.5; done; echo second; exit 4"})
	c := e.newClient(e.startStdioServer(e.buildBareArgs("serve", "--exclude", "tool:run_command")...), legacy, "claude-ai")
	assertContains(t, c.callExpectingError("run_skill_script", object{"skill": "x", "script": "b.sh"}), `cannot run "b.sh" of the skill x`)
	output := c.callExpectingSuccess("run_skill_script", object{"skill": "x", "script": "a.sh", "cwd": "workspace", "job": ""})
	assertContains(t, output, "a.sh is still running", `Call run_skill_script with skill "x", script "a.sh" and job "1"`, "stdout:\nfirst")
	c.callExpectingSuccess("write_file", object{"path": "resume", "content": "x"})
	job := object{"skill": "x", "script": "a.sh", "job": "1"}
	assertContains(t, c.callExpectingError("run_skill_script", job), "a.sh ended with exit status 4", "stdout:\nsecond")
	assertContains(t, c.callExpectingError("run_skill_script", job), "there is no job")
}

// assertLongScriptReturnsFinalResult checks that the call of any other client lasts as long as the script. It takes 46 s.
func assertLongScriptReturnsFinalResult(t *testing.T) {
	t.Helper()
	c := newTestEnv(t, files{"x/SKILL.md": "X", "x/a.sh": "sleep 46; echo done"}).connectBare()
	assertContains(t, c.callExpectingSuccess("run_skill_script", object{"skill": "x", "script": "a.sh"}), "exit status 0", "stdout:\ndone")
}
