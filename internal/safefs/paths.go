package safefs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/errclass"
)

// ResolveSymlinks returns path, which must be absolute, with the symlinks in its longest existing prefix resolved,
// and with that prefix in its stored spelling (see [RestoreSpelling]).
func ResolveSymlinks(path string) string { return RestoreSpelling(resolvePrefix(filepath.Clean(path))) }

// resolvePrefix resolves the symlinks in the longest existing prefix of the clean path.
func resolvePrefix(path string) string {
	if isKnownResolved(path) {
		return path
	}
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if dir != path && !Exists(dir) { // This check needs one system call, and EvalSymlinks needs one for each element.
			continue
		}
		if resolved, err := evalSymlinks(dir); err == nil {
			return filepath.Join(resolved, path[len(dir):])
		}
	}
	return path
}

// IsWithinDir reports whether path equals dir or is inside it. Both paths must be clean. It returns false if dir is empty.
func IsWithinDir(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// IsWithinAnyDir reports whether [IsWithinDir] is true for path and at least one of roots.
func IsWithinAnyDir(roots []string, path string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return IsWithinDir(root, path) })
}

// TrimDirPrefix returns path relative to dir. path must be within dir (see [IsWithinDir]).
func TrimDirPrefix(dir, path string) string {
	return strings.TrimPrefix(path[len(dir):], string(filepath.Separator))
}

// IsHomeOrAncestor reports whether dir is home, an ancestor of home or a file system root. Such a directory contains all
// files of the user, so it is never made readable by default.
func IsHomeOrAncestor(dir, home string) bool {
	return dir == filepath.Dir(dir) || IsWithinDir(dir, home)
}

// ListOutermostPaths returns the elements of paths that are not inside another element, sorted and deduplicated.
func ListOutermostPaths(paths []string) (outermost []string) {
	isOutermost := map[string]bool{}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		isNested := false
		for dir := path; !isNested && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			isNested = isOutermost[dir]
		}
		if !isNested {
			outermost = append(outermost, path)
			isOutermost[path] = true
		}
	}
	return outermost
}

// Exists reports whether path exists. A dangling symlink is treated as existing.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// MayExist reports whether path exists or a transient error prevents the check. Use it where a check must fail closed.
func MayExist(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || errclass.IsTransient(err)
}

// ListTraversedSymlinks returns the symlinks that the kernel follows when it resolves the absolute path.
// In each result, the parent directories are resolved.
func ListTraversedSymlinks(path string) (symlinks []string) {
	const maxSymlinkCount = 40
	dir := "/"
	for names := strings.Split(path, "/"); len(names) > 0 && len(symlinks) < maxSymlinkCount; {
		next := filepath.Join(dir, names[0])
		names = names[1:]
		target, err := os.Readlink(next)
		if err != nil {
			dir = next
			continue
		}
		symlinks = append(symlinks, next)
		if filepath.IsAbs(target) {
			dir = "/"
		}
		names = append(strings.Split(target, "/"), names...)
	}
	return symlinks
}
