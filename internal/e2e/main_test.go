// Package e2e tests the skillmcp executable through its command line and its protocol.
//
// The main helpers are [newTestEnv], which creates an isolated home directory, project and skills directory,
// and [testEnv.connectBare], which starts a server in that environment.
//
// If -short is set and -run is not, only the tests whose names start with TestGolden or TestSmoke run.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	_ "skillmcp/internal/cli" // invalidates the cached test results when the program changes
)

// shortTestPattern matches the tests that run with -short. Their total run time must not exceed a few seconds.
const shortTestPattern = "^Test(Golden|Smoke)"

// repositoryRoot is the path of the repository root, relative to this package's directory (the tests' working directory).
const repositoryRoot = "../../"

// programPath is the path of the executable under test. [runWithProgram] sets it.
var programPath string

// getUninstrumentedProgram builds the program without the race detector, and returns its path.
var getUninstrumentedProgram func() (string, error)

// disableRaceDetector makes e run the program without the race detector, and returns e. It is for tests that repeat one request
// over the public data or a large catalog, which the detector makes several times slower. Other tests make the same requests with the detector.
func (e *testEnv) disableRaceDetector() *testEnv {
	var err error
	e.program, err = getUninstrumentedProgram()
	requireNoError(e, err)
	return e
}

func TestMain(m *testing.M) {
	flag.Parse()
	err := runWithProgram(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runWithProgram builds the program in a temporary directory, unless SKILLMCP_TEST_PROGRAM names it, and runs the tests of m.
// The testing package uses the result of m.Run as the exit code.
func runWithProgram(m *testing.M) error {
	runFlag := flag.Lookup("test.run").Value
	if testing.Short() && runFlag.String() == "" {
		if err := runFlag.Set(shortTestPattern); err != nil {
			return err
		}
	}
	if programPath = os.Getenv("SKILLMCP_TEST_PROGRAM"); programPath != "" {
		getUninstrumentedProgram = func() (string, error) { return programPath, nil }
		m.Run()
		return nil
	}
	dir, err := os.MkdirTemp("", "skillmcp-e2e-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	programPath, err = installProgram(dir, "-race", "-trimpath")
	if err != nil {
		return err
	}
	getUninstrumentedProgram = sync.OnceValues(func() (string, error) { return installProgram(dir+"/uninstrumented", "-trimpath") })
	m.Run()
	return nil
}

// installProgram builds the program into dir, and returns its path. It uses those of flags that the test binary was built with,
// so that both share the build cache, and omits the debug information, which shortens linking.
func installProgram(dir string, flags ...string) (string, error) {
	args := []string{"install", "-ldflags=-w"}
	for _, name := range flags {
		if hasBuildFlag(name) {
			args = append(args, name)
		}
	}
	cmd := exec.Command("go", append(args, repositoryRoot+"cmd/skillmcp")...)
	cmd.Env = append(os.Environ(), "GOBIN="+dir)
	cmd.Stderr = os.Stderr
	path := filepath.Join(dir, selectByOS("skillmcp", "skillmcp", "skillmcp.exe"))
	return path, errors.Join(cmd.Run(), os.Chmod(dir, 0o755)) // some tests run the program as another user
}

// hasBuildFlag reports whether the test binary was built with the boolean flag name, such as "-race".
func hasBuildFlag(name string) bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: name, Value: "true"})
}

// getRepositoryPath returns the absolute path of name, which is relative to the repository's root.
func getRepositoryPath(tb testing.TB, name string) string {
	path, err := filepath.Abs(repositoryRoot + name)
	requireNoError(tb, err)
	return path
}
