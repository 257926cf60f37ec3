package programs

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/proctree"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const isWindows = runtime.GOOS == "windows"

// GitBashVariable is the environment variable in which Claude Code's users name the bash.exe of Git for Windows.
const GitBashVariable = "CLAUDE_CODE_GIT_BASH_PATH"

// windowsInstallerDirs lists the directories in which installers for Windows store interpreters, often without adding them to the PATH.
const windowsInstallerDirs = `$USERPROFILE/.pyenv/pyenv-win/shims
	$LOCALAPPDATA/Programs/Python/Python3* $LOCALAPPDATA/Python/pythoncore-3* $ProgramFiles/Python3* $SystemDrive/Python3*
	$LOCALAPPDATA/Microsoft/WindowsApps/PythonSoftwareFoundation.Python.3*
	$USERPROFILE/miniforge3 $USERPROFILE/miniconda3 $USERPROFILE/anaconda3 $LOCALAPPDATA/miniforge3 $LOCALAPPDATA/miniconda3
	$LOCALAPPDATA/anaconda3 $ProgramData/miniforge3 $ProgramData/miniconda3 $ProgramData/anaconda3
	$USERPROFILE/.local/bin $APPDATA/uv/python/cpython-3* $LOCALAPPDATA/Programs/Python/Launcher
	$ProgramFiles/nodejs $APPDATA/npm $USERPROFILE/scoop/shims $USERPROFILE/.bun/bin $USERPROFILE/.deno/bin $USERPROFILE/.cargo/bin
	$ProgramFiles/PowerShell/7 $SystemRoot/System32 $SystemRoot $SystemRoot/System32/WindowsPowerShell/v1.0`

// windowsGitDirs lists the directories of Git for Windows for all users, for one user, and from Scoop.
const windowsGitDirs = `$ProgramFiles/Git $LOCALAPPDATA/Programs/Git $USERPROFILE/scoop/apps/git/current`

// listWindowsSearchDirs returns the directories of programs in order of precedence. As in Git Bash, its utilities precede pathDirs,
// because System32 has other programs called find, sort and bash.
func (f *Finder) listWindowsSearchDirs(pathDirs []string) []string {
	dirs := slices.Concat(pathDirs, f.expandWindowsDirs(windowsInstallerDirs))
	gitDirs := f.expandWindowsDirs(windowsGitDirs)
	for _, dir := range slices.Backward(dirs) {
		if filepath.IsAbs(dir) && slices.Contains([]string{"cmd", "bin"}, strings.ToLower(filepath.Base(dir))) {
			gitDirs = slices.Insert(gitDirs, 0, filepath.Dir(filepath.Clean(dir)))
		}
	}
	if bash := strings.Trim(f.settings.Env.Get(GitBashVariable), `"`); filepath.IsAbs(bash) {
		gitDirs = slices.Insert(gitDirs, 0, strings.TrimSuffix(filepath.Dir(filepath.Dir(bash)), `\usr`))
		dirs = slices.Insert(dirs, 0, filepath.Dir(bash))
	}
	for _, gitDir := range gitDirs {
		// The launcher bin\bash.exe is not used, because it moves Git's directories before those of the job on the PATH.
		if binDir := filepath.Join(gitDir, "usr", "bin"); PathExists(filepath.Join(binDir, "bash.exe")) {
			return slices.Concat([]string{binDir}, dirs, expandSubpaths(gitDir, "cmd mingw64/bin ucrt64/bin clangarm64/bin"))
		}
	}
	return dirs
}

