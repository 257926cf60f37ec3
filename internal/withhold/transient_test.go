//go:build unix

package withhold

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/dirtree"
	"skillmcp/internal/environ"
	"skillmcp/internal/errclass"
	"skillmcp/internal/faulttest"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
)

func TestTransientErrorFailsClosedAndIsNotCached(t *testing.T) {
	root := safefs.ResolveSymlinks(t.TempDir())
	files := map[string]string{".gitmodules": "[submodule]", "tool/SKILL.md": "---\nname: allowed\n---\n", "tool/notes.txt": "notes"}
	for name, content := range files {
		path := filepath.Join(root, name)
		_ = os.Mkdir(filepath.Dir(path), 0o755) // If Mkdir fails, WriteFile returns an error.
		err := os.WriteFile(path, []byte(content), 0o644)
		if err != nil {
			t.Fatal(err)
		}
	}
	settings := &config.Settings{StartupConfig: &config.StartupConfig{Env: environ.Capture()}}
	settings.Policy.Layers = []policy.Layer{{Rules: []policy.Rule{{Access: policy.Deny, Pattern: "payroll"}}}}
	rule := NewRule(&catalog.Snapshot{}, settings, dirtree.NewCache(0))

	faulttest.LimitDescriptors(t, 0, func() {
		for name := range files {
			err := rule.CheckPath(filepath.Join(root, name), false)
			if !errclass.IsTransient(err) {
				t.Errorf("CheckPath(%s) returned %v, expected a transient error", name, err)
			}
		}
		hidden, _ := rule.FindHiddenPaths(root, nil, new(100))
		if !slices.Contains(hidden.Dirs, root) || hidden.TransientError == nil {
			t.Errorf("FindHiddenPaths returned %+v, expected the unreadable root", hidden)
		}
	})
	hidden, _ := rule.FindHiddenPaths(root, nil, new(100))
	if len(hidden.Dirs)+len(hidden.Files) > 0 {
		t.Errorf("after the error FindHiddenPaths returned %+v, expected nothing", hidden)
	}
}
