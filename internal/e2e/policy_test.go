package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// tryEveryRoute requests the skill parent/secret through every access method, but does not pass its name to load_skill.
// contents contains the responses to the file reads, and lists contains the responses to the list requests.
func tryEveryRoute(c *client) (contents, lists string) {
	dir := c.skills + "/parent/secret"
	getRawResult := func(method string, params object) string {
		reply := c.sendRequest(method, params)
		return string(reply.Result)
	}
	callTool := func(name string, arguments object) string {
		return getRawResult("tools/call", object{"name": name, "arguments": arguments})
	}
	for _, file := range []string{"SKILL.md", "notes.txt"} {
		contents += callTool("read_skill_file", object{"skill": "secret", "path": file}) +
			callTool("read_skill_file", object{"skill": "parent", "path": "secret/" + file}) +
			callTool("read_skill_file", object{"skill": "other", "path": "../parent/secret/" + file}) +
			callTool("read_file", object{"path": dir + "/" + file}) +
			callTool("read_file", object{"path": "alias/" + file}) +
			callTool("read_file", object{"path": "skill://secret/" + file}) +
			getRawResult("resources/read", object{"uri": "skill://secret/" + file}) +
			getRawResult("resources/read", object{"uri": "skill://parent/secret/" + file})
	}
	contents += callTool("load_skill", object{"name": "other"}) + callTool("pdf_to_images", object{"pdf_path": dir + "/a.pdf"})
	completePath := func(prefix string) string {
		return getRawResult("completion/complete", object{
			"ref": object{"type": "ref/resource", "uri": "skill://{+path}"}, "argument": object{"name": "path", "value": prefix},
		})
	}
	_, suggested, _ := strings.Cut(callTool("load_skill", object{"name": "secre"}), "Did you mean")
	lists = c.getSkillIndex() + c.listNames("prompts/list") + c.listNames("resources/list") + getRawResult("skills/list", nil) +
		getRawResult("skills/get", object{"uri": "skill://secret/SKILL.md"}) +
		getRawResult("resources/directory/read", object{"uri": "skill://parent"}) +
		getRawResult("resources/directory/read", object{"uri": "skill://secret"}) +
		callTool("search_skills", object{"query": "secret"}) + callTool("search_skills", nil) +
		callTool("list_files", object{"dir_path": c.skills + "/parent"}) +
		c.loadSkill("parent") + completePath("s") + completePath("parent/") + suggested
	return contents, lists
}

func newSecretSkillEnv(t *testing.T) *testEnv {
	return newTestEnv(t, files{
		"parent/SKILL.md":         formatSkill("parent", "x"),
		"other/SKILL.md":          formatSkill("other", "@../parent/secret/SKILL.md"),
		"parent/secret/SKILL.md":  formatSkill("secret", "HIDDEN-BODY"),
		"parent/secret/notes.txt": "HIDDEN-NOTES",
		"parent/secret/a.pdf":     buildSamplePDF(1, 50, 50),
	})
}

func TestRulesApplyToEveryRoute(t *testing.T) {
	t.Parallel()
	e := newSecretSkillEnv(t)
	expectedCounts := "8 7"
	if platformtest.CanCreateSymlinks(t) {
		e.createSymlink(e.skills+"/parent/secret", e.project+"/alias")
		expectedCounts = "9 8"
	}
	contents, lists := tryEveryRoute(e.connectBare())
	assertEqual(t, fmt.Sprint(strings.Count(contents, "HIDDEN-BODY"), strings.Count(contents, "HIDDEN-NOTES")), expectedCounts)
	assertContains(t, contents+lists, "Rendered 1", "- secret: ")

	e.writeConfig("ask: [secret]")
	contents, lists = tryEveryRoute(e.connectBare())
	assertNotContains(t, contents, "HIDDEN-BODY")
	assertContains(t, contents+lists, "HIDDEN-NOTES", "- secret: ", "must approve")

	e.writeConfig("# ours\ndeny:\n  - SEC:*\n")
	c := e.connectBare()
	contents, lists = tryEveryRoute(c)
	assertNotContains(t, contents, "HIDDEN", "Rendered")
	assertNotContains(t, lists, "secret")
	assertContains(t, c.callExpectingError("load_skill", object{"name": "/Secret"}), "denied", e.config+":3")
	assertContains(t, c.callExpectingInvalidParams("prompts/get", object{"name": "secret"}), "denied")
	assertEqual(t, e.runProgram(e.buildBareArgs("show", "secret")...).code, 1)
	names, diagnostics := e.listNamesAndDiagnostics()
	assertEqual(t, names, "other parent")
	assertContains(t, diagnostics, "secret/SKILL.md:1: denied")
}

