//go:build !linux && !darwin && !windows

package safefs

import "io/fs"

// readSystemFields returns a zero ID and the modification time in info, because reading the ctime is not implemented on this
// platform.
func readSystemFields(info fs.FileInfo) (id FileID, changeTime int64) {
	return FileID{}, info.ModTime().UnixNano()
}
