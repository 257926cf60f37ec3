package script

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/shell"
)

// typeScript is the placeholder program name for a script that any TypeScript runtime can run.
const typeScript = "TypeScript"

// interpreterByExtension maps a file extension to the interpreter for scripts without a usable shebang line.
var interpreterByExtension = func() map[string]string {
	byExtension := shell.MapExtensions()
	for extension := range strings.FieldsSeq(shell.TypeScriptExtensions) {
		byExtension[extension] = typeScript
	}
	if isWindows {
		byExtension[".cmd"], byExtension[".bat"] = "cmd", "cmd"
	}
	return byExtension
}()

// interpreterByPackageRunner maps a package runner in a shebang line to the interpreter that replaces it.
// Package runners download code, which the sandbox does not allow.
var interpreterByPackageRunner = map[string]string{
	"uv": "python", "uvx": "python", "pipx": "python", "poetry": "python", "npx": "node", "bunx": "node", "pnpm": "node",
}

// fallbackPrograms maps a program family to the program that is used if the requested one is not installed.
var fallbackPrograms = map[string]string{"bash": "sh", "bun": "node", "pwsh": "powershell", "powershell": "pwsh"}

// getExtension returns the extension of filePath in lower case, including the dot.
func getExtension(filePath string) string { return strings.ToLower(path.Ext(filePath)) }

// parseShebang returns the program and the options in the shebang line of source, without a leading env command.
// It returns nil if source has no shebang line.
func parseShebang(source []byte) []string {
	line, _, _ := bytes.Cut(source, []byte("\n"))
	line, hasShebang := bytes.CutPrefix(line, []byte("#!"))
	if !hasShebang {
		return nil
	}
	args := strings.Fields(string(line))
	if len(args) > 0 && path.Base(args[0]) == "env" {
		args = args[1:]
		for len(args) > 0 && (args[0][0] == '-' || strings.Contains(args[0], "=")) {
			args = args[1:]
		}
	}
	return args
}

// selectInterpreter returns the interpreter and its options, based on the shebang line in source or the extension of scriptPath.
// program is "" if neither identifies an interpreter.
func selectInterpreter(scriptPath string, source []byte) (program string, options []string) {
	defaultProgram := interpreterByExtension[getExtension(scriptPath)]
	shebangArgs := parseShebang(source)
	if len(shebangArgs) == 0 {
		return defaultProgram, nil
	}
	switch family := programs.GetFamily(shebangArgs[0]); {
	case interpreterByPackageRunner[family] != "":
		return cmp.Or(defaultProgram, interpreterByPackageRunner[family]), nil
	case defaultProgram == typeScript && family != "deno", family == "tsx", family == "ts-node":
		return typeScript, nil
	case family == "sh": // On macOS sh is bash, and many scripts depend on that.
		return "bash", shebangArgs[1:]
	}
	return shebangArgs[0], shebangArgs[1:]
}

// IsDefaultInterpreter reports whether program is the bare name of the interpreter that the extension of scriptPath selects.
func IsDefaultInterpreter(program, scriptPath string) bool {
	return interpreterByExtension[getExtension(scriptPath)] == programs.GetFamily(program) && filepath.Base(program) == program
}

// isGenericPython reports whether program is python or python3, without a minor version, in any directory.
func isGenericPython(program string) bool {
	return programs.GetFamily(program) == "python" && len(filepath.Base(program)) <= len("python3")
}

// DetectInterpreter returns the name of the interpreter for name, a script in the skill s, or "" if it is unknown.
func DetectInterpreter(s *skill.Skill, name string) string {
	prefix, _, _ := s.ReadFilePrefix(name, maxHeaderBytes)
	program, _ := selectInterpreter(name, skill.NormalizeSource(prefix))
	if isGenericPython(program) {
		return "python"
	}
	return strings.TrimPrefix(filepath.Base(program), ".")
}

