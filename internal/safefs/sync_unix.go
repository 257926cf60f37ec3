//go:build unix

package safefs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// syncFile flushes the file at path by calling fsync directly. On macOS [os.File.Sync] also flushes the drive's cache, which is too
// slow for many files. The next [WriteAtomic] flushes that cache once for all files.
func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for {
		err = syscall.Fsync(int(file.Fd()))
		if !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("fsync", err)
		}
	}
}

// SyncDirectory flushes the entries of dir to the disk. It does nothing if dir is not readable,
// or if its file system cannot sync a directory.
func SyncDirectory(dir string) error {
	err := syncFile(dir)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
