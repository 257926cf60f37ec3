package errclass

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"testing"
)

func TestIsTransientClassifiesWrappedErrors(t *testing.T) {
	for errno, expected := range map[syscall.Errno]bool{
		syscall.EMFILE: true, syscall.ENOSPC: true, syscall.ENOENT: false, syscall.EACCES: false,
	} {
		err := fmt.Errorf("cannot read: %w", &fs.PathError{Op: "open", Path: "a", Err: errno})
		if IsTransient(err) != expected {
			t.Errorf("IsTransient(%v) = %t", err, !expected)
		}
	}
	marked := fmt.Errorf("cannot read: %w", MarkTransient(fs.ErrClosed))
	if !IsTransient(marked) || !errors.Is(marked, fs.ErrClosed) {
		t.Error("a marked error is not transient, or has lost its cause")
	}
	if IsTransient(nil) {
		t.Error("IsTransient(nil) = true")
	}
}
