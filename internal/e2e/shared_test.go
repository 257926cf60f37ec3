package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"skillmcp/internal/platformtest"
)

func formatToken(name string) string { return name + "-0123456789abcdef" }

// formatTeamConfig returns a server config with tokens for the callers hr, dev and ci, followed by extra.
func formatTeamConfig(extra string) string {
	settings := []byte("tokens:\n")
	for _, caller := range [][2]string{{"hr", "people"}, {"dev", "eng"}, {"ci", "eng"}} {
		settings = fmt.Appendf(settings, "  - {name: %s, groups: [%s], sha256: %x}\n", caller[0], caller[1],
			sha256.Sum256([]byte(formatToken(caller[0]))))
	}
	return string(settings) + extra
}

func (e *testEnv) getServerConfigPath() string { return e.root + "/server.yaml" }

// startSharedServer writes settings to the server config file, and starts a shared server with flags.
// The server writes its audit log to audit.log in e.root.
func (e *testEnv) startSharedServer(settings string, flags ...string) *httpServer {
	e.writeFileAtomically(e.getServerConfigPath(), settings)
	log, err := os.OpenFile(e.root+"/audit.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	requireNoError(e, err)
	defer log.Close()
	serverEnv := *e
	serverEnv.configureCommand = func(cmd *exec.Cmd) {
		cmd.Stdout = log
		if e.configureCommand != nil {
			e.configureCommand(cmd)
		}
	}
	args := []string{"serve", "--skills", e.skills, "--server-config", e.getServerConfigPath()}
	if platformtest.IsWindows {
		args = append(args, "--no-sandbox=false") // A shared server rejects the setting of [testEnv.configureForWindows].
	}
	return serverEnv.startHTTPServer(append(args, flags...)...)
}

// cloneWithToken returns a copy of s that authenticates with token.
func (s *httpServer) cloneWithToken(token string) *httpServer {
	other := s.clone()
	other.header.Set("Authorization", "Bearer "+token)
	return other
}

// connectAsCaller returns a client that authenticates as the named caller and uses the protocol version revision.
func (s *httpServer) connectAsCaller(name, revision string) *client {
	return s.newClient(s.cloneWithToken(formatToken(name)), revision, "test")
}

func TestSharedServerHidesOperatorFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md":     "See ${CLAUDE_SKILL_DIR}/notes.md and @notes.md in ${CLAUDE_PROJECT_DIR}. !`echo ran$((1+1))` @$ARGUMENTS",
		"x/notes.md":     "A walrus",
		"x/scripts/a.sh": "",
		"x/tools.yaml":   "tools: [{name: typed, description: T, command: scripts/a.sh}]",
	})
	e.writeFiles(e.home, files{".claude/skills/mine/SKILL.md": "WITHHELD", "more/also/SKILL.md": "WITHHELD"})
	e.writeFiles(e.project, files{"skills/here/SKILL.md": "WITHHELD", "a.md": "WITHHELD"})
	e.writeConfig("skills: [~/more]\nallow-read: [~/more]")
	for _, flags := range [][]string{{"--allow-host", "skills.test"}, {"--server-config", e.getServerConfigPath()}} {
		e.writeFileAtomically(e.getServerConfigPath(), "version: 1")
		c := e.newClient(e.startHTTPServer(append([]string{"serve", "--skills", e.skills}, flags...)...), modern, "test")
		assertEqual(t, c.listNames("prompts/list"), "x")
		assertEqual(t, c.listNames("tools/list"), "load_skill read_skill_file search_documents search_skills")
		loaded := c.loadSkill("x")
		assertContains(t, loaded, "skill: skill://x\n", "not on your machine", "See skill://x/notes.md",
			"<file path=\"skill://x/notes.md\">\nA walrus", "has not enabled scripts")
		assertNotContains(t, loaded+c.callExpectingSuccess("read_skill_file", object{"skill": "x", "path": "scripts"})+
			c.callExpectingSuccess("search_documents", object{"skill": "x", "query": "walrus"}), e.root, "ran2")
		assertNotContains(t, c.callExpectingSuccess("load_skill", object{"name": "x", "arguments": e.project + "/a.md"})+
			c.callExpectingError("search_documents", object{"query": "withheld", "dir_path": e.home + "/more"}), "WITHHELD")
		assertContains(t, c.callExpectingError("read_file", object{"path": e.skills + "/x/notes.md"}), "has not enabled read_file")
		assertContains(t, c.callExpectingError("run_skill_script", object{"skill": "x", "script": "scripts/a.sh"}), "has not enabled")
		c.callExpectingInvalidParams("tools/call", object{"name": "typed"})
	}
	assertEqual(t, e.runProgram("serve", "--http", "0", "--allow-host", "a.test", "--no-auth").code, 2)
}

