package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/proctree"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/skill/toolfile"
)

// byteOrderMark identifies a file as UTF-8 to Windows PowerShell, which otherwise assumes the system's code page.
const byteOrderMark = "\uFEFF"

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh"}, programs.GetFamily(program))
}

func isPowerShell(program string) bool {
	return slices.Contains([]string{"pwsh", "powershell"}, programs.GetFamily(program))
}

// SetShellCommand sets the program of j to bash, and its arguments so that bash runs command.
func (j *Job) SetShellCommand(command string) {
	j.Program = "bash"
	if isWindows && len(command) > proctree.MaxMSYSArgBytes && validateArgs([]string{command}) == nil {
		j.commandFile = commandFile{"command.sh", command}
		return
	}
	j.InputArgs = []toolfile.Argument{{Text: "-c"}, {Text: "--"}, {Text: command}, {Text: "bash"}}
}

// SetPowerShellCommand makes j run command with PowerShell.
func (j *Job) SetPowerShellCommand(command string) {
	j.Program = "pwsh"
	j.commandFile = commandFile{"command.ps1", byteOrderMark + command}
}

// commandFile is a command that the shell reads from a file instead of its command line.
type commandFile struct{ name, content string }

// writeCommandFile writes l.commandFile, if it is set, to l.jobDir, and makes its path the only input argument.
func (l *launcher) writeCommandFile() error {
	if l.commandFile.name == "" {
		return nil
	}
	path := filepath.Join(l.jobDir, l.commandFile.name)
	l.InputArgs = []toolfile.Argument{{Text: filepath.ToSlash(path)}}
	return os.WriteFile(path, []byte(l.commandFile.content), 0o600)
}

// insertFileOption returns the command line args with -File before its script, if the program is PowerShell and no option
// selects the mode. The default of Windows PowerShell is -Command, which would run the script's arguments as code.
func (l *launcher) insertFileOption(args []string) []string {
	if !isPowerShell(args[0]) {
		return args
	}
	for index, arg := range args {
		isAbbreviated := func(option string) bool { return len(arg) > 1 && strings.HasPrefix(option, strings.ToLower(arg)) }
		if slices.ContainsFunc([]string{"-file", "-commandwithargs", "-cwa"}, isAbbreviated) {
			break
		}
		if getExtension(arg) == ".ps1" || l.ScriptPath != "" && index == len(args)-len(l.InputArgs)-1 {
			return slices.Insert(args, index, "-File")
		}
	}
	return args
}
