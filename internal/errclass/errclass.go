// Package errclass classifies errors by whether a retry can succeed.
package errclass

import (
	"errors"
	"slices"
	"syscall"
)

// transientErrors contains the errno values that depend on the state of the process or the machine, not on the file or program in
// use.
var transientErrors = []syscall.Errno{
	syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EAGAIN, syscall.EINTR,
	syscall.EIO, syscall.ESTALE, syscall.ETIMEDOUT,
}

// IsTransient reports whether an operation that failed with err can succeed if it is retried with the same input, as with EMFILE.
// The result of an operation that failed with such an error must not be cached or replace an earlier result.
func IsTransient(err error) bool {
	_, isMarked := errors.AsType[markedError](err)
	errno, isErrno := errors.AsType[syscall.Errno](err)
	return isMarked || isErrno && (slices.Contains(transientErrors, errno) || slices.Contains(systemTransientErrors, errno) || IsDiskFull(errno))
}

// IsDiskFull reports whether err indicates a full disk or an exceeded disk quota.
func IsDiskFull(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT || slices.Contains(diskFullErrors, errno)
}

// RecordTransient sets *last to err if err is transient. It is intended for operations that skip unreadable files.
func RecordTransient(last *error, err error) {
	if IsTransient(err) {
		*last = err
	}
}

// MarkTransient wraps err so that [IsTransient] returns true for it.
func MarkTransient(err error) error { return markedError{err} }

type markedError struct{ error }

func (e markedError) Unwrap() error { return e.error }