func TestSharedServerRequiresToken(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	e.variables = append(e.variables, "SKILLMCP_TOKEN="+formatToken("operator"), "ROBOT="+formatToken("robot"))
	e.writeFiles(e.root, files{"kept": formatToken("kept") + "\r\n"})
	s := e.startSharedServer(formatTeamConfig("  - {name: robot, env: ROBOT}\n  - {name: kept, file: kept}\n"))
	c := s.connectAsCaller("dev", modern)
	for _, token := range []string{"", "wrong", formatToken("operator"), "a.b.c"} {
		for method := range strings.FieldsSeq(`initialize ping server/discover tools/list tools/call prompts/list prompts/get resources/list resources/read
			resources/templates/list completion/complete subscriptions/listen skills/list skills/get resources/directory/read notifications/cancelled`) {
			line, header := c.encodeRequest(method, nil)
			assertEqual(t, s.cloneWithToken(token).sendHTTPRequest(http.MethodPost, line, header).status, http.StatusUnauthorized)
		}
		assertEqual(t, s.cloneWithToken(token).sendHTTPRequest(http.MethodGet, nil, nil).status, http.StatusUnauthorized)
		assertEqual(t, s.cloneWithToken(token).getPath("/metrics").status, http.StatusUnauthorized)
	}
	assertEqual(t, extractBody(s.connectAsCaller("robot", legacy).loadSkill("x"))+extractBody(s.connectAsCaller("kept", modern).loadSkill("x")),
		"BodyBody")
	assertEqual(t, s.getPath("/healthz").body+s.getPath("/readyz").body, "ok\nok\n")
	assertContains(t, s.cloneWithToken(formatToken("ci")).getPath("/metrics").body, `skillmcp_actions_total{action="load",outcome="ok"} 2`,
		`skillmcp_http_requests_total{code="401"} 72`, "skillmcp_skills 1\n", `_seconds_bucket{le="+Inf"}`)

	// After a token is removed from the config, the server rejects requests with that token and closes their streams.
	stream, err := http.DefaultClient.Do(s.cloneWithToken(formatToken("robot")).newRequest(http.MethodGet, nil, nil))
	requireNoError(t, err)
	defer stream.Body.Close()
	assertEqual(t, stream.StatusCode, http.StatusOK)
	e.writeFileAtomically(e.getServerConfigPath(), formatTeamConfig(""))
	_, err = io.ReadAll(stream.Body)
	requireNoError(t, err)
	assertEqual(t, s.cloneWithToken(formatToken("robot")).sendPing().status, http.StatusUnauthorized)
	e.writeFileAtomically(e.getServerConfigPath(), formatTeamConfig("rule: []"))
	c.waitForResult(func() bool {
		return s.cloneWithToken(formatToken("dev")).sendPing().status == http.StatusServiceUnavailable
	})
	assertEqual(t, s.getPath("/readyz").status-s.getPath("/healthz").status, http.StatusServiceUnavailable-http.StatusOK)
	e.writeFileAtomically(e.getServerConfigPath(), "version: 1")
	c.waitForResult(func() bool {
		return s.cloneWithToken(formatToken("operator")).sendPing().status == http.StatusUnauthorized
	})
}

func TestInvalidServerConfigIsRejected(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	for settings, expected := range map[string]string{
		"":                                   "missing or empty",
		"version: 2":                         "upgrade skillmcp",
		"script: true":                       `:1: unknown key "script"; did you mean scripts?`,
		"tokens:\n  - {name: a, env: UNSET}": ":2: tokens has an invalid setting: env must contain a token",
		"tokens:\n  - name: a":               "one of env, file and sha256",
		formatTeamConfig("rules: [{for: eng, deny: x}]"):       "group:NAME",
		formatTeamConfig("rules: [{for: token:dve, deny: x}]"): `no token has the name "dve"`,
		"oauth: {issuer: https://id.test}":                     "needs url",
		"oauth: {issuer: http://id.test}":                      "https://",
		"files: true":                                          "need --workspace",
	} {
		e.writeFileAtomically(e.getServerConfigPath(), settings)
		out := e.runProgram("serve", "--http", "0", "--server-config", e.getServerConfigPath())
		assertEqual(t, out.code, 1)
		assertContains(t, out.stderr, expected)
	}
	e.writeFileAtomically(e.getServerConfigPath(), "scripts: true")
	serve := []string{"serve", "--http", "0", "--server-config", e.getServerConfigPath(), "--workspace", e.root + "/data/out"}
	requireNoError(t, os.RemoveAll(e.system)) // On Windows, it disables the sandbox.
	assertContains(t, e.runProgram(append(serve, "--allow-read", e.root+"/data")...).stderr, "each other's files")
	assertContains(t, e.runProgram(append(serve[:5:5], "--workspace", t.TempDir(), "--skills", e.root)...).stderr, "callers could read it")
	e.useStore("data/out/store")
	assertContains(t, e.runProgram(append(serve, "--lock", e.root+"/skillmcp.lock")...).stderr, "each other's files")
	assertContains(t, e.runProgram(append(serve, "--no-sandbox")...).stderr, "only in the sandbox")
}

