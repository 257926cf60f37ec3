//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"skillmcp/internal/safefs"
)

// procFileNames lists the entries of /proc/PID that a command may read for its own processes. None of them is a symlink.
var procFileNames = strings.Fields("auxv cgroup cmdline comm environ fd limits maps mountinfo mounts oom_score_adj smaps smaps_rollup stat statm status task")

// openFile handles the call r, which opens path relative to dirFD with flags, in a sandbox without namespaces. It provides the
// files that mounts provide otherwise: substitute files, a private /dev/shm, the command's part of /proc, and b.listableDirs.
// It stores the new descriptor in response.value. For any other path it returns errContinue, so that Landlock checks the call.
func (b *broker) openFile(r *syscallRequest, response *syscallResponse, dirFD int, path string, flags int) error {
	if path == "" || flags&unix.O_PATH != 0 {
		return errContinue
	}
	provideFile := func(hostPath string, hostFlags int) error {
		return b.installDescriptor(r, response, hostPath, hostFlags|flags&unix.O_DIRECTORY, flags&unix.O_CLOEXEC)
	}
	if hostPath := b.findSharedMemoryFile(path); hostPath != "" {
		return provideFile(hostPath, flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_EXCL|unix.O_TRUNC|unix.O_APPEND))
	}
	if flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) != unix.O_RDONLY {
		return errContinue
	}
	if hostPath := b.SubstituteFiles[path]; hostPath != "" {
		return provideFile(hostPath, unix.O_RDONLY)
	}
	if hostPath := b.findProcFile(r, dirFD, path); hostPath != "" {
		return provideFile(hostPath, unix.O_RDONLY)
	}
	if len(b.listableDirs) == 0 {
		return errContinue
	}
	err := b.accessFile(r, dirFD, path, unix.O_DIRECTORY|flags&unix.O_NOFOLLOW, func(fdPath string) error {
		if resolved, _ := os.Readlink(fdPath); !b.listableDirs[resolved] {
			return errContinue
		}
		return provideFile(fdPath, unix.O_RDONLY)
	})
	if err != nil { // The kernel returns the correct errno for the original call.
		return errContinue
	}
	return nil
}

// installDescriptor opens hostPath with hostFlags, duplicates the descriptor into the calling process of r with newFDFlags,
// and stores its number in response.value.
func (b *broker) installDescriptor(r *syscallRequest, response *syscallResponse, hostPath string, hostFlags, newFDFlags int) error {
	fd, err := unix.Open(hostPath, hostFlags|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	request := addFDRequest{id: r.id, sourceFD: uint32(fd), newFDFlags: uint32(newFDFlags)}
	newFD, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listenerFD), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&request)))
	if errno != 0 {
		return errno
	}
	response.value = int64(newFD)
	return nil
}

// findSharedMemoryFile returns the file in b.RunDir that replaces path, or "" if path is not a direct entry of /dev/shm.
// The command cannot write b.RunDir, so the result is never a symlink.
func (b *broker) findSharedMemoryFile(path string) string {
	name, isInSharedMemory := strings.CutPrefix(path, "/dev/shm/")
	if !isInSharedMemory || strings.Contains(name, "/") || b.RunDir == "" || name == "" ||
		b.isInWritableDir(path) || safefs.IsWithinAnyDir(b.ReadPaths, path) {
		return ""
	}
	return filepath.Join(b.RunDir, "shm-"+name)
}

// unlinkSharedMemory deletes the replacement of path. It returns errContinue if path has none.
func (b *broker) unlinkSharedMemory(path string) error {
	hostPath := b.findSharedMemoryFile(path)
	if hostPath == "" {
		return errContinue
	}
	return unix.Unlink(hostPath)
}

// linkSharedMemory creates a hard link between the replacements of oldPath and newPath, as sem_open requires.
// It returns errContinue if either path has no replacement.
func (b *broker) linkSharedMemory(oldPath, newPath string) error {
	oldHostPath := b.findSharedMemoryFile(oldPath)
	newHostPath := b.findSharedMemoryFile(newPath)
	if oldHostPath == "" || newHostPath == "" {
		return errContinue
	}
	return unix.Link(oldHostPath, newHostPath)
}

// findProcFile returns the server's path for path, which is relative to dirFD, if it is /proc or one of procFileNames of a process
// of the command. Otherwise it returns "".
func (b *broker) findProcFile(r *syscallRequest, dirFD int, path string) string {
	if !filepath.IsAbs(path) && dirFD != unix.AT_FDCWD {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", r.threadID, dirFD))
		path = dir + "/" + path
	}
	if !strings.HasPrefix(path, "/proc") {
		return ""
	}
	path = filepath.Clean(path)
	switch path {
	case "/proc":
		return path
	case "/proc/mounts":
		path = "/proc/self/mounts"
	}
	process, name, _ := strings.Cut(strings.TrimPrefix(path, "/proc/"), "/")
	pid, _ := strconv.Atoi(process)
	switch {
	case process == "self":
		pid = r.getProcessID()
	case process == "thread-self":
		pid = int(r.threadID)
	case !b.isDescendant(pid):
		return ""
	}
	baseName := name
	if threadPath, isThread := strings.CutPrefix(name, "task/"); isThread {
		_, baseName, _ = strings.Cut(threadPath, "/")
	}
	if baseName != "" && !slices.Contains(procFileNames, baseName) {
		return ""
	}
	return fmt.Sprintf("/proc/%d/%s", pid, name)
}

// isDescendant reports whether pid is a process or thread of the command.
func (b *broker) isDescendant(pid int) bool {
	for pid > 1 {
		pid = readStatusField(pid, "PPid")
		if pid == b.supervisorPID {
			return true
		}
	}
	return false
}
