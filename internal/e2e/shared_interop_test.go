//go:build interop

package e2e

import (
	"fmt"
	"net/http"
	"testing"
)

func TestClaudeCodeUsesSharedServer(t *testing.T) {
	for _, env := range [][]string{nil, {"MCP_PROTOCOL_NEGOTIATION=legacy"}} {
		e := newTestEnv(t, nil)
		e.commitToRemote("kit", files{
			"count/SKILL.md": formatSkill("count", "Count <$ARGUMENTS>"),
			"count/lines.sh": `wc -l <"$1"`,
			"pay/SKILL.md":   formatSkill("pay", "WITHHELD"),
		})
		lock := e.root + "/skillmcp.lock"
		e.runExpectingSuccess("add", "team/kit", "--yes", "--lock", lock)
		s := e.startSharedServer(formatTeamConfig("scripts: true\nrules: [{deny: pay, except: group:people}]"), "--lock", lock,
			"--workspace", e.root+"/out")
		e.runClientExpectingSuccess("claude", nil, "mcp", "add", "--transport", "http", "skills", s.url, "--header",
			"Authorization: Bearer "+formatToken("dev"))
		request := e.runClaude("Count the lines", env,
			toolCall{"mcp__skills__load_skill", object{"name": "count"}},
			toolCall{"ToolSearch", object{"query": "select:mcp__skills__write_file,mcp__skills__run_skill_script"}},
			toolCall{"mcp__skills__write_file", object{"path": "名簿.txt", "content": "a\nb\nc\n"}},
			toolCall{"mcp__skills__run_skill_script", object{"skill": "count", "script": "lines.sh", "args": []string{"名簿.txt"}}},
		)
		assertContains(t, request.getSkillIndex(), "- count: About count.")
		assertNotContains(t, request.raw, "About pay")
		assertContains(t, request.listToolResults()[0].Content.joinText(), "skill://count")
		assertContains(t, request.listToolResults()[3].Content.joinText(), "stdout:\n3")
		assertContains(t, e.runClaude("/mcp__skills__count all of these words", env).joinMessageText(), "Count <all of these words>")
		assertContains(t, e.readFile(e.root+"/audit.log"), `"msg":"run","caller":"token:dev","skill":"count"`)
	}
}

// The client receives only the server's URL, and discovers the issuer from the 401 response.
func TestClientSignsInWithOAuth(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	issuer := newMockIssuer(t)
	s := e.startSharedServer(formatTeamConfig(""))
	e.writeFileAtomically(e.getServerConfigPath(), fmt.Sprintf("url: %s\noauth: {issuer: %s, scopes: skills}", s.url, issuer.URL))
	e.waitUntil(func() bool { return s.getPath("/.well-known/oauth-protected-resource/mcp").status == http.StatusOK })
	assertContains(t, e.runNodeModule(e.readFile("clients/oauth.mjs"), nil, s.url), "Body")
	assertContains(t, e.readFile(e.root+"/audit.log"), `"caller":"user:u1"`)
}
