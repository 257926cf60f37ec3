package safefs

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// syncWorkerCount is the number of concurrent fsync calls.
// A journaling file system commits them together, which is about eight times as fast as sequential calls.
const syncWorkerCount = 32

// SyncTree flushes every regular file and directory in dir to disk. A symlink is flushed with its directory.
func SyncTree(ctx context.Context, dir string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	semaphore := make(chan struct{}, syncWorkerCount)
	var workers sync.WaitGroup
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
			return err
		}
		syncPath := syncFile
		if entry.IsDir() {
			syncPath = SyncDirectory
		}
		semaphore <- struct{}{}
		workers.Go(func() {
			defer func() { <-semaphore }()
			err := syncPath(path)
			if err != nil {
				cancel(err)
			}
		})
		return context.Cause(ctx)
	})
	workers.Wait()
	return cmp.Or(err, context.Cause(ctx))
}

// MakeDirectories creates dir and its missing parents with mode, and flushes the entry of each new directory to disk.
func MakeDirectories(dir string, mode fs.FileMode) error {
	var parents []string
	for missing := dir; missing != filepath.Dir(missing) && !Exists(missing); missing = filepath.Dir(missing) {
		parents = append(parents, filepath.Dir(missing))
	}
	err := os.MkdirAll(dir, mode)
	for _, parent := range parents {
		err = cmp.Or(err, SyncDirectory(parent))
	}
	return err
}
