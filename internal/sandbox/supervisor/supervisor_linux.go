package supervisor

import (
	"errors"
	"iter"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// Kernel constants that package syscall does not define. These system calls have the same numbers on every architecture.
const (
	sysOpenTree         = 428
	sysMoveMount        = 429
	sysMountSetattr     = 442
	sysLandlockAddRule  = 445
	sysLandlockRestrict = 446

	prSetChildSubreaper = 36
	prSetNoNewPrivs     = 38
	rlimitNproc         = 6
)

// init is the entry point of the supervisor process. It returns only if argv[0] is not [Name].
func init() {
	if len(os.Args) == 0 || os.Args[0] != Name {
		return
	}
	control := os.NewFile(controlFD, "control")
	status, err := superviseCommand(control)
	message := string(MessageExited) + strconv.Itoa(int(status))
	if err != nil {
		message = string(MessageFailed) + err.Error()
	}
	_, _ = control.WriteString(message) // The server may have exited.
	// Close the descriptors explicitly, so that the server does not wait for the namespaces to be destroyed.
	for fd := range rulesetFD {
		_ = syscall.Close(fd)
	}
	syscall.Exit(0)
}

// hasNamespaces reports whether the supervisor is the first process in new namespaces.
func hasNamespaces() bool { return os.Getpid() == 1 }

// superviseCommand reads a plan from control and runs its command.
// It returns the command's wait status after all descendants have exited.
func superviseCommand(control *os.File) (status syscall.WaitStatus, err error) {
	var plan Plan
	if err := plan.Decode(control); err != nil {
		return 0, err
	}
	if hasNamespaces() {
		err = plan.setUpMounts()
	} else if _, err = os.Stat("/proc/thread-self/children"); err == nil {
		_, err = invokeSyscall("prctl", syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0)
	}
	if err == nil {
		_, err = control.Read(make([]byte, 1)) // MessageRulesAdded
	}
	if err != nil {
		return 0, err
	}
	commandPID, err := plan.startCommandFromThread()
	if err != nil || plan.Args == nil {
		return 0, err
	}
	// These limits are set only on the command.
	// On the supervisor they could prevent the creation of the threads that it needs for cleanup.
	for resource, limit := range map[uintptr]int{syscall.RLIMIT_DATA: plan.MaxDataSize, rlimitNproc: plan.MaxTaskCount} {
		_, _ = invokeSyscall("prlimit", syscall.SYS_PRLIMIT64, uintptr(commandPID), resource, uintptr(unsafe.Pointer(newRlimit(limit))))
	}
	go func() {
		_, _ = control.Read(make([]byte, 1))
		killDescendants()
	}()
	if !hasNamespaces() { // In a PID namespace, the kernel kills all processes when the supervisor exits.
		go func() {
			signals := make(chan os.Signal, 1)
			signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
			<-signals
			killDescendants()
		}()
	}
	return reapDescendants(commandPID), nil
}

func newRlimit(limit int) *syscall.Rlimit {
	return &syscall.Rlimit{Cur: uint64(limit), Max: uint64(limit)}
}

// reapDescendants waits for the process commandPID, then kills and reaps the remaining descendants.
// It returns the wait status of commandPID.
func reapDescendants(commandPID int) (commandStatus syscall.WaitStatus) {
	const noPID = -2 // Wait4 never returns this value.
	for flags := syscall.WALL; ; {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, flags, nil); {
		case errors.Is(err, syscall.ECHILD):
			return commandStatus
		case pid == commandPID:
			commandStatus = status
			commandPID = noPID
			flags |= syscall.WNOHANG
		case pid == 0:
			killDescendants()
			time.Sleep(200 * time.Microsecond)
		}
	}
}

func killDescendants() {
	if hasNamespaces() {
		_ = syscall.Kill(-1, syscall.SIGKILL)
		return
	}
	for pid := range WalkDescendants(os.Getpid()) {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // Killing a process group is atomic, even if its members are forking.
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// WalkDescendants yields the PIDs of the descendants of rootPID, breadth first. It yields each PID before it reads
// the children of that process. It requires a kernel with CONFIG_PROC_CHILDREN.
func WalkDescendants(rootPID int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for queue := []int{rootPID}; len(queue) > 0; queue = queue[1:] {
			taskDir := "/proc/" + strconv.Itoa(queue[0]) + "/task/"
			threads, _ := os.ReadDir(taskDir) // A process that has exited has no threads.
			for _, thread := range threads {
				children, _ := os.ReadFile(taskDir + thread.Name() + "/children")
				childPID := 0
				for _, char := range children {
					switch {
					case char != ' ':
						childPID = childPID*10 + int(char-'0')
					case !yield(childPID):
						return
					default:
						queue = append(queue, childPID)
						childPID = 0
					}
				}
			}
		}
	}
}

// invokeSyscall invokes the system call identified by number with args. name is the operation in the returned error.
// Pointers in args remain valid during the call.
//
//go:uintptrescapes
func invokeSyscall(name string, number uintptr, args ...uintptr) (int, error) {
	var padded [6]uintptr
	copy(padded[:], args)
	result, _, errno := syscall.Syscall6(number, padded[0], padded[1], padded[2], padded[3], padded[4], padded[5])
	if errno != 0 {
		return 0, os.NewSyscallError(name, errno)
	}
	return int(result), nil
}
