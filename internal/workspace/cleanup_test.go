//go:build unix

package workspace

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"skillmcp/internal/safefs"
)

func startTestRun(t *testing.T, files *Files) *ProcessAccess {
	t.Helper()
	access, err := files.PrepareProcessAccess(AccessRequest{CanWrite: true})
	if err != nil {
		t.Fatal(err)
	}
	return access
}

func TestProcessAccessRestrictsExistingPaths(t *testing.T) {
	root, files := newTestFiles(t, fstest.MapFS{"project/.env": {}, "project/out/CLAUDE.md": {}, "project/out/skills/a": {}})
	access := startTestRun(t, files)
	for _, test := range []struct{ actual, expected []string }{
		{access.ReadPaths, []string{root + "/project"}},
		{access.WritePaths, []string{root + "/project/out"}},
		{access.HiddenPaths, []string{root + "/project/.env"}},
		{slices.Sorted(slices.Values(access.ReadOnlyPaths)), []string{root + "/project/out/CLAUDE.md", root + "/project/out/skills"}},
	} {
		if !slices.Equal(test.actual, test.expected) {
			t.Errorf("got %q, expected %q", test.actual, test.expected)
		}
	}
}

func TestFinishRunRenamesNewProtectedPaths(t *testing.T) {
	root, files := newTestFiles(t, fstest.MapFS{"project/out/AGENTS.md": {}, "project/out/unchanged": {}})
	dir := root + "/project/out"
	access := startTestRun(t, files)
	writeTree(t, dir, fstest.MapFS{
		"a/b/result": {Data: []byte("abc")}, ".claude/settings.json": {}, "node_modules/x/CLAUDE.md": {}, "node_modules/x/index.js": {},
	})
	outputs, notes := access.FinishRun()
	if !slices.Equal(outputs, []OutputFile{{dir + "/a/b/result", 3}}) || len(notes) != 2 {
		t.Errorf("FinishRun = %v, %q; expected one output file and two notes", outputs, notes)
	}
	for name, expected := range map[string]bool{
		"AGENTS.md": true, ".claude": false, "claude.disabled/settings.json": true,
		"node_modules/x/CLAUDE.md": false, "node_modules/x/CLAUDE.md.disabled": true,
	} {
		if safefs.Exists(dir+"/"+name) != expected {
			t.Errorf("Exists(%s) = %t", name, !expected)
		}
	}
}

func TestFinishRunDefersRenameUntilLastRun(t *testing.T) {
	root, files := newTestFiles(t, nil)
	first := startTestRun(t, files)
	writeTree(t, root, fstest.MapFS{"project/out/CLAUDE.md": {}})
	second := startTestRun(t, files)
	first.FinishRun()
	if !safefs.Exists(root + "/project/out/CLAUDE.md") {
		t.Error("the file was renamed while the second run was active")
	}
	second.FinishRun()
	if safefs.Exists(root+"/project/out/CLAUDE.md") || len(files.state.runsByDir) != 0 {
		t.Errorf("the file was not renamed after the last run, or runs are still registered: %v", files.state.runsByDir)
	}
}

func TestFinishRunRestoresGitignore(t *testing.T) {
	root, files := newTestFiles(t, nil)
	path := root + "/project/out/.gitignore"
	access := startTestRun(t, files)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	outputs, _ := access.FinishRun()
	if !isIgnoreAllFile(path) || len(outputs) != 0 {
		t.Errorf("outputs = %v, expected none and a restored .gitignore", outputs)
	}
}
