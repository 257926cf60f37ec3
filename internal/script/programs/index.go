package programs

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

// maxIndexCount limits the number of cached indexes. A server needs one for each of its two kinds of finder.
const maxIndexCount = 8

// homeDataPatterns lists the glob patterns of the directories in the user's home directory that programs install their parts in.
const homeDataPatterns = `.local/lib/python3*/site-packages Library/Python/3*/lib .local/lib/node_modules .local/share/gem .gem/ruby R/*-library
	go/pkg/mod .cargo/registry .m2/repository .rustup/toolchains .rustup/settings.toml nltk_data .fonts .local/share/fonts .config/fontconfig Library/Fonts
	.cache/puppeteer .cache/ms-playwright Library/Caches/ms-playwright`

// Index lists the installed programs and the files that they need. It must not be modified.
type Index struct {
	// PathDirs is the PATH of a sandboxed process.
	PathDirs []string
	// InstalledPaths lists the resolved files and directories that contain only programs and their data.
	InstalledPaths []string
	// MixedDirs lists the resolved directories that contain programs, and that may also contain files which must be withheld.
	MixedDirs []string
	// WritablePrograms lists the targets of symlinks on the PATH that a run can write.
	WritablePrograms []string
	// SymlinkPaths lists the symlinks outside the system directories through which programs are found.
	SymlinkPaths []string
	// NodeModuleDirs and PythonModuleDirs list the directories of installed packages that the interpreters do not search by default.
	NodeModuleDirs, PythonModuleDirs []string
	// PythonUserBase is the prefix of the packages from pip install --user, or "".
	PythonUserBase string
	Browsers

	inputs safefs.InputVersions
}

// GetIndex returns the index of the programs in f.SearchDirs. It is cached until one of those directories changes.
func (f *Finder) GetIndex() *Index {
	pathDirs := f.listPathDirs()
	key := strings.Join(slices.Concat(pathDirs, []string{"", f.settings.Project}, f.writableDirs), "\x00")
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if index := f.cache.indexes[key]; index != nil && index.inputs.IsCurrent() {
		return index
	}
	if len(f.cache.indexes) == 0 || len(f.cache.indexes) == maxIndexCount {
		f.cache.indexes = map[string]*Index{}
	}
	builder := indexBuilder{Finder: f, Index: &Index{}, isCovered: map[string]bool{}}
	if isWindows {
		builder.addWindowsPrograms(pathDirs)
	} else {
		builder.addPrograms(pathDirs)
	}
	f.cache.indexes[key] = builder.Index
	return builder.Index
}

// indexBuilder contains the state for building one [Index].
type indexBuilder struct {
	*Finder
	*Index
	// isCovered contains the result of addInstallation for each directory.
	isCovered map[string]bool
}

// addPrograms adds the programs in pathDirs, and the packages that are installed elsewhere.
func (b indexBuilder) addPrograms(pathDirs []string) {
	b.inputs.RecordPath("/etc/alternatives")
	listedDirs := map[string]bool{}
	for _, dir := range pathDirs {
		if isWindowsDrive(dir) {
			continue
		}
		b.inputs.RecordPath(dir)
		resolved := safefs.ResolveSymlinks(dir)
		if filepath.Base(resolved) == "bin" {
			b.addNodeModuleDir(filepath.Join(filepath.Dir(resolved), "lib", "node_modules"))
		}
		if !PathExists(dir) {
			continue
		}
		b.PathDirs = append(b.PathDirs, dir)
		b.addSymlinks(dir)
		if !listedDirs[resolved] {
			listedDirs[resolved] = true
			b.addProgramsInDir(resolved)
		}
	}
	b.addModuleDirs()
	b.addHomeData()
	b.addBrowsers()
	// A run could replace a writable path with a symlink to any directory.
	isOmitted := func(path string) bool { return isSystemPath(path) || b.IsWritable(path) }
	b.InstalledPaths = safefs.ListOutermostPaths(slices.DeleteFunc(b.InstalledPaths, isOmitted))
	b.MixedDirs = safefs.ListOutermostPaths(slices.DeleteFunc(b.MixedDirs, isOmitted))
}

// isWindowsDrive reports whether dir is on a drive that WSL mounts. Those programs cannot run in the sandbox, and are slow to list.
func isWindowsDrive(dir string) bool {
	rest, isMounted := strings.CutPrefix(dir, "/mnt/")
	return isMounted && strings.IndexByte(rest, '/') == 1 && PathExists("/run/WSL")
}

