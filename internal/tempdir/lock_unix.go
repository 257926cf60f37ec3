//go:build unix

package tempdir

import (
	"os"
	"syscall"
)

// lockFile locks file until it is closed, and does not block. It accepts an open file, so that [os.Root] confines the path.
func lockFile(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}
