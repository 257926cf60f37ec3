package e2e

import (
	"strings"
	"testing"
)

func TestLFSPointerIsReportedAndNotServed(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0", 64) + "\nsize 12345\n"
	e.commitToRemote("kit", files{"tea/SKILL.md": formatSkill("tea", "T"), "tea/logo.png": pointer})
	assertContains(t, e.runExpectingSuccess("add", "team/kit@tea", "--yes"), "is missing", `Git LFS pointers: "tea/logo.png"`)
	c := e.connectWithDiscovery()
	assertContains(t, c.callExpectingError("read_file", object{"path": "skill://tea/logo.png"}), "Git LFS pointer", "git lfs pull")
	assertContains(t, c.callExpectingInvalidParams("resources/read", object{"uri": "skill://tea/logo.png"}), "Git LFS pointer")
}

func TestZipWithShiftJISNamesIsAddedWithEncoding(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	// The second byte of the Shift-JIS character is a backslash.
	e.writeFiles(e.project, files{"tea.zip": buildZip(t, zipEntry{"tea/SKILL.md", "T", 0}, zipEntry{"tea/\x95\x5c.md", "Table", 0})})
	assertContains(t, e.runExpectingFailure("add", "tea.zip", "--yes"), "--encoding shift_jis")
	e.runExpectingSuccess("add", "tea.zip", "--yes", "--encoding", "shift_jis")
	e.useStore("other")
	e.runExpectingSuccess("sync")
	assertEqual(t, e.readFile(e.assertAddedSkills("tea")["tea"]+"/表.md"), "Table")
}

func TestLintAcceptsDocumentsAndArchivesBesideSkills(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"tea/SKILL.md": formatSkill("tea", "T"), "CONTRIBUTORS.md": "Names", "MIGRATION.md": "Steps", "tea.zip": "", "tea-1.2.0.skill": "",
	})
	assertNotContains(t, e.runExpectingSuccess("lint", e.skills), ": error", "tea.zip", ".skill")
	e.writeFiles(e.skills, files{"cake.zip": ""})
	assertContains(t, e.runExpectingFailure("lint", e.skills), "cake.zip:1: error")
}
