//go:build unix

package config

import (
	"strings"
	"testing"

	"skillmcp/internal/errclass"
	"skillmcp/internal/faulttest"
)

func TestTransientReadErrorFailsLoadAndNamesFile(t *testing.T) {
	for _, path := range []string{userFilePath, "home/.codex/config.toml", "home/.claude/plugins/installed_plugins.json"} {
		env := newTestEnv(t, fileMap{path: "\n"})
		faulttest.LimitDescriptors(t, 0, func() {
			_, err := env.tryLoadSettings(Options{})
			if !errclass.IsTransient(err) || !strings.Contains(err.Error(), path) {
				t.Errorf("got the error %v, expected a transient error that names %s", err, path)
			}
		})
	}
}
