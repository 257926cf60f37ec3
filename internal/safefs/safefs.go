// Package safefs opens files without escaping a set of directories, blocking on a special file or exposing a secret.
// It also provides atomic writes and file versions. Start at [Scope].
package safefs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"skillmcp/internal/text"
)

// These errors explain why a path cannot be opened. They omit the path, so that the caller can
// report it in the form that the user entered.
var (
	ErrOutsideScope = errors.New("the path resolves outside the readable directories")
	ErrSecret       = errors.New("secret files and .git are never served")
	ErrIsDir        = errors.New("the path is a directory")
	ErrSpecialFile  = errors.New("the path is a pipe, socket or device, not a regular file")
)

// MaxPathLength is PATH_MAX on Linux, which rejects paths of this many bytes or more.
const MaxPathLength = 4096

// dirLockInterval is the delay between two attempts of [LockDir].
const dirLockInterval = 2 * time.Millisecond

// FS is a set of files on disk ([Scope]) or in the binary ([EmbeddedFS]).
type FS interface {
	// Open opens the regular file at path. If path is a directory, it returns [ErrIsDir].
	Open(path string) (*File, error)
	// ReadDir returns the entries of the directory at path, sorted by name. It omits entries that may not be opened.
	ReadDir(path string) ([]Entry, error)
}

// File is an open regular file.
type File struct {
	fs.File
	Path string      // resolved path, without symlinks
	Info fs.FileInfo // metadata at the time of opening
}

// Entry is a file or directory in a listing. For a symlink, all fields except Name describe the target.
type Entry struct {
	Name  string
	Path  string // resolved path, without symlinks
	IsDir bool
	Size  int64
	Info  fs.FileInfo // may be nil
}

// OpenFile opens the regular file at path, without a scope or secret check.
func OpenFile(path string) (*File, error) {
	f, err := OpenShared(path, readFlags, 0)
	if err != nil {
		return nil, UnwrapPathError(err)
	}
	return wrapRegularFile(f, path)
}

// ListDir returns the unsorted entries of the directory at path, without a scope or secret check. info is the metadata
// of the directory from before the entries were read.
func ListDir(path string) (children []fs.DirEntry, info fs.FileInfo, err error) {
	f, err := OpenShared(path, readFlags, 0)
	if err != nil {
		return nil, nil, UnwrapPathError(err)
	}
	defer f.Close()
	info, err = f.Stat()
	if err == nil {
		children, err = f.ReadDir(-1)
	}
	return children, info, UnwrapPathError(err)
}

// readFlags includes O_NONBLOCK, so that opening a named pipe does not block.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// wrapRegularFile returns f as a [File] if it is a regular file. Otherwise it closes f and returns an error.
func wrapRegularFile(f fs.File, path string) (*File, error) {
	info, err := f.Stat()
	switch {
	case err != nil:
		err = UnwrapPathError(err)
	case info.IsDir():
		err = ErrIsDir
	case !info.Mode().IsRegular():
		err = ErrSpecialFile
	default:
		return &File{f, path, info}, nil
	}
	_ = f.Close()
	return nil, err
}

// ReadAll returns the content of f and closes f. It reuses buf if its capacity is sufficient.
// If the size of f exceeds limit bytes, it returns an error without reading.
func (f *File) ReadAll(buf []byte, limit int64) ([]byte, error) {
	defer f.Close()
	return f.readContent(buf, limit)
}

func (f *File) readContent(buf []byte, limit int64) ([]byte, error) {
	size := f.Info.Size()
	if size > limit {
		return nil, fmt.Errorf("the file is %s, over the limit of %s", text.FormatSize(size), text.FormatSize(limit))
	}
	buf = slices.Grow(buf[:0], int(size))[:size]
	if _, err := io.ReadFull(f, buf); err != nil {
		return nil, fmt.Errorf("the read failed, possibly because the file was being written: %w", UnwrapPathError(err))
	}
	return buf, nil
}

// ReadFile reads the file at path in fsys. It rejects a file that is larger than limit bytes.
func ReadFile(fsys FS, path string, limit int64) ([]byte, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	return f.ReadAll(nil, limit)
}

// UnwrapPathError returns the cause of err, without the operation and path, if err is an [fs.PathError] or an [os.LinkError].
// Otherwise it returns err.
func UnwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// IsNotExist reports whether err indicates that a path does not exist.
func IsNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || isInvalidName(err)
}

// ReadSharedFile is like [os.ReadFile], but on Windows it succeeds while the process that created path deletes its temporary hard link.
func ReadSharedFile(path string) ([]byte, error) {
	file, err := OpenShared(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
