package e2e

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
)

// testEnv is an isolated environment for the program: a home directory, a project and a skills directory.
type testEnv struct {
	testing.TB
	root, home, project, skills, workspace string
	system, config                         string // the managed config directory, and the user's config file
	program                                string // if empty, programPath
	// handleRequest returns the response to a server-initiated request. The caller sets the response's ID.
	handleRequest func(message) object
	variables     []string
	// configureCommand, if non-nil, modifies each command before it starts.
	configureCommand func(*exec.Cmd)
}

// files maps a file path to the file's content.
type files map[string]string

// newTestEnv returns an environment whose skills directory contains skills.
func newTestEnv(tb testing.TB, skills files) *testEnv {
	return newTestEnvInDir(tb, tb.TempDir(), skills)
}

// newTestEnvOutsideTmp is like newTestEnv, but uses a directory outside /tmp, where the sandbox hides files by other means.
func newTestEnvOutsideTmp(tb testing.TB, skills files) *testEnv {
	parentDir, err := os.MkdirTemp("/var/tmp", "skillmcp-e2e") //nolint:usetesting // tb.TempDir is in /tmp
	requireNoError(tb, err)
	tb.Cleanup(func() { _ = tempdir.RemoveTree(parentDir) })
	requireNoError(tb, os.Mkdir(parentDir+"/root", 0o755))
	return newTestEnvInDir(tb, parentDir+"/root", skills)
}

func newTestEnvInDir(tb testing.TB, dir string, skills files) *testEnv {
	root, err := filepath.EvalSymlinks(dir)
	requireNoError(tb, err)
	root = filepath.ToSlash(root)
	e := &testEnv{TB: tb, root: root, home: root + "/home", project: root + "/project", skills: root + "/library/skills"}
	e.workspace = e.project + "/skillmcp-out"
	e.system = root + "/etc"
	e.config = e.getConfigDir() + "/config.yaml"
	e.variables = []string{"HOME=" + e.home, "SKILLMCP_SYSTEM_DIR=" + e.system, "GORACE=atexit_sleep_ms=0"}
	for _, dir := range []string{e.home, e.project, e.skills} {
		requireNoError(tb, os.MkdirAll(dir, 0o755))
	}
	if platformtest.IsWindows {
		e.configureForWindows()
	}
	e.writeFiles(e.skills, skills)
	return e
}

// configureForWindows sets the variables that locate the user's directories on Windows. It also enables scripts and commands
// in the managed config, because Windows has no sandbox. A test of the default must delete e.system.
func (e *testEnv) configureForWindows() {
	e.variables = append(e.variables,
		"USERPROFILE="+filepath.FromSlash(e.home),
		"APPDATA="+filepath.Join(e.home, "AppData/Roaming"),
		"LOCALAPPDATA="+filepath.Join(e.home, "AppData/Local"),
		"TEMP="+os.TempDir(),
		"PATH="+os.Getenv("PATH"))
	e.writeFiles(e.system, files{"skillmcp/config.yaml": "sandbox: false\ncommands: true\n"})
}

// getConfigDir returns the directory of the user's skillmcp settings.
func (e *testEnv) getConfigDir() string {
	return e.home + selectByOS("/.config", "/Library/Application Support", "/AppData/Roaming") + "/skillmcp"
}

// getCacheDir returns the directory of the user's skillmcp caches.
func (e *testEnv) getCacheDir() string {
	return e.home + selectByOS("/.cache", "/Library/Caches", "/AppData/Local") + "/skillmcp"
}

// getStateDir returns the directory of the files that runs keep.
func (e *testEnv) getStateDir() string {
	return e.home + selectByOS("/.local/state/skillmcp", "/Library/Application Support/skillmcp-state", "/AppData/Local/skillmcp-state")
}

// selectByOS returns the argument for runtime.GOOS.
func selectByOS[T any](linux, darwin, windows T) T {
	return map[string]T{"linux": linux, "darwin": darwin, "windows": windows}[runtime.GOOS]
}

// getTokenPath returns the path of the file in which an HTTP server stores its generated token.
func (e *testEnv) getTokenPath() string { return e.getConfigDir() + "/token" }

// writeFiles writes each entry of contents to its path relative to dir, creating the parent directories.
// If dir is "", the paths are absolute.
func (e *testEnv) writeFiles(dir string, contents files) {
	for name, content := range contents {
		path := filepath.Join(dir, name)
		requireNoError(e, os.MkdirAll(filepath.Dir(path), 0o755))
		requireNoError(e, os.WriteFile(path, []byte(content), 0o644))
	}
}

