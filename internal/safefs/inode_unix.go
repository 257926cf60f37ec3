//go:build unix

package safefs

import (
	"io/fs"
	"os"
	"syscall"
)

// MayHaveHardLinks reports whether file may have more than one name.
func MayHaveHardLinks(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Sys().(*syscall.Stat_t).Nlink > 1
}

// copyOwner gives file the group and the owner of original, as far as the process is permitted to.
func copyOwner(file *os.File, original fs.FileInfo) {
	stat := original.Sys().(*syscall.Stat_t)
	_ = file.Chown(-1, int(stat.Gid))
	_ = file.Chown(int(stat.Uid), -1)
}
