package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestOlderProtocolRevisionsLoadSkills(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		e := newTestEnv(t, oneSkill)
		assertEqual(t, extractBody(e.newClient(e.startStdioServer(e.buildBareArgs("serve")...), revision, "test").loadSkill("x")), "Body")
		assertEqual(t, extractBody(e.newClient(e.startHTTPServer(e.buildBareArgs("serve")...), revision, "test").loadSkill("x")), "Body")
	}
}

func TestToolDefinitionsArePortable(t *testing.T) {
	t.Parallel()
	tools := callMethod[struct {
		Tools []struct {
			Name, Description string
			InputSchema       struct{ Properties map[string]object }
		}
	}](newTestEnv(t, oneSkill).connectBare(), "tools/list", nil).Tools
	for _, tool := range tools {
		if len(tool.Description) > 1000 {
			t.Errorf("the description of %s is over 1000 bytes, so some clients drop the tool", tool.Name)
		}
		for name, property := range tool.InputSchema.Properties {
			if fmt.Sprint(property["type"], property["items"]) == "arraymap[type:string]" {
				delete(property, "items")
				property["type"] = "string"
			}
			if len(property) != 2 || property["description"] == nil ||
				!slices.Contains([]any{"string", "integer", "boolean"}, property["type"]) {
				t.Errorf("schema of %s.%s must have only a scalar or string array type and a description: %v", tool.Name, name, property)
			}
		}
	}
}

func TestToolArgumentsAreCoercedAndValidated(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, files{"x.md": "<$ARGUMENTS>"}).connectBare()
	assertEqual(t, extractBody(c.callExpectingSuccess("load_skill", object{"name": "x", "arguments": 123, "offset": nil})), "<123>")
	assertEqual(t, c.callExpectingSuccess("load_skill", object{"name": "x", "offset": "1"}), ">")
	for expected, arguments := range map[string]object{
		"name is missing":                  nil,
		`"args"; did you mean "arguments"`: {"name": "x", "args": "lost"},
		"offset must be of type integer":   {"name": "x", "offset": 1.5},
		"offset must be from 0":            {"name": "x", "offset": -1},
		"over the limit of 1 MiB":          {"name": "x", "arguments": strings.Repeat("a", 1<<20+1)},
	} {
		assertContains(t, c.callExpectingError("load_skill", arguments), expected)
	}
}

func TestServerContinuesAfterInvalidRequests(t *testing.T) {
	huge := strings.Repeat("a", 16<<20)
	forEachTransport(t, oneSkill, func(t *testing.T, c *client) {
		for _, bad := range []struct {
			line, id string
			code     int
		}{
			{`{"jsonrpc":"2.0","id":1,"method":`, "", -32700},
			{"\xff\x00 junk", "", -32700},
			{strings.Repeat("[", 100_000), "", -32700},
			{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, "", -32600},
			{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "", -32600},
			{`{"jsonrpc":2,"id":-4,"method":"ping"}`, "-4", -32600},
			{`{}`, "", -32600},
			{`{"jsonrpc":"2.0","id":"a","method":7}`, `"a"`, -32600},
			{`{"jsonrpc":"2.0","id":77,"method":"ping","params":{"id":5,"a":"` + huge + `"}}`, "77", -32600},
		} {
			reply := c.exchangeMessages([]byte(bad.line), nil)[0]
			if reply.Error == nil || reply.Error.Code != bad.code || string(reply.ID) != bad.id {
				t.Errorf("%.60q: id %s, %+v", bad.line, reply.ID, reply.Error)
			}
			assertEqual(t, extractBody(c.loadSkill("x")), "Body")
		}
		batch := []byte(`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`)
		assertEqual(t, c.exchangeMessages(batch, http.Header{"Mcp-Protocol-Version": {c.revision}})[0].Error.Code, -32600)
		assertEqual(t, c.sendRequest("skills/none", nil).Error.Code, -32601)
		c.callExpectingInvalidParams("skills/get", object{"uri": 5})
		c.callExpectingInvalidParams("tools/call", object{"name": "none"})
	})
}

func TestOversizedRequestErrorIncludesTrailingID(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	reply := e.connectBare().exchangeMessages([]byte(`{"method":"tools/call","params":{"id":1,"a":"`+
		strings.Repeat("a", 17<<20)+`"},"jsonrpc":"2.0","id":9}`), nil)[0]
	assertEqual(t, string(reply.ID), "9")
	assertContains(t, reply.Error.Message, "over the limit of 16 MiB")
}

func TestSkillsExtensionRejectsUnknownRevision(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, oneSkill).connectBare()
	line, _ := c.encodeRequest("skills/list", nil)
	assertEqual(t, c.exchangeMessages(bytes.Replace(line, []byte(modern), []byte("2099-01-01"), 1), nil)[0].Error.Code, -32022)
}

func TestPipelinedRequestsAllReceiveResponses(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	c := &client{testEnv: e, revision: modern, name: "test", capabilities: object{}}
	input := []byte("\uFEFF")
	for range 1000 {
		line, _ := c.encodeRequest("tools/call", object{"name": "load_skill", "arguments": object{"name": "x"}})
		input = append(append(input, line...), "\r\n\n"...)
	}
	cmd := e.newCommand(e.buildBareArgs("serve")...)
	cmd.Stdin = bytes.NewReader(bytes.TrimSpace(input))
	out := e.runCommand(cmd)
	assertEqual(t, out.code, 0)
	responseIDs := map[string]bool{}
	for line := range strings.Lines(out.stdout) {
		reply := parseJSON[message](t, []byte(line))
		assertContains(t, string(reply.Result), `\n\nBody`)
		responseIDs[string(reply.ID)] = true
	}
	assertEqual(t, len(responseIDs), 1000)
}
