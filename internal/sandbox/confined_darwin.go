package sandbox

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"skillmcp/internal/sandbox/seatbelt"
)

// platformState contains the cache of a [Runner].
type platformState struct {
	// hasStarted is true after a probe has succeeded. A failure is not cached.
	hasStarted atomic.Bool
}

// DescribeBackend returns the name of the sandbox mechanism, and an error if the sandbox cannot start.
func (r *Runner) DescribeBackend() (string, error) {
	if !r.hasStarted.Load() {
		if err := cmp.Or(r.CheckSupport(), probeSeatbelt()); err != nil {
			return "", err
		}
		r.hasStarted.Store(true)
	}
	return "Seatbelt", nil
}

// probeSeatbelt runs an empty command in a sandbox. Without the probe, a failure of sandbox-exec would appear as that of the command.
func probeSeatbelt() error {
	args := append(seatbelt.Profile{}.BuildArgs(), "/usr/bin/true")
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = "/"
	cmd.Env = []string{}
	output, err := cmd.CombinedOutput()
	message := strings.TrimSpace(string(output))
	switch {
	case err == nil:
		return nil
	case strings.Contains(message, "sandbox_apply: Operation not permitted"):
		return &UnavailableError{"skillmcp was started inside another sandbox, and macOS cannot nest them"}
	case message != "":
		return &SetupError{errors.New(message)}
	}
	return &SetupError{err}
}

// CheckSupport returns an [UnavailableError] if the system has no sandbox. It starts no process.
func (r *Runner) CheckSupport() error {
	if _, err := os.Stat(seatbelt.ProgramPath); err != nil {
		return &UnavailableError{seatbelt.ProgramPath + " is missing"}
	}
	return nil
}

// CheckProxySupport returns an error that names the cause if the sandbox cannot restrict a command's network to [Command.Proxy].
func (r *Runner) CheckProxySupport() error { return r.CheckSupport() }

// HasNamespaces reports whether a command has a private /tmp and a private loopback interface.
func (r *Runner) HasNamespaces() bool { return false }

// ExpectsNamespaces predicts [Runner.HasNamespaces].
func (r *Runner) ExpectsNamespaces() bool { return false }

// CanProtectPaths reports whether a path inside a writable directory can be hidden or made read-only.
func (r *Runner) CanProtectPaths() bool { return true }

func (r *Runner) startConfined(c *Command, cmd *exec.Cmd) (process, error) {
	if _, err := r.DescribeBackend(); err != nil {
		return nil, err
	}
	if c.Proxy != nil {
		if err := c.startHostProxy(); err != nil {
			return nil, err
		}
	}
	profile := seatbelt.Profile{
		ReadPaths: c.ReadPaths, WritePaths: c.WritePaths, HiddenPaths: c.HiddenPaths, ReadOnlyPaths: c.ReadOnlyPaths,
		PinnedPaths: c.listPinnedDirs(), SocketDirs: c.PrivateDirs,
		Network: c.Network, ProxyPort: c.proxyPort, AllowsTrustService: c.AllowsTrustService,
	}
	wrapped := *c
	wrapped.Args = append(profile.BuildArgs(), c.Args...)
	return startProcessGroup(&wrapped, cmd)
}