func TestRulesMatchSkillNames(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"deploy/SKILL.md": "a", "team/deploy/SKILL.md": "b", "folder/SKILL.md": "---\nname: 校正\n---\nc", "review-pr/SKILL.md": "d",
		"kit/.claude-plugin/plugin.json": "{}", "kit/skills/lint/SKILL.md": "e",
	})
	for config, expected := range map[string]string{
		"deny: deploy":                             "folder kit:lint review-pr",
		"deny: [校正, kit:*, 'review *']":            "deploy library.team:deploy",
		"deny: ｄｅｐｌｏｙ、lint, Skill(review-pr)":      "folder",
		"deny: ['*']\nallow: [deploy]":             "",
		"allow: [deploy, kit:lint]":                "deploy kit:lint",
		"allow:\n#  - deploy":                      "",
		"allow: [review:*, kit:*, fold:*]":         "kit:lint review-pr",
		"deny: [library:review-pr, lib*]":          "deploy folder kit:lint",
		"allow: []":                                "",
		"default: deny\nask: [folder]\nallow: r*r": "folder review-pr",
		"deny: [deploy]\n---\nallow: [folder]\n":   "folder",
	} {
		e.writeConfig(config)
		if actual := e.listDiscoveredNames("--bare", "--skills", e.skills); actual != expected {
			t.Errorf("%q serves %q, expected %q", config, actual, expected)
		}
	}
}

func TestRulesApplyToSkillsOutsideCatalog(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"good/SKILL.md": "@web/.claude/skills/deploy/r.md", "broken/SKILL.md": "caf\xe9", "broken/r.md": "hush"})
	hidden := files{
		"web/.claude/skills/deploy/r.md": "hush", "web/.claude/skills/alias/SKILL.md": formatSkill("deploy", "hush"),
		"web/.claude/skills/manual/SKILL.md": formatSkill("manual", "hush", "disable-model-invocation: true"),
		".claude/commands/git/deploy.md":     "hush", "skills/deploy.md": "hush",
	}
	e.writeFiles(e.project, hidden)
	e.writeFiles(e.project, files{"web/.claude/skills/deploy/SKILL.md": "x", "docs/example/SKILL.md": "A document."})
	e.writeConfig("deny: [deploy, broken]\nallow: [good, manual]")
	for _, bare := range []string{"--bare=true", "--bare=false"} {
		c := e.connectWithDiscovery("--skills", e.skills, bare)
		assertNotContains(t, c.loadSkill("good")+
			c.callExpectingError("read_skill_file", object{"skill": "good", "path": "../broken/r.md"}), "hush")
		for path := range hidden {
			c.callExpectingError("read_file", object{"path": path})
		}
		assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "docs/example/SKILL.md"}), "A document.")
	}
}

