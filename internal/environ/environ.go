// Package environ provides a snapshot of the process environment. The entry point calls [Capture] once and passes the result
// to other packages, so that they do not read the process environment directly.
package environ

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// Env contains the environment variables of a process, and the standard directories that the operating system reports.
// A directory field is empty if the directory is unknown.
type Env struct {
	// Variables contains NAME=value entries. It must not be modified.
	Variables []string
	// Program is the program name from os.Args[0].
	Program string

	WorkingDir, HomeDir, ConfigDir, CacheDir, TempDir string

	// IsFromBundle is true if the Claude Desktop bundle started the process.
	// BundleEnablesCommands is true if a setting of that bundle has the effect of "commands: true".
	IsFromBundle, BundleEnablesCommands bool
}

// Capture returns the environment of this process.
func Capture() *Env {
	env := &Env{Variables: os.Environ(), Program: os.Args[0], HomeDir: findHomeDir(), TempDir: os.TempDir()}
	env.WorkingDir, _ = os.Getwd()
	env.ConfigDir, _ = os.UserConfigDir()
	env.CacheDir, _ = os.UserCacheDir()
	return env
}

// findHomeDir returns the home directory, or "" if it is unknown. It falls back to the account database,
// because clients start servers with few environment variables.
func findHomeDir() string {
	homeDir, err := os.UserHomeDir()
	if err == nil {
		return homeDir
	}
	account, err := user.Current()
	if err != nil {
		return ""
	}
	return account.HomeDir
}

// Lookup returns the value of the environment variable name, and whether it is set. On Windows, name is case-insensitive.
func (e *Env) Lookup(name string) (string, bool) {
	for _, variable := range e.Variables {
		key, value, hasValue := strings.Cut(variable, "=")
		isMatch := key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name)
		if isMatch && hasValue && name != "" {
			return value, true
		}
	}
	return "", false
}

// Get returns the value of the environment variable name, or "" if it is not set.
func (e *Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// ListVariables returns a new slice of e.Variables followed by overrides, for use as the environment of a child process.
func (e *Env) ListVariables(overrides ...string) []string {
	return slices.Concat(e.Variables, overrides)
}

// MakeAbsolute is like [filepath.Abs], but resolves a relative path against e.WorkingDir.
func (e *Env) MakeAbsolute(path string) (string, error) {
	// On Windows, only the operating system can resolve a path that contains a root or a drive letter but not both.
	if filepath.VolumeName(path) != "" || path != "" && os.IsPathSeparator(path[0]) {
		return filepath.Abs(path)
	}
	if e.WorkingDir == "" {
		return "", fmt.Errorf("cannot resolve the relative path %s: the working directory is unknown", text.Quote(path))
	}
	return filepath.Join(e.WorkingDir, path), nil
}

// LookPath is like [exec.LookPath], but searches e's PATH variable for program. It skips relative directories in PATH.
func (e *Env) LookPath(program string) (string, error) {
	if filepath.Base(program) != program {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, program))
		if err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}
