package safefs

import (
	"io/fs"
	"syscall"
)

// readSystemFields returns the creation time in info as id and the modification time as changeTime, because fs.FileInfo contains no
// inode or ctime on Windows.
func readSystemFields(info fs.FileInfo) (id FileID, changeTime int64) {
	if data, isOnDisk := info.Sys().(*syscall.Win32FileAttributeData); isOnDisk {
		id.inode = uint64(data.CreationTime.Nanoseconds())
	}
	return id, info.ModTime().UnixNano()
}
