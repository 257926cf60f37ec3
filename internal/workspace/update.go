package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const dirLockTimeout = 30 * time.Second

// ErrNotRegularFile is the error of a write to a path that is not a regular file.
var ErrNotRegularFile = errors.New("the path exists and is a directory, symlink or special file")

// ErrPathChanged is the error of a write whose path resolves to another file than when it was checked.
var ErrPathChanged = errors.New("another process replaced the path during the write; try again")

// RewriteFile atomically replaces the existing file at path with the result of computeContent, and returns the resolved path,
// which it also passes to computeContent. No other write through [Files] modifies the file in between.
func (f *Files) RewriteFile(path string, computeContent func(target string) ([]byte, error)) (string, error) {
	// Without this check, modifyFile would create the parent directories of a missing file.
	if !safefs.MayExist(safefs.ResolveSymlinks(path)) && f.isReadable(path) {
		return "", syscall.ENOENT
	}
	return f.modifyFile(path, func(root *os.Root, name string, original fs.FileInfo) error {
		if original == nil {
			return syscall.ENOENT
		}
		if err := checkWritePermission(root, name, original); err != nil {
			return err
		}
		data, err := computeContent(filepath.Join(root.Name(), name))
		if err != nil {
			return err
		}
		return f.writeWithinQuota(root, name, data, safefs.WriteOptions{Overwrite: true, Original: original})
	})
}

// AppendFile appends the result of encodeSuffix to the file at path, and returns the resolved path. encodeSuffix receives the
// existing content. AppendFile creates a missing file, and restores the previous size if the write fails.
func (f *Files) AppendFile(path string, encodeSuffix func(existing io.Reader) ([]byte, error)) (string, error) {
	return f.modifyFile(path, func(root *os.Root, name string, original fs.FileInfo) error {
		if original == nil {
			data, err := encodeSuffix(strings.NewReader(""))
			if err != nil {
				return err
			}
			return f.writeWithinQuota(root, name, data, safefs.WriteOptions{})
		}
		if err := checkWritePermission(root, name, original); err != nil {
			return err
		}
		file, err := root.OpenFile(name, os.O_RDWR|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		if opened, err := file.Stat(); err != nil || !os.SameFile(opened, original) {
			return cmp.Or(err, ErrPathChanged)
		}
		data, err := encodeSuffix(io.NewSectionReader(file, 0, original.Size()))
		if err != nil {
			return err
		}
		if safefs.MayHaveHardLinks(file) { // The other name may be protected, or outside the writable directories.
			content, err := io.ReadAll(file)
			if err := cmp.Or(err, file.Close()); err != nil { // Windows cannot replace an open file.
				return err
			}
			return f.writeWithinQuota(root, name, append(content, data...), safefs.WriteOptions{Overwrite: true, Original: original})
		}
		if f.GetFreeBytes() < int64(len(data)) {
			return f.NewQuotaError()
		}
		if _, err := file.Write(data); err != nil {
			return errors.Join(safefs.UnwrapPathError(err), file.Truncate(original.Size()))
		}
		return file.Sync()
	})
}

// checkWritePermission returns an error if the file called name, whose metadata is info, is read-only. A rename would ignore that.
func checkWritePermission(root *os.Root, name string, info fs.FileInfo) error {
	if info.Mode()&0o222 == 0 {
		command := "chmod u+w"
		if runtime.GOOS == "windows" {
			command = "attrib -r"
		}
		return fmt.Errorf("the file is read-only (mode %04o); write a copy, or the user can run %s %s",
			info.Mode().Perm(), command, text.QuoteCommandArg(filepath.Join(root.Name(), name)))
	}
	return safefs.RetryWhileBusy(func() error {
		file, err := root.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return file.Close()
	})
}

// modifyFile is like modifyPath for a regular file, and holds the locks that serialize writes to it. root is the parent directory
// of the file. original is the metadata of the file, or nil if the file does not exist.
func (f *Files) modifyFile(path string, modify func(root *os.Root, name string, original fs.FileInfo) error) (string, error) {
	defer f.lockWrites()()
	return f.modifyFileLocked(path, modify)
}

// modifyFileLocked implements modifyFile. The caller must have called lockWrites.
func (f *Files) modifyFileLocked(path string, modify func(root *os.Root, name string, original fs.FileInfo) error) (string, error) {
	return f.modifyPath(path, func(writableRoot *os.Root, relativePath string) error {
		return f.state.lockFile(writableRoot, relativePath, func(root *os.Root, name string, original fs.FileInfo) error {
			if original != nil && !original.Mode().IsRegular() {
				return ErrNotRegularFile
			}
			return modify(root, name, original)
		})
	})
}

// lockFile locks the parent directory of path, which is relative to root, and calls modify with that directory, the base name and
// the metadata of path. The metadata is nil if path does not exist.
func (s *State) lockFile(root *os.Root, path string, modify func(parent *os.Root, name string, original fs.FileInfo) error) error {
	parent, err := openParentDir(root, path)
	if err != nil {
		return err
	}
	defer parent.Close()
	dir := filepath.Clean(parent.Name())
	mu := &s.dirLocks[xxhash.Sum64String(foldPath(dir))%uint64(len(s.dirLocks))]
	mu.Lock()
	defer mu.Unlock()
	unlock, err := lockDirAcrossProcesses(dir)
	if err != nil {
		return err
	}
	defer unlock()
	original, err := parent.Lstat(filepath.Base(path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return modify(parent, filepath.Base(path), original)
}

// openParentDir opens the parent directory of path, which is relative to root and had no symlinks when it was checked. It fails if a
// process has since replaced a directory with a symlink, which [os.Root] would follow, for example into .git.
func openParentDir(root *os.Root, path string) (*os.Root, error) {
	dir := filepath.Dir(path)
	if dir == "." {
		return root.OpenRoot(".")
	}
	grandparent, err := openParentDir(root, dir)
	if err != nil {
		return nil, err
	}
	defer grandparent.Close()
	parent, err := grandparent.OpenRoot(filepath.Base(dir))
	if err != nil {
		return nil, err
	}
	opened, statErr := parent.Stat(".")
	named, err := grandparent.Lstat(filepath.Base(dir))
	if statErr != nil || err != nil || !os.SameFile(opened, named) {
		_ = parent.Close()
		return nil, cmp.Or(statErr, err, ErrPathChanged)
	}
	return parent, nil
}

// lockDirAcrossProcesses excludes other servers from dir, if the file system can lock a directory. It locks the directory, because
// a rename replaces the inode of a file.
func lockDirAcrossProcesses(dir string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), dirLockTimeout)
	defer cancel()
	unlock, err = safefs.LockDir(ctx, dir)
	if err != nil {
		err = fmt.Errorf("another process has locked the directory %s for %v; try again", text.FormatPath(dir), dirLockTimeout)
		return nil, errclass.MarkTransient(err)
	}
	return unlock, nil
}
