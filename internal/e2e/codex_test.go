//go:build interop

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// runCodex runs Codex with a mock model that issues calls, and returns the last model request. It first registers the server
// with "codex mcp add" and addArgs, or with "skillmcp install" if addArgs is nil, and appends settings to the server's TOML table.
func (e *testEnv) runCodex(addArgs, env []string, settings string, calls ...toolCall) modelRequest {
	e.Helper()
	return e.runCodexWithFlags(nil, addArgs, env, settings, calls...)
}

// runCodexWithFlags is like [testEnv.runCodex], but also passes flags to "codex exec".
func (e *testEnv) runCodexWithFlags(flags, addArgs, env []string, settings string, calls ...toolCall) modelRequest {
	e.Helper()
	m := e.startMockModel(calls...)
	e.writeFiles(e.home, files{".codex/config.toml": fmt.Sprintf(`model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY" }
`, m.url)})
	if addArgs == nil {
		e.runExpectingSuccess("install", "codex")
	} else {
		e.runClientExpectingSuccess("codex", nil, append([]string{"mcp", "add", "skills"}, addArgs...)...)
	}
	// "codex exec" rejects unapproved tools unless they are read-only. If required is true, Codex waits for the server to start.
	settings += "\ndefault_tools_approval_mode = 'approve'\nrequired = true\n"
	e.writeFiles(e.home, files{".codex/config.toml": e.readFile(e.home+"/.codex/config.toml") + settings})
	args := append([]string{"exec", "--skip-git-repo-check", "Draw the logo"}, flags...)
	return e.requireCompleteConversation(m, e.runClientExpectingSuccess("codex", append(env, "MOCK_KEY=dummy"), args...))
}

// convertToCodeCalls wraps each of calls in JavaScript that passes the complete result to the model.
func convertToCodeCalls(calls []toolCall) (all []toolCall) {
	const code = `for (const part of (await tools.%s(%s)).content) part.type == "image" ? image(part) : text(part.text)`
	for _, call := range calls {
		all = append(all, newCodeCall(fmt.Sprintf(code, call.name, call.encodeArguments())))
	}
	return all
}

var codexStdioArgs = []string{"--", "skillmcp", "serve", "--exclude", "codex"}

func TestClientCodexCallsDirectTools(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			e := newAgentLoopEnv(t)
			var addArgs, env []string
			settings := ""
			if transport == "http" {
				server := e.startHTTPServer("serve", "--exclude", "codex")
				addArgs = []string{"--url", server.url, "--bearer-token-env-var", "TOKEN"}
				env = []string{"TOKEN=" + strings.TrimSpace(e.readFile(e.getTokenPath()))}
				settings = `omit_tools_from = ["deferred", "code_mode"]`
			}
			request := e.runCodex(addArgs, env, settings, listAgentLoopCalls("mcp__skills.")...)
			e.assertAgentLoopIndex(request.getSkillIndex())
			assertNotContains(t, request.getSkillIndex(), "skill-installer") // a built-in skill of Codex
			e.assertAgentLoopResults(request.listToolResults())
		})
	}
}

// By default, Codex sends the model only a prefix of the server instructions. The model discovers and calls tools from JavaScript.
func TestClientCodexCallsDeferredTools(t *testing.T) {
	t.Parallel()
	e := newAgentLoopEnv(t)
	searchCall := newCodeCall(`text(ALL_TOOLS.find(tool => tool.name.endsWith("load_skill")).description)`)
	request := e.runCodex(codexStdioArgs, nil, "",
		append([]toolCall{searchCall}, convertToCodeCalls(listAgentLoopCalls("mcp__skills__"))...)...)
	assertContains(t, request.joinMessageText(), "call load_skill before you start", "search_skills finds")
	e.assertAgentLoopIndex(request.listToolResults()[0].Content.joinText())
	e.assertAgentLoopResults(request.listToolResults()[1:])
	e.waitForRecordedLoad("draw")
}

func TestClientCodexReceivesCompleteLongSkill(t *testing.T) {
	t.Parallel()
	e, calls := newLongSkillEnv(t)
	results := e.runCodex(append([]string{"--", "skillmcp"}, e.buildBareArgs("serve")...), nil, "",
		convertToCodeCalls(calls)...).listToolResults()
	for i := range results {
		results[i].Content = results[i].Content[1:] // remove the header block that Codex prepends
	}
	e.assertLongSkillIsComplete(results)
}

func TestClientCodexForwardsVariables(t *testing.T) {
	t.Parallel()
	calls := []toolCall{
		{"mcp__skills.run_skill_script", object{"skill": "allowed", "script": "a.sh"}},
		{"mcp__skills.load_skill", object{"name": "one"}},
		{"mcp__skills.load_skill", object{"name": "two"}},
	}
	e, variables := newConfigDirOverrideEnv(t)
	results := e.runCodex(nil, variables, "", calls...).listToolResults()
	assertContains(t, results[0].Content.joinText(), "<secret-value>")
	assertContains(t, results[1].Content.joinText(), "not allowed")
	assertContains(t, results[2].Content.joinText(), "not allowed")

	// If env_vars is unset, Codex does not forward the environment variables to the server.
	e, variables = newConfigDirOverrideEnv(t)
	results = e.runCodex(codexStdioArgs, variables, `omit_tools_from = ["deferred", "code_mode"]`, calls...).listToolResults()
	assertContains(t, results[0].Content.joinText(), "<>")
	assertContains(t, results[1].Content.joinText(), "DENIED BODY")
}
