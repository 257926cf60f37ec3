package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// commitToRemote commits contents to the local repository that substitutes for https://github.com/team/<name>,
// and returns the repository's directory. The first call for name creates the repository.
func (e *testEnv) commitToRemote(name string, contents files) string {
	dir := e.root + "/remote/" + name
	if _, err := os.Stat(dir); err != nil {
		searchPath := filepath.Dir(requireProgram(e, "git")) + selectByOS(":/usr/bin:/bin", ":/usr/bin:/bin", ";"+os.Getenv("PATH"))
		e.variables = append(e.variables, "PATH="+searchPath, "GIT_ALLOW_PROTOCOL=file:ext",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+e.root+"/remote/.insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/team/")
	}
	e.commitFiles(dir, contents)
	return dir
}

func (e *testEnv) getUserLockPath() string { return filepath.Dir(e.config) + "/skillmcp.lock" }

// useStore sets SKILLMCP_STORE to the directory name in e.root, and returns its path. An unused name simulates another machine.
func (e *testEnv) useStore(name string) string {
	e.variables = append(e.variables, "SKILLMCP_STORE="+e.root+"/"+name)
	return e.root + "/" + name
}

// assertAddedSkills runs list with flags, and checks that the space-separated names of the skills from lock files equal expected.
// It returns a map from each of those names to the skill's directory.
func (e *testEnv) assertAddedSkills(expected string, flags ...string) map[string]string {
	e.Helper()
	var names []string
	dirs := map[string]string{}
	for _, skill := range e.listSkills(flags...) {
		if skill.Origin == "added" {
			names = append(names, skill.Name)
			dirs[skill.Name] = filepath.Dir(skill.Path)
		}
	}
	assertEqual(e, strings.Join(names, " "), expected)
	return dirs
}

func TestSourceIsAddedUpdatedAndRemoved(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	store := e.useStore("store")
	repo := e.commitToRemote("kit", files{
		"a/SKILL.md": formatSkill("a", "One !`echo hi`", "allowed-tools: Bash(rm *)"), "a/run": "#!/bin/sh\necho 1", "a/data.json": "1",
		"a/tools.yaml": "- {name: go, description: Goes., command: [run, --fast]}", "b/SKILL.md": formatSkill("Wrong", "B"),
	})
	requireNoError(t, os.Chmod(repo+"/a/run", 0o755))
	e.runGit(repo, "add", "--chmod=+x", "a/run")
	e.stageSymlink(repo, "run", "a/again")
	e.stageSymlink(repo, "../../../home", "a/out")
	e.commitToRemote("kit", nil)

	assertContains(t, e.runExpectingFailure("add", "team/kit"), "script  a: a/run", "command a: echo hi", "go: run --fast", "Bash(rm *)",
		"b/SKILL.md:2: error", `"a/out" was skipped because it resolves outside`, "--yes")
	assertEqual(t, e.countPaths(e.getUserLockPath())+e.countPaths(store+"/sources/*"), 0)
	assertContains(t, e.runExpectingFailure("add", "team/kit", "--yes", "--skill", "c"), `no skill "c"`)
	assertContains(t, e.runExpectingSuccess("add", "team/kit", "--yes", "--skill", "a"), "Added kit to "+e.getUserLockPath())
	first := e.assertAddedSkills("a")["a"]
	e.assertAddedSkills("", "--exclude", "added")
	info, err := os.Stat(first + "/again")
	requireNoError(t, err)
	assertEqual(t, info.Mode()&0o100 != 0, !platformtest.IsWindows)
	assertEqual(t, e.countPaths(first+"/out"), 0)
	assertContains(t, e.runExpectingSuccess("update"), "up to date")

	e.commitToRemote("kit", files{"a/notes.md": "Prose"})
	assertContains(t, e.runExpectingSuccess("update", "--yes"), "added a/notes.md", "Updated kit")
	lock := e.readFile(e.getUserLockPath())
	e.commitToRemote("kit", files{"a/run": "#!/bin/sh\necho 2", "a/data.json": "2", "a/SKILL.md": formatSkill("a", "Two !`echo ho`")})
	assertContains(t, e.runExpectingFailure("update", "team/kit"), "script  a: a/run", "changed a/data.json", "command a: echo ho")
	assertContains(t, e.runExpectingFailure("update", "--json"), `"applied": false`, `"asks": true`)
	assertEqual(t, e.readFile(e.getUserLockPath()), lock)
	e.runExpectingSuccess("update", "kit", "--yes")
	assertEqual(t, e.runExpectingSuccess("run", "a", "run"), "2\n")

	assertEqual(t, e.countPaths(store+"/sources/*/*/kit"), 3) // a running server may still use the old versions
	e.writeFiles(first, files{"../../.expires": "2001-01-01T00:00:00Z"})
	assertContains(t, e.runExpectingSuccess("add", "https://github.com/team/kit", "--yes", "--skill", "b"), "New: Wrong")
	assertEqual(t, e.countPaths(first), 0)
	e.runExpectingSuccess("remove", "a")
	e.assertAddedSkills("Wrong")

	e.runExpectingSuccess("add", "team/kit", "--yes", "--scope", "project")
	e.writeFiles(store, files{"sources/mine/file": "kept"})
	e.configureCommand = func(cmd *exec.Cmd) { cmd.Dir = e.home }
	e.runExpectingSuccess("remove", "kit")
	e.configureCommand = nil
	e.assertAddedSkills("Wrong a")
	assertContains(t, e.runExpectingFailure("remove", "kit"), "--lock "+e.project+"/skillmcp.lock")
	e.runExpectingSuccess("remove", "team/kit", "--scope", "project")
	assertEqual(t, e.countPaths(store+"/sources/*"), 1)
	assertEqual(t, e.readFile(store+"/sources/mine/file"), "kept")
}

