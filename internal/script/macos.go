package script

import (
	"path/filepath"
	"runtime"

	"skillmcp/internal/script/programs"
)

// mktempWrapper runs the mktemp of macOS with a template in $TMPDIR. Without a template, that program ignores the variable,
// and uses a directory that the sandbox denies.
const mktempWrapper = `#!/bin/sh
options= prefix=tmp dir=$TMPDIR
run_original() { exec /usr/bin/mktemp "$@"; }
while getopts :dqut:p: option; do
	case $option in
	d | q | u) options="$options -$option" ;;
	t) prefix=$OPTARG ;;
	p) dir=$OPTARG ;;
	*) [ "$*" = --directory ] || run_original "$@"; options=-d; set --; OPTIND=1; break ;;
	esac
done
[ "$OPTIND" -gt $# ] || run_original "$@"
run_original $options "$dir/$prefix.XXXXXXXXXX"
`

// addMacOSSupport adds the support files and variables that the programs of macOS need. It does nothing on other systems.
func (l *launcher) addMacOSSupport(files supportFiles, env map[string]string) {
	if runtime.GOOS != "darwin" {
		return
	}
	files.contents["bin/mktemp"] = mktempWrapper
	env["TMPPREFIX"] = filepath.Join(l.TempDir, "zsh") // for the here-documents of zsh
	// The compilers run without their stubs in /usr/bin, which would set SDKROOT.
	developerDir := l.Finder.FindDeveloperDir()
	for _, name := range []string{"SDKs/MacOSX.sdk", "Platforms/MacOSX.platform/Developer/SDKs/MacOSX.sdk"} {
		if path := filepath.Join(developerDir, name); developerDir != "" && programs.PathExists(path) {
			env["SDKROOT"] = path
		}
	}
}