func TestRulesApplyPerCaller(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"pay/SKILL.md":          "---\nname: pay\ndescription: WITHHELD salaries\n---\nWITHHELD",
		"pay/table.md":          "WITHHELD salaries",
		"pay/tools.yaml":        "tools: [{name: payroll, description: WITHHELD, command: echo}]",
		"build/SKILL.md":        formatSkill("build", "@../pay/table.md"),
		"build/scripts/peek.sh": "cat " + "../pay/*",
		"deploy/SKILL.md":       formatSkill("deploy", "Deploy"),
	})
	settings := formatTeamConfig("scripts: true\nrules:\n  - {deny: pay, except: group:people}\n  - {for: token:ci, allow: build}\n  - {for: group:eng, ask: deploy}\n")
	s := e.startSharedServer(settings, "--workspace", e.root+"/out")
	for _, revision := range []string{modern, legacy} {
		hr := s.connectAsCaller("hr", revision)
		dev := s.connectAsCaller("dev", revision)
		ci := s.connectAsCaller("ci", revision)
		assertContains(t, hr.loadSkill("pay")+hr.listNames("tools/list")+
			hr.callExpectingSuccess("search_skills", object{"query": "salaries"}), "\n\nWITHHELD", "payroll", "- pay: ")
		assertEqual(t, hr.listNames("prompts/list")+"; "+dev.listNames("prompts/list")+"; "+ci.listNames("prompts/list"),
			"build deploy pay; build deploy; build")
		var all strings.Builder
		for _, r := range []struct {
			method string
			params object
		}{
			{"tools/list", nil},
			{"resources/list", nil},
			{"skills/list", nil},
			{"prompts/get", object{"name": "pay"}},
			{"skills/get", object{"uri": "skill://pay/SKILL.md"}},
			{"resources/read", object{"uri": "skill://pay/table.md"}},
			{"resources/directory/read", object{"uri": "skill://pay"}},
			{"tools/call", object{"name": "payroll"}},
		} {
			reply := dev.sendRequest(r.method, r.params)
			fmt.Fprintf(&all, "%s %v", reply.Result, reply.Error)
			if reply.Error == nil && revision == modern && r.method != "tools/call" {
				assertContains(t, string(reply.Result), `"cacheScope":"private"`)
			}
		}
		for tool, arguments := range map[string]object{
			"load_skill":       {"name": "build"},
			"search_skills":    {"query": "salaries"},
			"read_skill_file":  {"skill": "build", "path": "../pay/table.md"},
			"read_file":        {"path": e.skills + "/pay/SKILL.md"},
			"search_documents": {"query": "salaries", "dir_path": e.skills},
			"run_skill_script": {"skill": "build", "script": "scripts/peek.sh", "cwd": "skill"},
		} {
			if tool == "run_skill_script" && platformtest.IsWindows { // A shared server runs scripts only in a sandbox.
				continue
			}
			assertContains(t, hr.callTool(tool, arguments).Content[0].Text, "WITHHELD")
			all.WriteString(dev.callTool(tool, arguments).Content[0].Text)
		}
		assertNotContains(t, all.String()+dev.getCompletions(object{"type": "ref/resource", "uri": "skill://{+path}"}, "path", "pa"),
			"WITHHELD", "skill://pay/SKILL.md\"", "pay/SKILL.md]")
		assertEqual(t, dev.callExpectingError("load_skill", object{"name": "pay"}),
			`skill "pay" not found. search_skills finds skills by what they do.`)
		assertContains(t, dev.callExpectingError("load_skill", object{"name": "deploy", "arguments": "a-secret"}), "must approve")
	}
	assertEqual(t, s.cloneWithToken(formatToken("hr")).sendPing().header.Get("Cache-Control"), "no-store")
	log := e.readFile(e.root + "/audit.log")
	assertContains(t, log, `"msg":"load","caller":"token:hr","skill":"pay","script":"","outcome":"ok"`,
		`"caller":"token:dev","skill":"pay","script":"","outcome":"denied"`)
	if !platformtest.IsWindows {
		assertContains(t, log, `"msg":"run","caller":"token:dev","skill":"build","script":"scripts/peek.sh","outcome":"ok"`)
	}
	assertNotContains(t, log, "a-secret", "0123456789abcdef", "salaries")

	// Only callers with read access to a file receive its change notifications.
	const table, sentinel = "skill://pay/table.md", "skill://build/scripts/peek.sh"
	notificationReaders := map[string]func() string{
		"hr":  s.connectAsCaller("hr", modern).subscribeToChanges(table, sentinel),
		"dev": s.connectAsCaller("dev", modern).subscribeToChanges(table, sentinel),
	}
	e.writeFileAtomically(e.skills+"/pay/table.md", "More")
	e.waitUntil(func() bool { return notificationReaders["hr"]() == table })
	e.writeFileAtomically(e.skills+"/build/scripts/peek.sh", "")
	for notification := ""; notification != sentinel; notification = notificationReaders["dev"]() {
		assertNotContains(t, notification, table)
	}
}

