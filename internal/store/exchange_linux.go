package store

import "golang.org/x/sys/unix"

// exchangeDirs replaces the directory at path to with the directory at path from. The replacement is atomic if the file system
// supports RENAME_EXCHANGE.
func exchangeDirs(from, to string) error {
	if unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_EXCHANGE) == nil {
		return nil
	}
	return exchangeDirsNonAtomically(from, to)
}
