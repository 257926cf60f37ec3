package e2e

import (
	"strings"
	"testing"
)

func TestServerRecoversFromInvalidConfigValue(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "A"})
	e.runExpectingSuccess("trust")
	projectConfig, managedConfig := e.project+"/.skillmcp.yaml", e.system+"/skillmcp/config.yaml"
	e.writeFiles("", files{managedConfig: "version: 1", e.config: "version: 1"})
	c := e.connectWithDiscovery("--skills", e.skills)
	assertEqual(t, extractBody(c.loadSkill("a")), "A")
	for _, test := range []struct{ path, content, cause string }{
		{projectConfig, `bare: ""`, `:2: bare must be true or false, not ""`},
		{projectConfig, `grants: [!!null [a]]`, ":2: the tag !!null"},
		{managedConfig, `sandbox: "null"`, ":2: sandbox must be true or false"},
		{e.config, `allow-read: "a\0"`, ":2: the value contains a NUL"},
	} {
		getLoadText := func() string { return c.callTool("load_skill", object{"name": "a"}).Content[0].Text }
		e.writeFileAtomically(test.path, "version: 1\n"+test.content)
		c.waitForResult(func() bool { return containsText(getLoadText(), test.path+test.cause) })
		e.writeFileAtomically(test.path, "version: 1\n# corrected")
		c.waitForResult(func() bool { return !c.callTool("load_skill", object{"name": "a"}).IsError })
		assertEqual(t, extractBody(c.loadSkill("a")), "A")
	}
}

func TestFileWithDuplicateKeyIsNotRewritten(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "A"})
	e.runExpectingSuccess("add", e.skills, "--yes")
	lock := strings.Replace(e.readFile(e.getUserLockPath()), "\n  ]", "\n  ],\n  \"sources\": []", 1)
	e.writeFileAtomically(e.getUserLockPath(), lock)
	for _, args := range [][]string{{"add", e.skills, "--yes"}, {"update", "--yes"}, {"remove", "a"}, {"sync"}} {
		assertContains(t, e.runExpectingFailure(args...), `skillmcp.lock:11: duplicate key "sources"`)
		assertEqual(t, e.readFile(e.getUserLockPath()), lock)
	}

	path := e.home + "/.cursor/mcp.json"
	for content, cause := range map[string]string{
		"{\"other\": [{\"a\": 1,\n\"a\": 2}]}":                       `mcp.json:2: key "a" appears twice`,
		"{\"mcpServers\": {\"x\": {},\n\"x\": {}}}":                  `mcp.json:2: key "x" appears twice`,
		"{\n<<<<<<< HEAD\n\"a\": 1\n=======\n\"a\": 2\n>>>>>>> b\n}": "mcp.json:2: invalid JSON",
		"{\"a\": [" + strings.Repeat("{},", 20_000) + "\n=======\n":  "mcp.json:2: the file is not plain JSON",
	} {
		e.writeFiles("", files{path: content})
		for _, command := range []string{"install", "uninstall"} {
			assertContains(t, e.runExpectingFailure(command, "cursor"), cause, "nothing was changed")
			assertEqual(t, e.readFile(path), content)
		}
	}
}
