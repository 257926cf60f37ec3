package script

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
)

// createHomeSymlinks creates a symlink in l.HomeDir for each accessible path in the user's home directory, so that paths with ~
// resolve. It ignores errors, because the absolute path is accessible without the symlink.
func (l *launcher) createHomeSymlinks() {
	userHome := l.Settings.Home
	isOutsideHome := func(path string) bool { return !safefs.IsWithinDir(userHome, path) || path == userHome }
	for _, path := range safefs.ListOutermostPaths(slices.DeleteFunc(slices.Concat(l.ReadPaths, l.WritePaths), isOutsideHome)) {
		name := safefs.TrimDirPrefix(userHome, path)
		if target, _ := os.Readlink(filepath.Join(l.HomeDir, name)); target == path {
			continue
		}
		// Earlier runs may have created symlinks in l.HomeDir, which the server must not follow.
		if home, err := os.OpenRoot(l.HomeDir); err == nil {
			_ = home.MkdirAll(filepath.Dir(name), 0o700)
			l.createSymlinkTree(home, name, path)
			_ = home.Close()
		}
	}
}

// createSymlinkTree creates a symlink to target at name in root. If name is a directory, for example because an earlier run could
// read only a part of target, it creates a symlink for each entry of target instead.
func (l *launcher) createSymlinkTree(root *os.Root, name, target string) {
	if !errors.Is(root.Symlink(target, name), fs.ErrExist) {
		return
	}
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(target)
	for _, entry := range entries {
		if path := filepath.Join(target, entry.Name()); !safefs.IsWithinAnyDir(l.HiddenPaths, path) {
			l.createSymlinkTree(root, filepath.Join(name, entry.Name()), path)
		}
	}
}
