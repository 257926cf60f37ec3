package proctree

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// maxCommandLineLength is the limit of CreateProcess in UTF-16 code units, without the terminator.
const maxCommandLineLength = 32_766

// setCommandLine sets the command line of cmd in the syntax that its program parses.
func setCommandLine(cmd *exec.Cmd) (err error) {
	commandLine := windows.ComposeCommandLine(cmd.Args)
	switch {
	case IsBatchFile(cmd.Path):
		commandLine, err = redirectBatchFile(cmd)
	case IsMSYSProgram(cmd.Path):
		commandLine, err = composeMSYSCommandLine(cmd.Args)
	}
	if length := len(utf16.Encode([]rune(commandLine))); length > maxCommandLineLength {
		return fmt.Errorf("the command line has %d characters, and Windows allows %d; pass the data in a file or in stdin",
			length, maxCommandLineLength)
	}
	cmd.SysProcAttr.CmdLine = commandLine
	return err
}

// redirectBatchFile sets cmd.Path to cmd.exe, and returns the command line that runs the batch file of cmd.
// It rejects all arguments, because cmd.exe parses them as code, again at each use.
func redirectBatchFile(cmd *exec.Cmd) (string, error) {
	path := cmd.Path
	if len(cmd.Args) > 1 {
		return "", fmt.Errorf("%s is a batch file, and cmd.exe would run its arguments as code; "+
			"omit the arguments, or run the program that the file starts", filepath.Base(path))
	}
	if strings.Contains(path, "%") {
		return "", fmt.Errorf("cmd.exe would expand the %% in the path of the batch file %s; the user can rename it", path)
	}
	systemDir, err := windows.GetSystemDirectory()
	cmd.Path = filepath.Join(systemDir, "cmd.exe")
	return `cmd.exe /d /v:off /s /c ""` + filepath.Clean(path) + `""`, err
}

// composeMSYSCommandLine returns args as a command line for the MSYS2 runtime. Outside double quotes, that runtime expands
// wildcards, braces, ~ and @FILE, removes single quotes, and splits at line breaks. Inside them, it reduces two backslashes to one.
func composeMSYSCommandLine(args []string) (string, error) {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	words := []string{`"` + args[0] + `"`}
	for _, arg := range args[1:] {
		if len(arg) > MaxMSYSArgBytes {
			return "", fmt.Errorf("an argument has %d bytes, and the programs of Git Bash accept %d; pass the data in a file or in stdin",
				len(arg), MaxMSYSArgBytes)
		}
		words = append(words, `"`+escaper.Replace(arg)+`"`)
	}
	return strings.Join(words, " "), nil
}
