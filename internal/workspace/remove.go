package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/safefs"
)

// RemovePath deletes the file or directory tree at path, which must be in the workspace or in a private directory.
// It returns the absolute path.
func (f *Files) RemovePath(path string) (string, error) {
	if err := f.CheckPathSyntax(path); err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.settings.Workspace, path)
	}
	path = findNormalizedPath(f.mapTempPath(filepath.Clean(path)))
	roots := append([]string{f.settings.Workspace}, f.private.Roots...)
	index := slices.IndexFunc(roots, func(root string) bool { return safefs.IsWithinDir(root, path) })
	if index < 0 {
		return "", errors.New("the path is not in the workspace")
	}
	dir := roots[index]
	if path == dir {
		return path, safefs.UnwrapPathError(os.RemoveAll(dir))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", safefs.UnwrapPathError(err)
	}
	defer root.Close()
	_, err = root.Lstat(safefs.TrimDirPrefix(dir, path))
	if err == nil {
		err = safefs.RetryWhileBusy(func() error { return root.RemoveAll(safefs.TrimDirPrefix(dir, path)) })
	}
	return path, safefs.UnwrapPathError(err)
}

// findNormalizedPath returns path with each element in the Unicode normalization form that exists on disk.
// Files from macOS have names in NFD, for example with decomposed kana, which look identical to user input in NFC.
func findNormalizedPath(path string) string {
	dir := filepath.Dir(path)
	name := filepath.Base(path)
	if dir == path || norm.NFC.IsNormalString(path) && norm.NFD.IsNormalString(path) {
		return path
	}
	dir = findNormalizedPath(dir)
	for _, variant := range []string{name, norm.NFC.String(name), norm.NFD.String(name)} {
		if safefs.Exists(filepath.Join(dir, variant)) {
			return filepath.Join(dir, variant)
		}
	}
	return filepath.Join(dir, name)
}
