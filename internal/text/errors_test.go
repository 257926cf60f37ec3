package text

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
)

func TestNewLineErrorSeparatesFixFromCause(t *testing.T) {
	fixable := WithFix(errors.New("too large"), "split the file")
	for name, test := range map[string]struct {
		err      error
		expected LineError
	}{
		"no fix":             {errors.New("a; b"), LineError{7, "a; b", ""}},
		"fix":                {fixable, LineError{7, "too large", "split the file"}},
		"text before cause":  {fmt.Errorf("a.md: %w", fixable), LineError{7, "a.md: too large", "split the file"}},
		"text after the fix": {fmt.Errorf("%w (a.md)", fixable), LineError{7, "too large; split the file (a.md)", ""}},
	} {
		actual := NewLineError(7, test.err)
		if *actual != test.expected || actual.FormatMessage() != test.err.Error() {
			t.Errorf("%s: got %+v, expected %+v", name, *actual, test.expected)
		}
	}
}

func TestNewFileErrorKeepsLineAndErrno(t *testing.T) {
	for _, test := range []struct {
		err           error
		expected      string
		expectedErrno error
	}{
		{&LineError{3, "invalid key", "remove it"}, "a.md:3: invalid key; remove it", nil},
		{WithFix(syscall.EIO, "retry"), "a.md:1: " + syscall.EIO.Error() + "; retry", syscall.EIO},
		{NewYAMLError(errors.New("yaml: line 4: tab"), "use spaces"), "a.md:4: invalid YAML on this line or the next: tab; use spaces", nil},
		{NewYAMLError(errors.New("yaml: tab"), ""), "a.md:1: invalid YAML on this line or the next: tab", nil},
	} {
		actual := NewFileError("a.md", test.err)
		if actual.Error() != test.expected || !errors.Is(actual.Unwrap(), test.expectedErrno) {
			t.Errorf("got %q with errno %v, expected %q with errno %v", actual, actual.Unwrap(), test.expected, test.expectedErrno)
		}
	}
}
