package safefs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

// LockDir excludes the other processes of the user's session from dir, and waits until ctx is done. Windows cannot lock a directory,
// so the lock is the existence of a named event, which the system deletes with its last handle.
func LockDir(ctx context.Context, dir string) (unlock func(), err error) {
	name := windows.StringToUTF16Ptr(fmt.Sprintf(`Local\skillmcp-%x`, sha256.Sum256([]byte(strings.ToUpper(dir)))))
	for ; ctx.Err() == nil; time.Sleep(dirLockInterval) {
		event, err := windows.CreateEvent(nil, 0, 0, name)
		unlock = func() { _ = windows.CloseHandle(event) }
		if !errors.Is(err, windows.ERROR_ALREADY_EXISTS) {
			return unlock, nil
		}
		unlock()
	}
	return nil, ctx.Err()
}
