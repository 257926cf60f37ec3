//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox/supervisor"
)

// maxThreadCount is the RLIMIT_NPROC value that bounds a fork bomb between two usage checks. The kernel exempts root from it.
const maxThreadCount = 4096

// privateProxyPort is the port of the proxy in a private network namespace. It is above the ephemeral ports.
const privateProxyPort = 61080

// platformState contains the caches of a [Runner].
type platformState struct {
	probeCache probeCache
	rulesets   rulesetCache
}

// supervisedProcess is a confined command that runs under a supervisor.
type supervisedProcess struct {
	supervisor *exec.Cmd
	control    controlSocket
	// broker is started when the supervisor sends the seccomp listener.
	broker *broker
	// proxy, if non-nil, is started when the supervisor sends its socket.
	proxy Proxy
}

func (r *Runner) startConfined(c *Command, cmd *exec.Cmd) (process, error) {
	features, err := r.getKernelFeatures()
	if err != nil {
		return nil, err
	}
	features.hasNamespaces = features.hasNamespaces && c.canProtectWithMounts()
	if err := features.prepareProxy(c); err != nil {
		return nil, err
	}
	return r.startSupervisor(features, c, cmd)
}

// prepareProxy adds the variables of c.Proxy to c.Env. It starts the proxy, unless the supervisor must create its socket.
func (k kernelFeatures) prepareProxy(c *Command) error {
	switch {
	case c.Proxy == nil:
		return nil
	case k.hasNamespaces && !c.Network:
		c.Env = replaceVariables(c.Env, c.Proxy.ListVariables(privateProxyPort, true))
		return nil
	case !c.Network && !k.canBrokerSockets:
		return k.checkProxySupport()
	}
	return c.startHostProxy()
}

// buildPlan returns the supervisor's plan for c.
func (k kernelFeatures) buildPlan(c *Command) (*supervisor.Plan, error) {
	plan := &supervisor.Plan{
		Args: c.Args, Env: c.Env, Dir: c.Dir, UID: os.Geteuid(), GID: os.Getegid(),
		SeccompFilter:  k.buildSeccompFilter(c),
		SeccompSyscall: unix.SYS_SECCOMP,
		// Runtimes reserve far more memory than they use, so MaxDataSize only bounds allocations that occur between two usage checks.
		MaxDataSize:      int(c.MaxMemory) * 4,
		MaxFileSize:      int(cmp.Or(c.MaxFileSize, defaultMaxFileSize)),
		MaxTaskCount:     maxThreadCount,
		SharedMemorySize: int(c.MaxMemory) / 4,
		WriteRights:      int(k.getWriteRights()),
	}
	if c.AllowsLargeMappings {
		plan.MaxDataSize = math.MaxInt
	}
	isInSharedMemory := func(path string) bool { return safefs.IsWithinDir("/dev/shm", path) }
	if slices.ContainsFunc(slices.Concat(c.ReadPaths, c.WritePaths), isInSharedMemory) {
		plan.SharedMemorySize = 0
	}
	if c.MaxFileSize > 0 { // Without this limit, a command could bypass the quota through /dev/shm.
		plan.SharedMemorySize = min(plan.SharedMemorySize, int(c.MaxFileSize))
	}
	if k.hasNamespaces {
		return plan, c.addMounts(plan)
	}
	for _, path := range slices.Concat(c.HiddenPaths, c.ReadOnlyPaths) {
		if safefs.IsWithinDir(c.OutputDir, path) {
			return nil, &UnprotectedError{path, c.OutputDir}
		}
	}
	var system unix.Sysinfo_t
	_ = unix.Sysinfo(&system)
	plan.MaxTaskCount += int(system.Procs) // Without a user namespace, the kernel counts all tasks of the user.
	return plan, nil
}

