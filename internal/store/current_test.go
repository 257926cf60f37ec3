package store

import (
	"os"
	"path/filepath"
	"testing"

	"skillmcp/internal/store/lockfile"
)

func TestUpdateReusesOnlyCurrentStoredContent(t *testing.T) {
	f := newFixture(t)
	checkUpdate := func(expectsReuse bool, expectedSkills string) lockfile.Source {
		t.Helper()
		f.requireNoError(f.updateSources())
		source := f.readLock().Sources[0]
		if isReused := f.changes[0].content.dir == source.GetContentDir(f.store.dir); isReused != expectsReuse {
			t.Errorf("the stored content was reused: %t, expected %t", isReused, expectsReuse)
		}
		f.assertServed(expectedSkills)
		return source
	}
	f.commitTree("v1", fileMap{"tea/SKILL.md": header + "1"})
	f.requireNoError(f.addSource("team/kit", ""))
	first := checkUpdate(true, "tea=1")

	f.requireNoError(os.WriteFile(filepath.Join(first.GetContentDir(f.store.dir), "tea/SKILL.md"), []byte(header+"edited"), 0o644))
	checkUpdate(false, "tea=1")

	f.commitTree("v2", fileMap{"tea/SKILL.md": header + "2"})
	forged := checkUpdate(false, "tea=2")
	forged.Hash = first.Hash
	f.requireNoError(os.WriteFile(f.lockPath, f.readLock().PutSource(forged).Encode(), 0o644))
	f.assertServed("tea=1")
	checkUpdate(false, "tea=2")
	checkUpdate(true, "tea=2")

	f.requireNoError(f.addSource("team/kit", "main"))
	checkUpdate(true, "tea=2")
	f.runGit("tag main v1") // git fetch prefers a tag to a branch
	checkUpdate(false, "tea=1")
}
