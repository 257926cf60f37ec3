package gitignore

import (
	"path/filepath"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/watch"
)

func TestIgnoreFilesApplyInOrderOfPrecedence(t *testing.T) {
	root := catalogtest.CreateDir(t, catalogtest.Files{
		"home/.config/git/ignore":   "*.swp\n*.tmp\n",
		"project/.git/info/exclude": "local.txt\n",
		"project/.gitignore":        "*.log\nbuild/\n!keep.tmp\n",
		"project/web/.gitignore":    "!access.log\n/dist\n",
		"project/build/.gitignore":  "!app.js\n",
	})
	matcher := NewMatcher(catalogtest.LoadSettings(t, catalogtest.NewStartupConfig(root)), &watch.Inputs{})
	for path, expected := range map[string]bool{
		"project/main.go":        false,
		"project/main.swp":       true,
		"project/keep.tmp":       false,
		"project/local.txt":      true,
		"project/web/error.log":  true,
		"project/web/access.log": false,
		"project/web/dist/a.js":  true,
		"project/dist/a.js":      false,
		"project/build/app.js":   true,
		"home/error.log":         false,
	} {
		if actual := matcher.IgnoresFile(filepath.Join(root, path)); actual != expected {
			t.Errorf("IgnoresFile(%s) returned %t, expected %t", path, actual, expected)
		}
	}
	if matcher.IgnoresDir(filepath.Join(root, "home", "build")) {
		t.Error("IgnoresDir returned true for a directory outside the project")
	}
}
