package safefs

import (
	"encoding/binary"
	"io/fs"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// minFileAge exceeds the resolution of file timestamps on Linux.
	minFileAge = 20 * time.Millisecond
	// minCoarseFileAge exceeds the timestamp resolution of FAT and some network shares, which is up to 2 s.
	minCoarseFileAge = 3 * time.Second
)

// FileID distinguishes a file or directory from a replacement at the same path.
type FileID struct{ device, inode uint64 }

// FileVersion contains the metadata with which all packages detect file changes. If two versions are equal and stable, the content
// is equal. It includes the ctime, so a copy that preserves size and mtime is a different version.
type FileVersion struct {
	ID                        FileID
	changeTime, modTime, size int64
	mode                      fs.FileMode
}

// GetVersion returns the version of the file or directory that info describes.
func GetVersion(info fs.FileInfo) FileVersion {
	id, changeTime := readSystemFields(info)
	return FileVersion{id, changeTime, info.ModTime().UnixNano(), info.Size(), info.Mode()}
}

// GetSize returns the size of the file in bytes.
func (v FileVersion) GetSize() int64 { return v.size }

// IsStable reports whether the age of v exceeds the timestamp resolution, so that any later write produces a different version.
func (v FileVersion) IsStable() bool {
	minAge := minFileAge
	if v.changeTime%int64(10*time.Millisecond) == 0 {
		minAge = minCoarseFileAge
	}
	return time.Since(time.Unix(0, v.changeTime)).Abs() >= minAge
}

// Hash returns a hash of path and v that is identical across processes.
// The device number is omitted, because it can change at a reboot.
func (v FileVersion) Hash(path string) uint64 {
	fields := [...]uint64{xxhash.Sum64String(path), v.ID.inode, uint64(v.changeTime), uint64(v.modTime), uint64(v.size), uint64(v.mode)}
	var encoded [len(fields) * 8]byte
	for i, field := range fields {
		binary.LittleEndian.PutUint64(encoded[i*8:], field)
	}
	return xxhash.Sum64(encoded[:])
}

// GetCacheKey returns the key for caching the content of path. info must have been obtained before the content was read.
// It returns 0 if info is nil or not stable; such content must not be cached.
func GetCacheKey(path string, info fs.FileInfo) uint64 {
	if info == nil {
		return 0
	}
	version := GetVersion(info)
	version.completeChangeTime(path)
	if !version.IsStable() {
		return 0
	}
	return version.Hash(path)
}
