package safefs

import (
	"io/fs"
	"syscall"
)

// readSystemFields returns the file ID and the ctime in info. A program cannot set the ctime to an earlier time.
func readSystemFields(info fs.FileInfo) (id FileID, changeTime int64) {
	stat, isOnDisk := info.Sys().(*syscall.Stat_t)
	if !isOnDisk {
		return FileID{}, info.ModTime().UnixNano()
	}
	//nolint:unconvert // the type of Dev depends on the architecture
	return FileID{device: uint64(stat.Dev), inode: stat.Ino}, stat.Ctimespec.Nano()
}
