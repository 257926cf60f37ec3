package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newPullRequestEnv returns a test environment with a grant for a remote repository, the repository's path, and a map from
// version name to commit ID. The skill's script prints its version and $TOKEN. The version "old" is an ancestor of main,
// and "pull" is reachable only from pull request refs.
func newPullRequestEnv(t *testing.T) (e *testEnv, repository string, commits map[string]string) {
	e = newTestEnv(t, nil)
	e.useStore("store")
	e.writeConfig(`grants: [{skill: x, source: "https://github.com/team/kit", env: [TOKEN=t]}]`)
	commits = map[string]string{}
	for _, version := range []string{"old", "main", "tagged", "pull"} {
		repository = e.commitToRemote("kit", files{"x/SKILL.md": "X", "x/a.sh": `echo "` + version + ` <$TOKEN>"`})
		commits[version] = strings.TrimSpace(e.readFile(repository + "/.git/refs/heads/main"))
	}
	e.runGit(repository, "tag", "-a", "-m", "Release", "v1", commits["tagged"])
	for _, ref := range []string{"refs/pull/1/head", "refs/merge-requests/1/head", "refs/pull/2/refs/heads/main"} {
		e.runGit(repository, "update-ref", ref, commits["pull"])
	}
	e.runGit(repository, "reset", "-q", "--hard", commits["main"])
	e.runGit(repository, "config", "uploadpack.allowFilter", "true")
	return e, repository, commits
}

func TestGrantAppliesOnlyToBranchesAndTags(t *testing.T) {
	t.Parallel()
	e, repository, commits := newPullRequestEnv(t)
	for ref, version := range map[string]string{"main": "main", "v1": "tagged", commits["old"]: "old"} {
		assertNotContains(t, e.runExpectingSuccess("add", "team/kit", "--yes", "--ref", ref), "do not apply")
		assertEqual(t, e.runExpectingSuccess("run", "x", "a.sh"), version+" <t>\n")
	}
	for _, ref := range []string{"refs/pull/1/head", "pull/1/head", "refs/merge-requests/1/head", commits["pull"]} {
		assertContains(t, e.runExpectingSuccess("add", "team/kit", "--yes", "--ref", ref), "Grants for this source do not apply",
			"not on any branch or tag")
		result := e.runProgram("run", "x", "a.sh")
		assertEqual(t, result.stdout, "pull <>\n")
		assertContains(t, result.stderr, "not found on a branch or tag")
	}
	e.runGit(repository, "merge", "-q", commits["pull"])
	assertNotContains(t, e.runExpectingSuccess("sync"), "do not apply")
	assertEqual(t, e.runExpectingSuccess("run", "x", "a.sh"), "pull <t>\n")
}

func TestLockCannotClaimProvenance(t *testing.T) {
	t.Parallel()
	e, _, commits := newPullRequestEnv(t)
	e.runExpectingSuccess("add", "team/kit", "--yes", "--scope", "project", "--ref", "refs/pull/1/head")
	lock := strings.Replace(e.readFile(e.project+"/skillmcp.lock"), "refs/pull/1/head", "main", 1)
	e.runExpectingSuccess("trust")
	store := e.useStore("clone")
	archiveLock := strings.NewReplacer(`"git"`, `"archive"`, `"ref": "main",`, "", `"commit": "`+commits["pull"]+`",`, "").Replace(lock)
	for _, forgedLock := range []string{lock, strings.Replace(lock, commits["pull"], commits["main"], 1), archiveLock} {
		e.writeFiles(e.project, files{"skillmcp.lock": forgedLock})
		assertContains(t, e.runExpectingSuccess("sync"), "Grants for this source do not apply")
		assertEqual(t, e.runExpectingSuccess("run", "x", "a.sh"), "pull <>\n")
		removeProvenanceRecords(t, store)
		assertEqual(t, e.runExpectingSuccess("run", "x", "a.sh"), "pull <>\n")
	}
}

func removeProvenanceRecords(t *testing.T, store string) {
	records, err := filepath.Glob(store + "/sources/*/*/.provenance")
	requireNoError(t, err)
	for _, record := range records {
		requireNoError(t, os.Remove(record))
	}
}

func TestMissingProvenanceRequiresSync(t *testing.T) {
	t.Parallel()
	e, repository, _ := newPullRequestEnv(t)
	e.runExpectingSuccess("add", "team/kit", "--yes")
	removeProvenanceRecords(t, e.root+"/store")
	result := e.runProgram("run", "x", "a.sh")
	assertEqual(t, result.stdout, "main <>\n")
	for _, output := range []string{result.stderr, e.runProgram("list").stderr, e.runProgram("doctor").stdout} {
		assertContains(t, output, "the grants for https://github.com/team/kit do not apply", "run skillmcp sync")
	}

	requireNoError(t, os.Rename(repository, repository+"-offline"))
	assertContains(t, e.runExpectingSuccess("sync"), "could not be verified")
	requireNoError(t, os.Rename(repository+"-offline", repository))
	client := e.connectWithDiscovery()
	assertContains(t, client.runScript("x", "a.sh"), "main <>")
	e.runExpectingSuccess("sync")
	client.waitForResult(func() bool { return strings.Contains(client.runScript("x", "a.sh"), "main <t>") })
	assertNotContains(t, e.runProgram("list").stderr, "do not apply")
}

func TestPullRequestUsesSeparatePackages(t *testing.T) {
	t.Parallel()
	e, _, _ := newPullRequestEnv(t)
	e.installMockUV()
	e.runExpectingSuccess("add", "team/kit", "--yes")
	e.runExpectingSuccess("setup", "x", "from-main")
	e.runExpectingSuccess("add", "team/kit", "--yes", "--ref", "refs/pull/1/head")
	assertNotContains(t, e.runExpectingSuccess("setup", "x", "from-pull"), "from-main")
	e.runExpectingSuccess("add", "team/kit", "--yes", "--ref", "v1")
	assertContains(t, e.runExpectingSuccess("setup", "x"), "now have from-main\n")
}

func TestGrantForStoreParentExcludesPullRequests(t *testing.T) {
	t.Parallel()
	e, _, _ := newPullRequestEnv(t)
	e.writeConfig("grants: [{skill: x, source: " + e.root + ", env: [TOKEN=t, UNSET_TOKEN]}]")
	e.runExpectingSuccess("add", "team/kit", "--yes")
	assertContains(t, e.connectWithDiscovery().runScript("x", "a.sh"), "main <t>", "UNSET_TOKEN is granted, but is not set")
	e.runExpectingSuccess("add", "team/kit", "--yes", "--ref", "refs/pull/1/head")
	assertContains(t, e.connectWithDiscovery().runScript("x", "a.sh"), "pull <>")
}
