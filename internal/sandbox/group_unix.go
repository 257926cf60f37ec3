//go:build unix

package sandbox

import (
	"fmt"
	"log/slog"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// processGroup is a command that runs without a supervisor, and the processes that remain in its process group.
type processGroup struct {
	*exec.Cmd
	lastMeasureTime time.Time
}

// startProcessGroup starts c with the streams of cmd. It applies no confinement.
func startProcessGroup(c *Command, cmd *exec.Cmd) (process, error) {
	cmd.Path, cmd.Args, cmd.Dir = c.Args[0], c.Args, c.Dir
	cmd.SysProcAttr = newGroupAttributes()
	cmd.Env = append([]string{}, c.Env...) // A nil Env would inherit the server's environment.
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &processGroup{cmd, time.Now()}, nil
}

func (p *processGroup) waitForExit() (Exit, error) {
	stopWatchdog := p.startWatchdog()
	defer stopWatchdog()
	if err := p.Wait(); p.ProcessState == nil {
		return Exit{}, err
	}
	p.killProcesses() // Some processes may remain in the group.
	return newExit(p.ProcessState.Sys().(syscall.WaitStatus)), nil
}

func newGroupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (p *processGroup) killProcesses() { _ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }

// startWatchdog starts a shell that kills the process group when its stdin closes, which happens if the server is killed.
func (p *processGroup) startWatchdog() (stopWatchdog func()) {
	watchdog := exec.Command("/bin/sh", "-c", `read -r line; kill -s KILL -- "-$0"`, strconv.Itoa(p.Process.Pid))
	watchdog.Dir = "/"
	watchdog.Env = []string{}
	watchdog.SysProcAttr = newGroupAttributes()
	_, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil { // The watchdog is required only if the server is killed, so the command continues without it.
		slog.Debug("watchdog start failed", "error", err)
		return func() {}
	}
	return func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}
}

// measureUsage returns the process count and the total RSS of the process group.
// It measures at most once per second, because it must start ps. Calls within that interval return zeros.
func (p *processGroup) measureUsage(int64) (processCount int, memoryBytes int64) {
	if time.Since(p.lastMeasureTime) < time.Second {
		return 0, 0
	}
	p.lastMeasureTime = time.Now()
	output, _ := exec.Command("/bin/ps", "-A", "-o", "pgid=", "-o", "rss=").Output() // If ps fails, the reported usage is zero.
	for line := range strings.Lines(string(output)) {
		var groupID, kibibytes int
		_, _ = fmt.Sscan(line, &groupID, &kibibytes)
		if groupID == p.Process.Pid {
			processCount++
			memoryBytes += int64(kibibytes) << 10
		}
	}
	return processCount, memoryBytes
}
