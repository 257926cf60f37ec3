package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"skillmcp/internal/platformtest"
)

// newGrantEnv returns an environment with the user's skills weather, kit-a and kit-b. The script of weather prints $REGION.
func newGrantEnv(t *testing.T) *testEnv {
	e := newTestEnv(t, nil)
	e.writeFiles(e.home+"/.agents/skills", files{
		"weather/SKILL.md": formatSkill("weather", "BODY"), "weather/a.sh": `echo "<$REGION>"`,
		"kit-a/SKILL.md": formatSkill("kit-a", "BODY"), "kit-b/SKILL.md": formatSkill("kit-b", "BODY"),
	})
	return e
}

// buildGrantArgs returns the arguments of a confirmed grant command. words is split at spaces.
func buildGrantArgs(words string) []string {
	return append([]string{"grant", "--yes"}, strings.Fields(words)...)
}

func (e *testEnv) changeGrant(words string) string {
	e.Helper()
	return e.runExpectingSuccess(buildGrantArgs(words)...)
}

// formatGrants returns the skills and the rights of each grant in the output of grant --list, one grant to a line.
func (e *testEnv) formatGrants() (lines string) {
	for _, grant := range parseJSON[[]object](e, []byte(e.changeGrant("--list --json"))) {
		for _, key := range []string{"skills", "network", "hosts", "secrets", "env", "read", "write", "commands"} {
			if grant[key] != nil {
				lines += fmt.Sprint(key, "=", grant[key], " ")
			}
		}
		lines = strings.TrimSpace(lines) + "\n"
	}
	return lines
}

// runSuggestedCommand runs the last skillmcp grant command in message through a shell, and expects it to succeed.
func (e *testEnv) runSuggestedCommand(message string) {
	e.Helper()
	commands := regexp.MustCompile(`run (skillmcp grant .*?)\.?\n`).FindAllStringSubmatch(message, -1)
	if commands == nil {
		e.Fatalf("no command is suggested in %q", message)
	}
	e.requireSuccess(e.newShellCommand(e.project, commands[len(commands)-1][1]+" --yes"))
}

func TestRunningServerFollowsGrantAndRevocation(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--poll"}} {
		e := newGrantEnv(t)
		c := e.connectWithDiscovery(flags...)
		waitForOutput := func(expected string) {
			c.waitForResult(func() bool {
				return strings.Contains(c.getToolText("run_skill_script", object{"skill": "weather", "script": "a.sh"}), expected)
			})
		}
		waitForOutput("<>")
		assertEqual(t, e.countPaths(filepath.Dir(e.config)), 0)
		e.changeGrant("weather --env REGION=東京")
		waitForOutput("<東京>")
		e.changeGrant("weather --env REGION=大阪")
		waitForOutput("<大阪>")
		e.changeGrant("weather --revoke")
		waitForOutput("<>")
	}
}

func TestGrantAsksForConfirmation(t *testing.T) {
	t.Parallel()
	e := newGrantEnv(t)
	assertContains(t, e.runExpectingFailure("grant", "weather", "--network"), "connect to every host", "pass --yes")
	assertContains(t, e.runOnTerminal("grant weather --host a.example.com --commands", "n\n"),
		"send requests to a.example.com", "can receive everything that a run can read", "any code that the model writes", "nothing has changed")
	assertEqual(t, e.countPaths(filepath.Dir(e.config)), 0)
	assertContains(t, e.runOnTerminal("grant weather --read ../資料 --write '~/out'", "y\n"), "Added the grant")
	assertEqual(t, e.readFile(e.config),
		"grants:\n  - skill: weather\n    source: ~/.agents/skills/weather\n    read: ["+e.root+"/資料]\n    write: [~/out]\n")
}

func TestGrantNeverExtendsEarlierEntries(t *testing.T) {
	platformtest.SkipOnWindows(t, "sandbox, which --host and --secret require")
	t.Parallel()
	e := newGrantEnv(t)
	e.changeGrant("weather --host *.a.example.com --secret KEY")
	e.changeGrant("weather --host b.example.com")
	e.changeGrant("weather --env REGION --commands")
	e.changeGrant("--commands --network")
	const expected = "skills=[weather] hosts=[*.a.example.com] secrets=[KEY]\nskills=[weather] hosts=[b.example.com]\n" +
		"skills=[weather] env=[REGION] commands=true\nnetwork=true commands=true\n"
	for _, words := range []string{"weather --host x.a.example.com:443 --secret KEY", "weather --host B.example.com --env REGION", "--commands --network"} {
		assertContains(t, e.changeGrant(words), "Nothing has changed")
	}
	message := e.runExpectingFailure(buildGrantArgs("weather --commands")...)
	assertEqual(t, e.formatGrants(), expected)
	e.runSuggestedCommand(message)
	e.changeGrant("weather --host b.example.com --secret KEY")
	assertEqual(t, e.formatGrants(),
		expected+"skills=[weather] hosts=[b.example.com] commands=true\nskills=[weather] hosts=[b.example.com] secrets=[KEY]\n")
}

