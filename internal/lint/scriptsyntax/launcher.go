package scriptsyntax

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/proctree"
	"skillmcp/internal/safefs"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/text"
)

var (
	//go:embed check.py
	pythonChecker string
	//go:embed check.cjs
	nodeChecker string
)

// processTimeout bounds one interpreter process, which takes about a second for a full batch.
const processTimeout = time.Minute

// launcher starts the installed interpreters.
type launcher struct {
	startup   *config.StartupConfig
	getFinder func() *programs.Finder
}

// versionManagerVariable matches the variables with which a version manager's shim selects an interpreter,
// and those that locate the installed programs on Windows.
var versionManagerVariable = text.NewLazyRegexp(`^(HOME|XDG_\w+|(PYENV|NODENV|ASDF|MISE|VOLTA)_\w+|` +
	`(?i:USERPROFILE|(LOCAL)?APPDATA|PROGRAM(FILES|DATA)|SYSTEM(ROOT|DRIVE))|` + programs.GitBashVariable + `)=`)

// newFinder returns a finder that ignores untrustedDirs. A finder runs shims, so it gets only the variables that they need.
func newFinder(cache *programs.Cache, startup *config.StartupConfig, untrustedDirs []string) *programs.Finder {
	pathDirs := slices.DeleteFunc(filepath.SplitList(startup.Env.Get("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || safefs.IsWithinAnyDir(untrustedDirs, safefs.ResolveSymlinks(dir))
	})
	restricted := new(*startup)
	restricted.Env = new(*startup.Env)
	restricted.Env.Variables = []string{"PATH=" + strings.Join(pathDirs, string(filepath.ListSeparator))}
	for _, variable := range startup.Env.Variables {
		if versionManagerVariable().MatchString(variable) {
			restricted.Env.Variables = append(restricted.Env.Variables, variable)
		}
	}
	// A finder ignores the directories that a run can write, also as the target of a symlink or a shim.
	return cache.NewFinder(&config.Settings{StartupConfig: restricted, AllowWrite: untrustedDirs})
}

// runProgram runs the installed program with args and stdin, and returns its combined output. isInstalled is false if it is missing.
// The process inherits no variable, such as NODE_OPTIONS or BASH_ENV, and no working directory from which it could load code.
func (l *launcher) runProgram(ctx context.Context, program string, stdin []byte, args ...string) (output []byte, isInstalled bool, err error) {
	var executable string
	if program == "python" {
		executable = l.getFinder().FindPython()
	} else {
		executable = l.getFinder().FindProgram(program)
	}
	if executable == "" {
		return nil, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, processTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, executable, args...)
	cmd.Dir = filepath.Dir(executable)
	cmd.Env = []string{"LC_ALL=C"}
	// The Python of actions/setup-python finds its shared library only through this variable.
	if libraryDir := filepath.Join(filepath.Dir(cmd.Dir), "lib"); strings.Contains(l.startup.Env.Get("LD_LIBRARY_PATH"), libraryDir) {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraryDir)
	}
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.WaitDelay = time.Second
	var combinedOutput bytes.Buffer
	cmd.Stdout, cmd.Stderr = &combinedOutput, &combinedOutput
	err = proctree.Run(cmd)
	return combinedOutput.Bytes(), true, cmp.Or(ctx.Err(), err)
}

// compileBatch compiles the sources of batch in one process of program, which is "python" or "node".
// If results is shorter than batch, failure is the result for the remaining requests.
func (l *launcher) compileBatch(ctx context.Context, program string, batch []request) (results []Result, failure Result) {
	args := []string{"-I", "-S", "-B", "-c", pythonChecker}
	if program == "node" {
		args = []string{"--no-warnings", "--experimental-vm-modules", "-e", nodeChecker}
	}
	var input bytes.Buffer
	encoder := json.NewEncoder(&input)
	for _, request := range batch {
		_ = encoder.Encode(map[string]string{"source": string(request.source), "dialect": request.key.dialect}) // Strings always encode.
	}
	output, isInstalled, err := l.runProgram(ctx, program, input.Bytes(), args...)
	if !isInstalled {
		return nil, newMissingProgramResult(program)
	}
	for line := range bytes.Lines(output) {
		var result Result
		if line[0] == '{' && json.Unmarshal(line, &result) == nil {
			results = append(results, result)
		}
	}
	cause := fmt.Sprintf("%s returned no result (%v)", program, cmp.Or[any](err, "exit status 0"))
	return results, Result{SkipCause: cause, SkipFix: "install a current version of " + program + ", and run lint again"}
}

func newMissingProgramResult(program string) Result {
	return Result{SkipCause: program + " is not installed outside the project", SkipFix: "install " + program + ", and run lint again"}
}
