// Package sandbox runs a command with restricted access to files, the network and other processes.
// Start at [Runner.Run]. Linux uses Landlock, seccomp and namespaces, and macOS uses Seatbelt.
package sandbox

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"skillmcp/internal/runclock"
)

const (
	// maxProcessCount limits the number of concurrent processes of one command.
	maxProcessCount = 256
	// defaultMaxFileSize is the default size limit, in bytes, of each file that a command writes.
	defaultMaxFileSize = 4 << 30
	// usageCheckInterval is the interval at which the process count, the memory usage and the quota are checked.
	usageCheckInterval = 50 * time.Millisecond
)

// Command is a program to run, with its permissions and limits.
type Command struct {
	Args           []string // Args[0] is an absolute path.
	Env            []string
	Dir            string
	Stdin          io.Reader
	StdinFile      *os.File  // If non-nil, this regular file overrides Stdin.
	Stdout, Stderr io.Writer // If both are the same writer, the order of the output is preserved.

	Access
	// PrivateDirs lists more writable directories, which no program outside the sandbox uses.
	// The command may connect to the Unix sockets in them.
	PrivateDirs []string
	// TempDir, if set, is the element of PrivateDirs that is mounted at /tmp, if the sandbox supports that mount.
	// In that case, /tmp also replaces TempDir as the value of TMPDIR in Env.
	TempDir string
	// RunDir, if set, is a directory for this command only, in which the sandbox may create files.
	// It must be one of ReadPaths.
	RunDir string
	// EphemeralDirs lists the readable directories that are deleted after this command. One of them contains RunDir.
	EphemeralDirs []string
	// SubstituteFiles maps the path of a system file to a file that the command reads instead. It applies only on Linux.
	SubstituteFiles map[string]string
	// SymlinkPaths lists the symlinks through which readable paths are accessed. They must remain resolvable inside the sandbox.
	SymlinkPaths []string

	// Proxy, if non-nil, is the only way for the command to reach other hosts, unless Network is true.
	Proxy Proxy
	// proxyPort is the port of Proxy, if that listens on the host's loopback interface.
	proxyPort int
	// AllowsTrustService lets the command validate certificates through the service of macOS, as pip does. That service bypasses
	// Proxy to download from the URLs in a certificate, so the command must not have access to the user's data.
	AllowsTrustService bool

	Timeout time.Duration
	// MaxMemory limits the total memory usage, in bytes, of all processes of the command.
	MaxMemory int64
	// AllowsLargeMappings removes the limit on reserved memory, which AddressSanitizer exceeds. MaxMemory still applies.
	AllowsLargeMappings bool
	// MaxFileSize, if non-zero, overrides defaultMaxFileSize and also limits the size of /dev/shm. It applies only on Linux.
	MaxFileSize int64
	// CheckQuota, if set, is called at each usage check and after the command exits. An error stops the command.
	CheckQuota func() error
	// CheckWhileRunning is like CheckQuota, but is not called after the command exits.
	CheckWhileRunning func() error
	// Unconfined disables the restrictions of Access. It is true if the user has disabled the sandbox.
	Unconfined bool
}

// Exit contains the termination status of a command, after all of its processes have exited.
type Exit struct {
	// Code is the exit status, or 128 plus the signal number if a signal killed the command.
	Code int
	// Signal is the description of the signal that killed the command, or "".
	Signal string
	// StopReason is nil unless the command was stopped. It is a limit error, the error of CheckQuota, or the context's cause.
	StopReason error
}

func newExit(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: status.Signal().String()}
	}
	return Exit{Code: status.ExitStatus()}
}

// process is a started command, including its descendants.
type process interface {
	waitForExit() (Exit, error)
	killProcesses()
	// measureUsage returns the process count and the memory usage of the command.
	// It may overestimate memoryBytes as long as the result does not exceed memoryLimit.
	measureUsage(memoryLimit int64) (processCount int, memoryBytes int64)
}

// Runner starts commands and caches the detected sandbox features. The zero value is ready to use and safe for concurrent use.
type Runner struct{ platformState }

// Run runs c and waits for it to exit. It returns an error only if the command did not start.
func (r *Runner) Run(ctx context.Context, c Command) (Exit, error) {
	if c.Unconfined && c.Proxy != nil {
		return Exit{}, ErrUnconfinedProxy
	}
	if c.Unconfined {
		return runCommand(ctx, &c, startProcessGroup)
	}
	c.WritePaths = slices.Concat(c.PrivateDirs, c.WritePaths)
	return runCommand(ctx, &c, r.startConfined)
}

// runCommand connects the streams of c, starts c with startProcess, and enforces the limits until c exits.
func runCommand(ctx context.Context, c *Command, startProcess func(*Command, *exec.Cmd) (process, error)) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	cmd := &exec.Cmd{}
	var stdio streams
	defer stdio.drainAndClosePipes()
	err := stdio.connectPipes(c, cmd)
	var p process
	if err == nil {
		p, err = startProcess(c, cmd)
	}
	stdio.closeChildEnds()
	if err != nil {
		return Exit{}, err
	}
	exited := make(chan struct{})
	stopReasons := make(chan error, 1)
	go func() {
		reason := c.monitorLimits(ctx, p, exited)
		stopReasons <- reason
		if reason != nil {
			p.killProcesses()
		}
	}()
	exit, err := p.waitForExit()
	close(exited)
	exit.StopReason = <-stopReasons
	if exit.StopReason == nil {
		exit.StopReason = runCheck(c.CheckQuota)
	}
	return exit, err
}

// monitorLimits blocks until p exceeds a limit of c or ctx is done, and returns the stop reason.
// If exited is closed first, it returns nil.
func (c *Command) monitorLimits(ctx context.Context, p process, exited <-chan struct{}) error {
	ctx, cancel := runclock.WithTimeoutCause(ctx, c.Timeout, timeLimitError{c.Timeout})
	defer cancel()
	for {
		select {
		case <-exited:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(usageCheckInterval):
		}
		processCount, memoryBytes := p.measureUsage(c.MaxMemory)
		if processCount > maxProcessCount {
			return ErrProcessLimit
		}
		if memoryBytes > c.MaxMemory {
			return memoryLimitError{c.MaxMemory}
		}
		if err := cmp.Or(runCheck(c.CheckQuota), runCheck(c.CheckWhileRunning)); err != nil {
			return err
		}
	}
}

// runCheck returns the result of check, which may be nil.
func runCheck(check func() error) error {
	if check == nil {
		return nil
	}
	return check()
}