func TestGrantStoresValuesPrivately(t *testing.T) {
	platformtest.SkipOnWindows(t, "sandbox, which --host and --secret require")
	t.Parallel()
	e := newGrantEnv(t)
	target := e.project + "/dotfiles/skillmcp.yaml"
	e.writeFiles("", files{target: "# 設定\r\ndeny: [ 'x' ]\r\n"})
	e.createSymlink(target, e.config)
	requireNoError(t, os.Chmod(target, 0o664))
	getMode := func() os.FileMode {
		info, err := os.Lstat(target)
		requireNoError(t, err)
		return info.Mode()
	}
	e.changeGrant("weather --env KEY")
	assertEqual(t, getMode(), 0o664)

	output := e.changeGrant("weather --host a.example.com --secret KEY=hidden-1")
	assertContains(t, output, "replaces the earlier --env KEY", "other users lose", target)
	assertEqual(t, getMode(), 0o600)
	output += e.changeGrant("weather --host a.example.com --secret KEY=hidden-2 --json")
	assertEqual(t, e.readFile(target), "# 設定\r\ndeny: [ 'x' ]\r\ngrants:\r\n  - skill: weather\r\n    source: ~/.agents/skills/weather\r\n"+
		"    hosts: [a.example.com]\r\n    secrets: [KEY=hidden-2]\r\n")

	output += e.changeGrant("weather --host b.example.com --secret KEY")
	assertEqual(t, strings.Count(e.readFile(target), "KEY=hidden-2"), 2)
	c := e.connectWithDiscovery()
	assertContains(t, c.callExpectingError("read_file", object{"path": target}), "own settings")
	output += c.getToolText("run_command", object{"command": "cat " + target})
	for _, words := range []string{"--list", "--list --json", "weather --secret hidden-3 --host a.example.com", "weather --revoke --secret KEY"} {
		result := e.runProgram(buildGrantArgs(words)...)
		output += result.stdout + result.stderr + e.runProgram("doctor").stdout
	}
	assertNotContains(t, output+e.readFile(target), "hidden-")
}

func TestGrantKeepsSecretOfOtherHosts(t *testing.T) {
	platformtest.SkipOnWindows(t, "sandbox, which --host and --secret require")
	t.Parallel()
	e := newGrantEnv(t)
	e.variables = append(e.variables, "KEY=inherited")
	e.changeGrant("weather --host a.example.com --host b.example.com --secret KEY=one")
	assertContains(t, e.changeGrant("weather --host a.example.com --secret KEY"), "Nothing has changed")
	assertContains(t, e.changeGrant("weather --host c.example.com --secret KEY"), "KEY (from the server's environment)")
	args := buildGrantArgs("weather --host b.example.com --secret KEY=two")
	message := e.runExpectingFailure(args...)
	assertContains(t, e.readFile(e.config), "KEY=one")
	e.runSuggestedCommand(message)
	e.runExpectingSuccess(args...)
	assertEqual(t, strings.Join(findMatches(`(KEY.*)]`, e.readFile(e.config)), " "), "KEY=two")
}

func TestRevokeNeverRevealsSecret(t *testing.T) {
	t.Parallel()
	const source = "source: ~/.agents, "
	const secret = "hosts: [a.example.com], secrets: [KEY], commands: true}\n"
	for _, test := range [][3]string{
		{"{skill: weather, " + source + secret, "{skill: weather, " + source + "env: [KEY]}", "weather --host a.example.com"},
		{"{skill: weather, " + source + secret, "{commands: true, env: [KEY]}", "weather --commands"},
		{"{skill: 'kit:*', " + source + secret, "{skill: kit-a, " + source + "env: [KEY]}", "kit:*"},
		{"{" + secret, "{skill: kit-a, " + source + "env: [KEY], commands: true}", "--commands"},
	} {
		e := newGrantEnv(t)
		original := "grants:\n- " + test[0] + "- " + test[1]
		e.writeConfig(original)
		args := buildGrantArgs(test[2] + " --revoke")
		message := e.runExpectingFailure(args...)
		assertEqual(t, e.readFile(e.config), original)
		e.runSuggestedCommand(message)
		assertContains(t, e.runExpectingSuccess(args...), "Revoked")
	}
}