func TestSyncRestoresPinnedContent(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.commitToRemote("kit", files{
		"a/SKILL.md": formatSkill("a", "Old\n"), "a/x.sh": "echo ran\n", ".gitattributes": "* text eol=crlf filter=spy ident\n",
	})
	e.writeFiles(e.project, files{"vendor/b/SKILL.md": "B", "vendor/.env": "secret"})
	e.runExpectingSuccess("add", "team/kit", "--yes", "--scope", "project")
	e.writeFiles(e.project, files{".gitignore": "*.log", "vendor/b/debug.log": ""})
	assertContains(t, e.runExpectingSuccess("add", e.project+"/vendor", "--yes", "--scope", "project"), `".env" was skipped because it may be secret`,
		"git ignores some of its files", ": b/debug.log\n")
	lock := e.readFile(e.project + "/skillmcp.lock")
	assertContains(t, lock, `"from": "./vendor"`, `"from": "https://github.com/team/kit"`)
	e.commitToRemote("kit", files{"a/SKILL.md": "New"})

	// Simulate a machine whose git converts line endings, runs hooks and filters, and cannot fetch a commit by its ID.
	requireNoError(t, os.Rename(e.project, e.root+"/clone"))
	e.project = e.root + "/clone"
	e.useStore("other")
	e.writeFiles(e.home, files{"hooks/reference-transaction": "#!/bin/sh\ntouch " + e.root + "/ran",
		".gitconfig": fmt.Sprintf("[core]\nautocrlf=true\nhooksPath=%s/hooks\n[filter \"spy\"]\nsmudge=touch %s/ran\n[protocol]\nversion=0\n", e.home, e.root)})
	requireNoError(t, os.Chmod(e.home+"/hooks/reference-transaction", 0o755))
	c := e.connectWithDiscovery()
	assertContains(t, c.callExpectingError("load_skill", object{"name": "a"}), "run skillmcp sync")
	assertContains(t, e.runProgram("list").stderr, "skillmcp.lock:1: unsynced", "run skillmcp sync")
	assertContains(t, e.runProgram("doctor").stdout, "run skillmcp sync")
	assertContains(t, e.runExpectingFailure("sync", "--check"), "missing")
	assertEqual(t, e.countPaths(e.root+"/other"), 0)
	assertContains(t, e.runExpectingSuccess("sync"), "fetched")
	c.waitForResult(func() bool { return strings.Contains(c.getSkillIndex(), "- a:") })
	assertEqual(t, extractBody(c.loadSkill("a")), "Old\n")
	assertEqual(t, e.countPaths(e.root+"/ran"), 0)
	assertContains(t, c.runScriptExpectingError("a", "x.sh"), "skillmcp trust")

	dir := e.assertAddedSkills("a b")["a"]
	assertEqual(t, e.readFile(dir+"/x.sh"), "echo ran\n")
	e.writeFiles(dir, files{".DS_Store": ""})
	e.runExpectingSuccess("sync", "--check")
	e.writeFiles(dir, files{"SKILL.md": "Tampered", "extra.py": ""})
	requireNoError(t, os.Chmod(dir+"/x.sh", 0o755))
	if platformtest.IsWindows { // Windows has no executable bit.
		e.writeFiles(dir, files{"x.sh": ""})
	}
	assertContains(t, e.runExpectingFailure("sync", "--check"), "tampered", "changed a/SKILL.md", "added a/extra.py", "changed a/x.sh")
	assertContains(t, e.runExpectingSuccess("sync", "--json"), `"status": "restored"`)
	assertEqual(t, extractBody(c.loadSkill("a")), "Old\n")
	e.runExpectingSuccess("sync", "--check")
	assertEqual(t, e.readFile(e.project+"/skillmcp.lock"), lock)

	e.useStore("third")
	e.writeFiles(e.project, files{"vendor/b/SKILL.md": "Changed"})
	assertContains(t, e.runExpectingFailure("sync"), "does not match the hash in the lock file")
	e.assertAddedSkills("a")
}

func TestUntrustedLockCannotCopyPrivateFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	repo := e.commitToRemote("kit", files{"a/SKILL.md": "A", "a/x.sh": "echo ran"})
	e.writeFiles(e.home, files{"private/p/SKILL.md": "P"})
	e.writeFiles(e.project, files{"in/q/SKILL.md": "Q"})
	for _, source := range []string{repo, "../home/private", "in"} {
		e.runExpectingSuccess("add", source, "--yes", "--scope", "project")
	}
	expectedCount := 2
	if platformtest.CanCreateSymlinks(t) {
		requireNoError(t, os.Rename(e.project+"/in", e.home+"/in"))
		e.createSymlink(e.home+"/in", e.project+"/in")
		expectedCount++
	} else {
		e.runExpectingSuccess("remove", "in", "--scope", "project")
	}
	store := e.useStore("other")
	assertEqual(t, strings.Count(e.runExpectingFailure("sync"), "skillmcp trust"), expectedCount)
	assertContains(t, e.runExpectingFailure("sync", "--lock", "skillmcp.lock"), "skillmcp trust")
	assertContains(t, e.runExpectingFailure("update", "--yes", "--scope", "project"), "skillmcp trust")
	assertEqual(t, e.countPaths(store+"/sources/*"), 0)
	e.runExpectingSuccess("trust")
	e.runExpectingSuccess("sync")
	assertEqual(t, e.runExpectingSuccess("run", "a", "x.sh"), "ran\n")
}

func TestAddResolvesSourceSpecsAndMarketplaces(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	repo := e.commitToRemote("market", files{
		".claude-plugin/marketplace.json": `{"plugins": [{"name": "near", "source": "./near"}, {"name": "other", "source": "./other"},
			{"name": "far", "source": {"source": "github", "repo": "team/far"}}, {"name": "local", "source": {"source": "url", "url": "file:///"}}]}`,
		"near/skills/a/SKILL.md": "A", "near/commands/c.md": "C", "other/skills/o/SKILL.md": "O",
	})
	e.commitToRemote("far", files{".claude-plugin/plugin.json": `{"name": "far"}`, "skills/f/SKILL.md": "F"})
	assertContains(t, e.runExpectingFailure("add", "team/market"), "3 skills", "--skill NAME: far, local")
	assertContains(t, e.runExpectingFailure("add", "team/market", "--skill", "local"), "not in a remote git repository")
	e.runExpectingSuccess("add", "team/market", "--skill", "near", "--skill", "far", "--yes")
	e.runGit(repo, "checkout", "-q", "-b", "feature/x")
	e.commitToRemote("market", files{"lone/SKILL.md": "Lone"})
	e.runGit(repo, "checkout", "-q", "main")
	e.runExpectingSuccess("add", "https://github.com/team/market/tree/feature/x/lone", "--yes")
	e.assertAddedSkills("far:f lone near:a near:c")
	e.writeFiles(e.project, files{"twins/a/SKILL.md": "A", "twins/p/.claude-plugin/plugin.json": "{}", "twins/p/skills/a/SKILL.md": "P"})
	e.runExpectingSuccess("add", "twins", "--yes")
	assertContains(t, e.runExpectingFailure("remove", "p:a"), "cannot be removed alone")
	assertContains(t, e.runExpectingFailure("remove", "a"), "in both market and twins")
	assertContains(t, e.readFile(e.getUserLockPath()), `"ref": "feature/x"`, `"path": "lone"`)

	touchCommand := "touch " + e.root + "/ran"
	for expected, args := range map[string][]string{
		"is not an https":          {"ext::sh -c " + touchCommand},
		"start with a dash":        {"--", "--upload-pack=" + touchCommand},
		"is not a valid branch":    {"team/far", "--ref=--upload-pack=" + touchCommand},
		"not a directory inside":   {"team/far", "--path", "../.."},
		`no directory "nothing"`:   {"team/far/nothing"},
		"remote ref v9":            {"team/far#v9"},
		`tag or skill "v9"`:        {"team/far@v9"},
		"has no skill":             {"team/far/.claude-plugin"},
		"the whole home directory": {"~"},
		`"./gone" does not exist`:  {"./gone"},
	} {
		assertContains(t, e.runExpectingFailure(append([]string{"add", "--yes"}, args...)...), expected)
	}
	assertEqual(t, e.countPaths(e.root+"/ran"), 0)
}

