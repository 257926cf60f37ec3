package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAddWithRefPinsOneSkillAndUnpinRestoresLock(t *testing.T) {
	f := newFixture(t)
	for _, tag := range []string{"v1", "v2"} {
		contents := fileMap{"report/SKILL.md": tag}
		for i := range 49 {
			contents[fmt.Sprintf("skill-%d/SKILL.md", i)] = tag
		}
		f.commitTree(tag, contents)
	}
	f.requireNoError(f.addSource("./kit", ""))
	original, err := os.ReadFile(f.lockPath)
	f.requireNoError(err)
	f.requireNoError(f.addSource("./kit", "v1", "report"))
	source := f.readLock().Sources[0]
	served := f.store.listServedSkills(source)
	for _, e := range served {
		if isAtSourceCommit := e.GetCommit() == source.Commit; isAtSourceCommit == (e.Name == "report") {
			t.Errorf("%s is at the commit %s", e.Name, e.GetCommit())
		}
	}
	if len(served) != 50 {
		t.Errorf("got %d skills, expected 50", len(served))
	}
	f.requireNoError(f.unpinSkill("report"))
	if restored, _ := os.ReadFile(f.lockPath); !bytes.Equal(restored, original) || !bytes.Contains(original, []byte(`"version": 1`)) {
		t.Errorf("got\n%s\nexpected\n%s", restored, original)
	}
	f.assertError(f.unpinSkill("report"), "is not pinned")
}

func TestPinSurvivesOtherCommands(t *testing.T) {
	f := newFixture(t)
	f.commitTree("v1", fileMap{"a/SKILL.md": "1", "b/SKILL.md": "1", "deleted/SKILL.md": "1"})
	f.commitTree("v2", fileMap{"a/SKILL.md": "2", "b/SKILL.md": "2", "c/SKILL.md": "2"})
	f.requireNoError(f.addSource("team/kit", ""))
	f.assertError(f.pinSkill("c", "v1"), `has no skill "c" at v1`)
	f.assertError(f.pinSkill("a", "--upload-pack=x"), "not a valid branch")
	f.requireNoError(f.pinSkill("a", "v1"))
	f.requireNoError(f.pinSkill("deleted", "v1"))
	f.requireNoError(f.addSource("team/kit", ""))
	f.assertNotes("held back: a at v1, deleted at v1")
	f.assertError(f.updateSources("a"), "held back at v1")
	f.requireNoError(f.removeSource("team/kit@b"))
	f.requireNoError(f.removeSource("c"))
	f.assertServed("a=1 deleted=1")
	if markers, _ := filepath.Glob(filepath.Join(f.store.dir, "sources", "*", "*", expiryFileName)); markers != nil {
		t.Errorf("versions in use have an expiry time: %v", markers)
	}
	f.requireNoError(f.unpinSkill("deleted"))
	f.assertNotes("deleted will no longer be served")
	f.requireNoError(f.removeSource("a"))
	f.assertServed("")
}

func TestPinnedSkillKeepsNameWhenItMovesIntoPlugin(t *testing.T) {
	f := newFixture(t)
	f.commitTree("v1", fileMap{"a/SKILL.md": "1", "b/SKILL.md": "1"})
	f.requireNoError(f.addSource("team/kit", ""))
	f.requireNoError(f.pinSkill("a", "v1"))
	f.commitTree("v2", fileMap{".claude-plugin/plugin.json": `{"name": "p"}`, "skills/a/SKILL.md": "2", "skills/b/SKILL.md": "2"})
	f.requireNoError(f.updateSources())
	f.assertServed("a=1 p:b=2")
	f.requireNoError(f.pinSkill("b", "v1"))
	f.assertServed("a=1 p:b=1")
	f.requireNoError(f.unpinSkill("kit"))
	f.assertServed("p:a=2 p:b=2")
	f.requireNoError(f.pinSkill("p", "v1"))
	f.assertServed("p:a=1 p:b=1")
	f.requireNoError(f.unpinSkill("p"))
	f.requireNoError(f.pinSkill("kit", "v1"))
	f.assertServed("a=1 b=1")
}

