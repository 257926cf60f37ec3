package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// runInjectedCommands creates one skill for each element of commands, loads each skill with arguments,
// and returns the text substituted for each command.
func (e *testEnv) runInjectedCommands(arguments string, commands ...string) (texts []string) {
	for i, command := range commands {
		e.writeFiles(e.skills, files{
			fmt.Sprintf("c%d.md", i): formatSkill(fmt.Sprint("c", i), "```!\n"+command+"\n```", "arguments: first second"),
		})
	}
	c := e.connectBare()
	for i := range commands {
		text, _, _ := strings.Cut(extractBody(c.callExpectingSuccess("load_skill",
			object{"name": fmt.Sprint("c", i), "arguments": arguments})), "\n\nARGUMENTS: ")
		texts = append(texts, text)
	}
	return texts
}

func TestInjectedCommandQuotesArguments(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"file": ""})
	const first = "a[$(echo R''AN)]; * `id`"
	arguments := `"` + first + `" *`
	for command, expected := range map[string]string{
		`printf '<%s>' $ARGUMENTS`:                    "<" + first + "><*>",
		`printf '<%s>' "$ARGUMENTS"`:                  "<" + arguments + ">",
		`printf '<%s>' $first x$second '$first'`:      "<" + first + "><x*><" + first + ">",
		`for a in $ARGUMENTS; do echo "$a"; done`:     first + "\n*",
		"echo \"$(echo $second)\" \"`echo $second`\"": "* *",
		"cat <<END\n$first\nEND":                      first,
	} {
		assertEqual(t, e.runInjectedCommands(arguments, command)[0], expected)
	}
	for _, actual := range e.runInjectedCommands(arguments, "$first", "timeout 5 $first", "eval echo $first", `sh -c "echo $first"`,
		`python3 -c "print('$first')"`,
		"echo $(($first))", "[[ $first -eq 1 ]]", "awk '/$first/' file",
		`x=$first; eval "$x"`, `find file -exec sh -c "$first" \;`, `bash -c -- "$first"`, `xargs -I file sh -c "$first"`,
		`echo "$first" | sh`, `bash <<< "$first"`) {
		assertContains(t, actual, "an argument would be executed as code")
	}
	assertEqual(t, strings.Join(e.runInjectedCommands("2", "echo $(($first + 1))", "printf '<%s>' $first $second"), " "), "3 <2>")
}

func TestInjectedCommandFailureDoesNotAbortLoad(t *testing.T) {
	platformtest.SkipOnWindows(t, "sandbox")
	t.Parallel()
	requireProgram(t, "git")
	e := newTestEnv(t, files{
		"x.md": "A !`git status`\nB !`touch new`\nC !`grep -c x /dev/null`\nD !`if then`\nE !`seq 100000`\nF !`touch $SKILLMCP_WORKSPACE/new`",
	})
	e.writeFiles(e.workspace, files{"old": ""})
	parts, _ := e.connectBare().readAllPages("load_skill", object{"name": "x"})
	assertContains(t, extractBody(strings.Join(parts, "")),
		"A [Command failed with exit status 128: `git status`]\nfatal: not a git repository",
		"[An injected command cannot write files.]\nC 0\n",
		"the command has a shell syntax error", "E 1\n2\n", "The middle is omitted", "100000\nF [Command failed")
	for _, dir := range []string{e.project, e.workspace} {
		if _, err := os.Stat(dir + "/new"); err == nil {
			t.Errorf("an injected command created a file in %s", dir)
		}
	}
}

