package withhold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/dirtree"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
)

// newTestRule writes files to a temporary directory, and returns that directory and a rule for it. The rule
// denies *.csv files and the skill "payroll", and requires approval for the skill "deploy".
func newTestRule(t *testing.T, files fstest.MapFS) (string, *Rule) {
	t.Helper()
	root := safefs.ResolveSymlinks(t.TempDir())
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	startup := &config.StartupConfig{Env: &environ.Env{ConfigDir: filepath.Join(root, "config")}, Project: root}
	settings := &config.Settings{StartupConfig: startup, Workspace: filepath.Join(root, "output")}
	settings.Policy.Paths = policy.PathRules{policy.NewPathRule("Read(*.csv)", root, []string{"*.csv"})}
	settings.Policy.Layers = []policy.Layer{{Rules: []policy.Rule{
		{Access: policy.Deny, Pattern: "payroll", Location: "config.yaml:1"},
		{Access: policy.Ask, Pattern: "deploy", Location: "config.yaml:2"},
	}}}
	return root, NewRule(&catalog.Snapshot{}, settings, dirtree.NewCache(0))
}

func newSkillFile(name string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte("---\nname: " + name + "\ndescription: A test skill.\n---\n")}
}

func newSampleTree() fstest.MapFS {
	return fstest.MapFS{
		".env": {}, ".git/config": {}, ".ssh/a.csv": {}, "notes.txt": {}, "sales.csv": {},
		"bare/HEAD": {}, "bare/objects/a": {}, "bare/refs/a": {},
		"config/skillmcp/config.yaml": {}, "config/skillmcp/notes.md": {},
		".gitmodules":           {Data: []byte("url = https://user:password@example.com/a")},
		"sub/.gitmodules":       {Data: []byte("url = https://example.com/a")},
		"hr/SKILL.md":           newSkillFile("payroll"),
		"hr/data.txt":           {},
		"deploy/SKILL.md":       newSkillFile("deploy"),
		"deploy/data.txt":       {},
		"output/draft/SKILL.md": newSkillFile("payroll"),
		"csv-link":              {Mode: fs.ModeSymlink, Data: []byte("sales.csv")},
		"link.csv":              {Mode: fs.ModeSymlink, Data: []byte("notes.txt")},
	}
}

func TestGuardedFSExplainsHiddenPaths(t *testing.T) {
	root, rule := newTestRule(t, newSampleTree())
	guarded := rule.GuardFS(&safefs.Scope{Roots: []string{root}})
	// If expected is empty, the file must be readable.
	for name, expected := range map[string]string{
		"notes.txt":                   "",
		"sub/.gitmodules":             "",
		"config/skillmcp/notes.md":    "",
		"deploy/data.txt":             "",
		"output/draft/SKILL.md":       "",
		".env":                        safefs.ErrSecret.Error(),
		".git/config":                 safefs.ErrSecret.Error(),
		".ssh/a.csv":                  safefs.ErrSecret.Error(),
		"bare/objects/a":              safefs.ErrSecret.Error(),
		".gitmodules":                 errCredentialURL.Error(),
		"config/skillmcp/config.yaml": errSettings.Error(),
		"sales.csv":                   "denied by Read(*.csv)",
		"missing.csv":                 "denied by Read(*.csv)",
		"csv-link":                    "denied by Read(*.csv)",
		"link.csv":                    "denied by Read(*.csv)",
		"hr/data.txt":                 "not allowed by config.yaml:1",
		"deploy/SKILL.md":             errNeedsApproval.Error(),
	} {
		if strings.Contains(name, "link") && !platformtest.CanCreateSymlinks(t) {
			continue
		}
		_, err := safefs.ReadFile(guarded, filepath.Join(root, name), 100)
		if (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got error %v, expected %q", name, err, expected)
		}
	}
}

