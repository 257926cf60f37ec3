package cache

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"skillmcp/internal/safefs"
)

func TestWrittenFileIsVisibleOnlyToSameBuild(t *testing.T) {
	dir := Open(t.TempDir())
	for _, name := range []string{"b.segment", "a.segment", "c.other"} {
		if !dir.WriteFile(name, []byte("data of "+name)) {
			t.Fatalf("WriteFile(%s) failed", name)
		}
	}
	if names := dir.ListNames(".segment"); !slices.Equal(names, []string{"a.segment", "b.segment"}) {
		t.Errorf("ListNames returned %q, expected a.segment and b.segment", names)
	}
	file := dir.OpenFile("a.segment")
	data, err := io.ReadAll(file)
	_ = file.Close()
	if err != nil || string(data) != "data of a.segment" {
		t.Errorf("reading a.segment returned %q and %v", data, err)
	}
	otherBuild := &Dir{dir.path, "other-"}
	if otherBuild.ListNames("") != nil || otherBuild.OpenFile("a.segment") != nil {
		t.Error("another build can read the files")
	}
	dir.RemoveFile("a.segment")
	if dir.OpenFile("a.segment") != nil {
		t.Error("OpenFile returned a removed file")
	}
}

func TestUnavailableCacheStoresNothing(t *testing.T) {
	regularFile := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(regularFile, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, parentDir := range []string{"", regularFile} {
		dir := Open(parentDir)
		if dir.WriteFile("a", nil) || dir.ListNames("") != nil || dir.OpenFile("a") != nil {
			t.Errorf("the cache in %q stored a file", parentDir)
		}
	}
}

func TestWriteEvictsIdleFiles(t *testing.T) {
	const day = 24 * time.Hour
	for _, test := range []struct {
		name, buildPrefix string
		idleTime          time.Duration
		isTouched         bool
		expectedToExist   bool
	}{
		{"recent file", "current-", 29 * day, false, true},
		{"idle file", "current-", 31 * day, false, false},
		{"touched file", "current-", 31 * day, true, true},
		{"recent file of another build", "other-", day / 2, false, true},
		{"idle file of another build", "other-", 2 * day, false, false},
	} {
		writer := &Dir{t.TempDir(), test.buildPrefix}
		writer.WriteFile("old", nil)
		if err := os.Chtimes(writer.getFilePath("old"), time.Time{}, time.Now().Add(-test.idleTime)); err != nil {
			t.Fatal(err)
		}
		if test.isTouched {
			writer.TouchFile("old")
		}
		(&Dir{writer.path, "current-"}).WriteFile("new", nil)
		if exists := safefs.Exists(writer.getFilePath("old")); exists != test.expectedToExist {
			t.Errorf("%s: exists is %t, expected %t", test.name, exists, test.expectedToExist)
		}
	}
}
