package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

// Kernel constants that package syscall does not define.
const (
	openPathOnly         = 0x200000 // O_PATH
	landlockReadRights   = 0b1100   // LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR
	landlockDeviceRights = 0b0110   // LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_READ_FILE
)

const dataMountFlags = syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOEXEC

// setUpMounts makes the host's directory tree read-only except for p.WritePaths, and then creates the private, read-only and hiding
// mounts of p. Landlock restricts read access.
func (p *Plan) setUpMounts() error {
	formatIDMap := func(id int) string { return strconv.Itoa(id) + " " + strconv.Itoa(id) + " 1" }
	for _, file := range [][2]string{{"setgroups", "deny"}, {"uid_map", formatIDMap(p.UID)}, {"gid_map", formatIDMap(p.GID)}} {
		if err := os.WriteFile("/proc/self/"+file[0], []byte(file[1]), 0); err != nil {
			return err
		}
	}
	if p.HasPrivateNetwork {
		enableLoopback()
	}
	err := setMountAttributes(atCWD, "/", atRecursive, mountAttributes{set: mountReadOnly, propagation: syscall.MS_PRIVATE})
	if err != nil {
		return err
	}
	// The next three mounts are optional: containers reject a new /proc, and a project may be in /dev/shm.
	if syscall.Mount("proc", "/proc", "proc", dataMountFlags|syscall.MS_RDONLY, "") == nil {
		addLandlockRule("/proc", landlockReadRights)
	}
	if p.SharedMemorySize > 0 && syscall.Mount("tmpfs", "/dev/shm", "tmpfs", dataMountFlags, "size="+strconv.Itoa(p.SharedMemorySize)) == nil {
		addLandlockRule("/dev/shm", uint64(p.WriteRights))
	}
	if p.Args != nil && syscall.Mount("devpts", "/dev/pts", "devpts", syscall.MS_NOSUID|syscall.MS_NOEXEC, "ptmxmode=666,max=64") == nil {
		addLandlockRule("/dev/pts", uint64(p.WriteRights))
		addLandlockRule("/dev/ptmx", landlockDeviceRights)
	}
	for _, group := range []struct {
		paths      []string
		attributes mountAttributes
	}{
		{p.WritePaths, mountAttributes{clear: mountReadOnly}},
		{p.PinnedDirs, mountAttributes{}},
		{p.ReadOnlyPaths, mountAttributes{set: mountReadOnly}},
	} {
		for _, path := range group.paths {
			if err := createBindMount(path, path, group.attributes); err != nil {
				return err
			}
		}
	}
	for i, path := range p.ReplacedPaths {
		if err := createBindMount(p.ReplacementPaths[i], path, mountAttributes{set: mountReadOnly | mountNoDevices}); err != nil {
			return err
		}
	}
	return p.mountMasksAndTempDir()
}

// mountMasksAndTempDir mounts p.Masks, and then p.TempDir at /tmp, with p.HostTempEntries mounted inside it.
func (p *Plan) mountMasksAndTempDir() error {
	var tempMount detachedMount
	if p.TempDir != "" { // A mask may hide p.TempDir.
		var err error
		if tempMount, err = cloneMount(p.TempDir, mountAttributes{}); err != nil {
			return err
		}
	}
	for _, mask := range p.Masks {
		if err := mask.mountDir(p.TempDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if p.TempDir == "" {
		return nil
	}
	entryMounts, err := cloneMounts(p.HostTempEntries)
	if err == nil {
		err = tempMount.attachAt("/tmp")
	}
	for _, mount := range entryMounts {
		if err == nil {
			err = mount.attachAt(mount.source)
		}
	}
	return err
}

// mountDir mounts m. If tempDir is a visible path, it becomes a symlink to /tmp, because a second mount of that directory inside
// /tmp would be a cycle for programs such as find.
func (m Mask) mountDir(tempDir string) error {
	if m.VisiblePaths == nil {
		return wrapMountError(m.Dir, syscall.Mount("tmpfs", m.Dir, "tmpfs", dataMountFlags|syscall.MS_RDONLY, "mode=0"))
	}
	mounts, err := cloneMounts(m.VisiblePaths)
	if err == nil {
		err = wrapMountError(m.Dir, syscall.Mount("tmpfs", m.Dir, "tmpfs", dataMountFlags, "mode=755"))
	}
	for _, dir := range m.EmptyDirs {
		if err == nil {
			err = createParentDirs(m.Dir, dir+"/")
		}
	}
	for _, mount := range mounts {
		if err == nil {
			err = createParentDirs(m.Dir, mount.source)
		}
		if err == nil && mount.source == tempDir {
			err = os.Symlink("/tmp", tempDir)
		} else if err == nil {
			err = mount.attachAtNewMountPoint()
		}
	}
	if err != nil {
		return err
	}
	return setMountAttributes(atCWD, m.Dir, 0, mountAttributes{set: mountReadOnly})
}

// createParentDirs creates the ancestors of path that are below dir.
func createParentDirs(dir, path string) error {
	for end := len(dir) + 1; end < len(path); end++ {
		if path[end] != '/' {
			continue
		}
		if err := os.Mkdir(path[:end], 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// addLandlockRule grants rights on path, which resolves differently in the server process.
// If an error occurs, path remains inaccessible.
func addLandlockRule(path string, rights uint64) {
	const rulePathBeneath = 1
	if fd, err := syscall.Open(path, openPathOnly|syscall.O_CLOEXEC, 0); err == nil {
		rule := struct {
			rights uint64
			fd     int32
		}{rights, int32(fd)}
		_, _ = invokeSyscall("landlock_add_rule", sysLandlockAddRule, rulesetFD, rulePathBeneath, uintptr(unsafe.Pointer(&rule)))
		_ = syscall.Close(fd)
	}
}
