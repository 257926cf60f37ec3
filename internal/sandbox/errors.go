package sandbox

import (
	"errors"
	"fmt"
	"time"

	"skillmcp/internal/text"
)

// These errors are the reasons for stopping a command. Compare them with [Exit.StopReason] by using [errors.Is].
// Each message is inserted as REASON in "SCRIPT was stopped: REASON."
var (
	ErrTimeLimit    = errors.New("the time limit was exceeded")
	ErrMemoryLimit  = errors.New("the memory limit was exceeded")
	ErrProcessLimit = fmt.Errorf("the limit of %d processes was exceeded", maxProcessCount)
)

// timeLimitError wraps [ErrTimeLimit] and stores the exceeded limit.
type timeLimitError struct{ limit time.Duration }

// NewTimeLimitError returns an error that wraps [ErrTimeLimit] and includes limit in its message.
func NewTimeLimitError(limit time.Duration) error { return timeLimitError{limit} }

func (e timeLimitError) Error() string {
	return fmt.Sprintf("the time limit of %.10g s was exceeded", e.limit.Seconds())
}

func (timeLimitError) Unwrap() error { return ErrTimeLimit }

// memoryLimitError wraps [ErrMemoryLimit] and stores the exceeded limit in bytes.
type memoryLimitError struct{ limit int64 }

func (e memoryLimitError) Error() string {
	return "the memory limit of " + text.FormatSize(e.limit) + " was exceeded"
}

func (memoryLimitError) Unwrap() error { return ErrMemoryLimit }

// UnavailableError reports that the system does not support a sandbox.
type UnavailableError struct{ Cause string }

func (e *UnavailableError) Error() string { return "no sandbox is available, because " + e.Cause }

// SetupError reports that the sandbox failed to start on a system that supports it. The next run retries the setup.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return "the sandbox could not be set up: " + e.Err.Error() }

func (e *SetupError) Unwrap() error { return e.Err }

// UnprotectedError reports that Path, which is inside the writable directory Dir, cannot be hidden or made read-only.
type UnprotectedError struct{ Path, Dir string }

func (e *UnprotectedError) Error() string {
	return fmt.Sprintf("%s could not be protected, because %s is writable, and either the sandbox has no user namespaces "+
		"or a case-insensitive file system prevents their use", e.Path, e.Dir)
}