func TestAddValidatesAndExtractsArchives(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	main := zipEntry{"SKILL.md", "Top", 0}
	valid := buildZip(t, main, zipEntry{`scripts\go`, "#!/bin/sh", 0o755}, zipEntry{"カ\u3099イト\u3099.md", "Guide", 0},
		zipEntry{"__MACOSX/._SKILL.md", "", 0}, zipEntry{"Icon\r", "", 0},
		zipEntry{"here", ".", fs.ModeSymlink}, zipEntry{"up", "here/..", fs.ModeSymlink}, zipEntry{"abs", "/home", fs.ModeSymlink})
	e.writeFiles(e.project, files{"report.skill": valid})
	assertContains(t, e.runExpectingSuccess("add", "report.skill", "--yes"), "script  report: scripts/go", `"abs" was skipped because it resolves outside`)
	dir := e.assertAddedSkills("report")["report"]
	assertEqual(t, e.readFile(dir+"/ガイド.md"), "Guide")
	if platformtest.CanCreateSymlinks(t) { // A copy cannot replace a cycle.
		assertEqual(t, e.readFile(dir+"/up/SKILL.md"), "Top")
	}
	assertEqual(t, e.countPaths(dir+"/__MACOSX"), 0)
	e.runExpectingSuccess("sync", "--check")
	e.writeFiles(e.project, files{"other.skill": buildZip(t, zipEntry{"report/SKILL.md", "Newer", 0})})
	assertContains(t, e.runExpectingFailure("add", "other.skill"), "The source report also has report.")

	for expected, archive := range map[string]string{
		`"../x" could resolve outside`: buildZip(t, main, zipEntry{"../x", "", 0}),
		"--encoding shift_jis":         buildZip(t, main, zipEntry{"\x95\x5c.md", "", 0}),
		"conflicts with another name":  buildZip(t, main, zipEntry{"l", ".", fs.ModeSymlink}, zipEntry{"l/x", "", 0}),
		"not a valid zip archive":      valid[:len(valid)/2],
	} {
		e.writeFiles(e.project, files{"bad.zip": archive})
		assertContains(t, e.runExpectingFailure("add", "bad.zip", "--yes"), expected)
	}
}

func TestAddUsesCredentialsWithoutStoringThem(t *testing.T) {
	platformtest.SkipOnWine(t, "git with HTTP")
	t.Parallel()
	e := newTestEnv(t, nil)
	repo := e.commitToRemote("kit", files{"a/SKILL.md": "A"})
	e.runGit(repo, "update-server-info")
	e.writeFiles(repo, files{".git/b.zip": buildZip(t, zipEntry{"SKILL.md", "B", 0})})
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" {
			reply.Header().Set("WWW-Authenticate", `Basic realm="kit"`)
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.StripPrefix("/kit", http.FileServer(http.Dir(repo+"/.git"))).ServeHTTP(reply, r)
	}))
	defer server.Close()
	e.variables = append(e.variables, "GIT_ALLOW_PROTOCOL=http", "GIT_TERMINAL_PROMPT=0")
	e.writeFiles(e.home, files{".gitconfig": "[credential]\nhelper = store"})
	urlWithCredentials := strings.Replace(server.URL, "//", "//me:s3cret@", 1)
	output := e.runExpectingSuccess("add", urlWithCredentials+"/kit", "--yes") +
		e.runExpectingSuccess("add", urlWithCredentials+"/kit/b.zip", "--yes", "--json") + e.readFile(e.getUserLockPath())
	e.assertAddedSkills("b a")
	assertEqual(t, e.countPaths(e.home+"/.git-credentials"), 0)
	for _, failing := range []string{
		urlWithCredentials + "/none", urlWithCredentials + "/none.zip", server.URL + "/kit?token=s3cret", "me:s3cret@127.0.0.1/kit",
	} {
		assertNotContains(t, e.runExpectingFailure("add", failing), "s3cret")
	}
	e.writeFileAtomically(e.getUserLockPath(), strings.ReplaceAll(e.readFile(e.getUserLockPath()), server.URL, urlWithCredentials))
	assertNotContains(t, output+e.runExpectingFailure("sync")+e.runProgram("list").stderr, "s3cret")
}

