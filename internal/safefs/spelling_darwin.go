package safefs

import (
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// dataVolumeDir is the mount point of the volume whose directories, such as /Users, also appear in the root directory.
const dataVolumeDir = "/System/Volumes/Data"

// queryStoredPath asks the kernel for the stored spelling of the existing path, which is faster than listing each ancestor.
func queryStoredPath(path string) (stored string, isKnown bool) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() { // Opening a device can have effects.
		return "", false
	}
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", false
	}
	defer func() { _ = unix.Close(fd) }()
	buffer := new([unix.PathMax]byte)
	var pinner runtime.Pinner // The address is passed as an integer, so the buffer must not be on a stack that can move.
	pinner.Pin(buffer)
	defer pinner.Unpin()
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(buffer)))); err != nil {
		return "", false
	}
	stored = unix.ByteSliceToString(buffer[:])
	// For a file with several hard links, the kernel can return the path of another link.
	return stored, strings.TrimPrefix(FoldName(path), FoldName(dataVolumeDir)) == FoldName(stored)
}
