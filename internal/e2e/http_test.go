package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestHTTPChecksHeadersForEveryMethod(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	server := e.startHTTPServer(e.buildBareArgs("serve", "--allow-host", "skills.test")...)
	c := e.newClient(server, modern, "test")
	for _, test := range []struct {
		name, value string
		status      int
	}{
		{"Authorization", "", 401},
		{"Authorization", "Bearer wrong", 401},
		{"Authorization", server.header.Get("Authorization") + "x", 401},
		{"Origin", "https://evil.test", 403},
		{"Origin", "http://localhost.evil.test", 403},
		{"Origin", "null", 403},
		{"Host", "evil.test", 403},
		{"Origin", "http://localhost:6274", 200},
		{"Host", "localhost", 200},
		{"Host", "skills.test:443", 200},
	} {
		for _, method := range []string{"tools/list", "skills/list", "skills/get", "resources/directory/read"} {
			line, header := c.encodeRequest(method, object{
				"uri": map[bool]string{true: "skill://x/SKILL.md", false: "skill://x"}[method == "skills/get"],
			})
			header.Set(test.name, test.value)
			if actual := server.sendHTTPRequest(http.MethodPost, line, header); actual.status != test.status {
				t.Errorf("%s with %v: %d %s", method, test, actual.status, actual.body)
			}
		}
		if test.status != 200 {
			for _, verb := range []string{http.MethodGet, http.MethodDelete, http.MethodOptions, http.MethodHead} {
				assertEqual(t, server.sendHTTPRequest(verb, nil, http.Header{test.name: {test.value}}).status, test.status)
			}
		}
	}
	assertEqual(t, server.sendHTTPRequest(http.MethodPost, nil,
		http.Header{"Origin": {"https://evil.test"}, "Authorization": {""}}).status, 403)

	line, header := c.encodeRequest("skills/list", nil)
	header.Set("Mcp-Method", "tools/list")
	assertEqual(t, server.exchangeMessages(line, header)[0].Error.Code, -32020)
}

func TestHTTPTokenIsPersistedAndConfigurable(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	first := e.startHTTPServer(e.buildBareArgs("serve")...)
	info, err := os.Stat(e.getTokenPath())
	requireNoError(t, err)
	assertEqual(t, info.Mode().Perm(), selectByOS[os.FileMode](0o600, 0o600, 0o666)) // On Windows, the ACL of the profile protects it.
	assertEqual(t, e.startHTTPServer(e.buildBareArgs("serve")...).header.Get("Authorization"), first.header.Get("Authorization"))
	assertContains(t, e.runExpectingSuccess("inspect", first.url, "--tool", "load_skill", "--arg", "name=x"), "Body")
	assertEqual(t, e.runProgram("inspect", first.url, "--token", "wrong").code, 1)

	e.variables = append(e.variables, "SKILLMCP_TOKEN=chosen")
	server := e.startHTTPServer(e.buildBareArgs("serve")...)
	assertEqual(t, server.sendHTTPRequest(http.MethodPost, nil, nil).status, 401)
	server.header.Set("Authorization", "bearer chosen")
	assertEqual(t, extractBody(e.newClient(server, modern, "test").loadSkill("x")), "Body")
}

func TestNoAuthFlagRequiresLoopback(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	out := e.runProgram("serve", "--no-auth", "--http", "0.0.0.0:0")
	assertEqual(t, out.code, 2)
	assertContains(t, out.stderr, "only on a loopback address")
	server := e.startHTTPServer(e.buildBareArgs("serve", "--no-auth")...)
	assertEqual(t, server.header.Get("Authorization"), "")
	assertEqual(t, extractBody(e.newClient(server, modern, "test").loadSkill("x")), "Body")
	assertEqual(t, server.sendHTTPRequest(http.MethodPost, nil, http.Header{"Origin": {"https://evil.test"}}).status, 403)
}

func TestDeletedSessionReturnsNotFound(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	server := e.startHTTPServer(e.buildBareArgs("serve")...)
	c := e.newClient(server, legacy, "test")
	assertEqual(t, server.sendHTTPRequest(http.MethodDelete, nil, nil).status, 200)
	for _, method := range []string{"tools/list", "skills/list"} {
		line, header := c.encodeRequest(method, nil)
		assertEqual(t, server.sendHTTPRequest(http.MethodPost, line, header).status, 404)
	}
}

func TestCancellationDoesNotAffectOtherClients(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"a.pdf": buildSamplePDF(100, 200, 200)})
	server := e.startHTTPServer(e.buildBareArgs("serve")...)
	c := e.newClient(server, modern, "test")
	line, header := c.encodeRequest("tools/call", object{"name": "pdf_to_images", "arguments": object{"pdf_path": "a.pdf"}})
	running, err := http.DefaultClient.Do(server.newRequest(http.MethodPost, line, header))
	requireNoError(t, err)
	defer running.Body.Close()

	notification, header := c.encodeRequest("notifications/cancelled", object{"requestId": 1})
	notification = []byte(strings.Replace(string(notification), fmt.Sprintf(`"id":%d,`, c.lastID), "", 1))
	assertEqual(t, server.sendHTTPRequest(http.MethodPost, notification, header).status, 202)
	events, err := io.ReadAll(running.Body)
	requireNoError(t, err)
	assertContains(t, string(events), "Rendered 100 of 100 pages")
}
