//go:build unix

package safefs

import (
	"io/fs"
	"os"
	"path/filepath"
)

// OpenShared calls [os.OpenFile]. On Windows, it also allows other processes to rename or delete the open file.
func OpenShared(path string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, mode)
}

// RetryWhileBusy calls change, which renames or deletes a path. Only on Windows can an open file prevent that.
func RetryWhileBusy(change func() error) error { return change() }

func isInvalidName(error) bool { return false }

func evalSymlinks(path string) (string, error) { return filepath.EvalSymlinks(path) }

// ReleaseWorkingDir does nothing, because only Windows locks the working directory of a process.
func ReleaseWorkingDir() {}
