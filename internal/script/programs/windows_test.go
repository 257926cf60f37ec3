//go:build windows

package programs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/script/scripttest"
)

// newWindowsFinder returns a finder for a mock drive at root that contains the empty files in paths. In variables, ~ means root.
func newWindowsFinder(t *testing.T, paths string, variables ...string) (finder *Finder, root string) {
	root = scripttest.CreateTempDir(t)
	for path := range strings.FieldsSeq(paths) {
		scripttest.CreateFile(t, filepath.Join(root, path), "")
	}
	settings := scripttest.NewSettings(root, "")
	settings.Env.Variables = nil
	for _, variable := range append(variables, "USERPROFILE=~", `LOCALAPPDATA=~\Local`, `ProgramFiles=~\Programs`, `SystemRoot=~\Windows`) {
		settings.Env.Variables = append(settings.Env.Variables, strings.ReplaceAll(variable, "~", root))
	}
	return new(Cache).NewFinder(settings), root
}

func TestFindProgramOnWindows(t *testing.T) {
	const (
		stubs = "Local/Microsoft/WindowsApps/python.exe Local/Microsoft/WindowsApps/python3.exe Local/Microsoft/WindowsApps/bash.exe " +
			"Windows/System32/bash.exe Windows/System32/find.exe "
		pathVariable = `PATH=~\WINDOWS\system32;~\Local\Microsoft\WindowsApps\;~\Other\cmd;~\tools`
		storePython  = "Local/Microsoft/WindowsApps/PythonSoftwareFoundation.Python.3.13_x/python.exe"
	)
	for _, test := range []struct{ names, expected, otherPaths, variable string }{
		{names: "python python3"},
		{names: "bash"},
		{names: "python", expected: "Local/Programs/Python/Python314/python.exe", otherPaths: "Local/Programs/Python/Python39/python.exe"},
		{names: "python", expected: "tools/python.exe", otherPaths: "Programs/Python314/python.exe"},
		{names: "python", expected: "miniforge3/python.exe"},
		{names: "python", expected: storePython},
		{names: "bash", expected: "Programs/Git/usr/bin/bash.exe", otherPaths: "Programs/Git/bin/bash.exe"},
		{names: "bash", expected: "Other/usr/bin/bash.exe", otherPaths: "Programs/Git/usr/bin/bash.exe"},
		{"bash", "Mine/usr/bin/bash.exe", "Mine/bin/bash.exe Other/usr/bin/bash.exe", GitBashVariable + `=~\Mine\bin\bash.exe`},
		{names: "find", expected: "Programs/Git/usr/bin/find.exe", otherPaths: "Programs/Git/usr/bin/bash.exe"},
		{names: "pwsh powershell", expected: "Windows/System32/WindowsPowerShell/v1.0/powershell.exe", otherPaths: "tools/pwsh.cmd"},
		{names: "npm", expected: "tools/npm.cmd", otherPaths: "tools/npm tools/npm.js"},
	} {
		finder, root := newWindowsFinder(t, stubs+test.expected+" "+test.otherPaths, pathVariable, test.variable)
		actual := strings.TrimPrefix(finder.FindProgram(strings.Fields(test.names)...), root+`\`)
		if filepath.ToSlash(actual) != test.expected {
			t.Errorf("FindProgram(%s) = %q, expected %q", test.names, actual, test.expected)
		}
	}
}

func TestIndexHasPythonButNoStoreAliases(t *testing.T) {
	finder, root := newWindowsFinder(t, "Local/Microsoft/WindowsApps/python.exe miniconda3/python.exe miniconda3/Library/bin/a.dll",
		`PATH=~\Local\Microsoft\WindowsApps`)
	if actual := finder.GetIndex().PathDirs; !slices.Equal(actual, []string{root + `\miniconda3`, root + `\miniconda3\Library\bin`}) {
		t.Errorf("PathDirs = %q, expected conda's two directories", actual)
	}
}

func TestFindPythonResolvesLaunchers(t *testing.T) {
	for _, launcher := range []string{".pyenv/pyenv-win/shims/python.bat", "Windows/py.cmd"} {
		finder, root := newWindowsFinder(t, launcher+" hidden/python.exe", "TEMP="+os.TempDir())
		expected := root + `\hidden\python.exe`
		scripttest.CreateFile(t, filepath.Join(root, launcher), "@echo "+expected+"%*\r\n")
		if actual := finder.FindPython(); actual != expected {
			t.Errorf("FindPython() with %s = %q, expected %q", launcher, actual, expected)
		}
	}
}
