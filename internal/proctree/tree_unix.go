//go:build unix

package proctree

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// terminationTimeout is the delay between SIGTERM and SIGKILL, during which processes such as ssh can restore the terminal.
const terminationTimeout = 500 * time.Millisecond

// Tree is a started command and its descendants.
type Tree struct{ *exec.Cmd }

// Start starts cmd. If cmd has a context, its cancellation terminates the descendants too.
func Start(cmd *exec.Cmd) (*Tree, error) {
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return terminateTree(cmd.Process) }
	}
	return &Tree{cmd}, cmd.Start()
}

// terminateTree sends SIGTERM to root and its descendants, and SIGKILL to the processes that are still running after terminationTimeout.
// These processes cannot run in a separate process group, because only the foreground group can prompt for a password.
func terminateTree(root *os.Process) error {
	children := listChildrenByParent()
	processes := []*os.Process{root}
	for i := 0; i < len(processes); i++ {
		for _, pid := range children[processes[i].Pid] {
			child, err := os.FindProcess(pid)
			if err == nil {
				processes = append(processes, child)
			}
		}
		delete(children, processes[i].Pid) // A reused PID could otherwise form a cycle.
	}
	// sendSignal sends signal to each element of processes, and removes those for which that fails, because they have exited.
	sendSignal := func(signal syscall.Signal) {
		processes = slices.DeleteFunc(processes, func(process *os.Process) bool { return process.Signal(signal) != nil })
	}
	sendSignal(syscall.SIGTERM)
	for deadline := time.Now().Add(terminationTimeout); len(processes) > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
		sendSignal(0)
	}
	sendSignal(syscall.SIGKILL)
	return nil
}