func TestFileToolsAreIsolatedPerCaller(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	s := e.startSharedServer(formatTeamConfig("files: true"), "--workspace", e.root+"/out")
	hr := s.connectAsCaller("hr", modern)
	dev := s.connectAsCaller("dev", legacy)
	written := hr.callExpectingSuccess("write_file", object{"path": "a.txt", "content": "WITHHELD"})
	path := regexp.MustCompile(`(\w:\\|/).*a\.txt`).FindString(written)
	for _, call := range []struct {
		tool      string
		arguments object
	}{
		{"read_file", object{"path": "a.txt"}},
		{"read_file", object{"path": path}},
		{"read_file", object{"path": path, "base64": true}},
		{"list_files", object{"dir_path": e.root + "/out"}},
		{"search_documents", object{"query": "withheld", "dir_path": path}},
		{"write_file", object{"path": path, "content": "", "overwrite": true}},
		{"write_file", object{"path": path, "content": "", "remove": true}},
	} {
		assertNotContains(t, dev.callExpectingError(call.tool, call.arguments), "WITHHELD")
	}
	assertEqual(t, hr.callExpectingSuccess("read_file", object{"path": path}), "WITHHELD")
}

func TestWorkspacesAreIsolatedPerCaller(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWindows(t, "sandbox, which the scripts of a shared server need")
	e := newTestEnv(t, files{
		"x/SKILL.md":       "!`cat ${CLAUDE_SKILL_DIR}/notes.md`",
		"x/notes.md":       "A walrus",
		"x/scripts/do.sh":  `eval "$1"`,
		"x/scripts/cat.sh": `cat "$1"`,
	})
	s := e.startSharedServer(formatTeamConfig("scripts: true\nworkspace-mib: 1\n"), "--workspace", e.root+"/out")
	hr := s.connectAsCaller("hr", modern)
	dev := s.connectAsCaller("dev", legacy)
	assertEqual(t, extractBody(hr.loadSkill("x")), "A walrus")
	assertContains(t, hr.runScript("x", "scripts/cat.sh", "skill://x/notes.md"), "A walrus")
	path := regexp.MustCompile(`/.*`).FindString(hr.callExpectingSuccess("write_file", object{"path": "a.txt", "content": "WITHHELD"}))
	assertContains(t, hr.runScript("x", "scripts/do.sh", "cat a.txt; head -c 50000 /dev/urandom >b.bin"), "WITHHELD", "b.bin")
	parts, _ := hr.readAllPages("read_file", object{"path": "b.bin", "base64": true})
	binary := e.readFile(strings.Replace(path, "a.txt", "b.bin", 1))
	assertEqual(t, strings.Join(parts, ""), base64.StdEncoding.EncodeToString([]byte(binary)))

	assertNotContains(t, dev.callExpectingError("run_skill_script", object{
		"skill": "x", "script": "scripts/do.sh", "args": []string{"ln -s " + path + " link; cat ../*/a.txt link"},
	}), "WITHHELD")
	assertNotContains(t, dev.callExpectingError("read_file", object{"path": "link"}), "WITHHELD")
	assertEqual(t, hr.callExpectingSuccess("read_file", object{"path": "a.txt"}), "WITHHELD")

	half := object{"path": "half", "content": strings.Repeat("x", 600_000)}
	dev.callExpectingSuccess("write_file", half)
	dev.callExpectingSuccess("write_file", object{"path": "half", "content": half["content"], "overwrite": true})
	dev.callExpectingSuccess("write_file", object{"path": "テ\u3099ータ", "content": ""})
	dev.callExpectingSuccess("write_file", object{"path": "データ", "content": "", "remove": true})
	half["path"] = "more"
	assertContains(t, dev.callExpectingError("write_file", half), "would exceed 1 MiB")
	hr.callExpectingSuccess("write_file", half)
	assertContains(t, dev.callExpectingError("run_skill_script", object{
		"skill": "x", "script": "scripts/do.sh", "args": []string{"cp half more; sleep 100"},
	}), "was stopped: the workspace")
	assertContains(t, dev.callExpectingError("run_skill_script", object{"skill": "x", "script": "scripts/do.sh"}), "delete files with the remove parameter")
	dev.callExpectingSuccess("write_file", object{"path": ".", "content": "", "remove": true})
	dev.callExpectingSuccess("write_file", half)
}