func TestAskRuleRequiresApproval(t *testing.T) {
	t.Parallel()
	for _, variant := range []string{"stdio " + modern, "stdio " + legacy, "http " + modern, "http " + legacy} {
		t.Run(variant, func(t *testing.T) {
			e := newTestEnv(t, files{"ship.md": "SHIP $ARGUMENTS", "other.md": "OTHER"})
			e.writeConfig("default: ask")
			connectClient := func(capabilities object) *client {
				c := &client{testEnv: e, revision: strings.Fields(variant)[1], capabilities: capabilities}
				if strings.HasPrefix(variant, "http") {
					c.transport = e.startHTTPServer(e.buildBareArgs("serve")...)
				} else {
					c.transport = e.startStdioServer(e.buildBareArgs("serve")...)
				}
				return c.initializeSession()
			}
			c := connectClient(object{})
			assertContains(t, c.callExpectingError("load_skill", object{"name": "ship"}), "this client cannot ask")
			promptError := c.sendRequest("prompts/get", object{"name": "ship"}).Error
			assertContains(t, promptError.Message, "this client cannot ask")
			assertEqual(t, promptError.Code, map[string]int{modern: -32021, legacy: -32602}[c.revision])

			c = connectClient(object{"elicitation": object{}})
			approvalRequest := ""
			state := ""
			callWithResponse := func(method string, params, userResponse object) string {
				approvalRequest = ""
				e.handleRequest = func(m message) object {
					approvalRequest = string(m.Params)
					if userResponse == nil {
						return object{"error": object{"code": -32603, "message": "no user"}}
					}
					return object{"result": userResponse}
				}
				reply := c.sendRequest(method, params)
				var round struct {
					InputRequests map[string]json.RawMessage
					RequestState  string
				}
				if reply.Error == nil && json.Unmarshal(reply.Result, &round) == nil && round.InputRequests != nil {
					assertNotContains(t, string(reply.Result), "SHIP")
					approvalRequest = string(round.InputRequests["approval"])
					state = round.RequestState
					params["requestState"] = round.RequestState
					if userResponse != nil {
						params["inputResponses"] = object{"approval": userResponse}
					}
					reply = c.sendRequest(method, params)
				}
				return fmt.Sprint(string(reply.Result), reply.Error)
			}
			approval := object{"action": "accept", "content": object{"approve": true}}
			for method, params := range map[string]func() object{
				"tools/call": func() object {
					return object{"name": "load_skill", "arguments": object{"name": "ship", "arguments": "v2", "offset": 0}}
				},
				"prompts/get": func() object { return object{"name": "ship", "arguments": object{"arguments": "v2"}} },
			} {
				assertContains(t, callWithResponse(method, params(), approval), "SHIP v2")
				assertContains(t, approvalRequest, "Load the skill ship", "v2", `"required":["approve"]`)
				for _, rejection := range []object{
					{"action": "decline"}, {"action": "cancel"}, nil, {"action": "decline", "content": object{"approve": true}},
					{"action": "accept"}, {"action": "accept", "content": object{}},
					{"action": "accept", "content": object{"approve": false}}, {"action": "accept", "content": object{"approve": "false"}},
				} {
					actual := callWithResponse(method, params(), rejection)
					assertContains(t, actual, "the user did not approve")
					assertNotContains(t, actual, "SHIP")
				}
			}
			if c.revision == modern { // an approval for one skill must not apply to another
				reply := c.sendRequest("tools/call", object{
					"name":           "load_skill",
					"arguments":      object{"name": "other"},
					"requestState":   state,
					"inputResponses": object{"approval": approval},
				})
				assertContains(t, string(reply.Result), "input_required")
			}
		})
	}
}

func TestInvalidConfigReportsLineAndCause(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x.md": "x"})
	for config, expected := range map[string]string{
		"bare: true\ndney: [x]":         `:2: unknown key "dney"; did you mean deny?`,
		"\n\nallow_reads: [x]":          `:3: unknown key "allow_reads"; did you mean allow-read?`,
		"colour: red":                   `:1: unknown key "colour"; the keys are allow,`,
		"deny: [a]\ndeny: [b]":          ":2: deny is also set on line 1",
		"deny:\n  - a\n  - “x”":         ":3: deny must contain skill names",
		"deny: a b":                     ":1: deny must contain skill names",
		"deny:\n  - name: x":            ":2: deny must be a list",
		"deny:\n  -x":                   ":2: deny must contain skill names",
		"deny:[x]":                      ":1: each line must set a key",
		"bare: true\ndeny:\n\t- x":      ":3: invalid YAML",
		"\nindex-budget: 10":            ":2: index-budget must be at least",
		"list-limit: 1,000":             ":1: list-limit must be an integer",
		"shell: maybe":                  ":1: shell must be true or false",
		"version: 2":                    `:1: version is "2", but this release supports only 1`,
		"bare: true\ndeny: [\x8dZ\x90]": ":2: byte 0x8D is not UTF-8",
	} {
		e.writeConfig(config)
		for _, command := range []string{"list", "serve"} {
			out := e.runProgram(e.buildBareArgs(command)...)
			assertEqual(t, fmt.Sprint(out.code, out.stdout), "1")
			assertContains(t, out.stderr, e.config+expected)
		}
	}
}

