package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// probeSkill is a skill whose script evaluates its first argument as a shell command.
var probeSkill = files{"probe/SKILL.md": "Probe", "probe/do.sh": `command=$1; shift; eval "$command"`}

// dumpGitCommand is a shell command that prints every git object and the complete history.
const dumpGitCommand = `git cat-file --batch-all-objects --batch | tr -cd '[:print:]\n'; git log --all -p -a | tr -d '\0'`

func TestGitViewRedactsCredentials(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.commitFiles(e.project, files{"a.txt": "a\n"})
	e.runGit(e.project, "remote", "add", "origin", "https://me:CANARY@example.com/shop.git")
	e.runGit(e.project, "remote", "add", "fork", "https://CANARY@example.com/fork.git?private_token=CANARY")
	e.runGit(e.project, "remote", "add", "mirror", "ssh://git@example.com/mirror.git")
	e.runGit(e.project, "config", "http.https://example.com/.extraheader", "Authorization: CANARY")
	e.runGit(e.project, "config", "url.https://CANARY@example.com/.insteadOf", "ex:")
	e.runGit(e.project, "config", "branch.main.remote", "https://me:CANARY@example.com/shop.git")
	e.runGit(e.project, "update-ref", "-m", "pull https://me:CANARY@example.com/shop.git", "refs/heads/topic", "HEAD")
	e.runGit(e.root, "clone", "-q", "--bare", e.project, e.project+"/backup.git")
	e.runGit(e.project+"/backup.git", "remote", "set-url", "origin", "https://me:CANARY@example.com/shop.git")
	c := e.connectBare()
	output := c.runShell(`git remote -v; git config --list; git reflog topic; cat .git/HEAD; grep -ra CANARY . .git/config "$(git rev-parse --git-dir)"; git -C backup.git remote -v`)
	assertContains(t, output, "origin\thttps://example.com/shop.git (fetch)", "https://example.com/fork.git (push)",
		"ssh://git@example.com/mirror.git", "pull https://example.com/shop.git", "ref: refs/heads/main")
	assertNotContains(t, output+c.callExpectingError("read_file", object{"path": "backup.git/config"}), "CANARY")
}

func TestGitViewPreservesOutputForVisibleFiles(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		e := newTestEnv(t, probeSkill)
		e.runGit(e.project, "init", "-q", "-b", "main", "--object-format", format)
		e.writeFiles(e.project, files{
			".claude/settings.json": `{"permissions": {"deny": ["Read(private)"]}}`, "private/.gitkeep": "", "logs/.gitkeep": "",
		})
		e.commitFiles(e.project, files{"a.txt": "one\n", "sub/b.txt": "b\n", "gone.txt": "gone\n", ".env": "A=\n", ".env.example": "A=\n"})
		e.runGit(e.project, "tag", "-a", "v1", "-m", "First")
		e.runGit(e.project, "checkout", "-q", "-b", "topic")
		e.commitFiles(e.project, files{"a.txt": "one\ntopic\n", "c.txt": "c\n"})
		e.runGit(e.project, "checkout", "-q", "main")
		e.runGit(e.project, "merge", "-q", "--no-ff", "-m", "Merge", "topic")
		e.writeFiles(e.project, files{"c.txt": "stashed\n"})
		e.runGit(e.project, "stash", "-q")
		e.writeFiles(e.project, files{
			"staged.txt": "s\n", "intended.txt": "i\n", "untracked.txt": "u\n", "a.txt": "two\n", ".env.example": "A=\nB=\n",
		})
		e.runGit(e.project, "add", "staged.txt")
		e.runGit(e.project, "add", "-N", "intended.txt")
		e.runGit(e.project, "update-index", "--index-version", "4", "--split-index")
		requireNoError(t, os.Remove(e.project+"/gone.txt"))

		c := e.connectBare()
		for _, command := range []string{
			"status", "diff HEAD", "diff --cached", "log --graph --decorate --stat --branches -- a.txt c.txt logs", "blame v1 -- a.txt",
			"describe",
			"stash show -p", "branch -vv", "-C sub ls-files", "--git-dir=.git log --oneline", "--git-dir .git rev-parse HEAD@{1}",
			"rev-parse --show-toplevel",
		} {
			actual := c.runScript("probe", "do.sh", "git "+command)
			git := e.newCommand()
			git.Path = requireProgram(t, "git")
			git.Args = strings.Fields("git " + command)
			assertEqual(t, extractStdout(actual), strings.TrimRight(e.runCommand(git).stdout, "\n"))
		}
		assertContains(t, c.runScriptExpectingError("probe", "do.sh", "git add untracked.txt"), "index.lock")
		assertContains(t, c.runScript("probe", "do.sh", "git init -q ~/own && cd ~/own && touch a && git add a && git status -s"), "A  a")
	}
}

