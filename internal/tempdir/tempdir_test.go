package tempdir

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func createFile(t *testing.T, path string) {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
}

func createReadOnlyTree(t *testing.T, parentDir string) *Dir {
	t.Helper()
	dir, err := CreateHidden(parentDir)
	if err != nil {
		t.Fatal(err)
	}
	createFile(t, filepath.Join(dir.Path, "cache", "file"))
	err = os.Chmod(filepath.Join(dir.Path, "cache"), 0o500)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func assertEntryNames(t *testing.T, dir string, expected ...string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.Equal(names, expected) {
		t.Errorf("names = %q, expected %q", names, expected)
	}
}

func TestRemoveAbandonedKeepsDirectoriesInUse(t *testing.T) {
	parentDir := t.TempDir()
	inUse := createReadOnlyTree(t, parentDir)
	abandoned := createReadOnlyTree(t, parentDir)
	_ = abandoned.lock.Close()
	_ = abandoned.parent.Close()
	const userDir, incompleteDir = namePrefix + "experiment", namePrefix + "incomplete"
	createFile(t, filepath.Join(parentDir, userDir, "notes.txt"))
	createFile(t, filepath.Join(parentDir, incompleteDir, pendingLockName))

	RemoveAbandoned(parentDir)
	assertEntryNames(t, parentDir, inUse.Name, userDir, incompleteDir)

	for _, name := range []string{inUse.Name, userDir, incompleteDir} {
		_ = os.Chtimes(filepath.Join(parentDir, name), time.Time{}, time.Now().Add(-time.Hour))
	}
	RemoveAbandoned(parentDir)
	assertEntryNames(t, parentDir, inUse.Name, userDir)

	inUse.Remove()
	assertEntryNames(t, parentDir, userDir)
	assertEntryNames(t, filepath.Join(parentDir, userDir), "notes.txt")
}

func TestRemoveAbandonedDoesNotFollowSymlinks(t *testing.T) {
	parentDir, targetDir := t.TempDir(), t.TempDir()
	createFile(t, filepath.Join(targetDir, lockName))
	err := os.Symlink(targetDir, filepath.Join(parentDir, namePrefix+"link"))
	if err != nil {
		t.Skip(err)
	}
	RemoveAbandoned(parentDir)
	assertEntryNames(t, targetDir, lockName)
}

func TestExistsDetectsDeletedLockFile(t *testing.T) {
	dir := createReadOnlyTree(t, t.TempDir())
	defer dir.Remove()
	if !dir.Exists() {
		t.Error("Exists returned false for a new directory")
	}
	if err := dir.parent.Rename(filepath.Join(dir.Name, lockName), filepath.Join(dir.Name, "moved")); err != nil || dir.Exists() {
		t.Errorf("Exists returned true without a lock file: %v", err)
	}
}
