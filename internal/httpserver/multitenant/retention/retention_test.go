package retention

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

const testTTL = 24 * time.Hour

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func getRecordPath(owner Owner) string {
	return filepath.Join(owner.Root, recordsDirName, config.ComputeCallerID(owner.Group), config.ComputeCallerID(owner.Name))
}

func listDirs(tracker *Tracker, owner Owner) []string {
	id := config.ComputeCallerID(owner.Name)
	return append(config.ListCallerDirs(owner.Root, id), config.GetCallerTempDir(tracker.tempDir, id))
}

// storeFiles simulates a request that writes a file to each directory of owner.
func storeFiles(t *testing.T, tracker *Tracker, owner Owner) {
	t.Helper()
	endUse, err := tracker.BeginUse(owner)
	requireNoError(t, err)
	defer endUse()
	for _, dir := range listDirs(tracker, owner) {
		requireNoError(t, os.MkdirAll(dir, 0o700))
		requireNoError(t, os.WriteFile(dir+"/file", nil, 0o600))
	}
}

func setRecordAge(t *testing.T, path string, age time.Duration) {
	t.Helper()
	requireNoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

// deleteExpired returns the names of the callers whose workspaces tracker deleted.
func deleteExpired(t *testing.T, tracker *Tracker, root string) (names []string) {
	err := tracker.DeleteExpired(t.Context(), root, testTTL, func(name string) error {
		names = append(names, name)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return names
}

func TestOnlyUnusedWorkspacesExpire(t *testing.T) {
	root := t.TempDir()
	first, second := NewTracker(t.TempDir()), NewTracker(t.TempDir())
	owners := map[string]Owner{}
	for name, age := range map[string]time.Duration{"unused": 2 * testTTL, "recent": testTTL - time.Hour, "returning": 2 * testTTL} {
		owners[name] = Owner{Root: root, Name: name}
		storeFiles(t, first, owners[name])
		setRecordAge(t, getRecordPath(owners[name]), age)
	}
	endUse, err := second.BeginUse(owners["returning"])
	requireNoError(t, err)
	defer endUse()
	if names := deleteExpired(t, second, root); !slices.Equal(names, []string{"unused"}) {
		t.Errorf("deleted %q, expected unused", names)
	}
	deleteExpired(t, first, root) // This replica has the temporary files.
	for name, owner := range owners {
		for _, path := range append(listDirs(first, owner), getRecordPath(owner)) {
			if safefs.Exists(path) != (name != "unused") {
				t.Errorf("%s: %s exists: %t", name, path, safefs.Exists(path))
			}
		}
	}
	if len(first.workspaces) != 2 {
		t.Errorf("the tracker has %d workspaces, expected 2", len(first.workspaces))
	}
}

func TestExpiryKeepsFilesOfOthers(t *testing.T) {
	root := t.TempDir()
	tracker := NewTracker(t.TempDir())
	owner := Owner{Root: root, Name: "a"}
	storeFiles(t, tracker, owner)
	workspace := listDirs(tracker, owner)[0]
	kept := []string{workspace + ".backup", root + "/notes", filepath.Join(root, config.ComputeCallerID("without record")), root + "/target"}
	for _, dir := range kept {
		requireNoError(t, os.Mkdir(dir, 0o700))
	}
	requireNoError(t, os.RemoveAll(workspace+config.StateDirSuffix))
	if platformtest.CanCreateSymlinks(t) {
		platformtest.CreateSymlink(t, root+"/target", workspace+config.StateDirSuffix)
	} else {
		requireNoError(t, os.WriteFile(workspace+config.StateDirSuffix, nil, 0o600))
	}
	foreignRecord := filepath.Join(filepath.Dir(getRecordPath(owner)), "notes")
	requireNoError(t, os.WriteFile(foreignRecord, []byte("a"), 0o600))
	setRecordAge(t, foreignRecord, 2*testTTL)
	setRecordAge(t, getRecordPath(owner), 2*testTTL)
	deleteExpired(t, tracker, root)
	for _, path := range append(kept, foreignRecord, workspace+config.StateDirSuffix, workspace) {
		if safefs.Exists(path) != (path != workspace) {
			t.Errorf("%s exists: %t", path, safefs.Exists(path))
		}
	}
}

// Each workspace is either deleted once before its request begins, or stays complete.
func TestConcurrentReplicasAndRequestsAgree(t *testing.T) {
	root := t.TempDir()
	server := NewTracker(t.TempDir())
	var owners []Owner
	for i := range 40 {
		owners = append(owners, Owner{Root: root, Name: fmt.Sprint(i)})
		storeFiles(t, server, owners[i])
		setRecordAge(t, getRecordPath(owners[i]), 2*testTTL)
	}
	var group sync.WaitGroup
	var deletedNames [2][]string
	for i := range deletedNames {
		replica := NewTracker(t.TempDir())
		group.Go(func() { deletedNames[i] = deleteExpired(t, replica, root) })
	}
	hadFiles := map[string]bool{}
	for _, owner := range owners[:30] {
		endUse, err := server.BeginUse(owner)
		requireNoError(t, err)
		hadFiles[owner.Name] = safefs.Exists(listDirs(server, owner)[0])
		endUse()
		time.Sleep(time.Millisecond)
	}
	group.Wait()
	for _, owner := range owners {
		deleteCount := len(slices.DeleteFunc(slices.Concat(deletedNames[:]...), func(name string) bool { return name != owner.Name }))
		for _, dir := range listDirs(server, owner)[:3] {
			if exists := safefs.Exists(dir); exists != hadFiles[owner.Name] || deleteCount > 1 || exists != (deleteCount == 0) {
				t.Errorf("%s: exists: %t, existed during the request: %t, deletions: %d", dir, exists, hadFiles[owner.Name], deleteCount)
			}
		}
	}
}

func TestLongRequestCreatesAndUpdatesRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracker := NewTracker(t.TempDir())
		owner := Owner{Root: t.TempDir(), Name: "a"}
		endUse, err := tracker.BeginUse(owner)
		requireNoError(t, err)
		defer endUse()
		requireNoError(t, os.Mkdir(listDirs(tracker, owner)[0], 0o700))
		time.Sleep(updateInterval + time.Second)
		setRecordAge(t, getRecordPath(owner), 2*testTTL)
		time.Sleep(updateInterval)
		if names := deleteExpired(t, NewTracker(t.TempDir()), owner.Root); names != nil {
			t.Errorf("deleted %q during its request", names)
		}
	})
}

func TestFullGroupAcceptsOnlyExistingOwners(t *testing.T) {
	root := t.TempDir()
	tracker := NewTracker(t.TempDir())
	newOwner := func(name string) Owner { return Owner{Root: root, Name: name, Group: "app", MaxGroupSize: 2} }
	for i := range 10 {
		endUse, err := tracker.BeginUse(newOwner(fmt.Sprint("reader", i)))
		requireNoError(t, err)
		endUse()
	}
	if entries, _ := os.ReadDir(root); len(entries)+len(tracker.workspaces) != 0 {
		t.Errorf("callers without files left %d files and %d map entries", len(entries), len(tracker.workspaces))
	}
	storeFiles(t, tracker, newOwner("a"))
	storeFiles(t, tracker, newOwner("b"))
	for _, replica := range []*Tracker{tracker, NewTracker(t.TempDir())} {
		if _, err := replica.BeginUse(newOwner("c")); err == nil {
			t.Error("a third owner was accepted")
		}
		storeFiles(t, replica, newOwner("a"))
		storeFiles(t, replica, Owner{Root: root, Name: "d", Group: "other", MaxGroupSize: 2})
	}
}