// writeFileAtomically writes content to a temporary file and renames it to path.
func (e *testEnv) writeFileAtomically(path, content string) {
	e.writeFiles("", files{path + ".tmp~": content})
	requireNoError(e, safefs.RenamePath(path+".tmp~", path))
}

// writeConfig overwrites the user's config file with yaml.
func (e *testEnv) writeConfig(yaml string) { e.writeFiles("", files{e.config: yaml}) }

func (e *testEnv) createSymlink(target, path string) {
	e.Helper()
	platformtest.CreateSymlink(e, target, path)
}

// replaceSymlink atomically replaces path with a symlink to target.
func (e *testEnv) replaceSymlink(target, path string) {
	e.createSymlink(target, e.root+"/new-link")
	requireNoError(e, os.Rename(e.root+"/new-link", path))
}

func (e *testEnv) readFile(path string) string {
	e.Helper()
	data, err := os.ReadFile(path)
	requireNoError(e, err)
	return string(data)
}

// countPaths returns the number of paths that match the glob pattern.
func (e *testEnv) countPaths(pattern string) int {
	found, err := filepath.Glob(pattern)
	requireNoError(e, err)
	return len(found)
}

// newCommand returns a command that runs the program with args in the project directory.
func (e *testEnv) newCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(e.program, programPath), args...)
	cmd.Dir, cmd.Env = e.project, e.variables
	if e.configureCommand != nil {
		e.configureCommand(cmd)
	}
	return cmd
}

// buildBareArgs returns the argument list command, --bare, --skills e.skills, followed by extra.
func (e *testEnv) buildBareArgs(command string, extra ...string) []string {
	return append([]string{command, "--bare", "--skills", e.skills}, extra...)
}

type commandResult struct {
	stdout, stderr string
	code           int
}

// runProgram runs the program with args, and returns its output and exit code. A nonzero exit code does not fail the test.
func (e *testEnv) runProgram(args ...string) commandResult {
	return e.runCommand(e.newCommand(args...))
}

// runCommand runs cmd and captures its output. It fails the test only if cmd cannot start.
func (e *testEnv) runCommand(cmd *exec.Cmd) commandResult {
	e.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		e.Fatal(err)
	}
	return commandResult{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// requireSuccess runs cmd, expects exit code 0, and returns stdout.
func (e *testEnv) requireSuccess(cmd *exec.Cmd) string {
	e.Helper()
	out := e.runCommand(cmd)
	if out.code != 0 {
		e.Fatalf("%v: exit code %d, expected 0\n%s%s", cmd.Args, out.code, out.stdout, out.stderr)
	}
	return out.stdout
}

// runExpectingSuccess runs the program with args, expects exit code 0, and returns stdout.
func (e *testEnv) runExpectingSuccess(args ...string) string {
	e.Helper()
	return e.requireSuccess(e.newCommand(args...))
}

// runExpectingFailure runs the program with args, expects exit code 1, and returns stdout followed by stderr.
func (e *testEnv) runExpectingFailure(args ...string) string {
	e.Helper()
	out := e.runProgram(args...)
	if out.code != 1 {
		e.Errorf("%v: exit code %d, expected 1\n%s%s", args, out.code, out.stdout, out.stderr)
	}
	return out.stdout + out.stderr
}

// runOnTerminal runs the program on a pseudo-terminal, writes input to the terminal, and returns the terminal's output.
// args contains the program's arguments in shell syntax.
func (e *testEnv) runOnTerminal(args, input string) string {
	e.Helper()
	if runtime.GOOS != "linux" {
		skipTest(e, "the script command of util-linux is unavailable", "Run the tests on Linux.")
	}
	cmd := exec.Command(requireProgram(e, "script"), "-qec", programPath+" "+args, "/dev/null")
	cmd.Dir = e.project
	cmd.Env = e.variables
	cmd.Stdin = strings.NewReader(input)
	return e.runCommand(cmd).stdout
}

func (e *testEnv) runGit(dir string, args ...string) {
	e.Helper()
	cmd := exec.Command(requireProgram(e, "git"), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, e.variables
	e.requireSuccess(cmd)
}

// commitFiles writes contents to dir and commits all changes. It creates the repository if necessary.
func (e *testEnv) commitFiles(dir string, contents files) {
	e.Helper()
	if _, err := os.Stat(dir + "/.git"); err != nil {
		requireNoError(e, os.MkdirAll(dir, 0o755))
		e.runGit(dir, "init", "-q", "-b", "main")
	}
	e.writeFiles(dir, contents)
	e.runGit(dir, "add", "-A")
	e.runGit(dir, "commit", "-q", "--allow-empty", "-m", "Change")
}
