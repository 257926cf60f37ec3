package e2e

import (
	"crypto/sha1"
	"fmt"
	"os"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// createSymlinkIfSupported creates a symlink and returns true, unless the system cannot create one.
func (e *testEnv) createSymlinkIfSupported(target, path string) bool {
	e.Helper()
	isSupported := platformtest.CanCreateSymlinks(e)
	if isSupported {
		e.createSymlink(target, path)
	}
	return isSupported
}

// stageSymlink adds the symlink name to the repository repo. Without symlinks it writes a file with the target, as git does.
func (e *testEnv) stageSymlink(repo, target, name string) {
	e.Helper()
	if !e.createSymlinkIfSupported(target, repo+"/"+name) {
		e.writeFiles(repo, files{name: target})
		e.runGit(repo, "add", name)
		blobID := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(target), target))
		e.runGit(repo, "update-index", "--cacheinfo", fmt.Sprintf("120000,%x,%s", blobID, name))
	}
}

// TestDirectoryLinksAreFollowedAndConfined uses junctions on Windows, which need no privilege.
func TestDirectoryLinksAreFollowedAndConfined(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"own/SKILL.md": "Own"})
	e.writeFiles(e.home, files{"dotfiles/tea/SKILL.md": "Tea", "private/diary.txt": "hush", "library/cake/SKILL.md": "Cake"})
	platformtest.CreateDirLink(t, e.home+"/dotfiles/tea", e.skills+"/tea")
	platformtest.CreateDirLink(t, e.home, e.root+"/alias")
	for _, dir := range []string{e.skills + "/own", e.project, e.workspace} {
		platformtest.CreateDirLink(t, e.home+"/private", dir+"/away")
	}
	c := e.connectBare("--skills", e.root+"/alias/library")
	assertEqual(t, extractBody(c.loadSkill("tea"))+extractBody(c.loadSkill("cake")), "TeaCake")
	assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "own", "path": "away/diary.txt"}), "outside")
	assertContains(t, c.callExpectingError("read_file", object{"path": e.project + "/away/diary.txt"}), "outside")
	assertContains(t, c.callExpectingError("write_file", object{"path": "away/new.txt", "content": ""}), "outside")
	requireNoError(t, os.Remove(e.skills+"/tea"))
	platformtest.CreateDirLink(t, e.home+"/private", e.skills+"/tea")
	c.waitForResult(func() bool { return !strings.Contains(c.getSkillIndex(), "- tea:") })

	e.writeFiles(e.project, files{"kit/jam/SKILL.md": "Jam", "kit/shared/a.md": "A"})
	platformtest.CreateDirLink(t, e.home+"/private", e.project+"/kit/jam/away")
	assertContains(t, e.runExpectingSuccess("add", "./kit", "--yes"), `"jam/away" was skipped`)
	if platformtest.IsWindows { // On other systems, the absolute target is outside the source.
		platformtest.CreateDirLink(t, e.project+"/kit/shared", e.project+"/kit/jam/references")
		e.runExpectingSuccess("update", "--yes")
		assertEqual(t, e.readFile(e.assertAddedSkills("jam")["jam"]+"/references/a.md"), "A")
	}
}
