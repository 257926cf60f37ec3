package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"skillmcp/internal/environ"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// The paths of the settings files, relative to the root of a testEnv.
const (
	managedFilePath = "system/skillmcp/config.yaml"
	userFilePath    = "home/.config/skillmcp/config.yaml"
	projectFilePath = "project/" + ProjectFile
	serverFilePath  = "server/server.yaml"
)

// fileMap maps the relative path of each file to its content.
type fileMap = map[string]string

// testEnv is an environment whose home, project and system directories are in the temporary directory root.
type testEnv struct {
	environ.Env
	t    *testing.T
	root string
	// If isShared is set, resolveConfig enables shared mode with serverFilePath.
	isShared bool
}

func newTestEnv(t *testing.T, files fileMap) *testEnv {
	e := &testEnv{t: t, root: safefs.ResolveSymlinks(t.TempDir())}
	e.Env = environ.Env{
		Variables:  []string{"SKILLMCP_SYSTEM_DIR=" + e.getPath("system")},
		WorkingDir: e.getPath("project"), HomeDir: e.getPath("home"), ConfigDir: e.getPath("home/.config"),
	}
	e.writeFile("project/.git", "")
	for path, content := range files {
		e.writeFile(path, content)
	}
	return e
}

func (e *testEnv) getPath(relativePath string) string { return filepath.Join(e.root, relativePath) }

// writeFile writes content to relativePath. It sets the modification time from the test's clock, which may be fake.
func (e *testEnv) writeFile(relativePath, content string) {
	e.t.Helper()
	path := e.getPath(relativePath)
	requireNoError(e.t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireNoError(e.t, os.WriteFile(path, []byte(content), 0o644))
	requireNoError(e.t, os.Chtimes(path, time.Now(), time.Now()))
}

func (e *testEnv) trustProject() {
	e.t.Helper()
	requireNoError(e.t, NewStartupConfig(&e.Env).TrustProject(e.WorkingDir))
}

func (e *testEnv) resolveConfig(flags Options) *StartupConfig {
	e.t.Helper()
	startup, err := Resolve(&e.Env, flags)
	requireNoError(e.t, err)
	if e.isShared {
		requireNoError(e.t, startup.EnableSharedMode(e.getPath(serverFilePath)))
	}
	return startup
}

// tryLoadSettings loads the settings with a fake clock, which avoids the wait for recently written files.
func (e *testEnv) tryLoadSettings(flags Options) (settings *Settings, err error) {
	e.t.Helper()
	startup := e.resolveConfig(flags)
	synctest.Test(e.t, func(*testing.T) { settings, err = startup.LoadSettings(&watch.Inputs{}) })
	return settings, err
}

func (e *testEnv) loadSettings(flags Options) *Settings {
	e.t.Helper()
	settings, err := e.tryLoadSettings(flags)
	requireNoError(e.t, err)
	return settings
}

// assertLoadError checks that loading the settings fails with a message that contains expected.
func (e *testEnv) assertLoadError(flags Options, expected string) {
	e.t.Helper()
	_, err := e.tryLoadSettings(flags)
	if err == nil || !strings.Contains(err.Error(), expected) {
		e.t.Errorf("got the error %v, expected %s", err, expected)
	}
}

// formatValues formats values as one line, and converts the paths in them to paths relative to e.root.
func (e *testEnv) formatValues(values ...any) string {
	return filepath.ToSlash(strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(values...)), e.root+string(filepath.Separator), ""))
}

func evaluateName(s *Settings, name string) policy.Access {
	return s.Policy.EvaluateSkill(policy.Subject{Name: name}).Access
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T comparable](t *testing.T, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}