// expandWindowsDirs returns the directory with the highest version for each of patterns, a space-separated list of glob patterns
// that start with a variable. It omits a pattern without a match.
func (f *Finder) expandWindowsDirs(patterns string) (dirs []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		variable, subpath, _ := strings.Cut(pattern[1:], "/")
		parentDir := f.settings.Env.Get(variable) + `\`
		if matches := expandSubpaths(parentDir, cmp.Or(subpath, ".")); matches != nil && filepath.IsAbs(parentDir) {
			dirs = append(dirs, selectHighestVersion(matches, filepath.Base))
		}
	}
	return dirs
}

// isAppAliasDir reports whether dir contains the app execution aliases of the Microsoft Store.
func isAppAliasDir(dir string) bool {
	return strings.HasSuffix(strings.ToLower(filepath.Clean(dir)), `\microsoft\windowsapps`)
}

// findWindowsExecutable returns the path of the program name in dir, or "". It ignores the python that may open the Microsoft Store,
// and the bash that starts WSL. A Python from the Store is found in the subdirectory of its package.
func findWindowsExecutable(dir, name string) string {
	switch family := GetFamily(name); {
	case family == "python" && isAppAliasDir(dir):
		return ""
	case family == "bash" && (isAppAliasDir(dir) || strings.EqualFold(filepath.Base(dir), "System32")):
		return ""
	}
	for _, extension := range executableExtensions {
		path := filepath.Join(dir, trimExecutableExtension(name)+extension)
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

var executableExtensions = []string{".exe", ".com", ".cmd", ".bat"}

func trimExecutableExtension(name string) string {
	if extension := filepath.Ext(name); slices.Contains(executableExtensions, strings.ToLower(extension)) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// findWindowsPython returns the path of the default Python interpreter, or "". The py launcher knows the registered installations.
func (f *Finder) findWindowsPython() string {
	if python := f.FindProgram("python", "python3"); python != "" {
		return python
	}
	if launcher := f.FindProgram("py"); launcher != "" {
		if python := f.resolveShim(launcher, "python"); !f.isTrusted || !f.IsWritable(python) {
			return python
		}
	}
	return ""
}

// addWindowsPrograms is the variant of addPrograms for Windows, where no sandbox needs the files of the programs.
func (b indexBuilder) addWindowsPrograms(pathDirs []string) {
	if python := b.FindPython(); python != "" {
		pythonDir := filepath.Dir(python)
		if !slices.Contains(pathDirs, pythonDir) {
			pathDirs = append(pathDirs, pythonDir)
		}
		// These directories contain pip, and the libraries of conda's packages.
		pathDirs = append(pathDirs, expandSubpaths(pythonDir, "Scripts Library/bin")...)
	}
	for _, dir := range pathDirs {
		b.inputs.RecordPath(dir)
		if PathExists(dir) && !isAppAliasDir(dir) && !slices.Contains(b.PathDirs, dir) {
			b.PathDirs = append(b.PathDirs, dir)
			b.addNodeModuleDir(filepath.Join(dir, "node_modules")) // npm installs global packages beside their commands.
		}
	}
	b.addModuleDirs()
}

// nodeShimPattern matches the script in a batch file that npm generates for the command of a package.
var nodeShimPattern = text.NewLazyRegexp(`(?s)node\.exe".*"%(?:dp0%|~dp0)\\([^"%]+)"\s+%\*`)

// BypassNodeShim returns args without cmd.exe: if args[0] is the batch file of npm or of a package's command, the result runs
// its script with Node.js. Otherwise the result is args.
func (f *Finder) BypassNodeShim(args []string) []string {
	if !isWindows || !proctree.IsBatchFile(args[0]) {
		return args
	}
	dir := filepath.Dir(args[0])
	scriptPath := filepath.Join(dir, "node_modules", "npm", "bin", GetFamily(args[0])+"-cli.js")
	if file, err := safefs.OpenFile(args[0]); err == nil {
		content, _ := file.ReadAll(nil, 16<<10) // A larger file is not a shim.
		if match := nodeShimPattern().FindSubmatch(content); match != nil {
			scriptPath = filepath.Join(dir, string(match[1]))
		}
	}
	node := cmp.Or(f.findProgramInDir(dir, "node"), f.FindProgram("node"))
	if node == "" || !PathExists(scriptPath) {
		return args
	}
	return append([]string{node, scriptPath}, args[1:]...)
}
