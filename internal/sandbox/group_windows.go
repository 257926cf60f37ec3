package sandbox

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"skillmcp/internal/proctree"
)

// processGroup is a command in a job object.
type processGroup struct{ tree *proctree.Tree }

// startProcessGroup starts c with the streams of cmd. It applies no confinement.
func startProcessGroup(c *Command, cmd *exec.Cmd) (process, error) {
	cmd.Path, cmd.Args, cmd.Dir = c.Args[0], c.Args, c.Dir
	cmd.Env = append([]string{}, c.Env...) // A nil Env would inherit the server's environment.
	// The command gets a console without a window, so that it cannot access the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	tree, err := proctree.Start(cmd)
	if err != nil {
		return nil, err
	}
	tree.KillsOrphans = true
	return processGroup{tree}, nil
}

func (p processGroup) waitForExit() (Exit, error) {
	if err := p.tree.Wait(); p.tree.ProcessState == nil {
		return Exit{}, err
	}
	return Exit{Code: p.tree.ProcessState.ExitCode()}, nil
}

func (p processGroup) killProcesses() { p.tree.Kill() }

func (p processGroup) measureUsage(int64) (processCount int, memoryBytes int64) {
	return p.tree.MeasureUsage()
}
