package e2e

import (
	"os"
	"path"
	"strings"
	"testing"
)

func TestPinnedSkillKeepsItsCommitGrantAndPackages(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	store := e.useStore("store")
	e.writeConfig(`grants: [{skill: report, source: "https://github.com/team/kit", env: [TOKEN=t]}]`)
	const script = `echo "$(cat "$CLAUDE_SKILL_DIR/../shared.txt") <$TOKEN>"`
	repo := e.commitToRemote("kit", files{"team/report/SKILL.md": "One", "team/report/a.sh": script, "team/shared.txt": "one", "tea/SKILL.md": "T1"})
	e.runGit(repo, "tag", "v1")
	e.runGit(repo, "mv", "team", "office")
	e.commitToRemote("kit", files{"office/report/SKILL.md": "Two", "office/shared.txt": "two", "tea/SKILL.md": "T2"})
	e.runExpectingSuccess("add", "team/kit", "--yes")
	e.installMockUV()
	e.runExpectingSuccess("setup", "report", "package")
	c := e.connectWithDiscovery()
	waitForBody := func(name, expected string) {
		c.waitForResult(func() bool { return extractBody(c.loadSkill(name)) == expected })
	}

	assertContains(t, e.runExpectingFailure("update", "report", "--ref", "v1"), "This pins report at v1", "--yes")
	e.runExpectingSuccess("update", "report", "--ref", "v1", "--yes")
	waitForBody("report", "One")
	assertContains(t, e.readFile(e.getUserLockPath()), `"version": 2`)
	assertContains(t, e.runExpectingSuccess("list"), "held at v1")
	assertContains(t, e.runExpectingSuccess("setup", "report"), "now have package")

	e.commitToRemote("kit", files{"office/report/SKILL.md": "Three", "tea/SKILL.md": "T3"})
	assertContains(t, e.runExpectingSuccess("update", "--yes"), "report is held back at v1")
	waitForBody("tea", "T3")
	waitForBody("report", "One")
	requireNoError(t, os.RemoveAll(store))
	assertContains(t, e.runExpectingSuccess("sync"), "kit, report at")
	assertEqual(t, e.runExpectingSuccess("run", "report", "a.sh"), "one <t>\n")

	e.runExpectingSuccess("update", "report", "--unpin", "--yes")
	waitForBody("report", "Three")
	assertContains(t, e.readFile(e.getUserLockPath()), `"version": 1`)
}

func TestSkillPinnedToPullRequestGetsNoGrant(t *testing.T) {
	t.Parallel()
	e, _, commits := newPullRequestEnv(t)
	e.runExpectingSuccess("add", "team/kit", "--yes")
	assertContains(t, e.runExpectingSuccess("update", "x", "--ref", commits["pull"], "--yes"), "not on any branch or tag")
	result := e.runProgram("run", "x", "a.sh")
	assertEqual(t, result.stdout, "pull <>\n")
	assertContains(t, result.stderr, "do not apply to the pinned skill x")
	assertContains(t, e.runExpectingSuccess("list", "--json"), `"commit": "`+commits["pull"])
}

func TestNewerArchiveIsUpgrade(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	for _, name := range []string{"check-1.0.0", "check-1.1.0", "elsewhere/check-2.0.0"} {
		script := zipEntry{path.Base(name) + "/a.sh", `echo "` + name + ` <$TOKEN>"`, 0}
		mainFile := zipEntry{path.Base(name) + "/SKILL.md", formatSkill("check", "C"), 0}
		e.writeFiles(e.project, files{name + ".skill": buildZip(t, mainFile, script)})
	}
	e.writeConfig(`grants: [{skill: check, source: "` + e.project + `/check-1.0.0.skill", env: [TOKEN=t]}]`)
	e.runExpectingSuccess("add", "check-1.0.0.skill", "--yes")
	e.installMockUV()
	e.runExpectingSuccess("setup", "check", "package")

	assertContains(t, e.runExpectingFailure("add", "check-1.1.0.skill"), "check-1.0.0.skill, and inherits its grants", "check-1.1.0/a.sh")
	e.runExpectingSuccess("add", "check-1.1.0.skill", "--yes")
	assertEqual(t, e.runExpectingSuccess("run", "check", "a.sh"), "check-1.1.0 <t>\n")
	assertContains(t, e.runExpectingSuccess("setup", "check"), "now have package")

	assertContains(t, e.runExpectingSuccess("add", "elsewhere/check-2.0.0.skill", "--yes"), "does not inherit")
	assertEqual(t, e.runExpectingSuccess("run", "check", "a.sh"), "elsewhere/check-2.0.0 <>\n")
	lock := e.readFile(e.getUserLockPath())
	assertContains(t, lock, `"version": 1`)
	assertEqual(t, strings.Count(lock, `"from"`), 1)
}
