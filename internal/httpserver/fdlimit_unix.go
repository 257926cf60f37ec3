//go:build unix

package httpserver

import (
	"math"
	"syscall"
)

// getDescriptorLimit returns the maximum number of open file descriptors of this process.
func getDescriptorLimit() int {
	limit := syscall.Rlimit{Cur: math.MaxInt32}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // On failure, the limit remains math.MaxInt32.
	return int(min(limit.Cur, math.MaxInt32))
}
