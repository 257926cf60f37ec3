package script

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"skillmcp/internal/proctree"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/text"
)

const isWindows = runtime.GOOS == "windows"

// windowsVariables lists the server's environment variables that describe the system, and the locations of installed programs and
// packages. For example, pip install --user and npm install --global use APPDATA.
const windowsVariables = `ALLUSERSPROFILE APPDATA COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) COMMONPROGRAMW6432 COMPUTERNAME LOCALAPPDATA
	NUMBER_OF_PROCESSORS PLAYWRIGHT_BROWSERS_PATH PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PUBLIC
	SYSTEMDRIVE SYSTEMROOT USERDOMAIN USERNAME`

var errNoGitBash = errors.New("bash was not found; the user can install Git for Windows, or set " + programs.GitBashVariable +
	" to the path of its bash.exe, and restart the client")

// addWindowsVariables adds the variables that Windows programs need to env. Clients start the server without several of them.
func (l *launcher) addWindowsVariables(env map[string]string) error {
	serverEnv := l.Settings.Env
	for name := range strings.FieldsSeq(windowsVariables) {
		env[name] = serverEnv.Get(name)
	}
	env["OS"] = "Windows_NT"
	env["WINDIR"] = env["SYSTEMROOT"]
	env["COMSPEC"] = filepath.Join(env["SYSTEMROOT"], "System32", "cmd.exe")
	env["PATHEXT"] = cmp.Or(serverEnv.Get("PATHEXT"), ".COM;.EXE;.BAT;.CMD")
	env["PSExecutionPolicyPreference"] = "Bypass" // The default policy forbids all PowerShell scripts.
	env["SHELL"] = ""                             // Git Bash sets its own value, and other programs could not start /bin/bash.
	// Otherwise cmd.exe and CreateProcess would prefer a program in the working directory, which can be an untrusted project.
	env["NoDefaultCurrentDirectoryInExePath"] = "1"
	env["USERPROFILE"], env["TEMP"], env["TMP"] = l.HomeDir, l.TempDir, l.TempDir
	if proctree.IsMSYSProgram(l.Args[0]) {
		// The first Git Bash process selects /tmp for all that overlap with it, including the user's terminals.
		env["TMP"] = serverEnv.TempDir
	}
	// The API for known folders expands USERPROFILE, and fails if the directory is missing.
	return errors.Join(os.MkdirAll(filepath.Join(l.HomeDir, "AppData", "Local"), 0o700),
		os.MkdirAll(filepath.Join(l.HomeDir, "AppData", "Roaming"), 0o700))
}

// canRunShellScripts reports whether the job's program can run the shell scripts that the server adds to the PATH.
// PowerShell would open such a file as a document.
func (l *launcher) canRunShellScripts() bool { return !isWindows || isShell(l.Args[0]) }

// addPython3Command adds the command python3 for Git Bash to files. Most installations for Windows have only python.
func (l *launcher) addPython3Command(files supportFiles) {
	if python := l.findPython(); python != "" && l.canRunShellScripts() {
		files.contents["bin/python3"] = "#!/bin/sh\nexec " + text.QuoteShellArg(filepath.ToSlash(python)) + " \"$@\"\n"
	}
}
