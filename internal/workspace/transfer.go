package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"skillmcp/internal/safefs"
)

// The errors of the methods that accept only the workspace. They omit the path, which a symlink can make a path of the host.
var (
	ErrOutsideWorkspace = errors.New("the path resolves outside the workspace; copy the file into the workspace")
	errHardLink         = errors.New("the file has another hard link, which may be outside the workspace; use a copy of the file")
)

// checkInWorkspace returns [ErrOutsideWorkspace] unless the resolved path is in the workspace.
func (f *Files) checkInWorkspace(resolved string) error {
	if !safefs.IsWithinDir(f.settings.Workspace, resolved) {
		return ErrOutsideWorkspace
	}
	return nil
}

// OpenInWorkspace is like [Files.Open], but fails if the absolute path resolves outside the workspace, or has another hard link.
func (f *Files) OpenInWorkspace(path string) (*safefs.File, error) {
	if err := f.checkInWorkspace(resolveDanglingSymlinks(path)); err != nil {
		return nil, err
	}
	file, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	err = f.checkInWorkspace(file.Path) // A process may have replaced the path since the first check.
	if err == nil && safefs.MayHaveHardLinks(file.File.(*os.File)) {
		err = errHardLink
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// resolveWorkspaceWritePath is like [Files.ResolveWritePath], but fails if the absolute path resolves outside the workspace.
func (f *Files) resolveWorkspaceWritePath(path string) (string, error) {
	if err := f.checkInWorkspace(resolveDanglingSymlinks(path)); err != nil {
		return "", err
	}
	target, err := f.ResolveWritePath(path)
	if err != nil {
		return "", err
	}
	return target, f.checkInWorkspace(target)
}

// RemoveFromWorkspace deletes the file, symlink or empty directory at the absolute path, unless it is protected or withheld, or
// checkOriginal returns an error for its metadata.
func (f *Files) RemoveFromWorkspace(path string, checkOriginal func(fs.FileInfo) error) error {
	dir := f.settings.Workspace
	target := filepath.Join(resolveDanglingSymlinks(filepath.Dir(path)), filepath.Base(path))
	if err := f.checkInWorkspace(target); err != nil {
		return err
	}
	if err := f.checkWritablePath(f.findWritableRoot(target), path, target); err != nil {
		return err
	}
	if _, err := os.Lstat(target); err != nil { // The error of os.Root for a parent that is a file has no errno.
		return err
	}
	if err := f.checkNotSymlinkTarget(dir, target); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return f.state.lockFile(root, safefs.TrimDirPrefix(dir, target), func(parent *os.Root, name string, original fs.FileInfo) error {
		if original == nil {
			return fs.ErrNotExist
		}
		if err := checkOriginal(original); err != nil {
			return err
		}
		return safefs.RetryWhileBusy(func() error { return parent.Remove(name) })
	})
}
