package safefs

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"
)

// InlineFS is an [FS] with one file, whose content is in memory.
type InlineFS struct{ Path, Content string }

// Open implements [FS].
func (i InlineFS) Open(path string) (*File, error) {
	if path != i.Path {
		return nil, ErrOutsideScope
	}
	return wrapRegularFile(inlineFile{strings.NewReader(i.Content), filepath.Base(path)}, path)
}

// ReadDir implements [FS].
func (InlineFS) ReadDir(string) ([]Entry, error) { return nil, ErrOutsideScope }

// inlineFile implements both [fs.File] and [fs.FileInfo].
type inlineFile struct {
	*strings.Reader
	name string
}

func (f inlineFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f inlineFile) Name() string               { return f.name }
func (inlineFile) Close() error                 { return nil }
func (inlineFile) Mode() fs.FileMode            { return 0o444 }
func (inlineFile) ModTime() time.Time           { return time.Time{} }
func (inlineFile) IsDir() bool                  { return false }
func (inlineFile) Sys() any                     { return nil }
