// Package catalogtest creates the files and the settings for the tests of the catalog and its subpackages.
package catalogtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// Files maps a relative path to the content of a file. Content with the prefix "-> " is the target of a symlink.
type Files map[string]string

// RequireNoError stops the test if err is not nil.
func RequireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WriteFiles creates files below dir, including their parent directories.
func WriteFiles(t *testing.T, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isSymlink := strings.CutPrefix(content, "-> "); isSymlink {
			RequireNoError(t, os.Symlink(target, path))
		} else {
			RequireNoError(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// CreateDir returns the resolved path of a new temporary directory that contains files.
func CreateDir(t *testing.T, files Files) string {
	t.Helper()
	dir := safefs.ResolveSymlinks(t.TempDir())
	WriteFiles(t, dir, files)
	return dir
}

// FormatSkill returns the content of a SKILL.md that declares name.
func FormatSkill(name string) string {
	return "---\nname: " + name + "\ndescription: About " + name + ".\n---\nBody"
}

// NewStartupConfig returns a configuration with the home directory root/home, the project root/project and no environment variables.
func NewStartupConfig(root string) *config.StartupConfig {
	home := filepath.Join(root, "home")
	env := &environ.Env{HomeDir: home, ConfigDir: filepath.Join(home, ".config"), CacheDir: filepath.Join(home, ".cache")}
	return &config.StartupConfig{Env: env, Home: home, Project: filepath.Join(root, "project")}
}

// LoadSettings returns the settings for startup, and stops the test if they are invalid.
func LoadSettings(t *testing.T, startup *config.StartupConfig) *config.Settings {
	t.Helper()
	settings, err := startup.LoadSettings(&watch.Inputs{})
	RequireNoError(t, err)
	return settings
}
