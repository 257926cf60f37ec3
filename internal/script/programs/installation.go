package programs

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

// standardSubdirs lists the directories below an installation prefix that contain programs and their data.
const standardSubdirs = "bin sbin lib lib64 libexec include share etc/fonts"

// layout describes one kind of installation. A prefix has the layout if the glob pattern marker matches in it.
// subpaths lists glob patterns for the parts of the installation. They omit its settings, which may contain credentials.
type layout struct{ marker, subpaths string }

var layouts = []layout{
	{"conda-meta", standardSubdirs + " ssl fonts opt compiler_compat *-conda*-linux-gnu etc/ImageMagick* etc/OpenCL var/cache/fontconfig"},
	{"Cellar", "Cellar opt bin lib share etc/fonts etc/ca-certificates etc/openssl@3"},
	{"pyvenv.cfg", "bin lib lib64 include share pyvenv.cfg"},
	{"lib/python3*", standardSubdirs},
	{"lib/node_modules", standardSubdirs},
	{"lib/ruby", standardSubdirs},
	{"lib/modules", "bin lib conf include jmods release"}, // Java
	{"pkg/tool", "bin src pkg lib VERSION go.env"},        // Go
	{"texmf-dist", "bin texmf* tlpkg"},
}

// systemDirs lists the directories that every sandboxed process can read on Linux.
var systemDirs = strings.Fields(`/bin /sbin /lib /nix/store /gnu/store /usr/bin /usr/sbin /usr/games /usr/lib /usr/libexec /usr/share
	/usr/local/bin /usr/local/sbin /usr/local/games /usr/local/lib /usr/local/libexec /usr/local/share`)

func isSystemPath(path string) bool {
	return runtime.GOOS == "linux" && safefs.IsWithinAnyDir(systemDirs, path)
}

// isDedicatedPrefix reports whether the directories below prefix can be assumed to belong to one installation.
func (f *Finder) isDedicatedPrefix(prefix string) bool {
	return !safefs.IsHomeOrAncestor(prefix, f.settings.Home) && prefix != filepath.Join(f.settings.Home, ".local") && prefix != "/usr"
}

// findInstallation returns the parts of the installation that contains the resolved directory dir, if it has one of layouts
// or is an npm package.
func (f *Finder) findInstallation(dir string) (paths []string) {
	if parent, _, isFromNPM := strings.Cut(dir+"/", "/node_modules/"); isFromNPM {
		return []string{parent + "/node_modules"}
	}
	if installation := findDeveloperInstallation(dir); installation != "" {
		return []string{installation}
	}
	prefix := filepath.Dir(dir)
	if homebrewDir, _, isFromHomebrew := strings.Cut(dir, "/Cellar/"); isFromHomebrew {
		prefix = homebrewDir
	} else if filepath.Base(prefix) == "bin" { // TeX Live has a directory for each platform.
		prefix = filepath.Dir(prefix)
	} else if name := filepath.Base(dir); name != "bin" && name != "sbin" {
		return nil
	}
	index := slices.IndexFunc(layouts, func(l layout) bool { return expandSubpaths(prefix, l.marker) != nil })
	if index < 0 || !f.isDedicatedPrefix(prefix) {
		return nil
	}
	return expandSubpaths(prefix, layouts[index].subpaths)
}

// findOtherInstallation returns the directories that may belong to the programs in the resolved directory dir, which has none of
// layouts. They may also contain the user's files.
func (f *Finder) findOtherInstallation(dir string) []string {
	for _, parent := range []string{"/opt/", "/usr/local/"} {
		if rest, isInParent := strings.CutPrefix(dir, parent); isInParent {
			name, _, _ := strings.Cut(rest, "/")
			// A shared server's host may keep the data of other services beside their programs.
			if f.isDedicatedPrefix(parent+name) && !f.settings.Mode.HidesHost {
				return []string{parent + name}
			}
		}
	}
	if prefix := filepath.Dir(dir); filepath.Base(dir) == "bin" && f.isDedicatedPrefix(prefix) {
		return expandSubpaths(prefix, "bin lib lib64 libexec share")
	}
	return nil
}

// ListInstallationPaths returns the resolved paths outside the system directories that program must read in order to run.
func (f *Finder) ListInstallationPaths(program string) []string {
	resolved := safefs.ResolveSymlinks(program)
	var paths []string
	for _, dir := range slices.Compact([]string{safefs.ResolveSymlinks(filepath.Dir(program)), filepath.Dir(resolved)}) {
		if !isSystemPath(dir) {
			paths = append(paths, f.findInstallation(dir)...)
		}
	}
	if !isSystemPath(resolved) && !safefs.IsWithinAnyDir(paths, resolved) {
		paths = append(paths, resolved)
	}
	return paths
}

// expandSubpaths returns the existing paths in dir that match one of patterns, a space-separated list of glob patterns.
func expandSubpaths(dir, patterns string) (paths []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are constant and valid.
		for _, match := range matches {
			paths = append(paths, filepath.Join(dir, match))
		}
	}
	return paths
}
