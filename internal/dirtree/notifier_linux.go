package dirtree

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	nameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	dirEvents  = nameEvents | unix.IN_ATTRIB | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	// fileEvents includes IN_CLOSE_WRITE, the only event of a write through a memory mapping.
	fileEvents = unix.IN_MODIFY | unix.IN_CLOSE_WRITE
)

// localFileSystems lists the statfs types for which inotify reports every change.
// A network, FUSE or virtual machine file system accepts a watch, but can change without an event.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
	unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
}

// notifier reads inotify events synchronously. It uses raw descriptors, because Go's poller would consume the mount notification.
type notifier struct {
	inotifyFD, mountsFD int
	buffer              []byte
}

func openNotifier() (*notifier, error) {
	mountsFD, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("open /proc/self/mountinfo", err)
	}
	inotifyFD, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		_ = unix.Close(mountsFD)
		return nil, os.NewSyscallError("inotify_init1", err)
	}
	return &notifier{inotifyFD: inotifyFD, mountsFD: mountsFD}, nil
}

// addWatch watches the names in dir, and also the contents of its files if tracksFiles is set. It returns 0 with an error.
func (n *notifier) addWatch(dir *os.File, tracksFiles bool) (watchID, error) {
	fd := int(dir.Fd())
	var stat unix.Statfs_t
	if err := unix.Fstatfs(fd, &stat); err != nil {
		return 0, err
	}
	if !slices.Contains(localFileSystems, uint32(stat.Type)) {
		return 0, errors.ErrUnsupported
	}
	mask := uint32(dirEvents | unix.IN_ONLYDIR | unix.IN_MASK_ADD)
	if tracksFiles {
		mask |= fileEvents
	}
	// Unlike the directory's path, this path cannot resolve to a replacement.
	id, err := unix.InotifyAddWatch(n.inotifyFD, "/proc/self/fd/"+strconv.Itoa(fd), mask)
	if err != nil {
		return 0, err
	}
	return watchID(id), nil
}

func (n *notifier) removeWatch(id watchID) {
	_, _ = unix.InotifyRmWatch(n.inotifyFD, uint32(id)) // It fails if the directory was deleted, which removes the watch.
}

// readEvents calls handle for each event that was queued before the call.
func (n *notifier) readEvents(handle func(event)) queueStatus {
	if n.haveMountsChanged() {
		return mountsChanged
	}
	// The size is read once, so that a process that writes continuously cannot delay the scan. TIOCINQ equals FIONREAD.
	size, err := unix.IoctlGetUint32(n.inotifyFD, unix.TIOCINQ)
	if err != nil {
		return eventsLost
	}
	if size == 0 {
		return eventsComplete
	}
	n.buffer = slices.Grow(n.buffer[:0], int(size))[:size]
	if readSize, err := unix.Read(n.inotifyFD, n.buffer); err != nil || readSize != int(size) {
		return eventsLost
	}
	status := eventsComplete
	for data := n.buffer; len(data) > 0; { // The fields of struct inotify_event are wd, mask, cookie, len and name.
		mask := binary.NativeEndian.Uint32(data[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
		if mask&unix.IN_Q_OVERFLOW != 0 {
			status = eventsLost
		}
		handle(event{
			watchID:     watchID(binary.NativeEndian.Uint32(data)),
			name:        unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end]),
			changesName: mask&nameEvents != 0,
		})
		data = data[end:]
	}
	return status
}

// haveMountsChanged reports whether the mount table may have changed since the last call.
func (n *notifier) haveMountsChanged() bool {
	for {
		readyCount, err := unix.Poll([]unix.PollFd{{Fd: int32(n.mountsFD), Events: unix.POLLPRI}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return err != nil || readyCount > 0
		}
	}
}

func (n *notifier) close() {
	_ = unix.Close(n.inotifyFD)
	_ = unix.Close(n.mountsFD)
}

// hasSeveralLinks reports whether info describes a regular file with more than one hard link.
func hasSeveralLinks(info fs.FileInfo) bool {
	stat, isOnDisk := info.Sys().(*syscall.Stat_t)
	return isOnDisk && info.Mode().IsRegular() && stat.Nlink > 1
}
