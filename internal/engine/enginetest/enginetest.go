// Package enginetest builds an engine over a temporary directory, for the tests of the engine and the operations.
// Start at [Start].
package enginetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/watch"
)

// The paths of the settings files, relative to [Fixture.Root]. If a fixture contains ServerFile, it runs in shared mode.
const (
	ConfigFile = "home/.config/skillmcp/config.yaml"
	ServerFile = "server.yaml"
)

// Files maps a path relative to [Fixture.Root] to the content of a file.
type Files = catalogtest.Files

// Fixture contains a temporary directory and a server configuration that excludes the bundled skills.
type Fixture struct {
	// Root contains the subdirectories skills, home, project and workspace, which Startup references.
	Root    string
	Startup *config.StartupConfig
	// Engine is nil until [Fixture.StartEngine] is called.
	Engine *engine.Engine

	t       *testing.T
	modTime time.Time // the modification time of the most recently written file
}

// New returns a fixture that contains files and a startup configuration. It does not start an engine.
func New(t *testing.T, files Files) *Fixture {
	t.Helper()
	root := catalogtest.CreateDir(t, Files{"project/.git/HEAD": "", "skills/.keep": ""})
	f := &Fixture{Root: root, t: t, modTime: time.Unix(1e9, 0)}
	f.WriteFiles(files)
	env := &environ.Env{
		WorkingDir: f.GetPath("project"),
		HomeDir:    f.GetPath("home"),
		ConfigDir:  f.GetPath("home/.config"),
		CacheDir:   f.GetPath("home/.cache"),
	}
	flags := config.Options{Skills: []string{f.GetPath("skills")}, Exclude: []string{"bundled"}, Workspace: f.GetPath("workspace")}
	var err error
	f.Startup, err = config.Resolve(env, flags)
	if err == nil && files[ServerFile] != "" {
		err = f.Startup.EnableSharedMode(f.GetPath(ServerFile))
	}
	catalogtest.RequireNoError(t, err)
	return f
}

// Start returns a fixture that contains files, with a running engine that has no watcher.
func Start(t *testing.T, files Files) *Fixture {
	t.Helper()
	return New(t, files).StartEngine(nil)
}

// StartPolling is like [Start], but uses a polling watcher. Call it in a synctest bubble, and sleep for 1 s after a file change.
func StartPolling(t *testing.T, files Files) *Fixture {
	t.Helper()
	return New(t, files).StartEngine(watch.New(t.Context(), true))
}

// StartEngine sets f.Engine, waits for its initial scan, and returns f. watcher may be nil.
func (f *Fixture) StartEngine(watcher *watch.Watcher) *Fixture {
	f.t.Helper()
	var err error
	f.Engine, err = engine.New(f.t.Context(), f.Startup, engine.Options{Watcher: watcher, Sandbox: &sandbox.Runner{}})
	catalogtest.RequireNoError(f.t, err)
	f.t.Cleanup(f.Engine.Close) // Otherwise a cache write could race with the removal of f.Root.
	f.GetView()
	return f
}

// GetView returns the current unrestricted view.
func (f *Fixture) GetView() *engine.View { return f.Engine.GetView(nil) }

// GetPath returns the absolute path of name, which is relative to f.Root.
func (f *Fixture) GetPath(name string) string { return filepath.Join(f.Root, name) }

// WriteFiles creates or overwrites files. It assigns a unique modification time to each file and to the ancestor directories
// of a new file, so that changes are detected on a file system with coarse timestamps.
func (f *Fixture) WriteFiles(files Files) {
	f.t.Helper()
	for name, content := range files {
		_, statErr := os.Stat(f.GetPath(name))
		catalogtest.WriteFiles(f.t, f.Root, Files{name: content})
		f.modTime = f.modTime.Add(time.Second)
		for path := name; path == name || statErr != nil && path != "."; path = filepath.Dir(path) {
			catalogtest.RequireNoError(f.t, os.Chtimes(f.GetPath(path), f.modTime, f.modTime))
		}
	}
}

// CheckOutput asserts that output contains each of fragments. A fragment with the prefix "!" must be absent instead.
// If err is non-nil, "error: " plus its message replaces output, and fragments[0] must start with "error: ".
// In fragments, $ROOT matches f.Root.
func (f *Fixture) CheckOutput(output string, err error, fragments ...string) {
	f.t.Helper()
	if err != nil {
		output = "error: " + err.Error()
		if !strings.HasPrefix(fragments[0], "error: ") {
			f.t.Errorf("unexpected %s", output)
		}
	}
	output = strings.ReplaceAll(platformtest.NormalizePaths(output), filepath.ToSlash(f.Root), "$ROOT")
	for _, fragment := range fragments {
		substring, isForbidden := strings.CutPrefix(fragment, "!")
		if strings.Contains(output, platformtest.NormalizePaths(substring)) == isForbidden {
			f.t.Errorf("the output does not match %q:\n%s", fragment, output)
		}
	}
}

// FormatSkill returns the content of a SKILL.md with the specified name, body and additional frontmatter lines.
func FormatSkill(name, body string, frontmatter ...string) string {
	lines := append([]string{"---", "name: " + name, "description: About " + name + "."}, frontmatter...)
	return strings.Join(append(lines, "---", body), "\n")
}

// NewCaller returns a caller identified by names, and a pointer to the slice to which its audit events are appended.
func NewCaller(names ...string) (*engine.Caller, *[]audit.Event) {
	var events []audit.Event
	return &engine.Caller{Names: names, RecordEvent: func(event audit.Event) { events = append(events, event) }}, &events
}
