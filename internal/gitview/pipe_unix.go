//go:build unix

package gitview

import (
	"os"
	"syscall"
)

// createPipe creates a named pipe at path. It opens the pipe for reading and writing, so that neither side blocks in open.
func createPipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}
