package script

import (
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/script/scripttest"
	"skillmcp/internal/skill/toolfile"
)

func TestValidateArgsEnforcesLimits(t *testing.T) {
	longestArg := strings.Repeat("a", 127<<10)
	const sizeError = "over the limit of 127 KiB each or 512 KiB in total"
	for _, test := range []struct {
		name          string
		args          []string
		expectedError string
	}{
		{"longest argument", []string{longestArg}, ""},
		{"argument too long", []string{longestArg + "a"}, sizeError},
		{"total at the limit", slices.Repeat([]string{strings.Repeat("a", 1024-9)}, 512), ""},
		{"total over the limit", append(slices.Repeat([]string{strings.Repeat("a", 1024-9)}, 512), ""), sizeError},
		{"NUL character", []string{"a", "b\x00"}, "NUL character"},
	} {
		err := validateArgs(test.args)
		if (err == nil) != (test.expectedError == "") || err != nil && !strings.Contains(err.Error(), test.expectedError) {
			t.Errorf("%s: error = %v, expected %q", test.name, err, test.expectedError)
		}
	}
}

func TestPowerShellScriptRunsWithFileOption(t *testing.T) {
	for input, expected := range map[string]string{
		"powershell.exe -NoProfile a.PS1 ;b.ps1": "powershell.exe -NoProfile -File a.PS1 ;b.ps1",
		"powershell a.ps1 -c":                    "powershell -File a.ps1 -c",
		"pwsh -f a.ps1":                          "pwsh -f a.ps1",
		"pwsh -Command Get-Item a.ps1":           "pwsh -Command Get-Item a.ps1",
		"cat a.ps1":                              "cat a.ps1",
	} {
		words := strings.Fields(input)
		l := &launcher{Job: &Job{}}
		for _, word := range words[1:] {
			l.InputArgs = append(l.InputArgs, toolfile.Argument{Text: word})
		}
		if actual := strings.Join(l.buildArgs(words[:1]), " "); actual != expected {
			t.Errorf("the command line for %q is %q, expected %q", input, actual, expected)
		}
	}
	l := &launcher{Job: &Job{ScriptPath: "run", InputArgs: []toolfile.Argument{{Text: "a.ps1"}}}, skillCopyDir: "skill"}
	if args := l.buildArgs([]string{"powershell", "-NoLogo"}); slices.Index(args, "-File") != 2 {
		t.Errorf("the command line is %q, expected -File before the script", args)
	}
}

func TestWindowsProgramSearchOmitsWorkingDir(t *testing.T) {
	homeDir := t.TempDir()
	l := &launcher{Job: &Job{Settings: scripttest.NewSettings(homeDir, ""), Args: []string{"python.exe"}, HomeDir: homeDir}}
	env := map[string]string{}
	if err := l.addWindowsVariables(env); err != nil || env["NoDefaultCurrentDirectoryInExePath"] == "" {
		t.Errorf("the environment is %v (error: %v), expected NoDefaultCurrentDirectoryInExePath", env, err)
	}
}
