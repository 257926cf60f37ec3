package store

import (
	"os"
	"slices"
	"testing"

	"skillmcp/internal/watch"
)

// TestUpgradeInheritsFromArchiveThatHadName uses a lock with two versions of an archive, as the first release wrote it.
func TestUpgradeInheritsFromArchiveThatHadName(t *testing.T) {
	f := newFixtureWithoutGit(t)
	for _, version := range []string{"1.0", "1.1", "1.2"} {
		f.writeFiles("", fileMap{"check-" + version + ".zip": buildZip(fileMap{"check/SKILL.md": version})})
	}
	f.requireNoError(f.addSource("check-1.0.zip", ""))
	oldest := f.readLock().Sources[0]
	f.requireNoError(os.Remove(f.lockPath))
	f.requireNoError(f.addSource("check-1.1.zip", ""))
	f.requireNoError(os.WriteFile(f.lockPath, f.readLock().PutSource(oldest).Encode(), 0o644))

	f.requireNoError(f.addSource("check-1.2.zip", ""))
	f.assertServed("check=1.2")
	lineage, err := f.readLock().Sources[0].ReadLineage(f.store.dir, &watch.Inputs{})
	f.requireNoError(err)
	if expected := []string{oldest.GetIdentity()}; !slices.Equal(lineage.Identities, expected) {
		t.Errorf("got the identities %q, expected %q", lineage.Identities, expected)
	}
}
