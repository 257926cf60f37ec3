package e2e

import (
	"os/exec"
	"testing"
)

// newRootsEnv marks t as parallel, and returns a test environment whose project contains one skill.
// The server's working directory is the home directory.
func newRootsEnv(t *testing.T) *testEnv {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.project = e.root + "/案件 A"
	e.writeFiles(e.project, files{
		".claude/skills/local/SKILL.md": "In ${CLAUDE_PROJECT_DIR}", ".claude/skills/local/a.sh": "echo ran", "notes.txt": "Notes",
	})
	e.configureCommand = func(cmd *exec.Cmd) { cmd.Dir = e.home }
	return e
}

// formatRoots returns a roots/list result with a non-file URI, which the server must ignore, followed by paths.
func formatRoots(paths ...string) object {
	roots := []object{{"uri": "vscode-vfs://github/team/repository"}}
	for _, path := range paths {
		roots = append(roots, object{"uri": formatFileURL(path)})
	}
	return object{"roots": roots}
}

func (e *testEnv) connectWithRoots(revision string, flags ...string) (*stdioServer, *client) {
	server := e.startStdioServer(append([]string{"serve", "--exclude", "bundled"}, flags...)...)
	server.allowsExtraOutput = true
	c := (&client{
		testEnv: e, transport: server, revision: revision, name: "test", capabilities: object{"roots": object{"listChanged": true}},
	}).initializeSession()
	if revision == legacy {
		server.sendLine([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	return server, c
}

func TestRootIsUsedAsProject(t *testing.T) {
	e := newRootsEnv(t)
	roots := formatRoots(e.home, "/", e.root+"/missing", e.project)
	e.handleRequest = func(request message) object {
		assertEqual(t, request.Method, "roots/list")
		return object{"result": roots}
	}
	server, c := e.connectWithRoots(legacy)
	c.waitForResult(func() bool { return c.listNames("prompts/list") == "local" })
	assertEqual(t, extractBody(c.loadSkill("local")), "In "+e.project)
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "notes.txt"}), "Notes")
	assertContains(t, c.callExpectingSuccess("write_file", object{"path": "a.txt", "content": "A"}), e.project+"/skillmcp-out/a.txt")
	assertContains(t, c.runScriptExpectingError("local", "a.sh"), "not trusted")
	e.runExpectingSuccess("trust", e.project)
	c.waitForResult(func() bool {
		return !c.callTool("run_skill_script", object{"skill": "local", "script": "a.sh"}).IsError
	})

	e.writeFiles(e.root, files{"other/.claude/skills/second/SKILL.md": "Second"})
	for _, step := range []struct{ path, expectedNames string }{{e.root + "/other", "second"}, {e.home, ""}} {
		roots = formatRoots(step.path)
		server.sendLine([]byte(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`))
		c.waitForResult(func() bool { return c.listNames("prompts/list") == step.expectedNames })
		assertContains(t, c.callExpectingError("read_file", object{"path": e.project + "/notes.txt"}), "--allow-read")
	}
}

func TestRootsAreRequestedDuringFirstCall(t *testing.T) {
	e := newRootsEnv(t)
	_, c := e.connectWithRoots(modern)
	params := object{"name": "load_skill", "arguments": object{"name": "local"}}
	inputRequired := callMethod[struct {
		RequestState  string
		InputRequests map[string]struct{ Method string }
	}](c, "tools/call", params)
	assertEqual(t, inputRequired.InputRequests["roots"].Method, "roots/list")
	params["requestState"] = inputRequired.RequestState
	params["inputResponses"] = object{"roots": formatRoots(e.project)}
	assertEqual(t, extractBody(callMethod[toolResult](c, "tools/call", params).Content[0].Text), "In "+e.project)
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "notes.txt"}), "Notes")
}

func TestRootsAreNotRequestedIfProjectIsSet(t *testing.T) {
	e := newRootsEnv(t)
	e.handleRequest = func(request message) object {
		t.Errorf("the server sent %s", request.Method)
		return object{"result": formatRoots()}
	}
	for _, revision := range []string{legacy, modern} {
		_, c := e.connectWithRoots(revision, "--project", e.project)
		assertEqual(t, extractBody(c.loadSkill("local")), "In "+e.project)
	}
}

func TestServerContinuesIfRootsRequestFails(t *testing.T) {
	e := newRootsEnv(t)
	e.handleRequest = func(message) object { return object{"error": object{"code": -32601, "message": "unknown"}} }
	_, c := e.connectWithRoots(legacy)
	assertContains(t, c.callExpectingSuccess("list_files", nil), e.home+"/skillmcp-out")

	server, c := e.connectWithRoots(legacy)
	assertEqual(t, server.readMessage().Method, "roots/list")
	assertContains(t, c.callExpectingSuccess("list_files", nil), e.home+"/skillmcp-out")
}
