package workspace

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/dirtree"
	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/walk"
)

// labelProtected marks a protected path in the snapshot of a run.
const labelProtected = 1

// Snapshot is an immutable record of the contents of directory trees at one point in time. Its zero value is empty.
type Snapshot struct {
	treesByRoot    map[string]*dirtree.Tree
	protectedPaths []string
	// transientErr is non-nil if a directory could not be listed because of a transient error.
	transientErr error
}

// TakeSnapshot returns a snapshot of all entries below roots, which are absolute, must not overlap and need not exist.
// It restores the owner's access to a directory that cannot be listed.
func (f *Files) TakeSnapshot(roots ...string) Snapshot {
	classify := func(_ string, fileType fs.FileMode) dirtree.Class {
		return dirtree.Class{IsRecorded: true, IsScanned: fileType.IsDir(), HasVersion: fileType.IsRegular()}
	}
	return f.state.scanRoots(roots, "all", func(_, _ string) dirtree.Classifier { return classify })
}

// takeRunSnapshot returns a snapshot of the writable directories that lists their protected paths. It omits the contents of protected
// directories, and the other files in dependency, cache and temporary directories.
func (a *ProcessAccess) takeRunSnapshot() Snapshot {
	key := fmt.Sprintf("run %q", slices.Sorted(maps.Keys(a.reservedPaths)))
	// A run can create a reserved path in another spelling.
	reservedNamesByDir := map[string][]string{}
	for path := range a.reservedPaths {
		dir := safefs.FoldName(filepath.Dir(path))
		reservedNamesByDir[dir] = append(reservedNamesByDir[dir], safefs.FoldName(filepath.Base(path)))
	}
	return a.state.scanRoots(a.WritePaths, key, func(root, dir string) dirtree.Classifier {
		skipsFiles := slices.ContainsFunc(strings.Split(safefs.TrimDirPrefix(root, dir), string(filepath.Separator)), IsGeneratedDir)
		reservedNames := reservedNamesByDir[safefs.FoldName(dir)]
		return func(name string, fileType fs.FileMode) dirtree.Class {
			if isProtectedConfig(name) || reservedNames != nil && slices.Contains(reservedNames, safefs.FoldName(name)) {
				return dirtree.Class{Labels: labelProtected}
			}
			return dirtree.Class{IsScanned: fileType.IsDir(), HasVersion: fileType.IsRegular() && !skipsFiles}
		}
	})
}

// IsGeneratedDir reports whether name is that of a dependency, cache or temporary directory.
func IsGeneratedDir(name string) bool {
	return skill.IsIgnoredName(name) || tempdir.IsTemporary(name) || safefs.IsInDependencyDir(name)
}

// scanRoots returns a snapshot of roots. key identifies newClassifier in the cache.
func (s *State) scanRoots(roots []string, key string, newClassifier func(root, dir string) dirtree.Classifier) Snapshot {
	snapshot := Snapshot{treesByRoot: map[string]*dirtree.Tree{}}
	for _, root := range roots {
		tree := s.trees.Scan(dirtree.Query{
			Root: root, Key: key, TracksFiles: true, MinEntrySize: BlockSize,
			NewClassifier: func(dir string) dirtree.Classifier { return newClassifier(root, dir) },
			RestoreAccess: grantOwnerAccess, // A script could remove permissions to conceal a file.
		})
		snapshot.treesByRoot[root] = tree
		walk.VisitSerially([]*dirtree.Tree{tree}, func(dir *dirtree.Tree) ([]*dirtree.Tree, bool) {
			for _, match := range dir.Matches {
				snapshot.protectedPaths = append(snapshot.protectedPaths, match.Path)
			}
			errclass.RecordTransient(&snapshot.transientErr, dir.Err)
			return dir.MatchingSubtrees, true
		})
	}
	return snapshot
}

// ListChangedFiles returns the regular files that were created or modified between previous and s, sorted by path.
func (s Snapshot) ListChangedFiles(previous Snapshot) (files []OutputFile) {
	for root, tree := range s.treesByRoot {
		tree.VisitChangedFiles(previous.treesByRoot[root], func(path string, size int64) {
			files = append(files, OutputFile{path, size})
		})
	}
	slices.SortFunc(files, func(x, y OutputFile) int { return strings.Compare(x.Path, y.Path) })
	return files
}

// GetSize returns the total size in bytes of the entries below the roots. Each entry counts as at least BlockSize bytes.
func (s Snapshot) GetSize() (size int64) {
	for _, tree := range s.treesByRoot {
		size = dirtree.AddSizes(size, tree.Size)
	}
	return size
}

// grantOwnerAccess adds read, write and execute permission for the owner of dir. It fails if dir is not a directory.
func grantOwnerAccess(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return cmp.Or(err, fs.ErrInvalid)
	}
	return os.Chmod(dir, info.Mode()|0o700)
}
