//go:build unix

package safefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"testing/fstest"
)

func newSymlink(target string) *fstest.MapFile {
	return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
}

// newTestScope returns a temporary directory, and a scope whose roots are below it.
func newTestScope(t *testing.T) (string, *Scope) {
	t.Helper()
	dir := ResolveSymlinks(t.TempDir())
	err := os.CopyFS(dir, fstest.MapFS{
		"root/file":              {Data: []byte("root")},
		"root/.env":              {},
		"root/excluded/file":     {},
		"root/excluded/sub/file": {Data: []byte("nested root")},
		"root/absolute-link":     newSymlink(dir + "/root/file"),
		"root/dangling-link":     newSymlink("missing"),
		"root/outside-link":      newSymlink("../root-sibling/file"),
		"root/second-link":       newSymlink("../second"),
		"root/secret-link":       newSymlink(".env"),
		"root/id_rsa":            newSymlink("file"),
		"root-sibling/file":      {},
		"second/file":            {Data: []byte("second")},
		"single":                 {Data: []byte("single")},
	})
	err = errors.Join(err, syscall.Mkfifo(dir+"/root/pipe", 0o644))
	if err != nil {
		t.Fatal(err)
	}
	roots := []string{dir + "/root", dir + "/second", dir + "/single", dir + "/root/excluded/sub"}
	return dir, &Scope{Roots: roots, ExcludedDir: dir + "/root/excluded"}
}

func TestScopeOpensOnlyRegularFilesInRoots(t *testing.T) {
	dir, scope := newTestScope(t)
	for _, test := range []struct {
		path, content string
		err           error
	}{
		{"root/file", "root", nil},
		{"single", "single", nil},
		{"root/absolute-link", "root", nil},
		{"root/second-link/file", "second", nil},
		{"root/excluded/sub/file", "nested root", nil},
		{"root/excluded/file", "", ErrOutsideScope},
		{"root-sibling/file", "", ErrOutsideScope},
		{"root/../root-sibling/file", "", ErrOutsideScope},
		{"root/outside-link", "", ErrOutsideScope},
		{"root/.env", "", ErrSecret},
		{"root/secret-link", "", ErrSecret},
		{"root/id_rsa", "", ErrSecret},
		{"root", "", ErrIsDir},
		{"root/pipe", "", ErrSpecialFile},
		{"root/dangling-link", "", fs.ErrNotExist},
	} {
		data, err := ReadFile(scope, dir+"/"+test.path, 100)
		if string(data) != test.content || !errors.Is(err, test.err) {
			t.Errorf("ReadFile(%s) = %q, %v; expected %q, %v", test.path, data, err, test.content, test.err)
		}
	}
}

func TestScopeListsOnlyEntriesThatCanBeOpened(t *testing.T) {
	dir, scope := newTestScope(t)
	entries, err := scope.ReadDir(filepath.Join(dir, "root"))
	var actual []string
	for _, entry := range entries {
		actual = append(actual, entry.Name+" "+TrimDirPrefix(dir, entry.Path))
	}
	expected := []string{"absolute-link root/file", "file root/file", "second-link second"}
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("ReadDir = %q, %v; expected %q", actual, err, expected)
	}
}

func TestReadFileEnforcesSizeLimit(t *testing.T) {
	for limit, isAccepted := range map[int64]bool{3: false, 4: true} {
		_, err := ReadFile(InlineFS{Path: "a", Content: "four"}, "a", limit)
		if (err == nil) != isAccepted {
			t.Errorf("ReadFile with limit %d returned %v", limit, err)
		}
	}
}

func TestResolveSymlinksKeepsMissingSuffix(t *testing.T) {
	dir, _ := newTestScope(t)
	actual := ResolveSymlinks(dir + "/root/second-link/new/file")
	if expected := dir + "/second/new/file"; actual != expected {
		t.Errorf("ResolveSymlinks = %s, expected %s", actual, expected)
	}
}

func TestIsWithinDirComparesWholeNames(t *testing.T) {
	for _, test := range []struct {
		dir, path string
		expected  bool
	}{
		{"/a", "/a", true},
		{"/a", "/a/b/c", true},
		{"/", "/a", true},
		{"/a", "/ab", false},
		{"/a/b", "/a", false},
		{"", "/a", false},
		{"", "", false},
	} {
		if actual := IsWithinDir(test.dir, test.path); actual != test.expected {
			t.Errorf("IsWithinDir(%q, %q) = %t", test.dir, test.path, actual)
		}
	}
}

func TestListOutermostPathsRemovesNestedAndDuplicatePaths(t *testing.T) {
	actual := ListOutermostPaths([]string{"/b", "/a/b/c", "/a-b", "/a", "/b"})
	if expected := []string{"/a", "/a-b", "/b"}; !slices.Equal(actual, expected) {
		t.Errorf("ListOutermostPaths = %q, expected %q", actual, expected)
	}
}

func TestReadListedDirEqualsReadDirUnlessReplaced(t *testing.T) {
	dir, scope := newTestScope(t)
	info, err := os.Stat(dir + "/root")
	if err != nil {
		t.Fatal(err)
	}
	listed := Entry{Path: dir + "/root", IsDir: true, Info: info}
	expected, _ := scope.ReadDir(listed.Path)
	actual, err := scope.ReadListedDir(listed)
	hasSamePaths := func(a, b Entry) bool { return a.Name == b.Name && a.Path == b.Path }
	if err != nil || len(actual) == 0 || !slices.EqualFunc(actual, expected, hasSamePaths) {
		t.Errorf("the entries are %v, %v; expected %v", actual, err, expected)
	}
	for _, target := range []string{"root-sibling", "moved/pipe", "missing"} {
		_ = os.Rename(listed.Path, dir+"/moved")
		_ = os.Remove(listed.Path)
		if err := os.Symlink(target, listed.Path); err != nil {
			t.Fatal(err)
		}
		if entries, err := scope.ReadListedDir(listed); err == nil {
			t.Errorf("a symlink to %s has the entries %v, expected an error", target, entries)
		}
	}
}

func TestResolveSymlinksHandlesEachFileType(t *testing.T) {
	dir, _ := newTestScope(t)
	for path, expected := range map[string]string{
		"/root/file": "/root/file", "/root/missing/file": "/root/missing/file", "/root/file/below": "/root/file/below",
		"/root/pipe": "/root/pipe", "/root/secret-link": "/root/.env", "/root/dangling-link": "/root/dangling-link",
		"/root/second-link/file": "/second/file", "/root/second-link/missing/file": "/second/missing/file",
	} {
		if actual := ResolveSymlinks(dir + path); actual != dir+expected {
			t.Errorf("%s resolves to %s, expected %s", path, actual, dir+expected)
		}
	}
}
