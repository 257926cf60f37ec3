//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"skillmcp/internal/safefs"
)

// canProtectWithMounts reports whether a mount on each protected path of c covers all spellings of that path.
// On some case-insensitive file systems, such as those of FUSE and the Windows drives of WSL, it covers only one.
func (c *Command) canProtectWithMounts() bool {
	paths := slices.DeleteFunc(slices.Clone(c.HiddenPaths), func(path string) bool { return !c.isHiddenByMount(path, true) })
	return !slices.ContainsFunc(slices.Concat(paths, c.ReadOnlyPaths, c.UnlistableDirs), hasUncoveredSpelling)
}

// hasUncoveredSpelling reports whether the kernel has a separate dentry for another spelling of path.
func hasUncoveredSpelling(path string) bool {
	other := safefs.FindOtherSpelling(path)
	// Two files on a case-sensitive file system have different stored paths.
	return other != "" && readDentryPath(other) != readDentryPath(path) && safefs.RestoreSpelling(other) == safefs.RestoreSpelling(path)
}

// readDentryPath returns the path under which the kernel has cached the file at path. After an error it returns path.
func readDentryPath(path string) string {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return path
	}
	defer func() { _ = unix.Close(fd) }()
	dentryPath, err := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	if err != nil {
		return path
	}
	return dentryPath
}