// Each command blocks until both commands have connected to the test's listener.
func TestInjectedCommandsRunConcurrently(t *testing.T) {
	platformtest.SkipOnWine(t, "/dev/tcp, which the stand-in for Git Bash lacks")
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		var waiting []net.Conn
		for len(waiting) < 2 {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			waiting = append(waiting, conn)
		}
		for _, conn := range waiting {
			fmt.Fprint(conn, "met")
			_ = conn.Close()
		}
	}()
	command := "!`cat < /dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1) + "`"
	e := newTestEnv(t, files{"x.md": command + " " + command})
	e.writeConfig("grants: [{skill: x, source: " + e.skills + ", network: true}]")
	assertEqual(t, extractBody(e.connectBare().loadSkill("x")), "met met")
}

func TestInjectedOutputIsConsistentAcrossPages(t *testing.T) {
	t.Parallel()
	const command = "!`for i in {1..2000}; do printf %05d $RANDOM $RANDOM; done`\n"
	c := newTestEnv(t, files{"x.md": command + command + command}).connectBare()
	parts, offsets := c.readAllPages("load_skill", object{"name": "x"})
	last := len(parts) - 1
	assertEqual(t, c.callExpectingSuccess("load_skill", object{"name": "x", "offset": offsets[last]}), parts[last])
	assertNotContains(t, c.loadSkill("x"), extractBody(parts[0])[:100])
}

func TestInjectedGitUsesUserConfig(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	main := e.project
	e.writeFiles(e.home, files{
		".gitconfig":         "[include]\npath = .git-more\n[github]\ntoken = s3cret\n[color]\nui = always\n",
		".git-more":          "[user]\nname = 山田 \\\"T\\\"\n[diff]\nnoprefix = true\n[alias]\nst = status --short\n",
		".config/git/ignore": "*.swp\n",
	})
	e.writeFiles(main, files{"日本語.txt": "one\n", ".npmrc": "old\n", "sub/a.txt": "a\n"})
	e.runGit(main, "init")
	e.runGit(main, "add", "-A")
	e.runGit(main, "commit", "-m", "first")
	e.runGit(main, "worktree", "add", e.root+"/tree")
	for _, e.project = range []string{main, e.root + "/tree", main + "/sub"} {
		top := strings.TrimSuffix(e.project, "/sub")
		e.writeFiles(top, files{"日本語.txt": "two\n", ".npmrc": "s3cret\n", "x.swp": "", "new.txt": ""})
		actual := e.runInjectedCommands("", "git st", "git diff HEAD", "git config user.name; git config --list | grep -c s3c",
			"git log --format=%s")
		assertContains(t, actual[0], "日本語.txt", "new.txt")
		assertContains(t, actual[1], "--- 日本語.txt\n+++ 日本語.txt\n@@ -1 +1 @@\n-one\n+two", "secret files are omitted: .npmrc")
		assertContains(t, actual[2], "山田 \"T\"\n0")
		assertContains(t, actual[3], "first")
		assertNotContains(t, strings.Join(actual, ""), "x.swp", "s3cret", "Command", "denied")
	}

	e.project = main
	e.writeFiles(e.skills, files{"s/SKILL.md": "S", "s/diff.sh": "git diff HEAD"})
	assertContains(t, e.connectBare().runScript("s", "diff.sh"), "+two")
	e.runGit(main, "commit", "-am", "second")
	committed := e.runInjectedCommands("", "git show")[0]
	assertContains(t, committed, "+two", "Binary files .npmrc and .npmrc differ")
	assertNotContains(t, committed, "s3cret", "old")

	if platformtest.IsWindows { // The rest requires the sandbox.
		return
	}
	// A .git file that points to an unrelated repository does not grant access to that repository.
	e.project = e.root + "/stranger"
	e.writeFiles(e.project, files{".git": "gitdir: " + main + "/.git/worktrees/tree\n"})
	assertNotContains(t, e.runInjectedCommands("", "git log --format=%s")[0], "first")
}

func TestBashRulesApplyToEverySubcommand(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{
		".claude/settings.json": `{"permissions": {"deny": ["Bash(uname:*)", "Bash(git push *)"], "ask": ["Bash(id -u)"]}}`,
	})
	for _, actual := range e.runInjectedCommands("push", "uname", "true && uname -a", "echo a | uname", "true\nuname", "echo $(uname)",
		"cat <(uname)", "(uname) &", "if true; then uname; fi",
		"timeout 5 nice uname", "A=b env C=d uname", "/usr/bin/uname", "'un'a\\me", "bash -c 'true; uname'", "eval uname",
		"find . -exec uname {} +", "{uname,-a}",
		"x=uname; $x", "git $first", "git $(echo push)", "echo | xargs -n 1 uname",
		"xargs -I ref uname ref", "echo push | xargs git", "env -u foo uname", "timeout --signal term 5 uname", "bash -c -- uname",
		"echo uname | sh") {
		assertContains(t, actual, "not run, because Bash(", "is denied by "+e.home+"/.claude/settings.json")
	}
	assertContains(t, e.runInjectedCommands("", "echo; id -u")[0], "must approve Bash(id -u)")
	assertEqual(t, strings.Join(e.runInjectedCommands("", "echo uname", "echo 'a; uname'", "echo $(echo git push)",
		"command -v uname >/dev/null"), "|"), "uname|a; uname|git push|")
}

func TestInjectedCommandsRunOnlyOnLoad(t *testing.T) {
	t.Parallel()
	// Long output is saved to the workspace, so the workspace exists only if the command ran.
	e := newTestEnv(t, files{"x/SKILL.md": formatSkill("x", "!`seq 100000`")})
	c := e.connectBare()
	c.readResource("skill://x/SKILL.md")
	for _, method := range []string{"tools/list", "prompts/list", "resources/list", "skills/list"} {
		c.listItems(method)
	}
	c.callExpectingSuccess("search_skills", object{"query": "x"})
	c.callExpectingSuccess("read_skill_file", object{"skill": "x", "path": "SKILL.md"})
	e.runExpectingSuccess(e.buildBareArgs("list")...)
	e.runExpectingSuccess(e.buildBareArgs("inspect")...)
	_, err := os.Stat(e.workspace)
	assertEqual(t, os.IsNotExist(err), true)
	c.getPrompt("x", nil)
	_, err = os.Stat(e.workspace)
	requireNoError(t, err)
}
