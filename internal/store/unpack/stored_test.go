package unpack

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestPlanStoredFilesCopiesLinkTargets(t *testing.T) {
	files := map[string]File{"a.md": {Kind: Regular}, "dir/b.md": {Kind: Regular}, ".env": {Kind: Regular}}
	for name, target := range map[string]string{
		"file": "a.md", "alias": "dir", "chain": "alias/b.md", "dir/up": "../a.md", "cycle": "cycle", "missing": "none", "secret": ".env",
	} {
		files[name] = File{Symlink, HashLinkTarget(target), target}
	}
	actual, notes, err := PlanStoredFiles(files)
	expected := map[string]string{
		"a.md": "a.md", "dir/b.md": "dir/b.md", ".env": ".env",
		"file": "a.md", "alias/b.md": "dir/b.md", "alias/up": "a.md", "chain": "dir/b.md", "dir/up": "a.md",
	}
	if err != nil || !maps.Equal(actual, expected) || strings.Count(strings.Join(notes, " "), "was skipped") != 3 {
		t.Errorf("got %v, %q and %v, expected %v and 3 skipped symlinks", actual, notes, err, expected)
	}
}

func TestUnstorableWindowsNamesAreFound(t *testing.T) {
	storable := []string{"a/SKILL.md", "Docs/a", "notes~", "a/~b"}
	expected := []string{"SCRIPT~1/a.py", "a/skill.md", "aux/a", "b/10:30.md", "docs/b"}
	if actual := slices.Sorted(maps.Keys(findUnstorableWindowsNames(slices.Concat(expected, storable)))); !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
