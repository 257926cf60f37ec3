package safefs

import (
	"io/fs"
	"path/filepath"
)

// EmbeddedFS is an [FS] for files that are embedded in the binary. Its paths are relative.
type EmbeddedFS struct{ Files fs.FS }

// Open implements [FS].
func (e EmbeddedFS) Open(path string) (*File, error) {
	if !filepath.IsLocal(path) {
		return nil, ErrOutsideScope
	}
	f, err := e.Files.Open(filepath.ToSlash(path))
	if err != nil {
		return nil, UnwrapPathError(err)
	}
	return wrapRegularFile(f, path)
}

// ReadDir implements [FS].
func (e EmbeddedFS) ReadDir(path string) ([]Entry, error) {
	children, err := fs.ReadDir(e.Files, filepath.ToSlash(path))
	if err != nil {
		return nil, UnwrapPathError(err)
	}
	entries := make([]Entry, len(children))
	for i, child := range children {
		info, err := child.Info()
		if err != nil {
			return nil, UnwrapPathError(err)
		}
		entries[i] = Entry{child.Name(), filepath.Join(path, child.Name()), child.IsDir(), info.Size(), info}
	}
	return entries, nil
}
