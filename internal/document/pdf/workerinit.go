package pdf

import (
	"fmt"
	"os"

	"skillmcp/internal/environ"
)

// workerCommand is the argument that selects the worker mode of the executable.
const workerCommand = "pdf-worker"

// init is the entry point of the worker process. It returns only if the first argument is not workerCommand.
//
// The worker does not start from main, because initializing the other packages takes longer than rendering a simple page.
// Go initializes a package as soon as its imports are initialized. The slow packages depend on net/netip, so this package must not.
// TestWorkerStartsBeforeSlowPackages enforces this.
func init() {
	if len(os.Args) < 2 || os.Args[1] != workerCommand { //nolint:forbidigo // This function is an entry point.
		return
	}
	result := make(chan error)
	// During initialization this goroutine is locked to its thread, which would cost a thread switch for each message.
	go func() { result <- runWorker(environ.Capture(), os.Stdout) }()
	if err := <-result; err != nil {
		fmt.Fprintln(os.Stderr, "skillmcp:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
