//go:build !cgo

package pdf

import (
	"io"

	"skillmcp/internal/environ"
)

// runWorker writes an error message to out, because a build without cgo cannot read PDFs.
func runWorker(_ *environ.Env, out io.Writer) error {
	m := workerMessage{Error: &workerError{
		Message: "skillmcp was built without PDF support; the user can install a release, or build with a C compiler and CGO_ENABLED=1",
	}}
	_, err := out.Write(m.appendFrames(nil))
	return err
}
