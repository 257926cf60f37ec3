//go:build !unix

package gitview

import (
	"errors"
	"os"
)

// createPipe returns [errors.ErrUnsupported], because this system has no named pipes that a shell can open.
func createPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }
