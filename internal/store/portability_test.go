package store

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/unpack"
)

// writeLock writes a version 1 lock file with one source, whose hash is computed from files as the documentation specifies.
func (f *fixture) writeLock(kind, from string, files ...unpack.Entry) {
	var lines string
	for _, file := range files {
		content, _ := file.OpenContent()
		sum, _, _ := unpack.HashContent(content)
		lines += fmt.Sprintf("%s %s %s\n", file.Kind, sum, file.Name)
	}
	const format = `{"version": 1, "sources": [{"name": "kit", "kind": %q, "from": %q, "hash": "sha256:%x"}]}`
	f.writeFiles("", fileMap{lockfile.FileName: fmt.Sprintf(format, kind, from, sha256.Sum256([]byte(lines)))})
}

func (f *fixture) assertStatus(expected Status) {
	f.Helper()
	if reports, err := f.store.CheckLocks([]string{f.lockPath}); err != nil || reports[0].Status != expected {
		f.Errorf("got %+v and %v, expected the status %s", reports, err, expected)
	}
}

func TestArchiveHasSameHashOnEverySystem(t *testing.T) {
	f := newFixtureWithoutGit(t)
	entries := []unpack.Entry{ // sorted by name
		unpack.NewTextEntry("shared/a.md", unpack.Regular, "A"),
		unpack.NewTextEntry("tea/10:30.md", unpack.Regular, "B"),
		unpack.NewTextEntry("tea/SKILL.md", unpack.Regular, "T"),
		unpack.NewTextEntry("tea/a", unpack.Symlink, "references"),
		unpack.NewTextEntry("tea/aux.md", unpack.Regular, "C"),
		unpack.NewTextEntry("tea/"+strings.Repeat("long/", 20)+strings.Repeat("n", 200), unpack.Executable, "D"),
		unpack.NewTextEntry("tea/references", unpack.Symlink, "../shared"),
	}
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for _, entry := range entries { // a write to memory cannot fail
		header := &zip.FileHeader{Name: entry.Name}
		header.SetMode(map[unpack.Kind]fs.FileMode{unpack.Regular: 0o644, unpack.Executable: 0o755, unpack.Symlink: fs.ModeSymlink}[entry.Kind])
		file, _ := archive.CreateHeader(header)
		content, _ := entry.OpenContent()
		_, _ = io.Copy(file, content)
	}
	f.requireNoError(archive.Close())
	f.writeFiles("", fileMap{"kit.zip": data.String()})
	f.writeLock("archive", "./kit.zip", entries...)
	if problems := f.syncNewStore(); problems != "" {
		t.Fatal(problems)
	}
	f.assertStatus(Intact)
	f.assertServed("tea=T")
	linkedPath := filepath.Join(f.readLock().Sources[0].GetContentDir(f.store.dir), "tea", "a", "a.md")
	if content, err := os.ReadFile(linkedPath); string(content) != "A" {
		t.Errorf("the linked file has %q: %v", content, err)
	}
	f.requireNoError(os.WriteFile(linkedPath, nil, 0o644))
	f.assertStatus(Tampered)

	f.requireNoError(os.Remove(f.lockPath))
	f.requireNoError(f.addSource("kit.zip", ""))
	f.assertStatus(Intact)
	if platformtest.IsWindows {
		f.assertNotes(`"tea/aux.md" was skipped because AUX is the name of a device`)
	}
}

func TestSyncReproducesDirectoryFromOtherSystem(t *testing.T) {
	for _, test := range []struct {
		name, locked, onDisk string
		lockedKind           unpack.Kind
		mode                 fs.FileMode
	}{
		{"lost executable bit", "#!a\n", "#!a\n", unpack.Executable, 0o644},
		{"checkout with CRLF", "#!a\n", "#!a\r\n", unpack.Executable, 0o644},
		{"lock from Windows", "#!a\n", "#!a\n", unpack.Regular, 0o755},
		{"lock from Windows with CRLF", "#!a\r\n", "#!a\n", unpack.Regular, 0o755},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixtureWithoutGit(t)
			f.writeFiles("kit", fileMap{"run": test.onDisk})
			f.requireNoError(os.Chmod(filepath.Join(f.dir, "kit", "run"), test.mode))
			f.writeLock("folder", "./kit", unpack.NewTextEntry("run", test.lockedKind, test.locked))
			if problems := f.syncNewStore(); problems != "" {
				t.Error(problems)
			}
			f.assertStatus(Intact)
			f.writeFiles("kit", fileMap{"run": "#!b\n"})
			if problems := f.syncNewStore(); !strings.Contains(problems, "does not match the hash") {
				t.Errorf("changed content caused %q", problems)
			}
		})
	}
}
