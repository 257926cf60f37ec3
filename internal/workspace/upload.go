package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/text"
	"skillmcp/internal/workspace/staging"
)

// maxUnmeteredUploadSize is the size limit in bytes of an upload to a workspace that has no quota.
const maxUnmeteredUploadSize = 4 << 30

// Upload streams one file into the workspace. Its data counts toward the quota, but no tool or run can access it before
// [Upload.Commit]. It holds no lock between calls, and is not safe for concurrent use.
type Upload struct {
	// Original is the metadata of the file that the upload would replace, or nil.
	Original fs.FileInfo
	// Target is the path with its symlinks resolved. The upload writes no other file.
	Target string

	files  *Files
	path   string
	staged *staging.File
	// overhead is added to the size of the data to get the quota usage. It is negative if the upload replaces a file.
	overhead int64
	// size is the number of bytes written, and capacity is the size up to which the quota is reserved.
	size, capacity int64
	reservedBytes  atomic.Int64 // other requests read it
}

// PlanUpload checks that an upload may write the absolute path, and modifies nothing. To send data, call [Upload.Begin].
func (f *Files) PlanUpload(path string) (*Upload, error) {
	target, err := f.resolveWorkspaceWritePath(path)
	if err != nil {
		return nil, err
	}
	u := &Upload{files: f, path: path, Target: target}
	u.Original, err = os.Lstat(target)
	switch {
	case err == nil && !u.Original.Mode().IsRegular():
		return nil, ErrNotRegularFile
	case err == nil:
		u.overhead = -max(u.Original.Size(), BlockSize)
	case !safefs.IsNotExist(err):
		return nil, safefs.UnwrapPathError(err)
	}
	dir := filepath.Dir(target)
	for ; safefs.IsWithinDir(f.settings.Workspace, dir) && !safefs.Exists(dir); dir = filepath.Dir(dir) {
		u.overhead += BlockSize
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() { // On Windows, Lstat also returns ENOTDIR for a missing parent.
		return nil, syscall.ENOTDIR
	}
	return u, f.checkNotSymlinkTarget(f.findWritableRoot(target), target)
}

// GetMaxSize returns the largest file size that the upload can currently reach. It is negative if no file fits.
func (u *Upload) GetMaxSize() int64 {
	if u.files.settings.GetWorkspaceQuota() == 0 {
		return maxUnmeteredUploadSize
	}
	maxSize := u.files.GetFreeBytes() + u.reservedBytes.Load() - u.overhead
	if maxSize < BlockSize {
		return -1
	}
	return maxSize
}

// Begin reserves size bytes, which may be 0 if the size is unknown, and creates the staging file. The caller must call Close.
func (u *Upload) Begin(size int64) error {
	f := u.files
	root, err := f.openWorkspace()
	if err != nil {
		return err
	}
	_ = root.Close()
	plan, err := f.PlanUpload(u.path) // The overhead included the workspace directory, if that did not exist.
	if err != nil {
		return err
	}
	u.overhead = plan.overhead
	f.state.uploads.Store(u, true)
	for other := range f.state.uploads.Range {
		if other != u && other.(*Upload).Target == u.Target { // Only one upload can reuse the space of the original.
			u.overhead = max(u.overhead, 0)
		}
	}
	if err := u.reserveCapacity(size, size); err != nil {
		return err
	}
	u.staged, err = staging.Create(f.settings.Workspace, f.createStagingDir)
	return safefs.UnwrapPathError(err)
}

// createStagingDir creates a directory that no tool or run can access. On a shared server it is on the volume of the workspaces.
func (f *Files) createStagingDir() (*tempdir.Dir, error) {
	if f.settings.Mode.HasCallers {
		return tempdir.CreateHidden(filepath.Dir(f.settings.Workspace))
	}
	return f.CreateTempDir()
}

// reserveCapacity reserves the quota for at least minSize bytes of data, and for up to preferredSize bytes if they are free.
func (u *Upload) reserveCapacity(minSize, preferredSize int64) error {
	defer u.files.lockWrites()()
	maxSize := u.GetMaxSize()
	if minSize > maxSize {
		return u.newSizeError(maxSize)
	}
	u.capacity = min(preferredSize, maxSize)
	u.reservedBytes.Store(max(0, max(u.capacity, BlockSize)+u.overhead))
	return nil
}

func (u *Upload) newSizeError(maxSize int64) error {
	if u.files.settings.GetWorkspaceQuota() > 0 {
		return fmt.Errorf("only %d bytes are free, after other running uploads: %w", max(maxSize, 0), u.files.NewQuotaError())
	}
	return SizeLimitError{fmt.Errorf("the file exceeds the upload limit of %s; copy it to the workspace directory instead",
		text.FormatSize(maxUnmeteredUploadSize))}
}

// Write appends data to the staging file, unless that would exceed the quota.
func (u *Upload) Write(data []byte) (int, error) {
	u.size += int64(len(data))
	if u.size > u.capacity {
		// The reservation grows geometrically, because each change measures the workspace.
		if err := u.reserveCapacity(u.size, u.size+u.size/8); err != nil {
			return 0, err
		}
	}
	count, err := u.staged.Write(data)
	return count, safefs.UnwrapPathError(err)
}

// Commit flushes the data to disk and atomically moves it to the path, under the rules of f, which may be newer than those of
// [Files.PlanUpload]. It fails if checkOriginal returns an error for the existing file, which is nil if there is none.
// It returns the metadata of the new file.
func (u *Upload) Commit(f *Files, checkOriginal func(fs.FileInfo) error) (info fs.FileInfo, err error) {
	if err := u.staged.Sync(); err != nil {
		return nil, safefs.UnwrapPathError(err)
	}
	if info, err = u.moveToPath(f, checkOriginal); err == nil {
		_ = safefs.SyncDirectory(filepath.Dir(u.Target)) // The file is already replaced, so the upload has not failed.
	}
	return info, err
}

// moveToPath is the part of Commit that holds the write locks.
func (u *Upload) moveToPath(f *Files, checkOriginal func(fs.FileInfo) error) (info fs.FileInfo, err error) {
	defer f.lockWrites()()
	u.reservedBytes.Store(0)
	plan, err := f.PlanUpload(u.path)
	if err != nil {
		return nil, err
	}
	if maxSize := plan.GetMaxSize(); u.size > maxSize { // This check precedes the creation of the parent directories.
		return nil, plan.newSizeError(maxSize)
	}
	_, err = f.modifyFileLocked(u.path, func(parent *os.Root, name string, original fs.FileInfo) error {
		dir := filepath.Clean(parent.Name())
		if filepath.Join(dir, name) != u.Target {
			return ErrPathChanged
		}
		if err := checkOriginal(original); err != nil {
			return err
		}
		if dir != f.settings.Workspace { // The lock of the workspace directory serializes the quota checks of all replicas.
			unlock, err := lockDirAcrossProcesses(f.settings.Workspace)
			if err != nil {
				return err
			}
			defer unlock()
		}
		if err := f.checkReplacementFits(u.size, original); err != nil {
			return err
		}
		if err := u.staged.MoveTo(parent, name, original); err != nil {
			return err
		}
		info, err = parent.Lstat(name)
		return err
	})
	return info, err
}

// Close releases the reserved quota, and deletes the data unless it was committed.
func (u *Upload) Close() {
	if u.staged != nil {
		u.staged.Close()
	}
	u.files.state.uploads.Delete(u)
}

// getReservedBytes returns the quota that the running uploads to the workspace have reserved.
func (f *Files) getReservedBytes() (total int64) {
	for key := range f.state.uploads.Range {
		if upload := key.(*Upload); upload.files.settings.Workspace == f.settings.Workspace {
			total += upload.reservedBytes.Load()
		}
	}
	return total
}
