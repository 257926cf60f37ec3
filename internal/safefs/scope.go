package safefs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/errclass"
)

var errChangedDir = errors.New("the directory changed after it was listed")

// Scope is an [FS] that is confined to a set of paths on disk. Its paths must be absolute and
// resolved (see [ResolveSymlinks]).
type Scope struct {
	// Roots lists the readable directories and single files.
	Roots []string
	// ExcludedDir is excluded from the roots that contain it. Roots inside it remain readable.
	ExcludedDir string
}

// Open implements [FS].
func (s *Scope) Open(path string) (*File, error) {
	// ReadDir has no such fast path, because only a directory from os.Root stats its entries by descriptor.
	cleaned := filepath.Clean(path)
	if root, err := s.checkResolvedPath(cleaned); err == nil && cleaned == path && !s.mayAliasExcludedDir(root, path) {
		if f := openWithoutSymlinks(path); f != nil {
			return wrapRegularFile(f, path)
		}
	}
	f, resolved, err := s.openPath(path)
	if err != nil {
		return nil, err
	}
	return wrapRegularFile(f, resolved)
}

// mayAliasExcludedDir reports whether path, which is in root, can be another spelling of a path in s.ExcludedDir.
func (s *Scope) mayAliasExcludedDir(root, path string) bool {
	return IsWithinDir(root, s.ExcludedDir) && FindOtherSpelling(path) != ""
}

// ReadDir implements [FS].
func (s *Scope) ReadDir(path string) ([]Entry, error) {
	f, dir, err := s.openPath(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return s.readEntries(f, dir)
}

// ReadListedDir is like [Scope.ReadDir] for dir, an entry of an earlier listing of s. It does not check the ancestors again, so its
// cost is independent of the depth. It fails if dir has been changed or replaced since that listing.
func (s *Scope) ReadListedDir(dir Entry) ([]Entry, error) {
	root, err := os.OpenRoot(dir.Path + string(filepath.Separator) + ".") // Only a directory is opened, so a pipe cannot block.
	if err != nil {
		return nil, UnwrapPathError(err)
	}
	defer root.Close()
	f, err := root.Open(".")
	if err != nil {
		return nil, UnwrapPathError(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || dir.Info == nil || GetVersion(info) != GetVersion(dir.Info) {
		return nil, errChangedDir
	}
	return s.readEntries(f, dir.Path)
}

// readEntries returns the sorted entries of the open directory f. dir is its resolved path, which is not secret.
func (s *Scope) readEntries(f *os.File, dir string) ([]Entry, error) {
	children, err := f.ReadDir(-1)
	if err != nil {
		return nil, UnwrapPathError(err)
	}
	entries := make([]Entry, 0, len(children))
	for _, child := range children {
		entry, err := s.resolveEntry(dir, child)
		if errclass.IsTransient(err) {
			return nil, UnwrapPathError(err)
		}
		if err == nil {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// resolveEntry returns the [Entry] for child in dir, or an error if child may not be opened.
func (s *Scope) resolveEntry(dir string, child fs.DirEntry) (Entry, error) {
	path := filepath.Join(dir, child.Name())
	if IsSecretEntry(path, false) || IsPrivateKeyFile(path) {
		return Entry{}, ErrSecret
	}
	getInfo := child.Info
	if child.Type()&fs.ModeSymlink != 0 {
		path = ResolveSymlinks(path)
		getInfo = func() (fs.FileInfo, error) { return os.Lstat(path) }
		if IsSecretPath(path) {
			return Entry{}, ErrSecret
		}
	}
	if !s.ContainsPath(path) {
		return Entry{}, ErrOutsideScope
	}
	info, err := getInfo()
	if err != nil {
		return Entry{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return Entry{}, ErrSpecialFile
	}
	return Entry{child.Name(), path, info.IsDir(), info.Size(), info}, nil
}

// openPath opens the file or directory at path, and returns it with its resolved path. It resolves symlinks itself,
// because os.Root rejects absolute symlinks and symlinks to another root. It then opens through os.Root, so that a
// symlink that is created after the check cannot escape the root.
func (s *Scope) openPath(path string) (f *os.File, resolved string, err error) {
	if err := cmp.Or(CheckVolume(path, s.Roots...), CheckReadableNames(path)); err != nil {
		return nil, "", err
	}
	if IsSecretPath(path) {
		return nil, "", ErrSecret
	}
	resolved = ResolveSymlinks(path)
	dir, err := s.checkResolvedPath(resolved)
	if err != nil {
		return nil, "", err
	}
	if dir == resolved {
		f, err = OpenShared(resolved, readFlags, 0)
		return f, resolved, UnwrapPathError(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, "", UnwrapPathError(err)
	}
	defer root.Close()
	f, err = root.OpenFile(TrimDirPrefix(dir, resolved), readFlags, 0)
	return f, resolved, UnwrapPathError(err)
}

// checkResolvedPath returns the root that contains resolved, or an error if resolved is outside the scope or secret.
func (s *Scope) checkResolvedPath(resolved string) (root string, err error) {
	root = s.findRoot(resolved)
	if root == "" {
		return "", ErrOutsideScope
	}
	if IsSecretPath(resolved) {
		return "", ErrSecret
	}
	return root, nil
}

// findRoot returns the first element of s.Roots that grants read access to resolved, or "".
func (s *Scope) findRoot(resolved string) string {
	isExcluded := IsWithinDir(s.ExcludedDir, resolved)
	for _, root := range s.Roots {
		if IsWithinDir(root, resolved) && (!isExcluded || IsWithinDir(s.ExcludedDir, root)) {
			return root
		}
	}
	return ""
}

// ContainsPath reports whether resolved, a path without symlinks, is inside the scope.
func (s *Scope) ContainsPath(resolved string) bool {
	return s.findRoot(resolved) != ""
}
