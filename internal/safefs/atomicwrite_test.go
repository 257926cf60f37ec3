package safefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func writeTestFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestAtomicWriteReplacesFileOnlyWithOverwrite(t *testing.T) {
	for _, test := range []struct {
		exists, overwrite bool
		content           string
		err               error
	}{
		{false, false, "new", nil},
		{false, true, "new", nil},
		{true, true, "new", nil},
		{true, false, "old", fs.ErrExist},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "file")
		if test.exists {
			writeTestFile(t, path, "old")
		}
		err := WritePathAtomic(path, []byte("new"), 0o755, WriteOptions{Mode: 0o644, Overwrite: test.overwrite})
		data, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, test.err) || string(data) != test.content || len(entries) != 1 {
			t.Errorf("%+v: got error %v, content %q and entries %v", test, err, data, entries)
		}
	}
}

func TestRemoveAbandonedWritesKeepsOtherFiles(t *testing.T) {
	dir := t.TempDir()
	isKept := map[string]bool{"a": true, getTempPrefix("a") + "1": false, getTempPrefix("b") + "1": true}
	for name := range isKept {
		writeTestFile(t, filepath.Join(dir, name), "")
	}
	RemoveAbandonedWrites(filepath.Join(dir, "a"))
	for name, expected := range isKept {
		if Exists(filepath.Join(dir, name)) != expected {
			t.Errorf("Exists(%s) = %t", name, !expected)
		}
	}
}
