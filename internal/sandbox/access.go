package sandbox

import (
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
)

// Access specifies the resources that a command can access in addition to the system's programs and libraries.
// All paths are absolute, with symlinks resolved. They do not have to exist.
type Access struct {
	ReadPaths, WritePaths []string
	// HiddenPaths and ReadOnlyPaths are exceptions to ReadPaths and WritePaths.
	// A path in ReadPaths remains readable inside a hidden directory.
	HiddenPaths, ReadOnlyPaths []string
	// UnlistableDirs lists the hidden directories whose entry names are also hidden.
	UnlistableDirs []string
	// PinnedPaths lists paths in WritePaths that must not be renamed or deleted.
	PinnedPaths []string
	// RequiredDirs lists directories in hidden directories that must still exist, although they cannot be read.
	RequiredDirs []string
	// OutputDir is the directory within WritePaths in which the command must be able to create files. If the sandbox has no
	// namespaces, a command cannot create or delete the entries of a directory that contains a hidden or read-only path.
	OutputDir string
	Network   bool
}

func (a *Access) isInWritableDir(path string) bool { return safefs.IsWithinAnyDir(a.WritePaths, path) }

// filterPathsInWritableDirs returns the outermost elements of paths that are inside one of a.WritePaths.
func (a *Access) filterPathsInWritableDirs(paths []string) []string {
	return safefs.ListOutermostPaths(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !a.isInWritableDir(path) }))
}

// listPinnedDirs returns a.PinnedPaths, and the writable ancestors of those and of the hidden and read-only paths, outermost first.
// They must not be renamed, because a command could then create its own file at a protected path.
func (a *Access) listPinnedDirs() (dirs []string) {
	dirs = slices.Clone(a.PinnedPaths)
	for _, path := range slices.Concat(a.HiddenPaths, a.ReadOnlyPaths, a.PinnedPaths) {
		for dir := filepath.Dir(path); a.isInWritableDir(filepath.Dir(dir)); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// ContainsHostTempDir reports whether one of roots contains /tmp. A command that can access such a root has no private /tmp.
func ContainsHostTempDir(roots []string) bool { return safefs.IsWithinAnyDir(roots, "/tmp") }
