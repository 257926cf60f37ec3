//go:build !darwin && !(linux && (amd64 || arm64))

package sandbox

import (
	"os/exec"
	"runtime"
)

// DescribeBackend returns an [UnavailableError], because this platform has no sandbox.
func (r *Runner) DescribeBackend() (string, error) {
	return "", &UnavailableError{"skillmcp has no sandbox for " + runtime.GOOS + " on " + runtime.GOARCH}
}

// CheckSupport returns an [UnavailableError] if the system has no sandbox.
func (r *Runner) CheckSupport() error {
	_, err := r.DescribeBackend()
	return err
}

// CheckProxySupport returns an error that names the cause if the sandbox cannot restrict a command's network to [Command.Proxy].
func (r *Runner) CheckProxySupport() error { return r.CheckSupport() }

// HasNamespaces reports whether a command has a private /tmp and a private loopback interface.
func (r *Runner) HasNamespaces() bool { return false }

// ExpectsNamespaces predicts [Runner.HasNamespaces].
func (r *Runner) ExpectsNamespaces() bool { return false }

// CanProtectPaths reports whether a path inside a writable directory can be hidden or made read-only.
func (r *Runner) CanProtectPaths() bool { return true }

func (r *Runner) startConfined(*Command, *exec.Cmd) (process, error) {
	_, err := r.DescribeBackend()
	return nil, err
}

// platformState is empty, because this platform needs no cache.
type platformState struct{}