// FindInterpreter resolves program, the name or path of an interpreter, to the path of an installed executable.
func (r *Runner) FindInterpreter(settings *config.Settings, program string) (string, error) {
	args, err := (&launcher{Job: &Job{Finder: r.Programs.NewUntrustedFinder(settings)}}).resolveInterpreter(program, nil)
	if err != nil {
		return "", err
	}
	return args[0], nil
}

var errUnknownInterpreter = errors.New("the file has no shebang line and no supported script extension")

// resolveInterpreter returns the absolute path of program, followed by options.
// For TypeScript with tsx and for Deno and Bun scripts, options is replaced. For a PowerShell script, empty options selects defaults.
func (l *launcher) resolveInterpreter(program string, options []string) ([]string, error) {
	var executable string
	setupPython := l.packageSet.SelectScript(l.ScriptPath, l.source)
	switch family, baseName := programs.GetFamily(program), filepath.Base(program); {
	case program == "":
		return nil, errUnknownInterpreter
	case program == typeScript && l.packageSet.FindProgram("tsx") != "": // The tsx command needs a Unix socket, but its loader does not.
		modulesDir := filepath.Dir(filepath.Dir(l.packageSet.FindProgram("tsx")))
		loaderURL := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(modulesDir), "tsx/dist/loader.mjs")}
		executable = l.Finder.FindProgram("node")
		options = []string{"--import", loaderURL.String()}
	case program == typeScript:
		executable = l.Finder.FindProgram("bun", "deno", "tsx", "node")
	case family == "python" && setupPython != "":
		executable = setupPython
	case isGenericPython(program): // The shebang path is ignored, because the packages are installed for the user's Python.
		executable = l.Finder.FindPython()
	default:
		if filepath.IsAbs(program) {
			executable, _ = exec.LookPath(program)
		}
		if executable == "" {
			executable = cmp.Or(l.packageSet.FindSkillProgram(baseName), l.Finder.FindProgram(baseName, fallbackPrograms[family]),
				l.packageSet.FindProgram(baseName))
		}
		if executable == "" && family == "python" {
			executable = l.Finder.FindPython()
		}
	}
	switch family := programs.GetFamily(executable); {
	case executable == "" && program == typeScript:
		return nil, errors.New("TypeScript needs bun, deno or Node.js, and none is installed; the user can install one")
	case executable == "" && isWindows && slices.Contains([]string{"bash", "sh"}, programs.GetFamily(program)):
		return nil, errNoGitBash
	case executable == "":
		return nil, fmt.Errorf("%s was not found on the server's PATH or in a standard installation directory; the user can install it",
			filepath.Base(program))
	case family == "deno" && l.ScriptPath != "": // The sandbox replaces Deno's permission checks.
		options = []string{"run", "--allow-all"}
	case family == "bun" && l.ScriptPath != "": // The project's bunfig.toml could preload the project's code.
		options = []string{"--config=" + os.DevNull}
	case isPowerShell(executable) && len(options) == 0 && (l.ScriptPath != "" || l.commandFile.name != ""):
		options = []string{"-NoProfile", "-NonInteractive", "-File"}
	}
	return append([]string{executable}, options...), nil
}

var (
	relativeImportPattern = newLazyPattern(`(?m)^from \.`)
	modulePathPattern     = newLazyPattern(`^([A-Za-z_]\w*/)+[A-Za-z_]\w*\.py$`)
)

// runModuleCode replaces python -m, which searches the working directory first and could therefore run the project's code.
// Its first two arguments are the package root and the module name.
const runModuleCode = "import sys; sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]; " +
	"import runpy; runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"

// getModuleName returns the Python module name of scriptPath if source contains relative imports, which work only in a module.
// Otherwise it returns "".
func getModuleName(scriptPath string, source []byte) string {
	if !bytes.Contains(source, []byte("from .")) || !relativeImportPattern().Match(source) || !modulePathPattern.MatchString(scriptPath) {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSuffix(scriptPath, ".py"), "/", ".")
}
