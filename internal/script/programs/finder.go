// Package programs finds the programs that are installed on the host, and the files that they need in a sandbox.
// Start at [Cache.NewFinder] and [Finder.GetIndex].
package programs

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"skillmcp/internal/config"
	"skillmcp/internal/proctree"
	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/text"
)

var systemBinDirs = []string{"/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin"}

// installerBinDirs lists the directories in which installers commonly store interpreters.
// Some clients start the server with a minimal PATH.
var installerBinDirs = strings.Fields(`~/.pyenv/shims ~/.local/share/mise/shims ~/.asdf/shims ~/.rbenv/shims ~/.volta/bin
	~/.nvm/versions/node/*/bin ~/.nodebrew/current/bin ~/.nodenv/shims ~/.local/share/fnm/aliases/default/bin
	~/miniforge3/bin ~/mambaforge/bin ~/miniconda3/bin ~/anaconda3/bin ~/opt/anaconda3/bin
	/opt/conda/bin /opt/miniconda3/bin /opt/anaconda3/bin
	~/.local/bin ~/.local/share/uv/python/cpython-*/bin ~/.bun/bin ~/.deno/bin ~/.cargo/bin ~/.nix-profile/bin /run/current-system/sw/bin
	/opt/homebrew/bin /home/linuxbrew/.linuxbrew/bin /usr/local/bin`)

// Cache contains the results that the finders of one server share. The zero value is ready to use and safe for concurrent use.
type Cache struct {
	// shims maps a shim path and a working directory to a *shimResult, because resolving a shim takes up to 100 ms.
	shims sync.Map

	mu sync.Mutex // guards indexes
	// indexes is keyed by the directories on the PATH, the project and the writable directories.
	indexes map[string]*Index

	systemMu    sync.Mutex // guards systemFiles
	systemFiles *systemFiles
}

// Finder locates the programs that are installed on the host.
type Finder struct {
	settings     *config.Settings
	cache        *Cache
	writableDirs []string
	// isTrusted is true if the finder ignores the programs that a run can write.
	isTrusted bool
	// SearchDirs lists the directories of programs, in order of precedence.
	SearchDirs []string
}

// NewFinder returns a finder that ignores every directory that a run can write. Use it for a program that has more access than the
// model's commands, or that runs outside the sandbox.
func (c *Cache) NewFinder(settings *config.Settings) *Finder {
	f := c.NewUntrustedFinder(settings)
	f.isTrusted = true
	f.SearchDirs = slices.DeleteFunc(f.SearchDirs, f.IsWritable)
	return f
}

// NewUntrustedFinder returns a finder that also searches the writable directories other than the workspace, such as a project's
// virtual environment.
func (c *Cache) NewUntrustedFinder(settings *config.Settings) *Finder {
	f := &Finder{settings: settings, cache: c, writableDirs: listWritableDirs(settings)}
	listDirs := f.listUnixSearchDirs
	if isWindows {
		listDirs = f.listWindowsSearchDirs
	}
	for _, dir := range listDirs(filepath.SplitList(settings.Env.Get("PATH"))) {
		dir = filepath.Clean(dir)
		if filepath.IsAbs(dir) && !slices.Contains(f.SearchDirs, dir) && !safefs.IsWithinDir(settings.Workspace, dir) {
			f.SearchDirs = append(f.SearchDirs, dir)
		}
	}
	return f
}

// listUnixSearchDirs returns pathDirs and the other directories of programs, in order of precedence.
func (f *Finder) listUnixSearchDirs(pathDirs []string) []string {
	var installerDirs []string
	for _, dir := range installerBinDirs {
		dir = config.ExpandHome(dir, f.settings.Home)
		if strings.Contains(dir, "*") {
			dir = selectVersionDir(dir)
		}
		if PathExists(dir) {
			installerDirs = append(installerDirs, dir)
		}
	}
	// If PATH contains only system directories, it does not identify the user's interpreter, so installerDirs takes precedence.
	dirs := slices.Concat(installerDirs, pathDirs, systemBinDirs)
	if slices.ContainsFunc(pathDirs, func(dir string) bool { return !slices.Contains(systemBinDirs, dir) }) {
		dirs = slices.Concat(pathDirs, installerDirs, systemBinDirs)
	}
	return insertDeveloperTools(dirs, f.FindDeveloperDir())
}

// listWritableDirs returns the directories that a run can write, apart from those in the system's temporary directory.
func listWritableDirs(settings *config.Settings) []string {
	workspace := settings.Workspace
	if settings.Mode.HasCallers {
		workspace = filepath.Dir(workspace)
	}
	dirs := append([]string{workspace, settings.GetStateDir()}, settings.AllowWrite...)
	for _, grant := range settings.Grants {
		dirs = append(dirs, grant.Write...)
	}
	return dirs
}

// IsWritable reports whether path, or its resolved path, is in a directory that a run can write.
func (f *Finder) IsWritable(path string) bool {
	return slices.ContainsFunc([]string{path, safefs.ResolveSymlinks(path)}, func(path string) bool {
		return safefs.IsWithinAnyDir(f.writableDirs, path) || slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), tempdir.IsTemporary)
	})
}

var digitsPattern = text.NewLazyRegexp(`\d+`)

// selectVersionDir returns the match of globPattern whose parent directory has the highest version number, or "".
// For nvm, it prefers the versions that match the default alias.
func selectVersionDir(globPattern string) string {
	dirs, _ := filepath.Glob(globPattern)
	if len(dirs) == 0 {
		return ""
	}
	if nvmDir, _, isNVM := strings.Cut(globPattern, "/versions/node/"); isNVM {
		alias := "default"
		for range 3 { // The longest alias chain is default, lts/*, lts/jod.
			if target, err := os.ReadFile(filepath.Join(nvmDir, "alias", alias)); err == nil {
				alias = strings.TrimSpace(string(target))
			}
		}
		versionPrefix := "v" + strings.TrimPrefix(alias, "v") + "."
		isOtherVersion := func(dir string) bool { return !strings.HasPrefix(filepath.Base(filepath.Dir(dir))+".", versionPrefix) }
		if defaultDirs := slices.DeleteFunc(slices.Clone(dirs), isOtherVersion); len(defaultDirs) > 0 {
			dirs = defaultDirs
		}
	}
	return selectHighestVersion(dirs, func(dir string) string { return filepath.Base(filepath.Dir(dir)) })
}

// selectHighestVersion returns the element of dirs for which the result of getName contains the highest version number.
func selectHighestVersion(dirs []string, getName func(dir string) string) string {
	parseVersion := func(dir string) (numbers []int) {
		for _, digits := range digitsPattern().FindAllString(getName(dir), 3) {
			number, _ := strconv.Atoi(digits)
			numbers = append(numbers, number)
		}
		return numbers
	}
	return slices.MaxFunc(dirs, func(a, b string) int { return slices.Compare(parseVersion(a), parseVersion(b)) })
}

// FindProgram returns the path of the first installed program among names, or "". It ignores empty names.
// It returns a batch file only if no other program is installed, because a batch file cannot get arguments.
func (f *Finder) FindProgram(names ...string) (batchFile string) {
	for _, name := range names {
		for _, dir := range f.SearchDirs {
			path := f.findProgramInDir(dir, name)
			if isWindows && proctree.IsBatchFile(path) {
				batchFile = cmp.Or(batchFile, path)
			} else if path != "" {
				return path
			}
		}
	}
	return batchFile
}

// findProgramInDir returns the executable that the program name in dir runs, or "".
func (f *Finder) findProgramInDir(dir, name string) string {
	if name == "" || isXcrunStub(filepath.Join(dir, name)) {
		return ""
	}
	var path string
	if isWindows {
		path = findWindowsExecutable(dir, name)
	} else {
		path, _ = exec.LookPath(filepath.Join(dir, name))
	}
	if path != "" && isShimDir(dir) {
		path = f.resolveShim(path, name)
	}
	if path != "" && f.isTrusted && f.IsWritable(path) {
		return ""
	}
	return path
}

// FindPython returns the path of the default Python interpreter, or "".
func (f *Finder) FindPython() string {
	if isWindows {
		return f.findWindowsPython()
	}
	return f.FindProgram("python3", "python")
}

// GetFamily returns the base name of program without ".exe" and the version suffix, for example "python" for /usr/bin/python3.13.
func GetFamily(program string) string {
	name := strings.TrimSuffix(filepath.Base(program), ".exe")
	if isWindows {
		name = trimExecutableExtension(name)
	}
	return strings.TrimRight(name, "0123456789.")
}

// PathExists reports whether path exists. Unlike [safefs.Exists], it follows symlinks.
func PathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
