package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"unsafe"
)

// Kernel constants that package syscall does not define.
const (
	atCWD          = ^uintptr(99) // AT_FDCWD
	atNoFollow     = 0x100
	atEmptyPath    = 0x1000
	atRecursive    = 0x8000
	mountReadOnly  = 1
	mountNoDevices = 4
)

// mountAttributes is the kernel's struct mount_attr.
type mountAttributes struct{ set, clear, propagation, _ uint64 }

func setMountAttributes(dirFD uintptr, path string, flags uintptr, attributes mountAttributes) error {
	_, err := invokeSyscall("mount_setattr", sysMountSetattr,
		dirFD, uintptr(newCString(path)), flags, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes))
	return err
}

// detachedMount is a copy of the mounts at and below the path source, which is not yet attached to the directory tree.
type detachedMount struct {
	fd     int
	source string
}

// cloneMount returns a detached copy of source with attributes. It does not follow a symlink at source.
func cloneMount(source string, attributes mountAttributes) (detachedMount, error) {
	const openTreeClone = 1
	fd, err := invokeSyscall("open_tree", sysOpenTree, atCWD, uintptr(newCString(source)), openTreeClone|syscall.O_CLOEXEC|atRecursive|atNoFollow)
	if err == nil && attributes != (mountAttributes{}) {
		err = setMountAttributes(uintptr(fd), "", atEmptyPath, attributes)
	}
	return detachedMount{fd, source}, wrapMountError(source, err)
}

// cloneMounts returns a detached copy of each of paths that exists.
func cloneMounts(paths []string) (mounts []detachedMount, err error) {
	for _, path := range paths {
		mount, err := cloneMount(path, mountAttributes{})
		if err == nil {
			mounts = append(mounts, mount)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return mounts, nil
}

// attachAt mounts m on target and closes m. It does not follow a symlink at target.
func (m detachedMount) attachAt(target string) error {
	const moveFromEmptyPath = 4
	_, err := invokeSyscall("move_mount", sysMoveMount,
		uintptr(m.fd), uintptr(newCString("")), atCWD, uintptr(newCString(target)), moveFromEmptyPath)
	_ = syscall.Close(m.fd)
	return wrapMountError(target, err)
}

// attachAtNewMountPoint creates a directory or an empty file at m.source, and mounts m on it.
func (m detachedMount) attachAtNewMountPoint() error {
	var info syscall.Stat_t
	err := syscall.Fstat(m.fd, &info)
	if err == nil && info.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		err = syscall.Mkdir(m.source, 0)
	} else if err == nil {
		err = syscall.Mknod(m.source, syscall.S_IFREG, 0)
	}
	if err != nil {
		return wrapMountError(m.source, err)
	}
	return m.attachAt(m.source)
}

// createBindMount bind-mounts source on target with attributes.
// If either path no longer exists, it returns nil, because a missing path needs no protection.
func createBindMount(source, target string, attributes mountAttributes) error {
	mount, err := cloneMount(source, attributes)
	if err == nil {
		err = mount.attachAt(target)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func wrapMountError(path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: "mounting", Path: path, Err: err}
}

func newCString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }
