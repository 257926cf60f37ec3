package store

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
)

// newTestStore returns a store whose working directory contains the git repository "kit", and the path of a lock file. PATH is set
// to searchPath in the store's environment. commitFile commits a file to the repository.
func newTestStore(t *testing.T, searchPath string) (s *Store, lockPath string, commitFile func(name, content string)) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		platformtest.SkipOnWine(t, "git, because no Windows build of it is installed")
		t.Skip("git is not installed")
	}
	dir := safefs.ResolveSymlinks(t.TempDir())
	commitFile = func(name, content string) {
		t.Helper()
		options := safefs.WriteOptions{Mode: 0o644, Overwrite: true, SkipSync: true}
		if err := safefs.WritePathAtomic(filepath.Join(dir, "kit", name), []byte(content), 0o755, options); err != nil {
			t.Fatal(err)
		}
		for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"} {
			cmd := exec.CommandContext(t.Context(), "git", strings.Fields(args)...)
			cmd.Dir = filepath.Join(dir, "kit")
			cmd.Env = []string{"HOME=" + dir}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("git %s: %v: %s", args, err, output)
			}
		}
	}
	commitFile("a/SKILL.md", "---\nname: a\ndescription: A test skill.\n---\nBody\n")
	env := &environ.Env{WorkingDir: dir, Variables: []string{
		"PATH=" + searchPath, config.StoreVariable + "=" + filepath.Join(dir, "store"),
		"GIT_OBJECT_DIRECTORY=" + filepath.Join(dir, "missing", "objects"), // git fails unless the store removes this variable
	}}
	s, err := New(&config.Settings{StartupConfig: config.NewStartupConfig(env)})
	if err != nil {
		t.Fatal(err)
	}
	return s, filepath.Join(dir, lockfile.FileName), commitFile
}

func TestAddSourceSearchesConfiguredPathForGit(t *testing.T) {
	s, lockPath, _ := newTestStore(t, t.TempDir())
	err := s.AddSource(t.Context(), lockPath, AddRequest{Spec: "kit"}, func([]Change) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "git is not installed") {
		t.Errorf("got %v, expected an error about git", err)
	}
}

func TestUpdateListsChangedRunnablesAndNeedsApproval(t *testing.T) {
	if testing.Short() {
		t.Skip("the test starts many git processes")
	}
	s, lockPath, commitFile := newTestStore(t, os.Getenv("PATH"))
	var change Change
	recordChange := func(changes []Change) error {
		change = changes[0]
		return nil
	}
	err := s.AddSource(t.Context(), lockPath, AddRequest{Spec: "kit"}, recordChange)
	if err != nil || change.Action != Added || change.Source.From != "./kit" || !change.NeedsApproval {
		t.Fatalf("AddSource: got %+v, %v", change, err)
	}
	for _, test := range []struct {
		addedFile string
		action    Action
		runnables []Runnable
	}{
		{"", Unchanged, nil},
		{"a/data.json", Updated, nil},
		{"a/run.py", Updated, []Runnable{{"script", "a", "a/run.py"}}},
		{"a/notes.md", Updated, nil},
		{"a/options.json", Updated, []Runnable{{"file", "", "a/options.json"}}},
	} {
		if test.addedFile != "" {
			commitFile(test.addedFile, "1")
		}
		err := s.UpdateSources(t.Context(), lockPath, []string{"./kit"}, recordChange)
		if err != nil || change.Action != test.action || !slices.Equal(change.Runnables, test.runnables) ||
			change.NeedsApproval != (test.action == Updated) {
			t.Errorf("%+v: got %+v, %v", test, change, err)
		}
	}
}