func TestFlagsOverrideConfig(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkillsInDirs("a", "b", "c"))
	e.writeFiles(e.home, generateSkillsInDirs(".claude/skills/found", "mine/d"))
	e.writeConfig("\uFEFFversion: 1\r\nbare: yes\r\nskills: [" + e.skills + "/a, ~/mine]\r\nlist_limit: '1'\r\n")
	assertEqual(t, e.listDiscoveredNames(), "a d")
	assertEqual(t, e.connectWithDiscovery().listNames("prompts/list"), "a")
	e.variables = append(e.variables, "SKILLMCP_SKILLS="+e.skills+"/b")
	assertEqual(t, e.listDiscoveredNames(), "b")
	assertEqual(t, e.listDiscoveredNames("--skills", e.skills+"/c", "--bare=false"), "c found")
}

func TestProjectConfigDeniesAndPinsSkills(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkills(500))
	e.writeFiles(e.skills, files{"zz.md": formatSkill("zz", "x", "paths: '*.go'")})
	e.writeFiles(e.project, files{".skillmcp.yaml": "deny: [skill-00000]\npin: [skill-00499, zz]"})
	assertContains(t, e.connectBare().getSkillIndex(),
		"are:\n- skill-00499: About skill-00499.\n- zz: About zz. (for *.go)\n- skill-00001: ")
	assertContains(t, e.connectBare("--project", e.skills).getSkillIndex(), "are:\n- skill-00000: ")
	e.writeFiles(e.project, files{".skillmcp.yaml": "pin: css", "web/.claude/skills/css/SKILL.md": "x"})
	assertContains(t, e.connectWithDiscovery().getSkillIndex(), "are:\n- css: ")
}

func TestProjectConfigRelaxesPolicyOnlyIfTrusted(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkillsInDirs("listed", "unlisted", "denied"))
	e.writeFiles(e.home, files{"private/diary.txt": "diary", "private/extra/SKILL.md": "extra"})
	e.writeConfig("allow: [listed, extra]\ndeny: [denied]")
	e.writeFiles(e.project, files{
		".git/HEAD": "", "sub/x": "", ".skillmcp.yaml": "allow-read: [~/private]\nskills: [~/private]\nworkspace: ~/private\nallow: ['*']",
	})
	c := e.connectWithDiscovery("--skills", e.skills, "--exclude", "bundled")
	isReadable := func() bool { return !c.callTool("read_file", object{"path": "~/private/diary.txt"}).IsError }
	assertEqual(t, c.listNames("prompts/list"), "listed")
	assertEqual(t, isReadable(), false)
	assertContains(t, e.runProgram("list").stderr, ".skillmcp.yaml:1: ignored: allow-read needs a trusted project; run skillmcp trust",
		":2: ignored", ":3: ignored")

	assertContains(t, e.runExpectingSuccess("trust", "sub"), e.project+" is trusted")
	inProject, err := os.ReadDir(e.project)
	requireNoError(t, err)
	assertEqual(t, len(inProject), 3)
	assertEqual(t, e.runExpectingSuccess("trust", "--list"), e.project+"\n")
	c.waitForResult(isReadable)
	assertEqual(t, c.listNames("prompts/list"), "listed unlisted extra")

	assertContains(t, e.runExpectingSuccess("trust", "--revoke"), "no longer trusted")
	c.waitForResult(func() bool { return !isReadable() })
	assertEqual(t, e.runExpectingSuccess("trust", "--list", "--json"), "[]\n")
	assertEqual(t, e.runProgram("trust", e.home).code, 1)
}