// startSupervisor starts a supervisor with the features k and the streams of cmd, and sends the plan for c to that process.
func (r *Runner) startSupervisor(k kernelFeatures, c *Command, cmd *exec.Cmd) (process, error) {
	plan, err := k.buildPlan(c)
	if err != nil {
		return nil, err
	}
	rules, err := r.rulesets.openRuleset(k, c)
	if err != nil {
		return nil, err
	}
	defer rules.Close()
	control, childEnd, err := createControlSocket()
	if err != nil {
		return nil, err
	}
	cmd.Path, cmd.Args, cmd.Dir = "/proc/self/exe", []string{supervisor.Name}, "/"
	cmd.ExtraFiles = []*os.File{childEnd, rules.File}
	cmd.Env = []string{"GOMAXPROCS=1", "GOGC=off"} // Env reduces startup time and decouples the thread count from the CPU count.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if k.hasNamespaces {
		// The supervisor writes its own ID maps. If UidMappings were set, Go would copy the server's page tables.
		cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC |
			unix.CLONE_VM | unix.CLONE_VFORK
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
		if plan.HasPrivateNetwork {
			cmd.SysProcAttr.AmbientCaps = append(cmd.SysProcAttr.AmbientCaps, unix.CAP_NET_ADMIN)
			cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNET
		}
	}
	// The rules are added while the supervisor starts and creates its mounts.
	var granting sync.WaitGroup
	granting.Go(func() { rules.grantAccess(c, plan.TempDir != "") })
	err = cmd.Start()
	_ = childEnd.Close()
	if err == nil {
		_, _ = control.Write(plan.Encode()) // If the supervisor has exited, waitForExit returns an error.
	}
	granting.Wait()
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	if rules.transientErr != nil { // A missing rule would deny the command access to a readable path.
		_ = control.Close()
		_ = cmd.Wait() // The supervisor exits when it reads EOF instead of MessageRulesAdded.
		return nil, rules.transientErr
	}
	_, _ = control.Write([]byte{supervisor.MessageRulesAdded})
	r.rulesets.storeRuleset(c, &rules)
	b := &broker{
		Command: c, kernelFeatures: k, supervisorPID: cmd.Process.Pid, mountsTempDir: plan.TempDir != "", listableDirs: rules.entries.listableDirs,
	}
	started := &supervisedProcess{supervisor: cmd, control: control, broker: b}
	if plan.ProxyPort != 0 {
		started.proxy = c.Proxy
	}
	return started, nil
}

// waitForExit reads the supervisor's messages until EOF.
func (p *supervisedProcess) waitForExit() (Exit, error) {
	defer func() {
		_ = p.control.Close()
		go func() { _ = p.supervisor.Wait() }() // Destroying the namespaces is slow, so the caller does not wait for it.
	}()
	firstByte := make([]byte, 1)
	ancillary := make([]byte, unix.CmsgSpace(2*4))
	ancillarySize, flags := p.control.receiveMessage(firstByte, ancillary)
	err := p.serveDescriptors(ancillary[:max(0, ancillarySize)])
	if flags&unix.MSG_CTRUNC != 0 { // A descriptor was not received, so every brokered system call would fail.
		err = os.NewSyscallError("recvmsg", syscall.EMFILE)
	}
	if err != nil {
		p.killProcesses()
		_, _ = io.Copy(io.Discard, p.control)
		return Exit{}, err
	}
	rest, _ := io.ReadAll(p.control)
	message := bytes.TrimPrefix(append(firstByte, rest...), []byte{supervisor.MessageStarted})
	if digits, hasExited := bytes.CutPrefix(message, []byte{supervisor.MessageExited}); hasExited {
		status, err := strconv.Atoi(string(digits))
		return newExit(syscall.WaitStatus(status)), err
	}
	if cause, hasFailed := bytes.CutPrefix(message, []byte{supervisor.MessageFailed}); hasFailed {
		return Exit{}, errors.New(string(cause))
	}
	return Exit{}, errors.New("the sandbox supervisor process was terminated")
}

// serveDescriptors starts the proxy and the broker on the descriptors in ancillary, the control data of the supervisor's first message.
func (p *supervisedProcess) serveDescriptors(ancillary []byte) (err error) {
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(ancillary); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	if p.proxy != nil && len(fds) > 0 {
		socket := os.NewFile(uintptr(fds[0]), "proxy")
		defer socket.Close()
		err = p.proxy.Serve(socket)
		fds = fds[1:]
	}
	if len(fds) > 0 {
		p.broker.listenerFD = fds[0]
		go p.broker.serveRequests()
	}
	return err
}

func (p *supervisedProcess) killProcesses() { p.control.closeWrite() }

// measureUsage returns the command's process count and memory usage. It excludes mapped files, which the kernel can evict.
// It first sums RSS, which is fast. If that sum exceeds memoryLimit, it sums PSS instead, which counts shared pages once.
func (p *supervisedProcess) measureUsage(memoryLimit int64) (processCount int, memoryBytes int64) {
	var pids []int
	for pid := range supervisor.WalkDescendants(p.supervisor.Process.Pid) {
		pids = append(pids, pid)
		if len(pids) > maxProcessCount {
			break
		}
	}
	sumFields := func(fileName string, fields ...string) (total int64) {
		for _, pid := range pids {
			data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, fileName)) // The process may have exited.
			for _, field := range fields {
				total += parseProcField(data, field) << 10
			}
		}
		return total
	}
	memoryBytes = sumFields("status", "RssAnon", "RssShmem", "VmSwap")
	if memoryBytes > memoryLimit && len(pids) > 1 {
		memoryBytes = cmp.Or(sumFields("smaps_rollup", "Pss_Anon", "Pss_Shmem", "SwapPss"), memoryBytes)
	}
	return len(pids), memoryBytes
}

// parseProcField returns the number after "field:" in data, the content of a file in /proc. It returns 0 if field is absent.
func parseProcField(data []byte, field string) (number int64) {
	_, value, _ := bytes.Cut(data, []byte("\n"+field+":"))
	_, _ = fmt.Sscan(string(value), &number)
	return number
}
