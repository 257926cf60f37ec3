//go:build unix && !linux

package proctree

import (
	"fmt"
	"os/exec"
	"strings"
)

// listChildrenByParent returns the PIDs of all processes, grouped by the PID of their parent.
func listChildrenByParent() map[int][]int {
	children := map[int][]int{}
	listing, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output() // If ps fails, only the root process is terminated.
	for line := range strings.Lines(string(listing)) {
		var pid, parentPID int
		_, err := fmt.Sscan(line, &pid, &parentPID)
		if err == nil {
			children[parentPID] = append(children[parentPID], pid)
		}
	}
	return children
}