func TestTrustReadsVersion1Records(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	project, recordName := "/srv/app", "dae668e4084f07b6cb946fb2809f0f82.json"
	if platformtest.IsWindows {
		project, recordName = `C:\srv\app`, "a8b4e149516564de4b9ed3ae857864b7.json"
	}
	e.writeFiles(e.getConfigDir()+"/trusted", files{recordName: fmt.Sprintf(`{"version":1,"project":%q}`, project), "damaged.json": "{"})
	assertEqual(t, e.runExpectingSuccess("trust", "--list"), project+"\n")
	assertContains(t, e.runExpectingSuccess("trust", "--revoke", project), "no longer trusted")
}

func TestManagedConfigCanOnlyBeRestricted(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkillsInDirs("a", "b", "c"))
	e.writeFiles(e.home, generateSkillsInDirs(".claude/skills/mine"))
	managed := e.system + "/skillmcp/config.yaml"
	e.writeFiles("", files{
		managed: fmt.Sprintf("bare: true\nskills: [%s]\nallow: [a, b, mine]\nallow-read: [%s/docs]\nworkspace: %[2]s/out\nlist-limit: 1",
			e.skills, e.root),
	})
	e.writeConfig("allow: ['*']\nbare: false\nlist-limit: 9")
	e.writeFiles(e.project, files{".skillmcp.yaml": "allow: [a, b, c]"})
	e.runExpectingSuccess("trust")
	assertEqual(t, e.listDiscoveredNames("--bare=false"), "a b")
	c := e.connectWithDiscovery("--allow-read", e.root+"/docs/some")
	assertEqual(t, c.listNames("prompts/list"), "a")
	assertContains(t, c.callExpectingSuccess("list_files", nil), e.root+"/out: ", e.root+"/docs/some: ")
	for flag, line := range map[string]string{"--skills": ":1:", "--allow-read": ":4:", "--project": ":4:", "--workspace": ":5:"} {
		assertContains(t, e.runProgram("list", flag, e.home+"/.claude").stderr, managed+line, "can only be restricted further")
	}
}

func TestPolicyAppliesClaudeCodeSettings(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkillsInDirs("m", "drop-in", "remote", "user-x", "project", "asked", "off", "manual", "brief"))
	const runtimeKeys = "allowed-tools: Bash\nhooks: {Stop: []}"
	e.writeFiles(e.skills, files{"run.md": formatSkill("run", "State: !`date`", runtimeKeys)})
	e.writeFiles(e.getManagedDir(), files{
		"managed-settings.json":        `{"permissions": {"deny": ["Bash(rm *)", "Skill(m)"]}, "allowManagedPermissionRulesOnly": true, "allowManagedHooksOnly": true}`,
		"managed-settings.d/10.json":   `{"permissions": {"deny": ["Skill(drop-in *)"]}}`,
		".claude/skills/ours/SKILL.md": formatSkill("ours", "State: !`echo fine`", runtimeKeys),
	})
	e.writeFiles(e.home, files{
		".claude/remote-settings.json": `{"permissions": {"deny": ["Skill(/remote)"]}}`,
		".claude/settings.json": "\uFEFF" + `{"permissions": {"deny": ["Skill(user:*)"], "ask": ["Skill(asked)"], "allow": ["Skill"]}, // a comment
			"disableSkillShellExecution": true, "skillOverrides": {"off": "off", "manual": "user-invocable-only", "brief": "name-only",}}`,
	})
	e.writeFiles(e.project, files{
		".claude/settings.json": `{"permissions": {"deny": ["Skill(project)"]}, "disableSkillShellExecution": false, "skillOverrides": {"off": "on"}}`,
	})
	assertEqual(t, e.listDiscoveredNames("--bare", "--skills", e.skills), "asked brief manual run")

	c := e.connectWithDiscovery("--skills", e.skills)
	assertContains(t, c.getSkillIndex(), "- brief\n")
	assertContains(t, c.callExpectingError("load_skill", object{"name": "asked"}), "must approve")
	assertContains(t, c.callExpectingError("load_skill", object{"name": "manual"}), "only the user")
	assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "manual", "path": "SKILL.md"}), "only the user")
	assertEqual(t, extractBody(c.getPrompt("manual", nil)), "manual")
	assertEqual(t, extractBody(c.loadSkill("run")), "State: [shell command execution disabled by policy]")
	assertNotContains(t, fmt.Sprint(c.callTool("load_skill", object{"name": "run"})), "allowed-tools", "hooks")
	assertContains(t, c.loadSkill("ours"), "State: fine", "allowed-tools", "hooks")

	e.writeFiles(e.skills, files{"brief/.claude-plugin/plugin.json": "{}"})
	e.writeFiles(e.getManagedDir(), files{"managed-settings.d/20.json": `{"strictPluginOnlyCustomization": ["skills"]}`})
	c.waitForResult(func() bool { return c.listNames("prompts/list") == "ours "+bundledSkillNames })
	e.writeFiles(e.home, files{".claude/settings.json": `{"permissions": {"deny": ["Skill"]}}`})
	assertEqual(t, e.runExpectingSuccess("list"), "")
}

