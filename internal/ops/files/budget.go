package files

import (
	"context"

	"skillmcp/internal/fair"
	"skillmcp/internal/imagefit"
	"skillmcp/internal/safefs"
)

const (
	// fileMemoryBudget is the maximum total size in bytes of the large files that concurrent reads load into memory.
	// Including decoded images and uncollected garbage, the server's memory usage remains below 300 MB.
	fileMemoryBudget = 48_000_000
	// maxSmallFileSize is the maximum size in bytes of a file that is read without a reservation from fileMemoryBudget.
	maxSmallFileSize = 256 << 10
)

// budgetedFS wraps a file system for a single read, and reserves memory before a large file is loaded.
type budgetedFS struct {
	safefs.FS
	ctx     context.Context
	memory  *fair.Semaphore
	release func()
}

func (r *Reader) newBudgetedFS(ctx context.Context, fsys safefs.FS) *budgetedFS {
	return &budgetedFS{FS: fsys, ctx: ctx, memory: r.fileMemory}
}

// Open implements [safefs.FS].
func (f *budgetedFS) Open(path string) (*safefs.File, error) {
	file, err := f.FS.Open(path)
	if err != nil {
		return nil, err
	}
	return f.reserveMemory(file)
}

// reserveMemory reserves the size of file and returns file, or closes it and returns an error.
// It replaces the previous reservation, because a file is reopened if it changes during the read.
func (f *budgetedFS) reserveMemory(file *safefs.File) (_ *safefs.File, err error) {
	f.releaseBudget()
	size := file.Info.Size()
	if size <= maxSmallFileSize || size > MaxFileSize {
		return file, nil
	}
	f.release, err = f.memory.Acquire(f.ctx, size)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (f *budgetedFS) releaseBudget() {
	if f.release != nil {
		f.release()
	}
}

// LoadImage reads the image at path in fsys, and scales it to the clients' size limits.
func (r *Reader) LoadImage(ctx context.Context, fsys safefs.FS, path string) (imagefit.Image, error) {
	data, release, err := r.LoadBytes(ctx, fsys, path)
	defer release()
	if err != nil {
		return imagefit.Image{}, err
	}
	return r.Images.FitToLimits(ctx, data)
}

// LoadBytes reads the file at path in fsys. The caller must call release, even after an error, to return the memory to the budget.
func (r *Reader) LoadBytes(ctx context.Context, fsys safefs.FS, path string) (data []byte, release func(), err error) {
	budgeted := r.newBudgetedFS(ctx, fsys)
	data, err = safefs.ReadFile(budgeted, path, MaxFileSize)
	return data, budgeted.releaseBudget, err
}
