//go:build unix

package errclass

import "syscall"

// Only Windows has values in addition to the POSIX errno values.
var diskFullErrors, systemTransientErrors []syscall.Errno