// addProgramsInDir adds the executables in the resolved directory dir, and the installations that its symlinks reference.
func (b indexBuilder) addProgramsInDir(dir string) {
	// The owner of a project or the model can create these symlinks, so they give access only to the base of a virtual environment.
	isUntrusted := safefs.IsWithinDir(b.settings.Project, dir) || b.IsWritable(dir)
	isDirCovered := isUntrusted || b.addInstallation(dir)
	for _, entry := range b.inputs.ListDir(dir) {
		isSymlink := entry.Type()&fs.ModeSymlink != 0
		if isDirCovered && !isSymlink {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if isSymlink && isSystemPath(dir) && hasSystemTarget(path) {
			continue
		}
		resolved, err := filepath.EvalSymlinks(path)
		targetDir := filepath.Dir(resolved)
		if err != nil || isSystemPath(resolved) && isSystemPath(dir) || isDirCovered && targetDir == dir || !isExecutableFile(resolved) {
			continue
		}
		b.addSymlinks(path)
		switch {
		case b.IsWritable(resolved):
			b.WritablePrograms = append(b.WritablePrograms, resolved)
		case isUntrusted:
			b.addPythonInstallation(resolved)
		case !b.addInstallation(targetDir):
			b.InstalledPaths = append(b.InstalledPaths, resolved)
		}
	}
}

// addPythonInstallation adds the installation of the resolved executable, if that is a Python interpreter with its standard library.
func (b indexBuilder) addPythonInstallation(executable string) {
	binDir := filepath.Dir(executable)
	if GetFamily(executable) == "python" && expandSubpaths(filepath.Dir(binDir), "lib/python3*/os.py") != nil && !b.IsWritable(binDir) {
		b.InstalledPaths = append(b.InstalledPaths, b.findInstallation(binDir)...)
	}
}

// addInstallation adds the installation that contains the resolved directory dir, and reports whether dir is then readable.
func (b indexBuilder) addInstallation(dir string) bool {
	if isCovered, isKnown := b.isCovered[dir]; isKnown || isSystemPath(dir) {
		return isCovered || !isKnown
	}
	paths := b.findInstallation(dir)
	b.InstalledPaths = append(b.InstalledPaths, paths...)
	if paths == nil {
		paths = b.findOtherInstallation(dir)
		b.MixedDirs = append(b.MixedDirs, paths...)
	}
	b.isCovered[dir] = safefs.IsWithinAnyDir(paths, dir)
	if python := filepath.Join(dir, "python3"); b.isCovered[dir] && PathExists(python) { // A virtual environment needs its base.
		b.addSymlinks(python)
		b.InstalledPaths = append(b.InstalledPaths, b.ListInstallationPaths(python)...)
	}
	return b.isCovered[dir]
}

func (b indexBuilder) addSymlinks(path string) {
	for _, symlink := range safefs.ListTraversedSymlinks(path) {
		if !isSystemPath(symlink) && !safefs.IsWithinDir("/etc", symlink) && !slices.Contains(b.SymlinkPaths, symlink) {
			b.SymlinkPaths = append(b.SymlinkPaths, symlink)
		}
	}
}

// hasSystemTarget reports whether the direct target of the symlink at path is in a system directory.
func hasSystemTarget(path string) bool {
	target, _ := os.Readlink(path)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return isSystemPath(target)
}

func isExecutableFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// addDataDir adds the directory or file at path to b.InstalledPaths, and reports whether it exists.
func (b indexBuilder) addDataDir(path string) bool {
	b.inputs.RecordPath(path)
	resolved := safefs.ResolveSymlinks(path)
	if !filepath.IsAbs(path) || !PathExists(path) || !b.isDedicatedPrefix(resolved) || b.IsWritable(path) {
		return false
	}
	b.addSymlinks(path)
	b.InstalledPaths = append(b.InstalledPaths, resolved)
	return true
}

func (b indexBuilder) addNodeModuleDir(dir string) {
	if !slices.Contains(b.NodeModuleDirs, dir) && b.addDataDir(dir) {
		b.NodeModuleDirs = append(b.NodeModuleDirs, dir)
	}
}

// addModuleDirs adds the package directories of the system and of the server's environment variables.
// Other directories in those variables are omitted, because they contain the user's source code.
func (b indexBuilder) addModuleDirs() {
	for _, dir := range filepath.SplitList(b.settings.Env.Get("NODE_PATH")) {
		if filepath.Base(dir) == "node_modules" {
			b.addNodeModuleDir(dir)
		}
	}
	b.addNodeModuleDir("/usr/share/nodejs")
	for _, dir := range filepath.SplitList(b.settings.Env.Get("PYTHONPATH")) {
		if resolved := safefs.ResolveSymlinks(dir); filepath.IsAbs(dir) && expandSubpaths(dir, "*.dist-info") != nil && b.isDedicatedPrefix(resolved) && !b.IsWritable(dir) {
			b.PythonModuleDirs = append(b.PythonModuleDirs, resolved)
			b.MixedDirs = append(b.MixedDirs, resolved)
		}
	}
}

// addHomeData adds the paths that match homeDataPatterns.
func (b indexBuilder) addHomeData() {
	home := b.settings.Home
	if home == "" {
		return
	}
	for pattern := range strings.FieldsSeq(homeDataPatterns) {
		watchedPath := filepath.Join(home, pattern)
		for strings.Contains(watchedPath[len(home):], "*") {
			watchedPath = filepath.Dir(watchedPath)
		}
		b.inputs.RecordPath(watchedPath)
		for _, path := range expandSubpaths(home, pattern) {
			if b.addDataDir(path) && filepath.Base(path) == "site-packages" {
				b.PythonUserBase = filepath.Join(home, ".local")
			}
		}
	}
	// A macOS framework build has one user base for each Python version.
	if libDir := selectVersionDir(filepath.Join(home, "Library/Python/3*/lib")); libDir != "" {
		b.PythonUserBase = cmp.Or(b.PythonUserBase, filepath.Dir(libDir))
	}
}
