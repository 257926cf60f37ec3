package safefs

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
)

// WriteOptions controls an atomic write.
type WriteOptions struct {
	Mode fs.FileMode
	// Overwrite replaces an existing file. If it is false, an existing file causes [fs.ErrExist].
	Overwrite bool
	// Original, if not nil, describes the replaced file, whose permissions and owner take precedence over Mode and the umask.
	Original fs.FileInfo
	// SkipSync skips fsync, for files that can be regenerated.
	SkipSync bool
}

// getTempPrefix returns the name prefix of the temporary files for path.
func getTempPrefix(path string) string {
	return fmt.Sprintf(".skillmcp-%08x-", crc32.ChecksumIEEE([]byte(filepath.Base(path))))
}

// RemoveAbandonedWrites deletes the temporary files of processes that were killed while writing path.
// The caller must hold the lock that the writers of path acquire.
func RemoveAbandonedWrites(path string) {
	dir := filepath.Dir(path)
	prefix := getTempPrefix(path)
	entries, _ := os.ReadDir(dir) // The error is ignored, because the remaining temporary files are never read.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// WriteAtomic writes data to a temporary file and moves it to name in root, so that a concurrent read never returns partial content.
func WriteAtomic(root *os.Root, name string, data []byte, options WriteOptions) error {
	return CopyAtomic(root, name, bytes.NewReader(data), options)
}

// CopyPermissions gives f the owner and the permissions of original, as far as the process and the file system allow.
func CopyPermissions(f *os.File, original fs.FileInfo) {
	copyOwner(f, original)
	_ = f.Chmod(original.Mode().Perm()) // Chmod fails on a file system that has no permissions, such as FAT.
}

// CopyAtomic is like [WriteAtomic], but reads the data from content.
func CopyAtomic(root *os.Root, name string, content io.Reader, options WriteOptions) error {
	temp := filepath.Join(filepath.Dir(name), getTempPrefix(name)+rand.Text())
	if options.Original != nil {
		options.Mode = options.Original.Mode().Perm()
	}
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, options.Mode)
	if err != nil {
		return err
	}
	defer func() { _ = root.Remove(temp) }()
	if options.Original != nil {
		CopyPermissions(f, options.Original)
	}
	_, err = io.Copy(f, content)
	if err == nil && !options.SkipSync {
		err = f.Sync()
	}
	err = cmp.Or(err, f.Close())
	if err != nil {
		return err
	}
	if !options.Overwrite {
		// Link fails if name exists, unlike Rename. FAT and some network shares do not support hard links.
		if err := root.Link(temp, name); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		if _, err := root.Lstat(name); err == nil {
			return fs.ErrExist
		}
	}
	return RetryWhileBusy(func() error { return root.Rename(temp, name) })
}

// RenamePath is like [os.Rename], but waits briefly for other processes to close the path (see [RetryWhileBusy]).
func RenamePath(from, to string) error {
	return RetryWhileBusy(func() error { return os.Rename(from, to) })
}

// WritePathAtomic writes data to path like [WriteAtomic], but without confinement to a root. It creates missing parent
// directories with dirMode. Unless options.SkipSync is set, it also flushes the directory entry to disk.
func WritePathAtomic(path string, data []byte, dirMode fs.FileMode, options WriteOptions) error {
	err := MakeDirectories(filepath.Dir(path), dirMode)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	err = WriteAtomic(root, filepath.Base(path), data, options)
	if err != nil || options.SkipSync {
		return err
	}
	// The file is already replaced, so returning this error would wrongly report that the write failed.
	if err := SyncDirectory(filepath.Dir(path)); err != nil {
		slog.Debug("directory sync failed", "path", path, "error", err)
	}
	return nil
}
