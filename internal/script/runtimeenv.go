package script

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

// ProgramVariable is the environment variable that contains the path of this program, so that a job can run its extract command.
const ProgramVariable = "SKILLMCP_PROGRAM"

// prepareEnvironment creates the files that the server provides, sets the environment variables, and grants access to the
// job's programs.
func (l *launcher) prepareEnvironment() error {
	l.RunDir = filepath.Join(l.jobDir, "run")
	if err := os.Mkdir(l.RunDir, 0o700); err != nil {
		return err
	}
	l.EphemeralDirs = []string{l.jobDir}
	l.Dir = cmp.Or(l.Dir, l.HomeDir)
	l.createHomeSymlinks()
	l.ReadPaths = slices.Concat(l.ReadPaths, []string{l.jobDir, l.RunDir})
	l.exposeSkillPrograms()
	env := l.buildDefaultEnv()
	if isWindows {
		if err := l.addWindowsVariables(env); err != nil {
			return err
		}
	}
	if program, err := os.Executable(); err == nil {
		env[ProgramVariable] = safefs.ResolveSymlinks(program)
		l.exposePath(env[ProgramVariable])
	}
	if err := errors.Join(l.addSupportFiles(env), l.addPackages(env), l.addAccountFile(), l.startGitSession(env)); err != nil {
		return err
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	for name, value := range l.Variables {
		env[name] = filepath.ToSlash(value)
	}
	for _, variable := range l.ExtraEnv {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	for name, value := range env {
		l.Env = append(l.Env, name+"="+value)
	}
	return nil
}

// buildDefaultEnv returns the default environment variables of a job. The caller omits entries with an empty value.
func (l *launcher) buildDefaultEnv() map[string]string {
	serverEnv := l.Settings.Env
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	env := map[string]string{
		"HOME": l.HomeDir, "TMPDIR": l.TempDir, "PWD": l.Dir, "TZ": serverEnv.Get("TZ"), "SKILLMCP_WORKSPACE": l.Settings.Workspace,
		"USER": userName, "LOGNAME": userName, "SHELL": "/bin/bash", "TERM": "dumb", "NO_COLOR": "1",
		"LANG": locale, "LC_CTYPE": locale, "LC_MESSAGES": "C", // FailureAnalyzer matches English error messages.
		"PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1", "MPLBACKEND": "Agg", "TAR_OPTIONS": "--no-same-owner",
		"NODE_DISABLE_COMPILE_CACHE": "1", "npm_config_logs_max": "0", "npm_config_update_notifier": "false",
		"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0",
		"PATH":           joinPathList(slices.Concat(l.packageSet.ListBinDirs(), []string{l.BinDir, l.getInterpreterDir()}, l.Index.PathDirs)...),
		"NODE_PATH":      joinPathList(append(l.packageSet.ListNodeModuleDirs(), l.Index.NodeModuleDirs...)...),
		"PYTHONPATH":     joinPathList(l.listPythonModuleDirs()...),
		"PYTHONUSERBASE": l.Index.PythonUserBase, "PLAYWRIGHT_BROWSERS_PATH": l.Index.PlaywrightDir,
	}
	serverLocale := cmp.Or(serverEnv.Get("LC_ALL"), serverEnv.Get("LANG"))
	if strings.HasSuffix(strings.ReplaceAll(strings.ToLower(serverLocale), "-", ""), ".utf8") {
		env["LANG"] = serverLocale
	}
	if !l.Network && !l.Unconfined { // By default, package managers retry a failed connection for a minute.
		env["npm_config_fetch_retries"], env["PIP_RETRIES"], env["UV_HTTP_RETRIES"] = "0", "0", "0"
	}
	if !l.Unconfined && !l.Runner.Sandbox.HasNamespaces() { // Java ignores TMPDIR.
		env["JAVA_TOOL_OPTIONS"] = `-Djava.io.tmpdir="` + l.TempDir + `"`
	}
	return env
}

// addPackages makes the packages from install_packages importable where the variables in env do not suffice.
func (l *launcher) addPackages(env map[string]string) error {
	if l.Kind != InjectedCommand && !l.HasGrant {
		for _, dir := range []string{l.OutputDir, l.TempDir} {
			if err := l.packageSet.LinkNodeModules(dir); err != nil {
				slog.Debug("the node_modules symlink was not created", "error", err) // Node.js still finds the packages.
			}
		}
	}
	if l.packageSet.ListPythonInstalls() == nil {
		return nil
	}
	env["PYTHONPATH"] = joinPathList(append([]string{env["PYTHONPATH"]}, l.packageSet.ListPythonPathDirs(l.findPython())...)...)
	env["PYTHONUSERBASE"] = filepath.Join(l.RunDir, "python")
	return l.packageSet.CreateUserBase(env["PYTHONUSERBASE"], l.Index.PythonUserBase)
}

// findPython returns the path of the program that the name python refers to in j.
func (j *Job) findPython() string {
	return cmp.Or(j.packageSet.Setup.FindPython(), j.Finder.FindPython())
}

// getInterpreterDir returns the directory of the script's interpreter if it is not on the server's PATH, and otherwise "".
func (l *launcher) getInterpreterDir() string {
	if dir := filepath.Dir(l.Args[0]); l.source != nil && !slices.Contains(l.Index.PathDirs, dir) {
		return dir
	}
	return ""
}

// listPythonModuleDirs returns the directories from which Python imports the skill's modules and the user's packages.
func (l *launcher) listPythonModuleDirs() []string {
	if l.Skill == nil || l.Kind == InjectedCommand {
		return slices.Clone(l.Index.PythonModuleDirs)
	}
	return append([]string{l.getPackageRoot()}, l.Index.PythonModuleDirs...)
}

// exposeSkillPrograms grants read access to the skill's packages, and to the job's interpreter if the index does not contain it.
func (l *launcher) exposeSkillPrograms() {
	l.SymlinkPaths = slices.Clone(l.Index.SymlinkPaths)
	l.ReadPaths = append(l.ReadPaths, l.packageSet.ListReadPaths()...)
	executables := []string{l.packageSet.Setup.FindPython()}
	isNativeScript := l.ScriptPath != "" && l.source == nil
	if !isNativeScript && !slices.Contains(l.Index.PathDirs, filepath.Dir(l.Args[0])) {
		executables = append(executables, l.Args[0])
	}
	for _, executable := range slices.DeleteFunc(executables, isEmpty) {
		l.SymlinkPaths = append(l.SymlinkPaths, safefs.ListTraversedSymlinks(executable)...)
		for _, path := range l.Finder.ListInstallationPaths(executable) {
			l.exposePath(path)
		}
	}
}

// exposePath grants read access to path, unless the job has access to a directory that contains it.
func (l *launcher) exposePath(path string) {
	if !safefs.IsWithinAnyDir(l.ReadPaths, path) && !l.canWritePath(path) {
		l.ReadPaths = append(l.ReadPaths, path)
	}
}

func isEmpty(value string) bool { return value == "" }

// joinPathList joins the non-empty elements of dirs in the format of the PATH variable.
func joinPathList(dirs ...string) string {
	return strings.Join(slices.DeleteFunc(dirs, isEmpty), string(filepath.ListSeparator))
}
