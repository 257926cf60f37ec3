package safefs

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestLockDirExcludesSecondHolder(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		acquireLock := func() (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			defer cancel()
			return LockDir(ctx, dir)
		}
		for range 2 {
			unlock, err := acquireLock()
			if err != nil {
				t.Fatal(err)
			}
			if _, err := acquireLock(); err == nil {
				t.Error("a locked directory was locked again")
			}
			unlock()
		}
	})
}
