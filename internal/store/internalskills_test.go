package store

import (
	"os"
	"strings"
	"testing"

	"skillmcp/internal/store/lockfile"
)

// assertOmitted checks the space-separated internal skills that the lock omits, and that only they require format version 2.
func (f *fixture) assertOmitted(expected string) {
	f.Helper()
	lock := f.readLock()
	if actual := strings.Join(lock.Sources[0].Omitted, " "); actual != expected || (lock.Version == 1) != (expected == "") {
		f.Errorf("the lock has version %d and omits %q, expected %q", lock.Version, actual, expected)
	}
}

func TestVersion1LockKeepsInternalSkills(t *testing.T) {
	f := newFixture(t)
	f.commitTree("v1", fileMap{"a/SKILL.md": "1", "draft/SKILL.md": internalHeader + "1"})
	f.requireNoError(f.addSource("team/kit", ""))
	source := f.readLock().Sources[0]
	source.Omitted = nil // as the first release wrote it
	f.requireNoError(os.WriteFile(f.lockPath, lockfile.Lock{}.PutSource(source).Encode(), 0o644))
	f.assertServed("a=1 draft=1")
	f.requireNoError(f.updateSources())
	f.assertOmitted("")

	f.commitTree("v2", fileMap{
		".claude-plugin/plugin.json": `{"name": "p"}`, "skills/a/SKILL.md": "2",
		"skills/draft/SKILL.md": internalHeader + "2", "skills/new/SKILL.md": internalHeader + "2",
	})
	f.useStore("unsynced")
	f.requireNoError(f.updateSources())
	f.assertNotes("name them with --skill: p:new")
	f.assertOmitted("p:new")
	if problems := f.syncNewStore(); problems != "" {
		t.Error(problems)
	}
	f.assertServed("p:a=2 p:draft=2")
	f.requireNoError(f.removeSource("a"))
	f.assertOmitted("")
	f.assertServed("p:draft=2")
}

func TestInternalSkillIsServedOnlyByName(t *testing.T) {
	f := newFixture(t)
	f.commitTree("v1", fileMap{"x/a/SKILL.md": "1", "y/b/SKILL.md": internalHeader + "1", "y/c/SKILL.md": internalHeader + "1"})
	f.assertError(f.addSource("team/kit/y", ""), "--skill and one of: b, c")
	f.requireNoError(f.addSource("team/kit/y/b", ""))
	f.assertServed("b=1")
	f.requireNoError(f.removeSource("b"))

	f.requireNoError(f.addSource("team/kit", ""))
	f.requireNoError(f.updateSources())
	f.assertOmitted("b c")
	f.requireNoError(f.addSource("team/kit", "", "b"))
	f.requireNoError(f.addSource("team/kit", ""))
	f.assertServed("a=1 b=1")
	f.requireNoError(f.pinSkill("c", "v1"))
	f.requireNoError(f.unpinSkill("c"))
	f.assertServed("a=1 b=1 c=1")
	f.assertOmitted("")
}

func TestArchiveUpgradeOmitsOnlyNewInternalSkills(t *testing.T) {
	f := newFixture(t)
	f.writeFiles("", fileMap{
		"kit-1.0.zip": buildZip(fileMap{"a/SKILL.md": "1"}),
		"kit-1.1.zip": buildZip(fileMap{"a/SKILL.md": internalHeader + "2", "b/SKILL.md": internalHeader + "2"}),
	})
	f.requireNoError(f.addSource("kit-1.0.zip", ""))
	f.requireNoError(f.addSource("kit-1.1.zip", ""))
	f.assertServed("a=2")
}
