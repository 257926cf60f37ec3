package proctree

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// listChildrenByParent returns the PIDs of all processes, grouped by the PID of their parent.
// Unlike supervisor.WalkDescendants, it works on kernels without CONFIG_PROC_CHILDREN.
func listChildrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc") // If ReadDir fails, only the root process is terminated.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		_, afterName, _ := bytes.CutLast(stat, []byte(")"))
		var state string
		var parentPID int
		_, err = fmt.Sscan(string(afterName), &state, &parentPID)
		if err == nil {
			children[parentPID] = append(children[parentPID], pid)
		}
	}
	return children
}
