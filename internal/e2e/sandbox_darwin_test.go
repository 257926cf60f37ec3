package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// forEachSandboxMode marks t as parallel, and runs test in the only mode of Seatbelt.
func forEachSandboxMode(t *testing.T, skills files, test func(*testing.T, *testEnv, sandboxMode)) {
	t.Parallel()
	requireProgram(t, "python3")
	test(t, newTestEnv(t, skills), sandboxMode{})
}

func TestSystemProgramsRunWithoutErrorOutput(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.variables = append(e.variables, "PATH=/usr/bin:/bin:/opt/unused")
	c := e.connectBare()
	for _, command := range []string{
		"git --version", `touch "$(mktemp -d)/a"`, "zsh -c 'cat <<<text'",
		"python3 -c 'import mimetypes; mimetypes.init()'",
		"python3 -c 'import concurrent.futures as f; f.ProcessPoolExecutor().submit(abs, 1).result()'",
		"python3 -c 'from multiprocessing.shared_memory import SharedMemory; SharedMemory(create=True, size=1).unlink()'",
	} {
		assertNotContains(t, c.callExpectingSuccess("run_command", object{"command": command}), "stderr:")
	}
}

func TestNestedSandboxIsReported(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/a.sh": "true"})
	cmd := e.newCommand(e.buildBareArgs("run", "x", "a.sh")...)
	cmd.Path = "/usr/bin/sandbox-exec"
	cmd.Args = append([]string{cmd.Path, "-p", `(version 1) (allow default) (deny file-write* (literal "/unused"))`}, cmd.Args...)
	assertContains(t, e.runCommand(cmd).stderr, "inside another sandbox")
}

func TestRunWithHostsReachesOnlyProxy(t *testing.T) {
	forEachSandboxMode(t, guardSkills, func(t *testing.T, e *testEnv, _ sandboxMode) {
		server := httptest.NewServer(http.FileServer(http.Dir(e.skills)))
		t.Cleanup(server.Close)
		e.writeFiles(e.skills, files{"guards/get.sh": `curl -sSf "$1"`})
		grant := "grants: {skill: guards, source: " + e.skills + ", hosts: ['" + server.Listener.Addr().String() + "']}"
		e.writeFiles(e.system, files{"skillmcp/config.yaml": grant})
		assertContains(t, e.connectBare().runScript("guards", "get.sh", server.URL+"/other/SKILL.md"), "Other")
		for name, outcome := range runGuardProbes(e, "run_skill_script") {
			if strings.HasPrefix(name, "escape:") && outcome == "done" {
				t.Errorf("%s: %s", name, outcome)
			}
		}
	})
}