func TestRateLimitAppliesPerCaller(t *testing.T) {
	t.Parallel()
	s := newTestEnv(t, oneSkill).startSharedServer(formatTeamConfig("rate: 1\nconcurrency: 1\n"))
	reply := s.cloneWithToken(formatToken("ci")).sendPing()
	for tries := 0; reply.status == http.StatusOK && tries < 1000; tries++ {
		reply = s.cloneWithToken(formatToken("ci")).sendPing()
	}
	assertEqual(t, fmt.Sprint(reply.status, reply.header.Get("Retry-After"), reply.body), "4291a caller may make 1 requests per second; retry later\n")
	s.cloneWithToken(formatToken("dev")).openStream(nil, nil)
	assertEqual(t, s.cloneWithToken(formatToken("dev")).sendPing().status, http.StatusOK)
}

func TestConcurrencyLimitAppliesPerCaller(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWindows(t, "sandbox, which the scripts of a shared server need")
	const calls = 8 // the server's maximum number of concurrent scripts
	e := newTestEnv(t, files{
		"x/SKILL.md": "X", "x/wait.sh": "touch begun-$1; until [ -e go-on ]; do sleep 0.1; done", "x/quick.sh": "echo hi",
	})
	s := e.startSharedServer(formatTeamConfig(fmt.Sprint("scripts: true\nrate: 10000\nconcurrency: ", calls)), "--workspace", e.root+"/out")
	workspace := findMatches(`(?m)^- (/\S+): the workspace`, s.connectAsCaller("dev", modern).callExpectingSuccess("list_files", nil))[0]
	var all sync.WaitGroup
	for n := range calls + 1 {
		line, header := s.connectAsCaller("hr", modern).encodeRequest("tools/call", object{
			"name": "run_skill_script", "arguments": object{"skill": "x", "script": "wait.sh", "args": []string{fmt.Sprint(n)}},
		})
		all.Go(func() {
			if reply := s.cloneWithToken(formatToken("dev")).sendHTTPRequest(http.MethodPost, line, header); reply.status != http.StatusOK {
				e.writeFiles(e.root, files{"refused": reply.body})
			}
		})
	}
	e.waitUntil(func() bool {
		return e.countPaths(workspace+"/begun-*") >= calls/2 && e.countPaths(e.root+"/refused") == 1
	})
	assertContains(t, s.connectAsCaller("hr", modern).runScript("x", "quick.sh"), "hi")
	e.writeFiles(workspace, files{"go-on": ""})
	all.Wait()
	assertContains(t, e.readFile(e.root+"/refused"), "8 requests open at once")
	assertEqual(t, e.countPaths(workspace+"/begun-*"), calls)
}

func TestSharedServerLogsWarnings(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	e.writeFileAtomically(e.getServerConfigPath(), formatTeamConfig("rules: [{deny: [x, typo]}]"))
	log, err := os.Create(e.root + "/log")
	requireNoError(t, err)
	defer log.Close()
	cmd := e.newCommand("serve", "--http", "0", "--skills", e.skills, "--server-config", e.getServerConfigPath())
	cmd.Stderr = log
	requireNoError(t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	waitForLog := func(text string) { e.waitUntil(func() bool { return strings.Contains(e.readFile(log.Name()), text) }) }
	waitForLog(`"typo" matches no skill`)
	e.writeFileAtomically(e.getServerConfigPath(), formatTeamConfig("rules: [{ask: later}]"))
	waitForLog("later")
	assertNotContains(t, e.readFile(log.Name()), `"x"`)
	requireNoError(t, os.Rename(e.skills, e.root+"/away"))
	waitForLog("unreachable")
}
