package platformtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// CreateDirLink creates a link to the absolute directory target at path: a junction on Windows, and a symlink on other systems.
// It skips the test under Wine.
func CreateDirLink(tb testing.TB, target, path string) {
	tb.Helper()
	SkipOnWine(tb, "junctions")
	if !IsWindows {
		CreateSymlink(tb, target, path)
		return
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if output, err := exec.Command("cmd", "/c", "mklink", "/J", filepath.Clean(path), filepath.Clean(target)).CombinedOutput(); err != nil {
		tb.Fatalf("mklink: %v: %s", err, output)
	}
}
