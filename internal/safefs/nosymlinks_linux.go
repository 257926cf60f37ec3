package safefs

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openWithoutSymlinks opens path for reading with one system call, which fails if any element of path is a symlink.
// It returns nil after any error, because an old kernel or a sandbox can also reject the call.
func openWithoutSymlinks(path string) *os.File {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(readFlags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}

// isKnownResolved reports whether the kernel confirms that the existing prefix of path contains no symlink.
func isKnownResolved(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	_ = unix.Close(fd)
	return true
}
