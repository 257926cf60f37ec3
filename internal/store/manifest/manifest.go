// Package manifest lists the files of an added source with their hashes, and verifies the stored content. Start at [Manifest].
package manifest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// manifestName is the name of the manifest file, a sibling of a source's content directory. The lock pins its hash.
const manifestName = ".manifest"

// FileState contains the properties of a file that the manifest records. For a symlink, Hash is the hash of its target
// path.
type FileState struct {
	Kind unpack.Kind
	Hash string
}

func newSymlinkState(target string) FileState {
	return FileState{unpack.Symlink, unpack.HashLinkTarget(target)}
}

// Manifest maps the slash-separated path of each file in a source to its state.
type Manifest map[string]FileState

// New returns the manifest of files.
func New(files map[string]unpack.File) Manifest {
	m := Manifest{}
	for name, file := range files {
		m[name] = FileState{file.Kind, file.Hash}
	}
	return m
}

// Encode returns the content of the manifest file. The format must not change, because lock files pin its hash.
// Package unpack guarantees that no path contains a newline.
func (m Manifest) Encode() (out []byte) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		out = fmt.Appendf(out, "%s %s %s\n", m[name].Kind, m[name].Hash, name)
	}
	return out
}

// ComputeHash returns the hash that a lock file pins.
func (m Manifest) ComputeHash() string {
	return fmt.Sprintf("%s%x", lockfile.HashPrefix, sha256.Sum256(m.Encode()))
}

// GetPath returns the path of the manifest of the content directory dir.
func GetPath(dir string) string { return filepath.Join(filepath.Dir(dir), manifestName) }

// Read returns the manifest of the content directory dir, or nil if the manifest's hash differs from hash.
func Read(dir, hash string) Manifest {
	var data []byte
	if file, err := safefs.OpenFile(GetPath(dir)); err == nil {
		data, _ = file.ReadAll(nil, unpack.MaxEntryCount*(unpack.MaxPathLength+100)) // a read error causes a hash mismatch
	}
	m := Manifest{}
	for line := range strings.Lines(string(data)) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 {
			m[fields[2]] = FileState{unpack.Kind(fields[0]), fields[1]}
		}
	}
	if m.ComputeHash() != hash {
		return nil
	}
	return m
}

// FileChange is a file that differs between two manifests.
type FileChange struct {
	Path string `json:"path"`
	Kind string `json:"change"` // "added", "changed" or "removed"
}

// String returns the kind of change followed by the path.
func (c FileChange) String() string { return c.Kind + " " + text.FormatPath(c.Path) }

// ListChanges returns the files that differ between old and m, sorted by path.
func (m Manifest) ListChanges(old Manifest) (changes []FileChange) {
	for name, current := range m {
		if previous, exists := old[name]; !exists {
			changes = append(changes, FileChange{name, "added"})
		} else if previous != current {
			changes = append(changes, FileChange{name, "changed"})
		}
	}
	for name := range old {
		if _, exists := m[name]; !exists {
			changes = append(changes, FileChange{name, "removed"})
		}
	}
	slices.SortFunc(changes, func(a, b FileChange) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// VerifyContent hashes every file in the content directory dir, and returns the differences from the manifest of dir. If the
// manifest's hash differs from hash, it reports only the manifest as changed.
func VerifyContent(dir, hash string) []FileChange {
	expected := Read(dir, hash)
	if expected == nil {
		return []FileChange{{"../" + manifestName, "changed"}}
	}
	expected = expected.ListStoredFiles(dir)
	actual := Manifest{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(safefs.TrimDirPrefix(dir, path))
		_, isPinned := expected[name]
		if err != nil {
			actual[name] = FileState{}
		} else if !entry.IsDir() && (isPinned || entry.Name() != ".DS_Store") { // macOS Finder creates this file automatically
			state := readFileState(path)
			if runtime.GOOS == "windows" && state.Kind == unpack.Regular && expected[name].Kind == unpack.Executable {
				state.Kind = unpack.Executable
			}
			actual[name] = state
		}
		return nil
	})
	return actual.ListChanges(expected)
}

// readFileState returns the state of the file at path. If the file cannot be opened, it returns the zero
// state, which matches no manifest entry.
func readFileState(path string) FileState {
	if target, err := os.Readlink(path); err == nil {
		return newSymlinkState(filepath.ToSlash(target))
	}
	file, err := safefs.OpenFile(path)
	if err != nil {
		return FileState{}
	}
	defer file.Close()
	sum, _, _ := unpack.HashContent(file) // a read error causes a hash mismatch
	return FileState{unpack.GetKind(file.Info.Mode()), sum}
}