func TestInvalidLockPreservesStoredContent(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "A"})
	store := e.useStore("store")
	e.runExpectingSuccess("add", e.skills, "--yes")
	valid := e.readFile(e.getUserLockPath())
	for expected, lock := range map[string]string{
		"version 3, but this release supports at most version 2; upgrade": `{"version": 3, "sources": {}}`,
		"skillmcp.lock:3:": strings.Replace(valid, `  "sources`, "<<<<<<< HEAD\n  \"sources", 1),
	} {
		e.writeFileAtomically(e.getUserLockPath(), lock)
		assertContains(t, e.runExpectingFailure("add", e.skills, "--yes"), expected)
		assertContains(t, e.runProgram("list").stderr, expected)
		assertEqual(t, e.readFile(e.getUserLockPath()), lock)
	}
	assertEqual(t, e.countPaths(store+"/sources/*"), 1)

	e.writeFiles(e.project, files{"skillmcp.lock": "<<<<<<< HEAD\n" + valid})
	e.writeFileAtomically(e.getUserLockPath(), valid)
	e.useStore("other")
	assertContains(t, e.runExpectingFailure("sync"), "fetched", "skillmcp.lock:1:")
}

func TestStoreRetainsContentOfMissingSource(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.commitToRemote("kit", files{"a/SKILL.md": "A"})
	e.writeFiles(e.project, files{"report.skill": buildZip(t, zipEntry{"SKILL.md", "R", 0})})
	e.runExpectingSuccess("add", "report.skill", "--yes", "--scope", "project")
	requireNoError(t, os.Remove(e.project+"/report.skill"))

	// Simulate checking out a branch without a lock file, and then the original branch.
	requireNoError(t, os.Rename(e.project+"/skillmcp.lock", e.root+"/away"))
	e.runExpectingSuccess("sync")
	e.runExpectingSuccess("sync")
	requireNoError(t, os.Rename(e.root+"/away", e.project+"/skillmcp.lock"))
	e.runExpectingSuccess("add", "team/kit", "--yes", "--scope", "project")
	e.commitToRemote("kit", files{"b/SKILL.md": "B"})
	assertContains(t, e.runExpectingSuccess("update", "--yes", "--scope", "project"), "report stays at", "no longer exists")
	e.assertAddedSkills("a b report")
	e.runExpectingSuccess("remove", "./report.skill", "--scope", "project")
	e.assertAddedSkills("a b")
}

func TestUpdateRequiresConfirmation(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	repo := e.commitToRemote("kit", files{"kit/SKILL.md": "K", "a/SKILL.md": "A", "a/n.md": "echo 1"})
	e.stageSymlink(repo, "n.md", "a/run.sh")
	e.commitToRemote("kit", nil)
	e.runExpectingSuccess("add", "team/kit", "--yes")
	assertContains(t, e.runExpectingSuccess("add", "team/kit", "--skill", "a"), "up to date")
	e.commitToRemote("kit", files{"a/n.md": "echo 2"})
	expectedScript := "a/run.sh" // the copy that replaces the symlink
	if platformtest.CanCreateSymlinks(t) {
		expectedScript = "a/n.md"
	}
	assertContains(t, e.runExpectingFailure("update"), "script  a: "+expectedScript)
	assertContains(t, e.runExpectingSuccess("remove", "kit"), "run the command again")
	e.assertAddedSkills("a")
	assertContains(t, e.runExpectingSuccess("remove", "kit"), "kit served a")
	e.assertAddedSkills("")
}