func TestGrantRefusesInvalidOrIneffectiveRequests(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		words, config, managed, expected string
		code                             int
	}{
		{words: "--network", expected: "name a skill", code: 2},
		{words: "weather --secret KEY", expected: "--secret needs --host", code: 2},
		{words: "weather --host a.example.com --secret KEY=", expected: "is empty", code: 2},
		{words: "weather --host a.example.com --secret KEY --env KEY", expected: "named twice", code: 2},
		{words: "weather --host a.example.com/v1", expected: "--host must not contain a path", code: 2},
		{words: "weather", expected: "name what to grant", code: 1},
		{words: "wether --network", expected: "Did you mean weather?", code: 1},
		{words: "weather --write ~", expected: "entire home directory", code: 1},
		{words: "weather --read ~/.ssh", expected: "withheld as a secret", code: 1},
		{words: "data-analyzer --host a.example.com", expected: selectByOS("only with --commands", "only with --commands", "no sandbox"), code: 1},
		{words: "weather --host a.example.com --no-sandbox", expected: "nothing restricts a run to the granted hosts", code: 1},
		{words: "weather --network", managed: "grants: []", expected: "replace the user's", code: 1},
		{words: "weather --read /usr", managed: "allow-read: [~/opt]", expected: "does not allow ", code: 1},
		{words: "weather --network", config: "grants: [\n", expected: "config.yaml:", code: 1},
		{words: "weather --revoke", config: "grnts: []\n", expected: "unknown key", code: 1},
		{words: "weather --env KEY=value", config: "workspace: |\n  /out", expected: "yourself:\ngrants:\n  - skill: weather\n", code: 1},
	} {
		e := newGrantEnv(t)
		e.writeFiles("", files{e.config: "# mine\n" + test.config, e.system + "/skillmcp/config.yaml": "# managed\n" + test.managed})
		result := e.runProgram(buildGrantArgs(test.words)...)
		assertContains(t, result.stderr, test.expected)
		assertNotContains(t, result.stderr, "=value")
		assertEqual(t, result.code, test.code)
		assertEqual(t, e.readFile(e.config), "# mine\n"+test.config)
	}
}

func TestConcurrentGrantsLoseNothing(t *testing.T) {
	t.Parallel()
	e := newGrantEnv(t)
	e.changeGrant("weather --env OLD")
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() { assertEqual(t, e.runProgram(buildGrantArgs(fmt.Sprint("weather --env V", i/2))...).code, 0) })
	}
	group.Go(func() { assertEqual(t, e.runProgram(buildGrantArgs("weather --revoke --env OLD")...).code, 0) })
	group.Wait()
	assertEqual(t, strings.Join(findMatches(`env: \[(\w+)`, e.readFile(e.config)), " "), "V0 V1 V2 V3 V4 V5")
	assertEqual(t, strings.Count(e.readFile(e.config), "env:"), 6)
}

func TestRevokeNeverChangesOtherSkills(t *testing.T) {
	t.Parallel()
	e := newGrantEnv(t)
	e.writeConfig(`grants:
- {skill: "weather, kit-a", source: &user ~/.agents/skills, hosts: &api [a.example.com], secrets: [KEY], env: [REGION], commands: true}
- {skill: "kit:*", source: *user, hosts: *api}
- {skill: deleted, source: *user, network: true}
- {skill: weather, source: /elsewhere, network: true}
`)
	output := e.changeGrant("weather --revoke --host a.example.com")
	assertContains(t, output, "--host a.example.com --secret KEY", "another source")
	e.runSuggestedCommand(output)
	e.changeGrant("weather --revoke --commands")
	e.changeGrant("deleted --revoke")
	assertContains(t, e.changeGrant("deleted --revoke"), "Nothing has changed")
	const shared = "skills=[kit:*] hosts=[a.example.com]\nskills=[weather] env=[REGION]\n"
	assertEqual(t, e.formatGrants(), "skills=[kit-a] hosts=[a.example.com] secrets=[KEY] env=[REGION] commands=true\n"+shared)

	message := e.runExpectingFailure(buildGrantArgs("kit-a --revoke")...)
	assertContains(t, message, "Revoked for kit-a", "a wider grant for kit:*")
	assertEqual(t, e.formatGrants(), shared)
	e.runSuggestedCommand(message)
	assertEqual(t, e.formatGrants(), "skills=[weather] env=[REGION]\n")
}

