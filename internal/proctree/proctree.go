// Package proctree starts a process that runs outside the sandbox, such as git or pip, so that it can be terminated together
// with its descendants. Start at [Start].
//
// On Windows, every child process of the server starts here.
package proctree

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Run is like [exec.Cmd.Run], but uses [Start].
func Run(cmd *exec.Cmd) error {
	tree, err := Start(cmd)
	if err != nil {
		return err
	}
	return tree.Wait()
}

// ReadOutput is like [exec.Cmd.Output], but uses [Start].
func ReadOutput(cmd *exec.Cmd) ([]byte, error) {
	var output bytes.Buffer
	cmd.Stdout = &output
	err := Run(cmd)
	return output.Bytes(), err
}

// MaxMSYSArgBytes limits one argument of a program of Git Bash. The MSYS2 runtime truncates a quoted argument near 8,192 characters.
const MaxMSYSArgBytes = 8000

// IsBatchFile reports whether Windows runs the file at path with cmd.exe. Windows ignores trailing dots and spaces in a file name.
func IsBatchFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". ")))
	return extension == ".cmd" || extension == ".bat"
}

// IsMSYSProgram reports whether the executable at path is beside the runtime of MSYS2 or Cygwin, like the programs of Git Bash.
func IsMSYSProgram(path string) bool {
	return slices.ContainsFunc([]string{"msys-2.0.dll", "cygwin1.dll"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(path), name))
		return err == nil
	})
}
