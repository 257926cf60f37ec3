//go:build unix

package safefs

import (
	"context"
	"os"

	"github.com/gofrs/flock"
)

// LockDir excludes other processes from dir, if the file system can lock a directory. It fails only if ctx is done first.
func LockDir(ctx context.Context, dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if isLocked, _ := lock.TryLockContext(ctx, dirLockInterval); !isLocked && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return func() { _ = lock.Unlock() }, nil // Closing the descriptor also releases the lock.
}
