package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

func TestBatchGetsOneResponseForEachRequest(t *testing.T) {
	t.Parallel()
	const revision = "2025-03-26"
	const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	const batch = `[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"load_skill","arguments":{"name":"x"}}},` + notification +
		`,{"jsonrpc":"2.0","id":"b","method":"none"},7,{"jsonrpc":"2.0","id":3,"method":"initialize"}]`
	checkResponses := func(data string) {
		outcomes := map[string]string{}
		for _, response := range parseJSON[[]message](t, []byte(data)) {
			outcomes[string(response.ID)] = fmt.Sprint(strings.Contains(string(response.Result), "Body"))
			if response.Error != nil {
				outcomes[string(response.ID)] = fmt.Sprint(response.Error.Code)
			}
		}
		assertEqual(t, fmt.Sprint(outcomes), `map[:-32600 "b":-32601 1:true 3:-32600]`)
	}
	e := newTestEnv(t, oneSkill)
	stdio := e.startStdioServer(e.buildBareArgs("serve")...)
	e.newClient(stdio, revision, "test")
	stdio.sendLine([]byte("[" + notification + "]"))
	stdio.sendLine([]byte(batch))
	line, err := stdio.out.ReadString('\n')
	requireNoError(t, err)
	checkResponses(line)

	personal := e.startHTTPServer(e.buildBareArgs("serve")...)
	shared := e.startSharedServer(formatTeamConfig("")).cloneWithToken(formatToken("dev"))
	for _, server := range []*httpServer{personal, shared} {
		e.newClient(server, revision, "test")
		checkResponses(server.sendHTTPRequest(http.MethodPost, []byte(batch), nil).body)
		assertEqual(t, server.sendHTTPRequest(http.MethodPost, []byte("["+notification+"]"), nil).status, http.StatusAccepted)
		assertEqual(t, server.sendHTTPRequest(http.MethodPost, []byte("[]"), nil).status, http.StatusBadRequest)
	}
	assertEqual(t, personal.sendHTTPRequest(http.MethodPost, []byte(batch), http.Header{"Mcp-Session-Id": {"expired"}}).status, http.StatusNotFound)
}

func TestSharedServerCancelsOnlyTheRequestOfTheSameClient(t *testing.T) {
	t.Parallel()
	const script = `cd "$SKILLMCP_WORKSPACE"; touch "started-$1"; until [ -e finish ]; do sleep 0.05; done; echo finished`
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/wait.sh": script})
	server := e.startSharedServer(formatTeamConfig("scripts: true"), "--workspace", e.root+"/workspaces")
	startScript := func(name string) (*client, chan httpResponse) {
		c := server.connectAsCaller("dev", legacy)
		responses := make(chan httpResponse, 1)
		line, header := c.encodeRequest("tools/call", object{
			"name": "run_skill_script", "arguments": object{"skill": "x", "script": "wait.sh", "args": []string{name}},
		})
		go func() { responses <- c.transport.(*httpServer).sendHTTPRequest(http.MethodPost, line, header) }()
		e.waitUntil(func() bool { return e.countPaths(e.root+"/workspaces/*/started-"+name) == 1 })
		return c, responses
	}
	canceled, canceledResponses := startScript("a")
	other, otherResponses := startScript("b")
	assertEqual(t, canceled.lastID, other.lastID)
	cancellation := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, canceled.lastID)
	otherCaller := other.transport.(*httpServer).cloneWithToken(formatToken("ci"))
	otherCaller.sendHTTPRequest(http.MethodPost, cancellation, nil)
	assertEqual(t, canceled.transport.(*httpServer).sendHTTPRequest(http.MethodPost, cancellation, nil).status, http.StatusAccepted)
	response := <-canceledResponses
	assertEqual(t, response.header.Get("Content-Type"), "text/event-stream")
	assertNotContains(t, response.body, `"result"`)

	server.connectAsCaller("dev", modern).callExpectingSuccess("write_file", object{"path": "finish", "content": ""})
	assertContains(t, (<-otherResponses).body, "finished")
}

func TestListenStreamGetsClosingResultAtShutdown(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	for _, server := range []*httpServer{
		e.startHTTPServer(e.buildBareArgs("serve")...), e.startSharedServer(formatTeamConfig("")).cloneWithToken(formatToken("dev")),
	} {
		c := e.newClient(server, modern, "test")
		readMessage := c.openStream(c.encodeRequest("subscriptions/listen", object{"notifications": object{"toolsListChanged": true}}))
		assertEqual(t, readMessage().Method, "notifications/subscriptions/acknowledged")
		requireNoError(t, server.cmd.Process.Signal(syscall.SIGTERM))
		closing := readMessage()
		assertEqual(t, string(closing.ID), "1")
		assertContains(t, string(closing.Result), `"resultType":"complete"`, `"io.modelcontextprotocol/subscriptionId":1`)
		server.waitForExit()
	}
}