func TestPinOfPluginSkillOmitsOnlyItsCopies(t *testing.T) {
	f := newFixture(t)
	for _, tag := range []string{"v1", "v2"} {
		f.commitTree(tag, fileMap{
			"p/.claude-plugin/plugin.json": `{"name": "p"}`, "p/skills/a/SKILL.md": header + tag, "p/skills/b/SKILL.md": header + tag,
			".cursor/skills/a/SKILL.md": header + "copy", ".claude/skills/b/SKILL.md": "unrelated",
		})
	}
	f.requireNoError(f.addSource("team/kit", ""))
	f.assertServed("b=unrelated p:a=v2 p:b=v2")
	f.requireNoError(f.pinSkill("p", "v1"))
	f.assertServed("b=unrelated p:a=v1 p:b=v1")
}

func TestSeveralSkillsArePinnedInOneCommand(t *testing.T) {
	f := newFixture(t)
	for _, tag := range []string{"v1", "v2", "v3"} {
		f.commitTree(tag, fileMap{"a/SKILL.md": tag, "b/SKILL.md": tag, "c/SKILL.md": tag})
	}
	setRef := func(ref string, names ...string) {
		f.requireNoError(f.store.SetRef(f.Context(), f.lockPath, names, ref, f.approveChanges))
	}
	f.requireNoError(f.addSource("team/kit", ""))
	setRef("v1", "a", "b", "a")
	f.assertNotes("This pins a, b at v1.")
	f.useStore("other")
	var fetchCount int
	f.store.OnProgress = func(description string) { fetchCount += strings.Count(description, "fetching") }
	_, err := f.store.SyncLocks(f.Context(), []string{f.lockPath})
	f.requireNoError(err)
	if fetchCount != 2 {
		t.Errorf("sync fetched %d times, expected once for each of 2 commits", fetchCount)
	}
	f.assertServed("a=v1 b=v1 c=v3")
	setRef("v2", "kit", "a")
	f.assertServed("a=v2 b=v1 c=v2")

	f.requireNoError(os.RemoveAll(filepath.Join(f.dir, "kit")))
	f.requireNoError(f.unpinSkill("kit"))
	f.assertServed("a=v2 b=v2 c=v2")
	if count := strings.Count(f.joinNotes(), "No commits are listed"); count != 1 {
		t.Errorf("got %d notes about the missing repository, expected 1", count)
	}
}

func TestPinToOtherBranchListsCommitsOfBoth(t *testing.T) {
	f := newFixture(t)
	f.commitTree("v1", fileMap{"a/SKILL.md": "1", "b/SKILL.md": "1"})
	f.commitTree("v2", fileMap{"a/SKILL.md": "2", "b/SKILL.md": "1"})
	f.requireNoError(f.addSource("team/kit", ""))
	f.runGit("checkout -b release v1")
	f.commitTree("v1.1", fileMap{"a/SKILL.md": "1.1", "b/SKILL.md": "1"})
	f.requireNoError(f.pinSkill("a", "v1.1"))
	commits := f.changes[0].Commits
	if len(commits) != 2 || commits[0].IsUndone == commits[1].IsUndone {
		t.Fatalf("got %+v, expected one new commit and one that is undone", commits)
	}
	for _, commit := range commits {
		if commit.IsUndone != (commit.ID == f.readLock().Sources[0].Commit) {
			t.Errorf("got %+v, expected that only the commit of v2 is undone", commit)
		}
	}
}

func TestSelectionFollowsSkillsOutOfPlugin(t *testing.T) {
	f := newFixture(t)
	commitVersion := func(tag, pluginName string) {
		contents := fileMap{"skills/a/SKILL.md": tag, "skills/b/SKILL.md": tag, "skills/c/SKILL.md": tag}
		if pluginName != "" {
			contents[".claude-plugin/plugin.json"] = `{"name": "` + pluginName + `"}`
		}
		f.commitTree(tag, contents)
	}
	commitVersion("v1", "")
	commitVersion("v2", "p")
	f.requireNoError(f.addSource("team/kit", ""))
	f.requireNoError(f.removeSource("a"))
	f.requireNoError(f.pinSkill("a", "v1"))
	f.requireNoError(f.removeSource("b"))
	f.assertServed("a=v1 p:c=v2")
	commitVersion("v3", "q")
	f.requireNoError(f.updateSources())
	f.assertServed("a=v1 q:c=v3")
	commitVersion("v4", "")
	f.useStore("unsynced")
	f.requireNoError(f.updateSources())
	f.syncNewStore()
	f.assertServed("a=v1 c=v4")
}
