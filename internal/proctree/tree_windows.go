package proctree

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	// killedExitCode is the exit status of a terminated process. A shell reports the same value for SIGKILL.
	killedExitCode = 128 + 9
	// exitTimeout limits the wait for terminated processes, which keep their files locked until they have exited.
	exitTimeout = 2 * time.Second
)

// Tree is a started command and its descendants. They are in a job object, which terminates them if the server exits or is killed.
type Tree struct {
	*exec.Cmd
	// KillsOrphans makes Wait terminate the processes that outlive the command. Otherwise they keep running, such as the browser
	// that a credential helper has opened.
	KillsOrphans bool

	mu  sync.Mutex     // guards job
	job windows.Handle // 0 after Wait
}

// Start starts cmd. If cmd has a context, its cancellation terminates the descendants too.
// It returns an error if cmd.Args cannot reach the program unchanged.
func Start(cmd *exec.Cmd) (*Tree, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	if err := cmp.Or(cmd.Err, setCommandLine(cmd)); err != nil {
		return nil, err
	}
	// The process runs no code until it is in the job, so that it cannot start a child outside the job.
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	if _, err := windows.GetConsoleCP(); err != nil { // The child of a process without a console would open a console window.
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot create a job object: %w", err)
	}
	t := &Tree{Cmd: cmd, job: job}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error {
			t.Kill()
			return nil
		}
	}
	t.mu.Lock() // A cancellation waits until the job contains the process.
	if err = cmd.Start(); err == nil {
		err = t.resumeInJob()
	}
	t.mu.Unlock()
	if err != nil {
		if cmd.Process != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
		t.closeJob()
		return nil, err
	}
	return t, nil
}

// resumeInJob assigns the suspended process of t to t.job, and resumes it.
func (t *Tree) resumeInJob() error {
	// Without the second flag, a crash could open a dialog that blocks the process.
	err := t.setLimitFlags(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION)
	handleErr := t.Process.WithHandle(func(process uintptr) {
		if err = cmp.Or(err, windows.AssignProcessToJobObject(t.job, windows.Handle(process))); err != nil {
			return
		}
		// ResumeThread needs the handle of the main thread, which os/exec has closed.
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	if err = cmp.Or(err, handleErr); err != nil {
		return fmt.Errorf("cannot start the process in a job object: %w", err)
	}
	return nil
}

func (t *Tree) setLimitFlags(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	var pinner runtime.Pinner // The function takes an integer, so limits must not be on the stack, which can move.
	pinner.Pin(&limits)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// Wait is like [exec.Cmd.Wait], and then releases the job object.
func (t *Tree) Wait() error {
	err := t.Cmd.Wait()
	if t.KillsOrphans {
		t.Kill()
	} else {
		_ = t.setLimitFlags(0) // If this fails, the orphans are terminated.
	}
	t.closeJob()
	return err
}

func (t *Tree) closeJob() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = windows.CloseHandle(t.job)
	t.job = 0
}

// Kill terminates all processes of t, and waits until they have exited.
func (t *Tree) Kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	processes := t.openProcesses()
	_ = windows.TerminateJobObject(t.job, killedExitCode) // It fails only after Wait.
	deadline := time.Now().Add(exitTimeout)
	for _, process := range processes {
		_, _ = windows.WaitForSingleObject(process, uint32(max(0, time.Until(deadline).Milliseconds())))
		_ = windows.CloseHandle(process)
	}
}

// MeasureUsage returns the number of processes in t, and the total size of their working sets.
func (t *Tree) MeasureUsage() (processCount int, memoryBytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	getMemoryInfo := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	for _, process := range t.openProcesses() {
		var counters struct { // PROCESS_MEMORY_COUNTERS
			_              [2]uint32
			_              uintptr
			workingSetSize uintptr
			_              [6]uintptr
		}
		_, _, _ = getMemoryInfo.Call(uintptr(process), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
		_ = windows.CloseHandle(process)
		processCount++
		memoryBytes += int64(counters.workingSetSize)
	}
	return processCount, memoryBytes
}

// openProcesses returns a handle for each of the first 1,024 processes in t.job. The caller must close the handles.
func (t *Tree) openProcesses() (processes []windows.Handle) {
	if t.job == 0 { // The null handle would select the server's own job.
		return nil
	}
	var list struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		_, count uint32
		ids      [1024]uintptr
	}
	var pinner runtime.Pinner
	pinner.Pin(&list)
	defer pinner.Unpin()
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil) // If ids is too short, it is still filled.
	for _, id := range list.ids[:min(int(list.count), len(list.ids))] {
		process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(id))
		if err == nil {
			processes = append(processes, process)
		}
	}
	return processes
}
