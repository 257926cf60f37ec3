package skill

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

// createTree creates entries in a temporary directory and returns its path. An entry "name -> target" is a symlink.
func createTree(t *testing.T, entries ...string) string {
	t.Helper()
	root := safefs.ResolveSymlinks(t.TempDir())
	for _, entry := range entries {
		name, target, isSymlink := strings.Cut(entry, " -> ")
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if isSymlink {
			platformtest.CreateSymlink(t, target, path)
		} else if err := os.WriteFile(path, []byte("text"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func assertFiles(t *testing.T, s *Skill, limit int, expectedNames string, expectedComplete bool) {
	t.Helper()
	files, isComplete := s.ListFiles(limit)
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	if strings.Join(names, " ") != expectedNames || isComplete != expectedComplete {
		t.Errorf("ListFiles(%d) = %v, %t; expected [%s], %t", limit, names, isComplete, expectedNames, expectedComplete)
	}
}

func TestListFilesHandlesSymlinksAndLimits(t *testing.T) {
	for _, c := range []struct {
		name       string
		entries    []string
		limit      int
		expected   string
		isComplete bool
	}{
		{"breadth-first order", []string{"s/a/b/deep", "s/c/shallow", "s/z"}, 10, "SKILL.md z c/shallow a/b/deep", true},
		{"ignored names", []string{"s/node_modules/a", "s/.DS_Store", "s/..data/a"}, 10, "SKILL.md", true},
		{"file count at the limit", []string{"s/a"}, 2, "SKILL.md a", true},
		{"file count over the limit", []string{"s/a", "s/b"}, 2, "SKILL.md a", false},
		{"directory count at the limit", []string{"s/a/b/x"}, 2, "SKILL.md a/b/x", true},
		{"directory count over the limit", []string{"s/a/b/c/x"}, 2, "SKILL.md", false},
		{"symlink to its own directory", []string{"s/a/x", "s/a/self -> ."}, 10, "SKILL.md a/x", true},
		{"symlink to the parent of the skill", []string{"other", "s/up -> .."}, 10, "SKILL.md", true},
		{"mutual symlinks", []string{"s/a/x", "s/b/y", "s/a/b -> ../b", "s/b/a -> ../a"}, 10, "SKILL.md a/x b/y a/b/y b/a/x", true},
		{"symlink to a sibling of the skill", []string{"common/x", "s/common -> ../common"}, 10, "SKILL.md common/x", true},
		{"unresolvable symlinks", []string{"s/loop -> loop", "s/dangling -> missing"}, 10, "SKILL.md", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := createTree(t, append(c.entries, "s/SKILL.md")...)
			s := &Skill{FS: &safefs.Scope{Roots: []string{root}}, Dir: filepath.Join(root, "s"), Path: filepath.Join(root, "s", MainFile)}
			assertFiles(t, s, c.limit, c.expected, c.isComplete)
		})
	}
}

func TestListFilesHandlesEachLayout(t *testing.T) {
	root := createTree(t, "skills/flat.md", "skills/lowercase/skill.md", "references/a.md", "other/b.md")
	for _, c := range []struct {
		mainFile   string
		isFlat     bool
		expected   string
		isComplete bool
	}{
		{"skills/flat.md", true, "SKILL.md references/a.md", true},
		{"skills/lowercase/skill.md", false, "SKILL.md", true},
		{"skills/deleted/SKILL.md", false, "", false},
	} {
		path := filepath.Join(root, c.mainFile)
		s := &Skill{FS: &safefs.Scope{Roots: []string{root}}, Dir: filepath.Dir(path), Path: path, Flat: c.isFlat}
		assertFiles(t, s, 10, c.expected, c.isComplete)
	}
}
