// Package hostadvice adapts the suggested fixes in messages to the operating system, and to a server that was started from
// the Claude Desktop bundle, whose user cannot pass flags.
package hostadvice

import (
	"fmt"
	"runtime"
	"strings"

	"skillmcp/internal/environ"
)

// These are the titles of settings in packaging/manifest.json, and their location in Claude Desktop.
const (
	ScriptsSetting  = "Run scripts without a sandbox"
	CommandsSetting = "Also run Claude's own commands without a sandbox"
	settingsPage    = "Settings > Extensions > skillmcp in Claude Desktop"
)

// flagSettings contains each flag that has an equivalent setting in the bundle, and the title of that setting.
var flagSettings = [][2]string{
	{"--allow-read", "Readable directories"}, {"--allow-write", "Writable directories"}, {"--workspace", "Workspace"},
}

// DescribeSandboxOptOut returns a verb phrase for the action by which the user disables the sandbox.
func DescribeSandboxOptOut(env *environ.Env) string {
	if env.IsFromBundle {
		return DescribeSwitch(ScriptsSetting)
	}
	return "set sandbox: false in config.yaml, or start the server with --no-sandbox"
}

// DescribeSwitch returns a verb phrase for enabling the bundle's setting with title.
func DescribeSwitch(title string) string {
	return `turn on "` + title + `" under ` + settingsPage
}

// AddAdvice wraps the error of a tool with the fixes that depend on the host, if there are any. err may be nil.
func AddAdvice(err error, env *environ.Env) error {
	if err == nil {
		return nil
	}
	if sentences := listAdvice(err.Error(), env, runtime.GOOS); sentences != nil {
		return fmt.Errorf("%w\n%s", err, strings.Join(sentences, " "))
	}
	return err
}

// listAdvice returns the sentences to add to message on the operating system goos.
// It examines the text, because some messages include their cause without wrapping it.
func listAdvice(message string, env *environ.Env, goos string) (sentences []string) {
	// The text of EPERM is lowercase only in Go, so the output of a script that the sandbox has restricted does not match.
	if goos == "darwin" && strings.Contains(message, "operation not permitted") {
		sentences = append(sentences, "macOS can deny a program access to Downloads, Documents, Desktop and external or cloud drives. "+
			"The user can allow it under System Settings > Privacy & Security > Files and Folders or Full Disk Access and restart the client, "+
			"or use a directory elsewhere in the home directory.")
	}
	for _, setting := range flagSettings {
		if env.IsFromBundle && strings.Contains(message, setting[0]) {
			sentences = append(sentences, fmt.Sprintf("Instead of %s, use %q under %s.", setting[0], setting[1], settingsPage))
		}
	}
	return sentences
}

// Packages contains the names of one program in the package manager of each system.
type Packages struct{ Debian, Homebrew, WinGet string }

// FormatInstallExample returns an example of a command that installs the program on this system.
func (p Packages) FormatInstallExample() string {
	switch runtime.GOOS {
	case "darwin":
		return "for example with: brew install --cask " + p.Homebrew
	case "windows":
		return "for example with: winget install " + p.WinGet
	}
	return "for example on Debian or Ubuntu with: apt install " + p.Debian
}