func TestRevokeReportsWiderGrants(t *testing.T) {
	t.Parallel()
	e := newGrantEnv(t)
	for granted, revoked := range map[string]string{
		"weather --host *.example.com": "weather --host a.example.com", "weather --network": "weather --host a.example.com",
		"weather --write /opt/a": "weather --read /opt/a/b", "--commands --read /opt": "--commands --read /opt/a",
	} {
		if platformtest.IsWindows && strings.Contains(granted, "--host") {
			continue
		}
		e.changeGrant(granted)
		e.runSuggestedCommand(e.runExpectingFailure(buildGrantArgs(revoked + " --revoke")...))
		assertEqual(t, e.formatGrants(), "")
	}

	e.changeGrant("weather --read /usr")
	e.writeFiles(e.system, files{"skillmcp/config.yaml": "allow-read: [~/opt]"})
	assertContains(t, e.changeGrant("weather --revoke"), "Revoked")
	e.writeFiles(e.system, files{"skillmcp/config.yaml": "grants: {skill: weather, source: ~/.agents, network: true}"})
	assertContains(t, e.runExpectingFailure(buildGrantArgs("weather --revoke")...), "still grants --network")
}

func TestListAndDoctorExplainGrants(t *testing.T) {
	platformtest.SkipOnWindows(t, "sandbox, which --host and --secret require")
	t.Parallel()
	e := newGrantEnv(t)
	e.variables = append(e.variables, "HTTPS_PROXY=http://me:hidden@proxy:port", "SSL_CERT_FILE=/nonexistent.pem")
	e.writeConfig(`grants:
- {skill: weather, source: ~/.agents, hosts: [a.example.com], secrets: [KEY]}
- {skill: [weather, wether], source: ~/.agents, env: [KEY=hidden]}
- {skill: kit-a, source: bundled, network: true}
- {skill: "kit:*", source: ~/.agents, read: [/usr]}
`)
	report := e.runProgram("doctor", "--no-sandbox").stdout
	assertContains(t, report, "KEY is not set", "KEY is a secret, but is also in env", "write weather if you mean", "the sandbox is disabled, so nothing",
		"does not apply: the source of kit-a is "+e.home, "(--read /usr) applies\n", "HTTPS_PROXY is not a valid proxy URL", "/nonexistent.pem")
	assertNotContains(t, report, "hidden")
	listed := e.changeGrant("--list kit-a")
	assertContains(t, listed, "In "+e.config, "kit-a from bundled (not in effect)", "kit:* from "+e.home+"/.agents may:\n  - read /usr")
	assertNotContains(t, listed, "weather")

	e.writeFiles(e.system, files{"skillmcp/config.yaml": "grants: {commands: true, env: [A=b]}"})
	listed = e.changeGrant("--list weather")
	assertContains(t, listed, "In "+e.system+"/skillmcp/config.yaml:\nall commands may:", "(not in effect)", "replace the user's")
}

func TestGrantNamesStepForMissingVariable(t *testing.T) {
	t.Parallel()
	e := newGrantEnv(t)
	e.variables = append(e.variables, "KEY=hidden", "HTTPS_PROXY=http://me:hidden@proxy.example.com", "NO_PROXY=intranet")
	e.runInstallCommand("install", "codex")
	desktop := e.runInstallCommand("install", "claude-desktop")
	assertContains(t, strings.Join(desktop.Notes, "\n"), "HTTPS_PROXY contains credentials")
	assertContains(t, e.readFile(desktop.Path), `"NO_PROXY": "intranet"`)
	assertNotContains(t, e.readFile(desktop.Path), "hidden")
	assertContains(t, e.runProgram("doctor").stdout, "which does not get HTTPS_PROXY")
	assertContains(t, e.changeGrant("weather --env KEY --env UNSET"), "UNSET is not set; grant it as UNSET=VALUE",
		"Claude Desktop does not forward KEY", "Codex does not forward KEY", "skillmcp install codex")
	assertNotContains(t, e.changeGrant("weather --env KEY=stored"), "Note:")
}

func TestAuditLogRecordsGrantChanges(t *testing.T) {
	platformtest.SkipOnWindows(t, "sandbox, which --host and --secret require")
	t.Parallel()
	e := newTestEnv(t, files{"report/SKILL.md": formatSkill("report", "BODY")})
	flags := " --skills " + e.skills
	e.changeGrant("report --env EARLIER=hidden" + flags)
	e.startSharedServer(formatTeamConfig("")).connectAsCaller("ci", "2025-11-25").loadSkill("report")
	waitForLog := func(expected string) {
		e.waitUntil(func() bool { return strings.Contains(e.readFile(e.root+"/audit.log"), expected) })
	}
	e.changeGrant("report --host a.example.com --secret KEY=hidden" + flags)
	waitForLog(`"msg":"grant","caller":"config","skill":"report"`)
	e.changeGrant("report --revoke --host a.example.com" + flags)
	waitForLog(`"msg":"revoke"`)
	log := e.readFile(e.root + "/audit.log")
	assertEqual(t, strings.Count(log, `"hosts":["a.example.com"],"secrets":["KEY"]`), 2)
	assertNotContains(t, log, "hidden", "EARLIER")
}
