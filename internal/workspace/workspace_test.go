package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/dirtree"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/withhold"
)

// newTestFiles writes tree to a temporary directory, and returns that directory and the Files for it.
// The project is "project", the workspace is "project/out", "docs" is readable, and "project/out/skills" is a skill source.
// The sandbox is disabled, and a Read rule denies *.csv files.
func newTestFiles(t *testing.T, tree fstest.MapFS) (string, *Files) {
	t.Helper()
	root := safefs.ResolveSymlinks(t.TempDir())
	writeTree(t, root, tree)
	settings := &config.Settings{
		StartupConfig: &config.StartupConfig{Env: &environ.Env{}, Home: filepath.Join(root, "home"), Project: filepath.Join(root, "project")},
		Workspace:     filepath.Join(root, "project/out"),
		AllowRead:     []string{filepath.Join(root, "docs")},
	}
	settings.Policy.Paths = policy.PathRules{policy.NewPathRule("Read(*.csv)", root, []string{"*.csv"})}
	rule := withhold.NewRule(&catalog.Snapshot{}, settings, dirtree.NewCache(0))
	return root, New(NewState(settings.StartupConfig, nil, dirtree.NewCache(0)), settings, rule, nil, []string{filepath.Join(root, "project/out/skills")})
}

func writeTree(t *testing.T, dir string, tree fstest.MapFS) {
	t.Helper()
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
}

// pathCase is a test case with either an expected path, relative to the test's root, or a substring of the expected error message.
type pathCase struct{ input, path, message string }

func runPathCases(t *testing.T, root string, findPath func(string) (string, error), cases []pathCase) {
	t.Helper()
	for _, test := range cases {
		path, err := findPath(test.input)
		if test.message == "" && (err != nil || path != filepath.Join(root, test.path)) ||
			test.message != "" && (err == nil || !strings.Contains(err.Error(), test.message)) {
			t.Errorf("%+v: got %q, %v", test, path, err)
		}
	}
}

func TestFindPathResolvesModelInput(t *testing.T) {
	root, files := newTestFiles(t, fstest.MapFS{
		"project/a b.txt": {}, "project/it’s.txt": {}, "project/it’s.csv": {}, "project/both": {},
		"project/out/both": {}, "project/out/result": {}, "docs/guide": {}, "docs/a b.txt": {},
	})
	runPathCases(t, root, files.FindPath, []pathCase{
		{input: ".", path: "project"},
		{input: "result", path: "project/out/result"},
		{input: "a b.txt", path: "project/a b.txt"},
		{input: `"a b.txt"`, path: "project/a b.txt"},
		{input: `a\ b.txt`, path: "project/a b.txt"},
		{input: platformtest.FormatFileURL(root) + "/project/a%20b.txt", path: "project/a b.txt"},
		{input: "file://" + filepath.ToSlash(root) + "/project/a b.txt", path: "project/a b.txt"},
		{input: "IT'S.txt", path: "project/it’s.txt"},
		{input: "guide", path: "docs/guide"},
		{input: "docs/guide", path: "docs/guide"},
		{input: "both", message: "could be"},
		{input: "missing", message: "is not in the workspace or the project"},
		{input: strings.Repeat("a", safefs.MaxPathLength+1), message: "over the limit"},
		// The result must not reveal the name of the hidden file it’s.csv.
		{input: "it's.csv", path: "project/it's.csv"},
	})
}

func TestFindPathForProcessDoesNotSubstituteOutputFile(t *testing.T) {
	root, files := newTestFiles(t, fstest.MapFS{"project/Input": {}, "project/out/Result": {}})
	if safefs.Exists(filepath.Join(root, "project/input")) {
		platformtest.SkipOnWindows(t, "case-sensitive names")
		t.Skip("the file system is case-insensitive")
	}
	findPath := func(input string) (string, error) { return files.FindPathForProcess(input, nil) }
	runPathCases(t, root, findPath, []pathCase{
		{input: filepath.Join(root, "project/input"), path: "project/Input"},
		{input: filepath.Join(root, "project/out/result"), path: "project/out/result"},
	})
}

func TestFindWritePathDeniesProtectedPaths(t *testing.T) {
	root, files := newTestFiles(t, fstest.MapFS{
		"project/out/it’s/old": {},
		"project/out/escape":   {Mode: fs.ModeSymlink, Data: []byte("..")},
		"project/out/.claude":  {Mode: fs.ModeSymlink, Data: []byte("it’s")},
	})
	if platformtest.CanCreateSymlinks(t) {
		runPathCases(t, root, files.FindWritePath, []pathCase{{input: "escape/a.txt", message: "outside the workspace"}})
	}
	aliasMessage := "read it as configuration"
	if platformtest.IsWindows {
		aliasMessage = "a name on Windows cannot"
	}
	runPathCases(t, root, files.FindWritePath, []pathCase{
		{input: "a/b.txt", path: "project/out/a/b.txt"},
		{input: "out/a.txt", path: "project/out/a.txt"},
		{input: "a/.gitignore", path: "project/out/a/.gitignore"},
		{input: "it's/new", path: "project/out/it’s/new"},
		{input: "it's/old", message: "pass that exact path"},
		{input: "../a.txt", message: "outside the workspace"},
		{input: "skills/a/SKILL.md", message: "skill source"},
		{input: "sales.csv", message: "denied by Read(*.csv)"},
		{input: ".gitignore", message: "read it as configuration"},
		{input: ".unknown/a", message: "read it as configuration"},
		{input: ".claude/settings.json", message: "read it as configuration"},
		{input: "a/CLAUDE.md", message: "read it as configuration"},
		{input: "AGENTS.md. ", message: aliasMessage},
		{input: "agents.md:stream", message: aliasMessage},
	})
}

func TestWriteFileCreatesWorkspaceWithGitignore(t *testing.T) {
	root, files := newTestFiles(t, nil)
	_, err := files.WriteFile("a", nil, safefs.WriteOptions{SkipSync: true})
	if err != nil || !isIgnoreAllFile(filepath.Join(root, "project/out/.gitignore")) {
		t.Errorf("got error %v, expected a workspace with a .gitignore", err)
	}
	_, err = files.WriteFile("a", nil, safefs.WriteOptions{SkipSync: true})
	if !errors.Is(err, fs.ErrExist) {
		t.Errorf("the second write returned %v, expected %v", err, fs.ErrExist)
	}
}

func TestWriteFileEnforcesQuota(t *testing.T) {
	const usedBytes = 600 << 10
	for _, test := range []struct {
		name           string
		size, tempSize int
		isAccepted     bool
	}{
		{"new", 300 << 10, 0, true},
		{"new", 500 << 10, 0, false},
		{"new", 300 << 10, 200 << 10, false},
		{"existing", 900 << 10, 0, true},
		{"existing", 1 << 20, 0, false},
	} {
		root, files := newTestFiles(t, fstest.MapFS{
			"project/out/existing": {Data: make([]byte, usedBytes)},
			"temp/file":            {Data: make([]byte, test.tempSize)},
		})
		files.settings.Server = &config.Server{WorkspaceMiB: 1}
		files.TrackTempDir(filepath.Join(root, "temp"))
		_, err := files.WriteFile(test.name, make([]byte, test.size), safefs.WriteOptions{Overwrite: true, SkipSync: true})
		if (err == nil) != test.isAccepted || files.CheckQuota() != nil {
			t.Errorf("%+v: got error %v, with %d free bytes", test, err, files.GetFreeBytes())
		}
	}
}