func TestGuardedFSOmitsHiddenEntries(t *testing.T) {
	root, rule := newTestRule(t, newSampleTree())
	for dir, expected := range map[string][]string{
		".":      {"config", "deploy", "notes.txt", "output", "sub"},
		"deploy": {"SKILL.md", "data.txt"},
	} {
		entries, err := rule.GuardFS(&safefs.Scope{Roots: []string{root}}).ReadDir(filepath.Join(root, dir))
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
		if err != nil || !slices.Equal(names, expected) {
			t.Errorf("ReadDir(%s) = %q, %v; expected %q", dir, names, err, expected)
		}
	}
}

func TestApprovalDoesNotOverrideDenial(t *testing.T) {
	root, rule := newTestRule(t, newSampleTree())
	for name, isReadable := range map[string]bool{"deploy/SKILL.md": true, "hr/SKILL.md": false} {
		path := filepath.Join(root, name)
		if err := rule.WithApproval(path).CheckPath(path, false); (err == nil) != isReadable {
			t.Errorf("%s: got error %v after approval", name, err)
		}
	}
}

func TestSharedServerReportsDeniedSkillAsMissing(t *testing.T) {
	root, rule := newTestRule(t, newSampleTree())
	rule.settings.Mode.HidesHost = true
	if err := rule.CheckPath(filepath.Join(root, "hr/data.txt"), false); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, expected %v", err, fs.ErrNotExist)
	}
}

func assertPaths(t *testing.T, root string, paths []string, expected ...string) {
	t.Helper()
	var names []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		names = append(names, filepath.ToSlash(safefs.TrimDirPrefix(root, path)))
	}
	if !slices.Equal(names, expected) {
		t.Errorf("got %q, expected %q", names, expected)
	}
}

func TestFindHiddenPathsClassifiesResults(t *testing.T) {
	root, rule := newTestRule(t, newSampleTree())
	hidden, _ := rule.FindHiddenPaths(root, nil, new(100))
	assertPaths(t, root, hidden.Files, ".env", ".gitmodules", "config/skillmcp/config.yaml", "deploy/SKILL.md", "sales.csv")
	assertPaths(t, root, hidden.Dirs, ".ssh", "bare", "hr")
	assertPaths(t, root, hidden.ByContent, ".gitmodules", "bare", "deploy/SKILL.md", "hr")
	assertPaths(t, root, hidden.GitEntries, ".git")
	if platformtest.CanCreateSymlinks(t) {
		assertPaths(t, root, hidden.SymlinkTargets, "notes.txt")
	}
}

func TestFindHiddenPathsSubtractsReadDirsFromBudget(t *testing.T) {
	// The levels of this tree contain 1, 2 and 3 directories.
	root, rule := newTestRule(t, fstest.MapFS{"a/1/.env": {}, "a/2/.env": {}, "b/3/.env": {}})
	time.Sleep(30 * time.Millisecond) // Only listings with a stable version are cached.
	for _, test := range []struct {
		skipped                      string
		budget, remaining, fileCount int
	}{
		{"", 0, 0, 0},
		{"", 2, 1, 0},
		{"", 4, 1, 0},
		{"", 5, 2, 0},
		{"a", 6, 3, 1},
		{"", 6, 0, 3},
		{"", 10, 4, 3},
	} {
		budget := test.budget
		hidden, isComplete := rule.FindHiddenPaths(root, map[string]bool{filepath.Join(root, test.skipped): true}, &budget)
		if budget != test.remaining || len(hidden.Files) != test.fileCount || isComplete != (test.fileCount > 0) {
			t.Errorf("%+v: budget = %d, files = %q, isComplete = %t", test, budget, hidden.Files, isComplete)
		}
	}
}

func TestListingCacheDetectsNewFile(t *testing.T) {
	root, rule := newTestRule(t, fstest.MapFS{"a/.env": {}})
	time.Sleep(30 * time.Millisecond) // Only listings with a stable version are cached.
	rule.FindHiddenPaths(root, nil, new(100))
	if err := os.WriteFile(filepath.Join(root, "a/id_rsa"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	hidden, _ := rule.FindHiddenPaths(root, nil, new(100))
	assertPaths(t, root, hidden.Files, "a/.env", "a/id_rsa")
}
