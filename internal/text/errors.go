package text

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// FixableError wraps an error with a suggested corrective action.
type FixableError struct {
	Cause error
	Fix   string
}

// WithFix returns an error with the message "cause; fix". A diagnostic that is created from the error stores fix in a separate field.
func WithFix(cause error, fix string) error { return &FixableError{Cause: cause, Fix: fix} }

func (e *FixableError) Error() string { return JoinFix(e.Cause.Error(), e.Fix) }

func (e *FixableError) Unwrap() error { return e.Cause }

// JoinFix returns "cause; fix", or only cause if fix is empty.
func JoinFix(cause, fix string) string {
	if fix == "" {
		return cause
	}
	return cause + "; " + fix
}

// LineError is an error at one line of a file.
type LineError struct {
	Line  int
	Cause string
	Fix   string // may be empty
}

// NewLineError converts err to a LineError at line. If err wraps a [FixableError], its fix is stored in Fix instead of in Cause.
func NewLineError(line int, err error) *LineError {
	lineErr := &LineError{Line: line, Cause: err.Error()}
	if fixable, ok := errors.AsType[*FixableError](err); ok {
		if cause, endsWithFix := strings.CutSuffix(lineErr.Cause, JoinFix("", fixable.Fix)); endsWithFix {
			lineErr.Cause = cause
			lineErr.Fix = fixable.Fix
		}
	}
	return lineErr
}

// FormatMessage returns e.Cause and e.Fix as one message, without the line number.
func (e LineError) FormatMessage() string { return JoinFix(e.Cause, e.Fix) }

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.FormatMessage()) }

// FileError is a [LineError] with the path of its file.
type FileError struct {
	Path string
	LineError
	errno syscall.Errno // 0 unless a system call failed
}

// NewFileError converts err to a FileError for the file at path. Line is 1 unless err wraps a [LineError].
func NewFileError(path string, err error) FileError {
	if lineErr, ok := errors.AsType[*LineError](err); ok {
		return FileError{Path: path, LineError: *lineErr}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return FileError{path, *NewLineError(1, err), errno}
}

// Unwrap returns the error of the system call that failed, if any, so that callers can test whether it is transient.
func (e FileError) Unwrap() error {
	if e.errno == 0 {
		return nil
	}
	return e.errno
}

func (e FileError) Error() string {
	return fmt.Sprintf("%s:%d: %s", FormatPath(e.Path), e.Line, e.FormatMessage())
}

var getYAMLErrorPrefixPattern = NewLazyRegexp(`^yaml: (?:line (\d+): )?`)

// NewYAMLError converts err, an error from the YAML parser, to a [LineError] whose Fix is fix.
func NewYAMLError(err error, fix string) *LineError {
	line, detail := parseSyntaxError(err, getYAMLErrorPrefixPattern())
	return &LineError{Line: line, Cause: "invalid YAML on this line or the next: " + detail, Fix: fix}
}

// parseSyntaxError returns the line number that prefix captures in the message of err, or 1, and the message without the prefix as
// detail. The YAML and JSON parsers report the line only in their messages.
func parseSyntaxError(err error, prefix *regexp.Regexp) (line int, detail string) {
	if match := prefix.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	return max(1, line), prefix.ReplaceAllString(err.Error(), "")
}

// FindLineNumber returns the 1-based number of the line of data that contains the byte at offset.
func FindLineNumber(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}
