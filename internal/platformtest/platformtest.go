// Package platformtest lets one test run on Linux, macOS, Windows and Wine.
// Each skip names what the system cannot show, and "make test" groups the skipped tests by that message.
package platformtest

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// IsWindows is true in a Windows program, also under Wine.
const IsWindows = runtime.GOOS == "windows"

// IsWine reports whether the test runs under Wine, which sets WINEHOMEDIR in each process.
func IsWine() bool {
	return IsWindows && os.Getenv("WINEHOMEDIR") != ""
}

// SkipOnWindows skips the test on Windows and under Wine. feature completes the message "Windows has no ...".
func SkipOnWindows(tb testing.TB, feature string) {
	tb.Helper()
	if IsWindows {
		tb.Skip("Windows has no " + feature)
	}
}

// SkipOnWine skips the test under Wine, but not on Windows. feature completes the message "Wine cannot show ...".
func SkipOnWine(tb testing.TB, feature string) {
	tb.Helper()
	if IsWine() {
		tb.Skip("Wine cannot show " + feature)
	}
}

// CanCreateSymlinks reports whether [os.Symlink] works. Windows requires a privilege, and Wine reports success but creates nothing.
func CanCreateSymlinks(tb testing.TB) bool {
	if !IsWindows {
		return true
	}
	path := filepath.Join(tb.TempDir(), "symlink")
	_ = os.Symlink("target", path) // The result of Readlink covers both failures.
	_, err := os.Readlink(path)
	return err == nil
}

// RequireSymlinks skips the test unless [os.Symlink] works.
func RequireSymlinks(tb testing.TB) {
	tb.Helper()
	if !CanCreateSymlinks(tb) {
		SkipOnWine(tb, "symlinks")
		tb.Skip("creating a symlink requires Developer Mode or an administrator")
	}
}

// CreateSymlink creates a symlink to target at path, and the parent directories. It skips the test if symlinks are unavailable.
func CreateSymlink(tb testing.TB, target, path string) {
	tb.Helper()
	RequireSymlinks(tb)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.Symlink(target, path); err != nil {
		tb.Fatal(err)
	}
}

// CreateCacheDir is like tb.TempDir, but tolerates files that stay open until the garbage collector closes them.
// Wine cannot delete their directory.
func CreateCacheDir(tb testing.TB) string {
	if !IsWine() {
		return tb.TempDir()
	}
	dir, err := os.MkdirTemp("", "skillmcp-cache") //nolint:usetesting // tb.TempDir fails the test if the deletion fails
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// FormatFileURL returns the file URL of the absolute path, without percent-encoding.
func FormatFileURL(path string) string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")
}

// RequireGoCommand skips the test under Wine, which has no Go toolchain.
func RequireGoCommand(tb testing.TB) {
	tb.Helper()
	SkipOnWine(tb, "the go command")
}

// windowsPathPattern matches a Windows path that starts with a drive letter or a tilde.
var windowsPathPattern = regexp.MustCompile(`(\b[A-Za-z]:|~)[\\/][^\s"'<>|]*`)

// NormalizePaths returns text with forward slashes in each Windows path that starts with a drive letter or a tilde.
// It does not change relative paths, so a test still detects a backslash in a URI or a lock file. On other systems it returns text.
func NormalizePaths(text string) string {
	if !IsWindows {
		return text
	}
	return windowsPathPattern.ReplaceAllStringFunc(text, filepath.ToSlash)
}
