// Package tempdir creates temporary directories that are removed even if their process is killed.
// Each directory contains a lock file, which the system unlocks when the process exits.
// [RemoveAbandoned] deletes the directories whose lock file is unlocked.
package tempdir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"skillmcp/internal/errclass"
)

const (
	namePrefix      = "skillmcp-tmp-"
	lockName        = ".skillmcp-lock"
	pendingLockName = lockName + "-draft"
	// maxCreationTime is the age after which a directory without a lock file is treated as abandoned.
	maxCreationTime = time.Minute
	retryDelay      = 250 * time.Millisecond
	maxRetryCount   = 240
)

// Dir is a temporary directory that is in use.
type Dir struct {
	// Path is the path of the directory, and Name is its last element.
	Path, Name string

	parent   *os.Root
	lock     *os.File
	lockInfo fs.FileInfo
}

// IsTemporary reports whether name has the prefix of the directories that this package creates.
func IsTemporary(name string) bool {
	return strings.HasPrefix(strings.TrimPrefix(name, "."), namePrefix)
}

// Create creates a private directory in parentDir. The caller must call Remove.
func Create(parentDir string) (*Dir, error) { return CreateNamed(parentDir, newName()) }

// CreateHidden creates a private directory in parentDir whose name starts with a dot. Use it if users browse parentDir.
func CreateHidden(parentDir string) (*Dir, error) { return CreateNamed(parentDir, NewHiddenName()) }

// NewHiddenName returns a random name for [CreateNamed] that starts with a dot.
func NewHiddenName() string { return "." + newName() }

func newName() string {
	const randomLength = 10 // The name is short, because a Unix socket path is limited to about 100 bytes.
	return namePrefix + strings.ToLower(rand.Text()[:randomLength])
}

// CreateNamed creates the private directory name, a result of [NewHiddenName], in parentDir. The caller must call Remove.
func CreateNamed(parentDir, name string) (*Dir, error) {
	parent, err := os.OpenRoot(parentDir)
	if err != nil {
		return nil, err
	}
	err = parent.Mkdir(name, 0o700)
	if err != nil {
		return nil, errors.Join(err, parent.Close())
	}
	dir := &Dir{Path: filepath.Join(parentDir, name), Name: name, parent: parent}
	err = dir.createLock()
	if err != nil {
		// Dir.Remove needs more descriptors, and its retry in the background would conflict with another attempt to create name.
		_ = dir.lock.Close()
		_ = parent.Remove(filepath.Join(name, pendingLockName))
		_ = parent.Remove(name)
		return nil, errors.Join(err, parent.Close())
	}
	return dir, nil
}

// createLock creates and locks the lock file, and only then renames it to lockName, so that no other process can observe it
// unlocked.
func (d *Dir) createLock() (err error) {
	pendingLockPath := filepath.Join(d.Name, pendingLockName)
	d.lock, err = d.parent.OpenFile(pendingLockPath, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if d.lockInfo, err = d.lock.Stat(); err != nil { // After the rename, Wine reports another volume for the open file.
		return err
	}
	_ = lockFile(d.lock) // If the file system does not support locks, RemoveAbandoned cannot lock the file either.
	return d.parent.Rename(pendingLockPath, filepath.Join(d.Name, lockName))
}

// Exists reports whether d.Path is still the directory that was created. A system can delete old temporary files.
func (d *Dir) Exists() bool {
	actual, err := os.Lstat(filepath.Join(d.Path, lockName))
	return err == nil && os.SameFile(d.lockInfo, actual)
}

// Remove releases the lock and deletes d.Path. If a transient error occurs, it retries in the background.
func (d *Dir) Remove() {
	_ = d.lock.Close() // If d.lock is nil, Close only returns an error.
	d.removeDirWithRetry(maxRetryCount)
}

func (d *Dir) removeDirWithRetry(retryCount int) {
	err := removeDir(d.parent, d.Name)
	if errclass.IsTransient(err) && retryCount > 0 {
		time.AfterFunc(retryDelay, func() { d.removeDirWithRetry(retryCount - 1) })
		return
	}
	if err != nil {
		slog.Debug("temporary directory removal failed", "path", d.Path, "error", err)
	}
	_ = d.parent.Close()
}

// RemoveAbandoned deletes the directories in parentDir whose owning process has exited. It ignores errors.
func RemoveAbandoned(parentDir string) {
	parent, err := os.OpenRoot(parentDir)
	if err != nil {
		return
	}
	defer parent.Close()
	entries, _ := os.ReadDir(parentDir)
	for _, entry := range entries {
		if entry.IsDir() && IsTemporary(entry.Name()) {
			removeDirIfAbandoned(parent, entry)
		}
	}
}

func removeDirIfAbandoned(parent *os.Root, entry fs.DirEntry) {
	lock, err := parent.OpenFile(filepath.Join(entry.Name(), lockName), os.O_RDWR|syscall.O_NONBLOCK, 0)
	if err == nil {
		isAbandoned := lockFile(lock) == nil
		_ = lock.Close()
		if isAbandoned {
			_ = removeDir(parent, entry.Name())
		}
		return
	}
	// A directory without a lock file may belong to the user, so it is removed only if it is empty.
	info, err := entry.Info()
	if err == nil && time.Since(info.ModTime()) > maxCreationTime {
		_ = parent.Remove(filepath.Join(entry.Name(), pendingLockName))
		_ = parent.Remove(entry.Name())
	}
}

// removeDir deletes the directory name in parent. It deletes the lock file last,
// so that [RemoveAbandoned] can complete an interrupted removal.
func removeDir(parent *os.Root, name string) error {
	entries, err := fs.ReadDir(parent.FS(), name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != lockName {
			err = cmp.Or(err, removeReadOnlyTree(parent, path.Join(name, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return parent.RemoveAll(name)
}

// RemoveTree deletes the file or directory at path, including read-only directories.
func RemoveTree(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return removeReadOnlyTree(parent, filepath.Base(path))
}

// removeReadOnlyTree deletes name in parent, including read-only directories such as those in Go's module cache.
func removeReadOnlyTree(parent *os.Root, name string) error {
	if parent.RemoveAll(name) == nil {
		return nil
	}
	_ = fs.WalkDir(parent.FS(), name, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = parent.Chmod(name, 0o700)
		}
		return nil
	})
	return parent.RemoveAll(name)
}
