package clients

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"skillmcp/internal/environ"
	"skillmcp/internal/text"
)

// getGoRunPathPattern matches an executable that "go run" built in its temporary directory or its build cache.
var getGoRunPathPattern = text.NewLazyRegexp(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)

var errTemporaryExecutable = errors.New("the running executable was built by go run and will be deleted; " +
	"run go install ./cmd/skillmcp, and then use the installed skillmcp")

// FindExecutable returns the absolute path that a client can use to start this program.
// It prefers env.Program without resolving symlinks, because a symlink stays valid after an upgrade.
func FindExecutable(env *environ.Env) (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	if getGoRunPathPattern().MatchString(filepath.ToSlash(executable)) {
		return "", errTemporaryExecutable
	}
	if invokedPath, err := env.LookPath(env.Program); err == nil && isCurrentExecutable(invokedPath) {
		return env.MakeAbsolute(invokedPath)
	}
	return executable, nil
}

func isCurrentExecutable(path string) bool {
	program, _ := os.Executable()
	running, _ := os.Stat(program)
	other, _ := os.Stat(path)
	return os.SameFile(running, other) // SameFile returns false if either Stat call failed.
}

// runsSkillmcp reports whether the entry's command is named skillmcp, or is the current executable under another name.
func (e Entry) runsSkillmcp() bool {
	name := strings.ToLower(e.Command[strings.LastIndexAny(e.Command, `/\`)+1:])
	return strings.TrimSuffix(name, ".exe") == "skillmcp" || filepath.IsAbs(e.Command) && isCurrentExecutable(e.Command)
}
