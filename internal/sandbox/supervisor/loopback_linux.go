package supervisor

import (
	"os"
	"syscall"
	"unsafe"
)

// enableLoopback starts the loopback interface of a new network namespace, and allows every port on it.
// It ignores errors, because a command that uses no socket is unaffected.
func enableLoopback() {
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return
	}
	request := struct { // the kernel's struct ifreq
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	_, _ = invokeSyscall("ioctl", syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
	_ = syscall.Close(fd)
}
