package programs

import (
	"context"
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/errclass"
	"skillmcp/internal/proctree"
)

// shimRetryInterval is the minimum interval between two attempts to resolve a shim that has no installed version.
const shimRetryInterval = 30 * time.Second

// printExecutableArgs maps an interpreter to the arguments that cause it to print the path of its executable.
var printExecutableArgs = map[string][]string{
	"python": {"-I", "-X", "utf8", "-c", "import sys; print(sys.executable)"},
	"node":   {"-p", "process.execPath"},
	"bun":    {"-p", "process.execPath"},
	"ruby":   {"-e", "puts RbConfig.ruby"},
	"perl":   {"-e", "print $^X"},
}

// shimResult memoizes the target of one shim.
type shimResult struct {
	getTarget func() string
	startTime time.Time
}

// isShimDir reports whether dir contains the shims of a version manager.
func isShimDir(dir string) bool {
	if isWindows { // The shims of other managers are executables that need no home directory.
		return filepath.Base(dir) == "shims" && filepath.Base(filepath.Dir(dir)) == "pyenv-win"
	}
	return filepath.Base(dir) == "shims" || filepath.Base(filepath.Dir(dir)) == ".volta"
}

// listPathDirs returns f.SearchDirs, with each shim directory replaced by the directories of the interpreters that it selects.
func (f *Finder) listPathDirs() (dirs []string) {
	addDir := func(dir string) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range f.SearchDirs {
		if !isShimDir(dir) {
			addDir(dir)
			continue
		}
		for _, name := range []string{"python3", "node", "bun", "ruby", "perl"} {
			if path := f.findProgramInDir(dir, name); path != "" && !slices.Contains(systemBinDirs, filepath.Dir(path)) {
				addDir(filepath.Dir(path))
			}
		}
	}
	return dirs
}

// resolveShim returns the executable that the version manager's shim at shimPath runs for the program name, or "".
// The shim cannot run in the sandbox, because the version manager needs the user's home directory.
func (f *Finder) resolveShim(shimPath, name string) string {
	args := printExecutableArgs[GetFamily(name)]
	if args == nil || f.IsWritable(shimPath) {
		return ""
	}
	// Project files select the version. Some version managers also execute them, so the model must not be able to write them.
	dir := f.settings.Home
	if f.settings.ProjectCanRelax && !f.IsWritable(f.settings.Project) {
		dir = f.settings.Project
	}
	key := [2]string{shimPath, dir}
	cached, _ := f.cache.shims.LoadOrStore(key, &shimResult{startTime: time.Now(), getTarget: sync.OnceValue(func() string {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, shimPath, args...)
		// The py launcher would install Python if it is missing, and Python would print the path in the system's code page.
		cmd.Env = f.settings.Env.ListVariables("PWD="+dir, "PYTHON_MANAGER_AUTOMATIC_INSTALL=0", "PYTHONUTF8=1")
		if isWindows && proctree.IsBatchFile(shimPath) { // A batch file gets no arguments, so Python reads the code from stdin.
			cmd.Args, cmd.Stdin = cmd.Args[:1], strings.NewReader(args[len(args)-1])
		}
		cmd.Dir = dir
		cmd.WaitDelay = time.Second
		output, err := proctree.ReadOutput(cmd) // A shim without an installed version prints nothing.
		if errclass.IsTransient(err) {
			f.cache.shims.Delete(key)
		}
		return strings.TrimSpace(string(output))
	})})
	result := cached.(*shimResult)
	path := result.getTarget()
	if PathExists(path) {
		return path
	}
	slog.Debug("shim resolution failed", "path", shimPath)
	if path != "" || time.Since(result.startTime) > shimRetryInterval { // If path is set, that version was uninstalled.
		f.cache.shims.Delete(key)
	}
	return ""
}
