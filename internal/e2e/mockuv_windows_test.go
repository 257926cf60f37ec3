package e2e

import (
	"os"
	"path/filepath"
)

// init makes a copy of the test binary act as the mock of installMockUV, because Windows cannot start a shell script.
func init() {
	if filepath.Base(os.Args[0]) == "uv.exe" {
		os.Exit(0)
	}
}