func TestGitViewTracksRepositoryAndRuleChanges(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.commitFiles(e.project, files{
		"settings.txt":             "RENAMED\n",
		"reports/q1.txt":           "DENIED-LATER\n",
		"old/skills/tool/SKILL.md": formatSkill("payroll", "x"),
		"old/skills/tool/a.txt":    "DELETED-SKILL\n",
	})
	e.runGit(e.project, "rm", "-q", "-r", "old")
	c := e.connectBare()
	assertContains(t, c.runShell(dumpGitCommand), "RENAMED", "DENIED-LATER", "DELETED-SKILL")

	e.commitFiles(e.project, files{"new.txt": "NEW-COMMIT\n", "new.pem": "NEW-SECRET\n"})
	output := c.runShell(dumpGitCommand)
	assertContains(t, output, "NEW-COMMIT", "RENAMED")
	assertNotContains(t, output, "NEW-SECRET", "fatal")

	e.runGit(e.project, "mv", "settings.txt", ".env")
	output = c.runShell(dumpGitCommand + "; git show :.env")
	assertContains(t, output, "NEW-COMMIT", "skillmcp hides this file")
	assertNotContains(t, output, "RENAMED", "NEW-SECRET", "fatal")

	e.writeFiles(e.project, files{".claude/settings.local.json": `{"permissions": {"deny": ["Read(/reports/**)", "Skill(payroll)"]}}`})
	e.waitUntil(func() bool { return c.callTool("read_file", object{"path": "reports/q1.txt"}).IsError })
	output = c.runShell(dumpGitCommand + "; cat " + e.home + "/.cache/skillmcp/git-cache/*/state")
	assertContains(t, output, "NEW-COMMIT")
	assertNotContains(t, output, "DENIED-LATER", "q1.txt", "DELETED-SKILL", "fatal", "WithheldPaths")

	packs, err := filepath.Glob(e.home + "/.cache/skillmcp/git-cache/*/objects/pack/*.pack")
	requireNoError(t, err)
	for _, pack := range packs {
		requireNoError(t, os.Remove(pack))
	}
	assertContains(t, c.runShell(dumpGitCommand), "NEW-COMMIT")
	e.waitUntil(func() bool { return e.countPaths(e.home+"/.cache/skillmcp/git-cache/skillmcp-tmp-*") == 0 })
}

func TestGitViewFiltersOtherRepositories(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	other := e.root + "/other/repository"
	e.commitFiles(other, files{"a.txt": "first\n"})
	e.commitFiles(other, files{"a.txt": "CONTROL\n", ".env": "CANARY\n"})
	e.commitFiles(e.project, files{"b.txt": "b\n"})
	e.runGit(e.project, "-c", "protocol.file.allow=always", "submodule", "-q", "add", other, "module")
	e.runGit(e.project, "clone", "-q", "--depth", "1", "file://"+other, "shallow")
	e.writeFiles(e.project, files{"module/a.txt": "changed\n"})
	c := e.connectBare("--allow-read", e.root+"/other")
	for _, dir := range []string{other, "module", "shallow"} {
		output := c.runShell(`cd "$1"; `+dumpGitCommand, dir)
		assertContains(t, output, "+CONTROL")
		assertNotContains(t, output, "CANARY", "fatal")
	}
	assertContains(t, c.runShell("git status -s"), "Am module")
}

func TestGitViewHidesHistoryOfRenamedFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.writeFiles(e.project, files{".claude/settings.json": `{"permissions": {"deny": ["Read(./private/**)"]}}`})
	e.commitFiles(e.project, files{"draft.csv": "CANARY 1\n", "a.txt": "CONTROL\n"})
	e.commitFiles(e.project, files{"draft.csv": "CANARY 2\n"})
	requireNoError(t, os.Remove(e.project+"/draft.csv"))
	e.commitFiles(e.project, files{"hr/salary.csv": "CANARY 2\n"})
	e.commitFiles(e.project, files{"hr/salary.csv": "CANARY 3\n"})
	c := e.connectBare()
	assertContains(t, c.runShell(dumpGitCommand), "CANARY 1", "CANARY 3")
	e.runGit(e.project, "mv", "hr", "private")
	for range 2 { // the rename is staged in the first iteration and committed in the second
		output := c.runShell(dumpGitCommand + "; git status")
		assertContains(t, output, "CONTROL")
		assertNotContains(t, output, "CANARY", "fatal")
		e.runGit(e.project, "commit", "-q", "--allow-empty", "-m", "Move")
	}
}

