package unpack

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

// generateEdgeCaseZip returns a zip archive of files and symlinks whose names and targets consist of random edge-case
// segments.
func generateEdgeCaseZip(random *rand.Rand) []byte {
	segments := []string{"a", "a", "a", "b", "b", "b", "A", "..", "..", ".", "", "カ\u3099", `..\a`}
	generatePath := func() string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = segments[random.IntN(len(segments))]
		}
		return strings.Join(parts, "/")
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for range 1 + random.IntN(3) {
		header := &zip.FileHeader{Name: generatePath()}
		header.SetMode([]fs.FileMode{0o644, 0o4755, fs.ModeSymlink, fs.ModeSymlink}[random.IntN(4)])
		if file, err := archive.CreateHeader(header); err == nil {
			fmt.Fprint(file, generatePath())
		}
	}
	_ = archive.Close()
	return data.Bytes()
}

// FuzzArchive checks that no extracted file is outside the content directory or resolves outside it, and that extracted
// content has the recorded hashes.
func FuzzArchive(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	seedCount := 300
	if testing.Short() || platformtest.IsWine() {
		seedCount = 50
	}
	for range seedCount {
		f.Add(generateEdgeCaseZip(random))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var archive Archive
		if archive.listZipEntries(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), "shift_jis") != nil {
			return
		}
		rootDir := safefs.ResolveSymlinks(t.TempDir())
		dir := filepath.Join(rootDir, "version", "content")
		tree, err := WriteEntries(t.Context(), dir, archive.Entries)
		_ = filepath.WalkDir(rootDir, func(path string, _ fs.DirEntry, _ error) error {
			if !safefs.IsWithinDir(path, dir) && !safefs.IsWithinDir(dir, safefs.ResolveSymlinks(path)) {
				t.Errorf("%s is or resolves outside the content directory", path)
			}
			return nil
		})
		if err != nil {
			return
		}
		sourceByName, _, _ := PlanStoredFiles(tree.Files)
		for name, source := range sourceByName {
			file := tree.Files[source]
			content, _ := os.ReadFile(filepath.Join(dir, name))
			if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
				content = []byte(filepath.ToSlash(target))
			}
			if hash, _, _ := HashContent(bytes.NewReader(content)); hash != file.Hash {
				t.Errorf("%s has the hash %s, expected %s", name, hash, file.Hash)
			}
		}
	})
}

func TestUnpackEnforcesLimits(t *testing.T) {
	manyEntries := make([]Entry, MaxEntryCount/2+1)
	for i := range manyEntries {
		manyEntries[i].Name = fmt.Sprint(i, "/file")
	}
	for expected, entries := range map[error][]Entry{
		ErrTooManyEntries: manyEntries,
		ErrSourceTooLarge: {{Name: "a", Size: MaxSourceBytes}, {Name: "b", Size: 1}},
	} {
		if _, err := WriteEntries(t.Context(), t.TempDir(), entries); !errors.Is(err, expected) {
			t.Errorf("got %v, expected %v", err, expected)
		}
	}
	oversized := NewTextEntry("a", Regular, "more than one byte")
	oversized.Size = 1
	if _, err := WriteEntries(t.Context(), t.TempDir(), []Entry{oversized}); err == nil {
		t.Error("a file larger than its declared size was accepted")
	}
}
