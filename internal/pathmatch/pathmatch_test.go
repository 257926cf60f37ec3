package pathmatch

import (
	"errors"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"testing/fstest"

	"skillmcp/internal/safefs"
)

func TestUnwrapPathRemovesQuotesAndFileScheme(t *testing.T) {
	for input, expected := range map[string]string{
		`"a b"`: "a b", "`a`\n": "a", "“a”": "a", "'a": "'a", `""`: `""`, "a%20b": "a%20b", "<file:///a>": "/a",
		"file:///a%20b#1": "/a b#1", "FILE://localhost/a": "/a", "file:/a": "/a", "file:///100%": "/100%", "file://host/a": "file://host/a",
	} {
		actual := UnwrapPath(input)
		if actual != expected {
			t.Errorf("UnwrapPath(%q) = %q, expected %q", input, actual, expected)
		}
	}
}

func TestFindInDirMatchesFoldedNames(t *testing.T) {
	files := fstest.MapFS{"a b/it’s": {}, "a\u00a0b/it’s": {}, "a\u00a0b/only": {}, "か\u3099/Ｘ–1": {}}
	readDir := func(dir string) (entries []safefs.Entry, err error) {
		children, err := files.ReadDir(filepath.ToSlash(dir))
		for _, child := range children {
			entries = append(entries, safefs.Entry{Name: child.Name(), IsDir: child.IsDir()})
		}
		return entries, err
	}
	for input, expected := range map[string][]string{
		"a b/it's": {"a b/it’s"}, "a b/only": {"a\u00a0b/only"}, "a\u202fb/it's": {"a b/it’s", "a\u00a0b/it’s"},
		"が/x-1": {"か\u3099/Ｘ–1"}, "ab/only": nil,
	} {
		actual := (&Matcher{ReadDir: readDir, Fold: FoldTypographyAndCase}).FindPathsInDir(".", input)
		if !slices.EqualFunc(actual, expected, func(a, b string) bool { return filepath.ToSlash(a) == b }) {
			t.Errorf("%q matches %q, expected %q", input, actual, expected)
		}
	}
}

func TestMatcherReportsTransientError(t *testing.T) {
	matcher := &Matcher{ReadDir: func(string) ([]safefs.Entry, error) { return nil, syscall.EMFILE }, Fold: FoldTypography}
	matcher.FindPathsInDir(".", "a")
	if !errors.Is(matcher.Err(), syscall.EMFILE) {
		t.Errorf("error %v, expected EMFILE", matcher.Err())
	}
}
