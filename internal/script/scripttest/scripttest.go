// Package scripttest provides the fixtures that the tests of packages script and programs share.
package scripttest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
)

// CreateTempDir returns a temporary directory with symlinks resolved.
func CreateTempDir(t *testing.T) string {
	t.Helper()
	return safefs.ResolveSymlinks(t.TempDir())
}

// CreateFile writes content to an executable file at path, creates missing parent directories, and returns path.
func CreateFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

// NewSettings returns the settings of a server with the home directory homeDir, and with pathVariable as its PATH.
func NewSettings(homeDir, pathVariable string) *config.Settings {
	return &config.Settings{
		StartupConfig: &config.StartupConfig{Env: &environ.Env{Variables: []string{"PATH=" + pathVariable}}, Home: homeDir},
		Workspace:     filepath.Join(homeDir, "workspace"), ScriptSeconds: 120, ScriptMiB: 2048,
	}
}