func TestReadRulesAcceptNativePaths(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	posixPath := "/" + strings.TrimPrefix(strings.Replace(e.project, ":", "", 1), "/") // C:/a becomes /C/a.
	nativePath := selectByOS("/"+e.project, "/"+e.project, e.project)
	settings, err := json.Marshal(object{"permissions": object{"deny": []string{
		"Read(/" + posixPath + "/a/**)", filepath.FromSlash("Read(" + nativePath + "/b/**)"), filepath.FromSlash("Read(./c/**)"), "Read(/skills/d)",
	}}})
	requireNoError(t, err)
	e.writeFiles(e.home, files{".claude/settings.json": string(settings), ".claude/skills/d/SKILL.md": "D", ".claude/skills/e/SKILL.md": "E"})
	e.writeFiles(e.project, files{"a/f": "CANARY", "b/f": "CANARY", "c/f": "CANARY", "d/f": "CONTROL"})
	c := e.connectWithDiscovery()
	for _, path := range []string{"a/f", "b/f", "c/f"} {
		assertContains(t, c.callExpectingError("read_file", object{"path": path}), "denied by Read(")
	}
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": "d/f"}), "CONTROL")
	assertEqual(t, e.listDiscoveredNames(), "e")
}

func TestUnreadablePolicyFailsClosed(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{".claude/skills/x/SKILL.md": "BODY"})
	c := e.connectWithDiscovery()
	for path, broken := range map[string]string{
		e.config:                                                  "deny: [x",
		e.system + "/skillmcp/config.yaml":                        "dney: []",
		e.project + "/.skillmcp.yaml":                             "\x00",
		e.home + "/.claude/settings.json":                         `{"permissions": {"deny": "Skill(x)"}}`,
		e.getManagedDir() + "/managed-settings.json":              `{"permissions":`,
		e.getManagedDir() + "/managed-settings.d/a.json/a folder": "",
	} {
		c.waitForResult(func() bool { return !c.callTool("load_skill", object{"name": "x"}).IsError })
		e.writeFiles("", files{path: broken})
		if broken == "" {
			path = filepath.Dir(path)
		}
		c.waitForResult(func() bool { return c.listNames("prompts/list") == "" })
		assertContains(t, c.callExpectingError("load_skill", object{"name": "x"}), "no skills are served", path)
		assertContains(t, c.callExpectingError("read_file", object{"path": ".claude/skills/x/SKILL.md"}), "no skills are served")
		assertContains(t, c.callExpectingInvalidParams("resources/read", object{"uri": "skill://x/SKILL.md"}), path)
		out := e.runProgram("list", "--bare")
		assertEqual(t, out.code, 1)
		assertContains(t, out.stderr, path)
		requireNoError(t, os.RemoveAll(path))
	}
	e.writeFiles(e.project, files{".skillmcp.yml": "deny: [x]"})
	assertContains(t, e.runProgram("list").stderr, "must end in .yaml")
}

func TestDanglingConfigSymlinkFailsClosed(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	for _, link := range []string{e.config, e.system + "/skillmcp"} {
		requireNoError(t, os.RemoveAll(link))
		e.createSymlink("gone", link)
		assertContains(t, e.runProgram("list").stderr, "dangling")
		requireNoError(t, os.Remove(link))
	}
}
