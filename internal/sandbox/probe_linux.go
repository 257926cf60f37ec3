//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"skillmcp/internal/errclass"
)

// kernelFeatures describes the sandbox features that the running kernel supports.
type kernelFeatures struct {
	landlockABI   int
	hasNamespaces bool
	// hasBroker is false if a container runtime owns the seccomp listener, of which a process can have only one.
	hasBroker bool
	// canBrokerSockets is true if the broker can also duplicate a command's sockets.
	canBrokerSockets bool
}

// maxDegradedAge is the cache lifetime of a probe result without namespaces. It is short, because the supervisor reports the same
// error whether the system forbids namespaces or has temporarily reached its namespace limit.
const maxDegradedAge = 2 * time.Second

// probeCache stores the result of the last successful probe.
type probeCache struct {
	sync.Mutex
	features  kernelFeatures
	probeTime time.Time
	// isUnrestricted is true if [mayRestrictNamespaces] has returned false.
	isUnrestricted bool
}

// getKernelFeatures returns the cached features, or probes the kernel. An error is not cached.
func (r *Runner) getKernelFeatures() (kernelFeatures, error) {
	cache := &r.probeCache
	cache.Lock()
	defer cache.Unlock()
	if cache.features.hasNamespaces || time.Since(cache.probeTime) < maxDegradedAge {
		return cache.features, nil
	}
	features, err := probeKernel(cache.features)
	if err == nil {
		cache.features = features
		cache.probeTime = time.Now()
	}
	return features, err
}

// probeKernel detects the kernel's features by starting a real sandbox.
// A simpler test is insufficient, because Ubuntu allows creating a user namespace and then rejects mounts in it.
// If previous is the result of an earlier probe, only the namespaces are probed again.
func probeKernel(previous kernelFeatures) (features kernelFeatures, err error) {
	abi, err := readLandlockABI()
	if err != nil {
		return features, err
	}
	for _, hasNamespaces := range []bool{true, false} {
		if !hasNamespaces && previous.landlockABI != 0 {
			return previous, nil
		}
		features = kernelFeatures{landlockABI: abi, hasNamespaces: hasNamespaces}
		features.hasBroker, err = features.runEmptyCommand()
		if err == nil {
			features.canBrokerSockets = features.hasBroker && canDuplicateDescriptors()
			return features, nil
		}
		if isResourceShortage(err) { // This error does not indicate whether namespaces are supported.
			return features, fmt.Errorf("the sandbox could not start (%w); try again", err)
		}
		slog.Debug("sandbox probe failed", "namespaces", hasNamespaces, "error", err)
	}
	return features, &SetupError{err}
}

func readLandlockABI() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, &UnavailableError{"the kernel does not support Landlock (" + errno.Error() +
			"); Linux 5.13 or later is required, with the landlock security module enabled"}
	}
	return int(abi), nil
}

// CheckSupport returns an [UnavailableError] if the system has no sandbox. It starts no process.
func (r *Runner) CheckSupport() error {
	_, err := readLandlockABI()
	return err
}

// CheckProxySupport returns an error that names the cause if the sandbox cannot restrict a command's network to [Command.Proxy].
// It can rely on [Runner.ExpectsNamespaces], because a command with a proxy is checked again when it starts.
func (r *Runner) CheckProxySupport() error {
	if r.ExpectsNamespaces() {
		return nil
	}
	features, err := r.getKernelFeatures()
	if err != nil {
		return err
	}
	return features.checkProxySupport()
}

func (k kernelFeatures) checkProxySupport() error {
	if k.hasNamespaces || k.canBrokerSockets {
		return nil
	}
	return errors.New("the sandbox cannot force traffic through its proxy, because this system allows neither user namespaces " +
		"nor a seccomp listener with pidfd_getfd")
}

// runEmptyCommand sets up a sandbox with the features k, and reports whether its supervisor sent a seccomp listener.
func (k kernelFeatures) runEmptyCommand() (hasListener bool, err error) {
	var started process
	command := &Command{Stdout: io.Discard, Stderr: io.Discard, Timeout: time.Minute, MaxMemory: 1 << 30}
	_, err = runCommand(context.Background(), command, func(c *Command, cmd *exec.Cmd) (_ process, err error) {
		started, err = new(Runner).startSupervisor(k, c, cmd)
		return started, err
	})
	return err == nil && started.(*supervisedProcess).broker.listenerFD != 0, err
}

// canDuplicateDescriptors reports whether pidfd_getfd is allowed. The seccomp profile of a container may deny it.
func canDuplicateDescriptors() bool {
	const invalidFD = -1
	_, err := unix.PidfdGetfd(invalidFD, invalidFD, 0)
	return errors.Is(err, unix.EBADF)
}

// isResourceShortage reports whether err is transient.
// It excludes ENOSPC, which the kernel also returns if user namespaces are disabled.
func isResourceShortage(err error) bool {
	return errclass.IsTransient(err) && !errors.Is(err, syscall.ENOSPC)
}

// DescribeBackend returns the names of the sandbox mechanisms in use, and an error if the sandbox cannot start.
func (r *Runner) DescribeBackend() (string, error) {
	features, err := r.getKernelFeatures()
	if features.hasNamespaces {
		return fmt.Sprintf("Landlock %d, seccomp and namespaces", features.landlockABI), err
	}
	return fmt.Sprintf("Landlock %d and seccomp", features.landlockABI), err
}

// HasNamespaces reports whether a command has a private /tmp and a private loopback interface.
func (r *Runner) HasNamespaces() bool {
	features, err := r.getKernelFeatures()
	return features.hasNamespaces && err == nil
}

// CanProtectPaths reports whether a path inside a writable directory can be hidden or made read-only.
// It also returns true if the sandbox cannot start, because no confined command runs then.
func (r *Runner) CanProtectPaths() bool {
	features, err := r.getKernelFeatures()
	return features.hasNamespaces || err != nil
}
