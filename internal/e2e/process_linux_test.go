package e2e

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"skillmcp/internal/sandbox/supervisor"
)

func (p *stdioServer) listDescendants() []int {
	return slices.Collect(supervisor.WalkDescendants(p.cmd.Process.Pid))
}

// isProcessRunning reports whether the process pid exists and is not a zombie.
// A container's init process may never reap zombies.
func isProcessRunning(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

// limitDescriptors sets the soft RLIMIT_NOFILE of the process pid to limit.
func (e *testEnv) limitDescriptors(pid int, limit uint64) (restore func()) {
	var original unix.Rlimit
	requireNoError(e, unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &original))
	requireNoError(e, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: original.Max}, nil))
	return func() { requireNoError(e, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &original, nil)) }
}
