package safefs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// TestCheckVolumeAcceptsOnlyConfiguredShares only compares strings, so it opens no share.
func TestCheckVolumeAcceptsOnlyConfiguredShares(t *testing.T) {
	for path, isAccepted := range map[string]bool{
		`\\nas\home\work`: true, `//NAS/Home/a`: true, `D:\a`: true, `a\b`: true,
		`\\nas\work\a`: false, `\\nas2\home`: false, `\\nas\..\a`: false, `\\?\UNC\nas\home\a`: false, `\\.\C:\a`: false, `\??\C:\a`: false,
	} {
		if err := CheckVolume(path, "", `C:\project`, `\\nas\home\user`); (err == nil) != isAccepted {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestResolveSymlinksRemovesDevicePrefix(t *testing.T) {
	dir := ResolveSymlinks(t.TempDir())
	if actual := ResolveSymlinks(`\\?\` + dir); actual != dir {
		t.Errorf("got %s, expected %s", actual, dir)
	}
}

func TestOpenFileCanBeRenamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(path, []byte("content"), 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	renameErr := os.Rename(path, path+"2")
	if data, err := file.ReadAll(nil, 100); string(data) != "content" || renameErr != nil {
		t.Errorf("the read returned %q and %v, and the rename %v", data, err, renameErr)
	}
}

func TestAtomicWriteWaitsForOpenFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	synctest.Test(t, func(t *testing.T) {
		file, err := os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		options := WriteOptions{Mode: 0o644, Overwrite: true}
		if err := WritePathAtomic(path, nil, 0o755, options); !strings.Contains(fmt.Sprint(err), "open in another program") {
			t.Errorf("a file that stays open caused the error %v", err)
		}
		time.AfterFunc(busyChangeTimeout/2, func() { _ = file.Close() })
		if err := WritePathAtomic(path, nil, 0o755, options); err != nil {
			t.Errorf("a file that is closed in time caused the error %v", err)
		}
	})
}