func TestGitViewShowsBlobSharedWithVisibleFile(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.commitFiles(e.project, files{".env.example": "KEY=\n", ".env": "KEY=\n"})
	e.commitFiles(e.project, files{".env.example": "KEY=\nPORT=\n", ".env": "KEY=CANARY\n"})
	output := e.connectBare().runShell("git log -p")
	assertContains(t, output, " KEY=\n+PORT=")
	assertNotContains(t, output, "CANARY")
}

func TestGitmodulesWithTokenIsHidden(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.commitFiles(e.project, files{".gitmodules": "[submodule \"a\"]\nurl = https://me@example.com/CONTROL.git\n"})
	c := e.connectBare()
	assertContains(t, c.runShell(dumpGitCommand), "CONTROL")
	assertContains(t, c.callExpectingSuccess("read_file", object{"path": ".gitmodules"}), "CONTROL")
	e.commitFiles(e.project, files{".gitmodules": "[submodule \"a\"]\nurl = https://me:CANARY@example.com/a.git\n"})
	assertNotContains(t, c.runShell(dumpGitCommand+"; cat .gitmodules")+c.callExpectingError("read_file", object{"path": ".gitmodules"}),
		"CANARY")
	e.runGit(e.project, "rm", "-q", ".gitmodules")
	assertNotContains(t, c.runScript("probe", "do.sh", dumpGitCommand), "CANARY")
}

func TestGitViewSupportsPartialClonesAndSubdirectories(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	origin := e.root + "/origin"
	e.commitFiles(origin, files{"top.txt": "first\n", "app/a.txt": "first\n"})
	e.commitFiles(origin, files{"top.txt": "second\n", "app/a.txt": "second\n", "app/.env": "CANARY\n"})
	e.runGit(origin, "config", "uploadpack.allowFilter", "true")
	for _, filter := range []string{"blob:none", "tree:0"} {
		clone := e.root + "/" + filter
		e.runGit(e.root, "clone", "-q", "--filter", filter, "file://"+origin, clone)
		e.writeFiles(clone, files{"top.txt": "third\n", "app/a.txt": "third\n"})
		e.project = clone + "/app"
		output := e.connectBare().runScript("probe", "do.sh",
			"set -e; git diff HEAD; git rev-list --count HEAD; git cat-file -p HEAD:./.env | tr -d '\\0'")
		assertContains(t, output, "-second\n+third\n2\n", "skillmcp hides", "omitted: top.txt")
		assertNotContains(t, output, "CANARY", "a/top.txt")
	}
}

func TestTypedToolRunsGit(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"history/SKILL.md": "History", "history/tools.yaml": "tools: [{name: history, description: Log, command: [git, log, -p]}]",
	})
	e.commitFiles(e.project, files{"a.txt": "CONTROL\n", ".env": "CANARY\n"})
	output := e.connectBare().callExpectingSuccess("history", nil)
	assertContains(t, output, "+CONTROL")
	assertNotContains(t, output, "CANARY")
}

func TestGitViewIgnoresRepositoryFsmonitor(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, probeSkill)
	e.commitFiles(e.project, files{"a.txt": "a\n"})
	e.runGit(e.project, "config", "core.fsmonitor", "touch "+e.root+"/ran; false")
	assertContains(t, e.connectBare().runShell("git status -sb"), "## main")
	_, err := os.Stat(e.root + "/ran")
	assertEqual(t, os.IsNotExist(err), true)
	e.runGit(e.project, "status")
	e.readFile(e.root + "/ran")
}

func TestCodeReviewerHidesSecretsWithoutSandbox(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.commitFiles(e.project, files{"a.txt": "a\n"})
	e.writeFiles(e.project, files{"a.txt": "CONTROL\n", ".env": "CANARY\n"})
	e.runGit(e.project, "add", "-A")
	output := e.connectWithDiscovery("--no-sandbox").loadSkill("code-reviewer")
	assertContains(t, output, "+CONTROL", ".env")
	assertNotContains(t, output, "CANARY")
}
