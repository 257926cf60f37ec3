// Package watch detects file system changes, and reports the paths that must be read again. Code that reads a path creates a
// [Target] for it, and passes the target to a [Watcher].
package watch

import (
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

// ChangeHandler is notified when one of its targets may have changed.
type ChangeHandler interface {
	// HandleChange receives the name of the changed entry of a directory target.
	// If name is empty, the target itself has changed, and the handler must replace it.
	HandleChange(name string)
}

// ChangeHandlerFunc is a [ChangeHandler] that ignores the name of the changed entry.
type ChangeHandlerFunc func()

// HandleChange implements [ChangeHandler].
func (f ChangeHandlerFunc) HandleChange(string) { f() }

type targetKind uint8

const (
	dirTarget targetKind = iota
	fileTarget
	pathTarget
)

// Target is a path and its version at the time that it was read. A comparison of versions detects a change
// that happened before the watch started, or on a file system that sends no events.
type Target struct {
	path    string
	version uint64 // 0 indicates an unknown version, which is always treated as changed
	handler ChangeHandler
	// traversedPaths points to the paths that tracePath returned, if kind is pathTarget. A slice would enlarge every target.
	traversedPaths *[]string
	// list is the watcher's list that contains the target at listIndex, or nil. Watcher.mu guards both.
	list      *targetList
	listIndex int32
	kind      targetKind
}

// getTraversedPaths returns the paths that the resolution of a path target traversed, or nil for another kind of target.
func (t *Target) getTraversedPaths() []string {
	if t.traversedPaths == nil {
		return nil
	}
	return *t.traversedPaths
}

// targetList is an unordered list of targets with removal in constant time.
type targetList []*Target

// moveToList removes t from its current list, and adds it to list unless that is nil.
func (t *Target) moveToList(list *targetList) {
	if t.list != nil {
		targets := *t.list
		last := targets[len(targets)-1]
		last.listIndex = t.listIndex
		targets[t.listIndex] = last
		*t.list = slices.Delete(targets, len(targets)-1, len(targets))
	}
	t.list = list
	if list != nil {
		t.listIndex = int32(len(*list))
		*list = append(*list, t)
	}
}

// GetPath returns the path of t.
func (t *Target) GetPath() string { return t.path }

// NewDirTarget returns a target for the entries of the directory at path, which must contain no symlinks. The caller must obtain
// info before it reads the entries.
func NewDirTarget(path string, info fs.FileInfo) *Target {
	return &Target{path: path, version: safefs.GetCacheKey(path, info), kind: dirTarget}
}

// NewFileTarget returns a target for the content of the file at path. The handler of the parent directory's
// target receives the file's events. The caller must obtain info before it reads the file.
func NewFileTarget(path string, info fs.FileInfo) *Target {
	return &Target{path: path, version: safefs.GetCacheKey(path, info), kind: fileTarget}
}

// NewPathTarget returns a target for the resolution of path, including symlinks, and for the content if path is a file.
// path does not need to exist. The caller must create the target before it reads path.
func NewPathTarget(path string) *Target {
	traversedPaths, version := tracePath(path, os.Lstat)
	return &Target{path: path, version: version, kind: pathTarget, traversedPaths: &traversedPaths}
}

// dirInfoCache contains the directories that one comparison of targets has traversed, because most path targets share their ancestors.
type dirInfoCache map[string]fs.FileInfo

// getInfo is like [os.Lstat], but reads each directory only once.
func (c dirInfoCache) getInfo(path string) (fs.FileInfo, error) {
	if info, isCached := c[path]; isCached {
		return info, nil
	}
	info, err := os.Lstat(path)
	if err == nil && info.IsDir() {
		c[path] = info
	}
	return info, err
}

// hasChanged reports whether the current version of t is unknown or differs from the recorded version.
func (t *Target) hasChanged(dirs dirInfoCache) bool {
	var current uint64
	if t.kind == pathTarget {
		_, current = tracePath(t.path, dirs.getInfo)
	} else if info, err := os.Lstat(t.path); err == nil {
		current = safefs.GetCacheKey(t.path, info)
	}
	return current == 0 || current != t.version
}

// listEventDirs returns the directories that must be watched to receive the events of t.
func (t *Target) listEventDirs() []string {
	switch t.kind {
	case dirTarget:
		return []string{t.path}
	case fileTarget:
		return []string{filepath.Dir(t.path)}
	case pathTarget:
	}
	dirs := make([]string, len(*t.traversedPaths))
	for i, path := range *t.traversedPaths {
		dirs[i] = filepath.Dir(path)
	}
	return dirs
}

var hashSeed = maphash.MakeSeed()

// tracePath resolves path, and returns each directory, symlink and file that it traverses, up to the first missing one.
// version is a hash of those paths and of the state of the last one.
func tracePath(path string, getInfo func(string) (fs.FileInfo, error)) (traversed []string, version uint64) {
	const separator, maxSymlinks = string(filepath.Separator), 40
	var currentDir, remaining string
	prependPath := func(path string) {
		if filepath.IsAbs(path) {
			volume := filepath.VolumeName(path)
			currentDir = volume + separator
			path = path[len(volume):]
		}
		remaining = path + separator + remaining
	}
	prependPath(path)
	var lastInfo fs.FileInfo
	for symlinkCount := 0; remaining != "" && symlinkCount < maxSymlinks; {
		var name string
		name, remaining, _ = strings.Cut(remaining, separator)
		next := filepath.Join(currentDir, name)
		if name == "" || name == "." || name == ".." {
			currentDir = next
			continue
		}
		traversed = append(traversed, next)
		var err error
		lastInfo, err = getInfo(next)
		if err != nil {
			return traversed, maphash.String(hashSeed, strings.Join(traversed, "\x00")+err.Error())
		}
		if lastInfo.Mode()&fs.ModeSymlink == 0 {
			currentDir = next
		} else if destination, err := os.Readlink(next); err == nil {
			symlinkCount++
			prependPath(destination)
		}
	}
	version = maphash.String(hashSeed, strings.Join(traversed, "\x00"))
	switch {
	case lastInfo == nil:
		return traversed, version
	case lastInfo.IsDir():
		return traversed, version + maphash.Comparable(hashSeed, safefs.GetVersion(lastInfo).ID) + uint64(lastInfo.Mode())
	}
	// A product with an odd factor is 0 only if the cache key is 0, which means that the version is unknown.
	return traversed, (version | 1) * safefs.GetCacheKey("", lastInfo)
}