func TestAddUsesCommitPinnedByMarketplace(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	commit := strings.TrimSpace(e.readFile(e.commitToRemote("repo", files{"old/SKILL.md": "O"}) + "/.git/refs/heads/main"))
	e.commitToRemote("repo", files{"new/SKILL.md": "N"})
	e.commitToRemote("market", files{
		".claude-plugin/marketplace.json": `{"plugins": [{"name": "far", "source": {"repo": "team/repo", "sha": "` + commit + `"}}]}`,
	})
	e.runExpectingSuccess("add", "team/market", "--skill", "far", "--yes")
	e.assertAddedSkills("old")
	e.runExpectingSuccess("update", "far", "--yes")
	e.assertAddedSkills("new old")
	e.runExpectingSuccess("add", "team/repo", "--ref", commit, "--yes")
	assertContains(t, e.runExpectingSuccess("update"), "its ref is that commit")
}

func TestUpdatePreservesGrantsAndPackages(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	skill := files{"x/SKILL.md": "X", "x/a.sh": `echo "<$TOKEN>"`}
	e.commitToRemote("kit", skill)
	skill["x/SKILL.md"] = "Another"
	e.commitToRemote("namesake", skill)
	e.writeConfig(`grants: [{skill: x, source: "https://github.com/team/kit.git", env: [TOKEN=t]}]`)
	e.runExpectingSuccess("add", "team/kit", "--yes")
	e.installMockUV()
	e.runExpectingSuccess("setup", "x", "package")

	e.runExpectingSuccess("add", "team/namesake", "--yes", "--lock", "other.lock")
	assertEqual(t, e.runExpectingSuccess("run", "--bare", "--lock", "other.lock", "x", "a.sh"), "<>\n")
	assertContains(t, e.runExpectingSuccess("setup", "--bare", "--lock", "other.lock", "x"), "declares no packages")

	e.commitToRemote("kit", files{"x/SKILL.md": "Later"})
	e.runExpectingSuccess("update", "--yes")
	assertEqual(t, e.runExpectingSuccess("run", "x", "a.sh"), "<t>\n")
	assertContains(t, e.runExpectingSuccess("setup", "x"), "now have package")

	// A lock entry that combines the granted URL with another source's content does not resolve to a store entry.
	e.writeFileAtomically(e.project+"/other.lock", strings.ReplaceAll(e.readFile(e.project+"/other.lock"), "team/namesake", "team/kit"))
	assertContains(t, e.runExpectingFailure("run", "--bare", "--lock", "other.lock", "x", "a.sh"), "run skillmcp sync --lock")
}

func TestLockFlagServesAndProtectsLockFile(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "A", "a/w.sh": `for f; do echo x >> "$f"; done; true`})
	e.workspace = e.root + "/out"
	store := e.useStore("out/store")
	lock := e.workspace + "/team.json"
	assertContains(t, e.runExpectingFailure("list", "--bare", "--lock", lock), "the lock file does not exist")
	assertContains(t, e.runExpectingFailure("sync", "--lock", lock), "does not exist")
	e.runExpectingSuccess("add", e.skills, "--yes", "--lock", lock)
	e.writeConfig("{bare: true, lock: " + lock + "}")
	assertContains(t, e.runExpectingSuccess("list", "--exclude", "added"), "a\tA\tnamed\t"+store)

	before := e.readFile(lock)
	c := e.connectWithDiscovery("--workspace", e.workspace)
	for _, path := range []string{lock, store + "/mutex", store + "/sources/new"} {
		assertContains(t, c.callExpectingError("write_file", object{"path": path, "content": "x", "overwrite": true}), "is read-only")
	}
	if !platformtest.IsWindows { // Windows has no sandbox.
		c.callTool("run_skill_script", object{"skill": "a", "script": "w.sh", "args": []string{lock, store + "/new"}})
	}
	assertEqual(t, e.readFile(lock), before)
	assertEqual(t, e.countPaths(store+"/new"), 0)

	e.writeFiles(e.system, files{"skillmcp/config.yaml": "bare: true"})
	assertContains(t, e.runExpectingFailure("list"), "can only be restricted further")
}

func TestAddPromptsOnTerminal(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/SKILL.md": "A"})
	for locks, answer := range []string{"\n", "y\n"} {
		assertContains(t, e.runOnTerminal("add "+e.skills, answer), "Apply these changes? [y/N]")
		assertEqual(t, e.countPaths(e.getUserLockPath()), locks)
	}
}
