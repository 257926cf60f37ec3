// Command gitbash is a stand-in for Git Bash in tests under Wine, where the real one hangs at each fork.
// Its file name selects the program: bash, sh or one of the utilities. Under another name it lists those names.
//
// It does not show how the MSYS2 runtime parses a command line, or how it converts paths and variables.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
)

func main() {
	programs := listUtilities()
	programs["bash"], programs["sh"] = runShell, runShell
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	runProgram, ok := programs[name]
	if !ok {
		fmt.Println(strings.Join(slices.Sorted(maps.Keys(programs)), "\n"))
		return
	}
	err := runProgram(os.Args[1:])
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		os.Exit(int(status))
	}
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exitErr.ExitCode())
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}
