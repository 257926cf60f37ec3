package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestRenderingSubstitutesArguments(t *testing.T) {
	t.Parallel()
	const hint = "argument-hint: '[a] [b]'"
	cases := []struct{ frontmatter, body, arguments, expected string }{
		{"", "Fix issue $ARGUMENTS.", "123", "Fix issue 123."},
		{"", "Fix issue $ARGUMENTS.", "", "Fix issue ."},
		{"", "Move $ARGUMENTS[0] to $ARGUMENTS[1]", `"Search Bar" Vue`, "Move Search Bar to Vue"},
		{"arguments: from to", "Move $from to $to; $total", "a b", "Move a to b; $total"},
		{"arguments: [対象]", "$対象を校正", "本文", "本文を校正"},
		{"", "Move $0 to $1", "a b", "Move a to b"},
		{"", "Move $0 to $1", "a　b c", "Move a to b\n\nARGUMENTS: a　b c"},
		{hint, "Review #$1 at $2", "7 high", "Review #7 at high"},
		{
			"", "Costs $1.50, or $2 a month\n```\nawk '{print $0}'\n```", "red blue green",
			"Costs $1.50, or $2 a month\n```\nawk '{print $0}'\n```\n\nARGUMENTS: red blue green",
		},
		{
			hint, "Review $1; costs $1.50 or $2M\n```\nawk '{print $2}'\n```", "a b",
			"Review a; costs $1.50 or $2M\n```\nawk '{print $2}'\n```\n\nARGUMENTS: a b",
		},
		{hint, "Review #$1 at $2.\nFree tier: $0.", "7 high", "Review #7 at high.\nFree tier: $0."},
		{hint, "Study $ARGUMENTS.\n| Free | $0 |\nPrice: $1", "a b", "Study a b.\n| Free | $0 |\nPrice: $1"},
		{hint, "$ARGUMENTSを調べる。無料プランは$0、有料は$1です。", "a b", "a bを調べる。無料プランは$0、有料は$1です。"},
		{hint, "$1年$2月の月報", "2026 4", "2026年4月の月報"},
		{hint, "Run `gh pr view $1`, then label $2", "7 high", "Run `gh pr view $1`, then label high\n\nARGUMENTS: 7 high"},
		{"", "Launch with $0 marketing.", "it", "Launch with $0 marketing.\n\nARGUMENTS: it"},
		{"", "Explain $0 in detail.", "it", "Explain it in detail."},
		{
			"arguments: file", "Use $file\n```\nfor file in *; do echo $file; done\n```", "a",
			"Use a\n```\nfor file in *; do echo $file; done\n```",
		},
		{"arguments: file name", "$file $name\n```\n$file = fopen($name);\n```", "a b", "a b\n```\n$file = fopen($name);\n```"},
		{"arguments: file to", "```\ncp $file $to\n```", "a", "```\ncp a $to\n```"},
		{"arguments: from to", "$from|$to", `C:\src\ D:\dst\`, `C:\src\|D:\dst\`},
		{"arguments: from to", "$from|$to", `~/My\ Big\ Deck.pdf "c d"に`, "~/My Big Deck.pdf|c dに"},
		{hint, `Keep \$1 and \$ARGUMENTS; use $1`, "a", "Keep $1 and $ARGUMENTS; use a"},
		{"", "Say $ARGUMENTS", "it's broken", "Say it's broken"},
		{"", "Say $0", `C:\Users\me`, `Say C:\Users\me`},
		{"", "Say $ARGUMENTS", "${CLAUDE_SKILL_DIR} !`date` $0", "Say ${CLAUDE_SKILL_DIR} !`date` $0"},
		{"", "Avoid `!` and prefer `?`", "", "Avoid `!` and prefer `?`"},
		{"", "```\nNow: !`date`\n```", "", "```\nNow: !`date`\n```"},
		{"", "State: !`echo fine`\nGo on.", "", "State: fine\nGo on."},
		{"", "```!\necho a\necho b >&2\n```\nGo on.", "", "a\nb\nGo on."},
		{"", "!`echo $ARGUMENTS`", "a; touch b", "a; touch b"},
	}
	skills := files{}
	for i, c := range cases {
		skills[fmt.Sprintf("s%d/SKILL.md", i)] = formatSkill(fmt.Sprint("s", i), c.body, c.frontmatter)
	}
	e := newTestEnv(t, skills)
	client := e.connectBare()
	for i, c := range cases {
		name := fmt.Sprint("s", i)
		loaded := client.callExpectingSuccess("load_skill", object{"name": name, "arguments": c.arguments})
		assertEqual(t, extractBody(loaded), c.expected)
		assertEqual(t, client.getPrompt(name, object{"arguments": c.arguments}), loaded)
		assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("show", name, c.arguments)...), loaded+"\n")
	}
}

func TestUnexecutedCommandQuotesArguments(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"skills/x/SKILL.md": "!`echo $ARGUMENTS`"})
	const arguments = "a; touch b $(touch c) 'd"
	loaded := e.connectWithDiscovery().callExpectingSuccess("load_skill", object{"name": "x", "arguments": arguments})
	// A client with a shell may execute the command in the result.
	shell := exec.Command("sh", "-c", regexp.MustCompile("`(.*)`").FindStringSubmatch(loaded)[1])
	shell.Dir = e.project
	assertEqual(t, e.runCommand(shell).stdout, arguments+"\n")
	entries, err := os.ReadDir(e.project)
	requireNoError(t, err)
	assertEqual(t, len(entries), 1)
}

func TestRenderingSubstitutesVariables(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"kit/.claude-plugin/plugin.json": `{"name": "kit"}`,
		"kit/skills/x/SKILL.md": formatSkill("x",
			"${CLAUDE_SKILL_DIR} {baseDir} ${CLAUDE_PROJECT_DIR} ${CLAUDE_PLUGIN_ROOT} ${CLAUDE_EFFORT} ${HOME}", "effort: low"),
		"y/SKILL.md": "${CLAUDE_PLUGIN_ROOT} <${CLAUDE_SESSION_ID}>",
	})
	c := e.connectBare()
	dir := e.skills + "/kit/skills/x"
	assertEqual(t, extractBody(c.loadSkill("x")), strings.Join([]string{dir, dir, e.project, e.skills + "/kit", "low", "${HOME}"}, " "))
	assertContains(t, c.loadSkill("y"), "have no value here, and are not replaced: ${CLAUDE_PLUGIN_ROOT}")
	if actual := extractBody(c.loadSkill("y")); !regexp.MustCompile(`^\$\{CLAUDE_PLUGIN_ROOT\} <[\w-]{20,}>$`).MatchString(actual) {
		t.Errorf("body is %q, expected an unexpanded CLAUDE_PLUGIN_ROOT and a session ID", actual)
	}
}

func TestLongSkillIsPaginatedWithoutLoss(t *testing.T) {
	t.Parallel()
	lines := "$ARGUMENTS\n" + strings.Repeat("A line of the skill, 一行.\n", 12_000)
	oneLine := strings.Repeat("切れ目なし", 20_000)
	e := newTestEnv(t, files{
		"lines/SKILL.md": formatSkill("lines", lines), "one/SKILL.md": formatSkill("one", oneLine), "one/a.txt": oneLine,
	})
	c := e.connectBare()
	parts, _ := c.readAllPages("load_skill", object{"name": "lines", "arguments": "first"})
	assertEqual(t, extractBody(strings.Join(parts, "")), strings.Replace(lines, "$ARGUMENTS", "first", 1))
	parts, _ = c.readAllPages("load_skill", object{"name": "one"})
	assertEqual(t, extractBody(strings.Join(parts, "")), oneLine)
	parts, _ = c.readAllPages("read_skill_file", object{"skill": "one", "path": "a.txt"})
	assertEqual(t, strings.Join(parts, ""), oneLine)
	assertEqual(t, extractBody(c.getPrompt("one", nil)), oneLine)
	assertContains(t, c.callExpectingError("load_skill", object{"name": "one", "offset": 1 << 30}), "offset must be from 0 to 300000")
}

func TestSmokeLoadReadsCurrentFile(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": formatSkill("x", "Old")})
	c := e.connectBare()
	assertEqual(t, extractBody(c.loadSkill("x")), "Old")
	e.writeFiles(e.skills, files{"x/SKILL.md": formatSkill("x", "New")})
	assertEqual(t, extractBody(c.loadSkill("x")), "New")
	e.writeFiles(e.skills, files{"x/SKILL.md": formatSkill("x", "New", "disable-model-invocation: true")})
	assertContains(t, c.callExpectingError("load_skill", object{"name": "x"}), "only the user")
	requireNoError(t, os.RemoveAll(e.skills+"/x"))
	assertContains(t, c.callExpectingError("load_skill", object{"name": "x"}), `skill "x" not found`)
}

// The server caches parsed files, but a load must always return the current content on disk.
func TestLoadCacheDetectsFileChanges(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "One", "x/scripts/a.sh": "# Old"})
	c := e.connectBare("--poll")
	for _, edit := range [][3]string{
		{"SKILL.md", "Two", "\n\nTwo"}, {"scripts/a.sh", "# New", "a.sh: New"}, {"scripts/b.sh", "", "- scripts/b.sh"},
	} {
		time.Sleep(50 * time.Millisecond) // a recently modified file is not cached
		assertNotContains(t, c.loadSkill("x"), edit[2])
		e.writeFiles(e.skills+"/x", files{edit[0]: edit[1]})
		assertContains(t, c.loadSkill("x"), edit[2])
	}
}
