package safefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"

	"skillmcp/internal/text"
)

// These timeouts limit the wait for another process, such as a virus scanner or an indexer, to close a file.
const (
	busyOpenTimeout   = 100 * time.Millisecond
	busyChangeTimeout = 2 * time.Second
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// OpenShared is like [os.OpenFile] with O_RDONLY, O_RDWR and O_CREATE, but the open file can be renamed or deleted.
func OpenShared(path string, flag int, mode fs.FileMode) (*os.File, error) {
	if len(path) >= windows.MAX_PATH { // Package os adds the prefix that older versions of Windows require.
		return os.OpenFile(path, flag, mode)
	}
	var access, disposition uint32 = windows.GENERIC_READ, windows.OPEN_EXISTING
	if flag&os.O_RDWR != 0 {
		access |= windows.GENERIC_WRITE
	}
	if flag&os.O_CREATE != 0 {
		disposition = windows.OPEN_ALWAYS
	}
	var handle windows.Handle
	name, err := windows.UTF16PtrFromString(path)
	if err == nil {
		err = retryErrors(busyOpenTimeout, isSharingViolation, func() (err error) {
			handle, err = windows.CreateFile(name, access, shareAll, nil, disposition, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
			return err
		})
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// RetryWhileBusy calls change, which renames or deletes a path, and repeats the call while another process has that path open.
func RetryWhileBusy(change func() error) error {
	// Windows denies access if the open file is the replaced one, or is in the renamed directory.
	isBusy := func(err error) bool { return isSharingViolation(err) || errors.Is(err, windows.ERROR_ACCESS_DENIED) }
	err := retryErrors(busyChangeTimeout, isBusy, change)
	if isBusy(err) {
		return text.WithFix(busyError{UnwrapPathError(err)}, "close the program that has it open, and try again")
	}
	return err
}

// busyError is the error for a path that stayed busy for busyChangeTimeout.
type busyError struct{ cause error }

func (busyError) Error() string { return "the path is open in another program, or is read-only" }

func (e busyError) Unwrap() error { return e.cause }

func isSharingViolation(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// retryErrors calls operation until isRetryable is false for its result, or until the delays add up to timeout.
func retryErrors(timeout time.Duration, isRetryable func(error) bool, operation func() error) error {
	for delay := time.Millisecond; ; delay = min(2*delay, 100*time.Millisecond) {
		err := operation()
		if !isRetryable(err) || timeout <= 0 {
			return err
		}
		time.Sleep(delay)
		timeout -= delay
	}
}

// isInvalidName reports whether err is the error for a name that no file can have, such as one with a quote.
func isInvalidName(err error) bool { return errors.Is(err, windows.ERROR_INVALID_NAME) }

// evalSymlinks is like [filepath.EvalSymlinks], but returns a path with a drive letter where the target of a junction is a volume ID.
// Programs cannot use \\?\Volume{ID} as their working directory.
func evalSymlinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !strings.HasPrefix(resolved, `\\?\`) {
		return resolved, err
	}
	file, err := OpenShared(resolved, os.O_RDONLY, 0)
	if err != nil {
		return resolved, nil //nolint:nilerr // The path is valid in this form too.
	}
	defer file.Close()
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	_, _ = windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &buffer[0], uint32(len(buffer)), 0) // A failure leaves buffer empty.
	if drivePath := strings.TrimPrefix(windows.UTF16ToString(buffer), `\\?\`); filepath.IsAbs(drivePath) {
		return drivePath, nil
	}
	return resolved, nil
}

// ReleaseWorkingDir changes the working directory to the root of its volume, because Windows cannot rename or delete that directory.
func ReleaseWorkingDir() {
	_ = os.Chdir(`\`) // After a failure, the directory only stays locked.
}
