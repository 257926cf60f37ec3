package workspace

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
)

// Batch is a set of files that are written to a staging directory and then moved to one writable directory together.
// The staging directory is a direct child of the workspace root, where [Files.RemoveAbandonedBatches] finds it after a crash.
type Batch struct {
	root      *os.Root
	staging   *tempdir.Dir
	names     []string
	files     *Files
	freeBytes int64
}

// NewBatch returns an empty batch, and creates the workspace if necessary. The caller must validate the file names.
func (f *Files) NewBatch() (b *Batch, err error) {
	_, err = f.ResolveWritePath(f.settings.Workspace)
	if err != nil {
		return nil, err
	}
	tempdir.RemoveAbandoned(f.settings.Workspace)
	b = &Batch{files: f, freeBytes: f.GetFreeBytes()}
	b.root, err = f.openWorkspace()
	if err != nil {
		return nil, err
	}
	b.staging, err = tempdir.CreateHidden(f.settings.Workspace)
	if err != nil {
		return nil, errors.Join(safefs.UnwrapPathError(err), b.root.Close())
	}
	return b, nil
}

// AddFile stages a file called name with the content data. It skips fsync, because the file can be regenerated.
func (b *Batch) AddFile(name string, data []byte) error {
	b.freeBytes -= int64(len(data))
	if b.freeBytes < 0 {
		return b.files.NewQuotaError()
	}
	b.names = append(b.names, name)
	return safefs.UnwrapPathError(b.root.WriteFile(filepath.Join(b.staging.Name, name), data, 0o666))
}

// Commit moves the staged files into dir, replacing files with the same names, and then deletes staleNames from dir. It
// creates dir if necessary.
func (b *Batch) Commit(dir string, staleNames []string) error {
	_, err := b.files.modifyPath(dir, func(root *os.Root, dirName string) error {
		err := root.MkdirAll(dirName, 0o777)
		if err != nil {
			return err
		}
		for _, name := range b.names {
			err = b.moveFile(filepath.Join(b.staging.Name, name), root, filepath.Join(dirName, name))
			if err != nil {
				return err
			}
		}
		for _, name := range staleNames {
			err = root.RemoveAll(filepath.Join(dirName, name))
			if err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// moveFile renames stagedName in the workspace to newName in root. It copies the file if root is another directory, or if newName
// is on another file system, such as a volume that is mounted in the workspace.
func (b *Batch) moveFile(stagedName string, root *os.Root, newName string) error {
	if root.Name() == b.root.Name() {
		if err := safefs.RetryWhileBusy(func() error { return root.Rename(stagedName, newName) }); !errors.Is(err, syscall.EXDEV) {
			return err
		}
	}
	data, err := safefs.ReadFile(&safefs.Scope{Roots: []string{b.root.Name()}}, filepath.Join(b.root.Name(), stagedName), math.MaxInt32)
	if err != nil {
		return err
	}
	return safefs.WriteAtomic(root, newName, data, safefs.WriteOptions{Mode: 0o666, Overwrite: true, SkipSync: true})
}

// Close deletes the staged files that were not committed.
func (b *Batch) Close() {
	b.staging.Remove()
	_ = b.root.Close()
}

// RemoveAbandonedBatches deletes the batches that a killed server left in the workspace or its callers' workspaces.
func (f *Files) RemoveAbandonedBatches() {
	tempdir.RemoveAbandoned(f.settings.Workspace)
	if !f.settings.Mode.HasCallers {
		return
	}
	entries, _ := os.ReadDir(f.settings.Workspace) // The workspace may not exist.
	for _, entry := range entries {
		tempdir.RemoveAbandoned(filepath.Join(f.settings.Workspace, entry.Name()))
	}
}
