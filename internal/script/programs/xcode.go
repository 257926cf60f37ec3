package programs

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

const commandLineToolsDir = "/Library/Developer/CommandLineTools"

// isMacOS is a variable, so that a test can run the search of macOS on another system.
var isMacOS = runtime.GOOS == "darwin"

// xcrunStubs lists the programs in /usr/bin of macOS that the server looks for, and that only start the developer tool of that name.
// Such a stub prints errors in the sandbox, where it cannot write its cache. Without developer tools it opens an installation dialog.
var xcrunStubs = []string{"/usr/bin/git", "/usr/bin/python3", "/usr/bin/pip3"}

// FindDeveloperDir returns the resolved directory of the selected developer tools on macOS, or "".
func (f *Finder) FindDeveloperDir() string {
	if !isMacOS {
		return ""
	}
	return selectDeveloperDir(f.settings.Env.Get("DEVELOPER_DIR"), "/var/db/xcode_select_link", "/Applications/Xcode.app", commandLineToolsDir)
}

// selectDeveloperDir returns the resolved developer directory of the first of candidates that has one, or "".
// A candidate is such a directory or an application bundle.
func selectDeveloperDir(candidates ...string) string {
	for _, candidate := range candidates {
		for _, dir := range []string{candidate, filepath.Join(candidate, "Contents/Developer")} {
			if filepath.IsAbs(dir) && PathExists(filepath.Join(dir, "usr/bin/git")) {
				return safefs.ResolveSymlinks(dir)
			}
		}
	}
	return ""
}

// insertDeveloperTools returns dirs with the programs of developerDir before their stubs in /usr/bin. developerDir may be empty.
func insertDeveloperTools(dirs []string, developerDir string) []string {
	if developerDir == "" {
		return dirs
	}
	return slices.Insert(dirs, max(0, slices.Index(dirs, "/usr/bin")), filepath.Join(developerDir, "usr/bin"))
}

func isXcrunStub(path string) bool {
	return isMacOS && slices.Contains(xcrunStubs, path)
}

// findDeveloperInstallation returns the installation of Xcode or of the Command Line Tools that contains dir, or "".
func findDeveloperInstallation(dir string) string {
	if bundle, _, isInXcode := strings.Cut(dir, ".app/Contents/Developer/"); isInXcode {
		return bundle + ".app"
	}
	if safefs.IsWithinDir(commandLineToolsDir, dir) {
		return commandLineToolsDir
	}
	return ""
}
