package store

import (
	"archive/zip"
	"crypto/sha1"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/watch"
)

// fileMap maps a path to its content. Content that starts with "-> " is the target of a symlink.
type fileMap = map[string]string

// The frontmatter of a skill, and of an internal skill.
const (
	header         = "---\ndescription: Bakes.\n---\n"
	internalHeader = "---\nmetadata: {internal: true}\n---\n"
)

// fixture is a store with one lock file. Its repository "kit" substitutes for team/kit on GitHub and on a GitLab host.
type fixture struct {
	*testing.T
	store         *Store
	dir, lockPath string
	// changes contains the changes of the last command.
	changes []Change
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	if testing.Short() {
		t.Skip("the test starts many git processes")
	}
	if _, err := exec.LookPath("git"); err != nil {
		platformtest.SkipOnWine(t, "git, because no Windows build of it is installed")
		t.Skip("git is not installed")
	}
	return newFixtureWithoutGit(t)
}

func newFixtureWithoutGit(t *testing.T) *fixture {
	t.Parallel()
	dir := safefs.ResolveSymlinks(t.TempDir())
	f := &fixture{T: t, dir: dir, lockPath: filepath.Join(dir, lockfile.FileName)}
	f.useStore("store")
	return f
}

// useStore opens the store in the directory called name. An unused name simulates another machine.
func (f *fixture) useStore(name string) {
	rewriteKey := "url." + filepath.ToSlash(f.dir) + "/.insteadOf"
	env := &environ.Env{WorkingDir: f.dir, Variables: []string{
		"PATH=" + os.Getenv("PATH"), config.StoreVariable + "=" + filepath.Join(f.dir, name), "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=" + rewriteKey, "GIT_CONFIG_VALUE_0=https://github.com/team/",
		"GIT_CONFIG_KEY_1=" + rewriteKey, "GIT_CONFIG_VALUE_1=https://gitlab.example/group/team/",
	}}
	var err error
	f.store, err = New(&config.Settings{StartupConfig: config.NewStartupConfig(env)})
	f.requireNoError(err)
}

func (f *fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) assertError(err error, expected string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		f.Errorf("got the error %v, expected %q", err, expected)
	}
}

// writeFiles writes contents to the subdirectory dir of f.dir.
func (f *fixture) writeFiles(dir string, contents fileMap) {
	for name, content := range contents {
		path := filepath.Join(f.dir, dir, name)
		f.requireNoError(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isSymlink := strings.CutPrefix(content, "-> "); isSymlink && platformtest.CanCreateSymlinks(f) {
			f.requireNoError(os.Symlink(target, path))
		} else { // Without symlinks, git also checks out a file that contains the target.
			f.requireNoError(os.WriteFile(path, []byte(target), 0o644))
		}
	}
}

// commitTree commits contents as the only files of the repository, and tags the commit with tag.
func (f *fixture) commitTree(tag string, contents fileMap) {
	f.Helper()
	paths, _ := filepath.Glob(filepath.Join(f.dir, "kit", "*"))
	for _, path := range paths {
		if filepath.Base(path) != ".git" {
			f.requireNoError(os.RemoveAll(path))
		}
	}
	f.writeFiles("kit", contents)
	f.runGit("init -b main --template=", "add -A")
	for name, content := range contents {
		if target, isSymlink := strings.CutPrefix(content, "-> "); isSymlink && platformtest.IsWindows {
			f.runGit(fmt.Sprintf("update-index --cacheinfo 120000,%x,%s", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(target), target)), name))
		}
	}
	f.runGit("-c user.name=test -c user.email=test@example.com commit -m test", "tag "+tag)
}

// runGit runs git in the repository once for each of commandLines.
func (f *fixture) runGit(commandLines ...string) {
	f.Helper()
	for _, args := range commandLines {
		cmd := exec.CommandContext(f.Context(), "git", strings.Fields(args)...)
		cmd.Dir = filepath.Join(f.dir, "kit")
		cmd.Env = []string{"HOME=" + f.dir}
		if output, err := cmd.CombinedOutput(); err != nil {
			f.Fatalf("git %s: %v: %s", args, err, output)
		}
	}
}

func (f *fixture) approveChanges(changes []Change) error {
	f.changes = changes
	return nil
}

func (f *fixture) addSource(spec, ref string, skills ...string) error {
	return f.store.AddSource(f.Context(), f.lockPath, AddRequest{Spec: spec, Ref: ref, Skills: skills}, f.approveChanges)
}

func (f *fixture) updateSources(names ...string) error {
	return f.store.UpdateSources(f.Context(), f.lockPath, names, f.approveChanges)
}

func (f *fixture) pinSkill(name, ref string) error {
	return f.store.SetRef(f.Context(), f.lockPath, []string{name}, ref, f.approveChanges)
}

func (f *fixture) unpinSkill(name string) error {
	return f.store.UnpinSkills(f.Context(), f.lockPath, []string{name}, f.approveChanges)
}

func (f *fixture) removeSource(name string) error {
	return f.store.RemoveSources(f.Context(), f.lockPath, []string{name}, f.approveChanges)
}

// syncNewStore syncs the lock into an empty store, and returns the errors and the notes of its reports.
func (f *fixture) syncNewStore() (problems string) {
	f.useStore(filepath.Base(f.store.dir) + "-next")
	reports, err := f.store.SyncLocks(f.Context(), []string{f.lockPath})
	f.requireNoError(err)
	for _, report := range reports {
		problems += report.Error + strings.Join(report.Notes, " ")
	}
	return problems
}

func (f *fixture) readLock() lockfile.Lock {
	lock, err := lockfile.Read(f.lockPath, &watch.Inputs{})
	f.requireNoError(err)
	return lock
}

// assertServed checks the sorted, space-separated "name=body" of the skills that the lock serves.
func (f *fixture) assertServed(expected string) {
	f.Helper()
	var skills []string
	for _, source := range f.readLock().Sources {
		for _, e := range f.store.listServedSkills(source) {
			document, err := e.LoadDocument()
			f.requireNoError(err)
			skills = append(skills, e.Name+"="+string(document.Body))
		}
	}
	if actual := strings.Join(sortUnique(skills), " "); actual != expected {
		f.Errorf("the lock serves %q, expected %q", actual, expected)
	}
}

func (f *fixture) joinNotes() (notes string) {
	for _, change := range f.changes {
		notes += strings.Join(change.Notes, "\n")
	}
	return notes
}

// assertNotes checks that the notes of the last command contain each of expected.
func (f *fixture) assertNotes(expected ...string) {
	f.Helper()
	notes := f.joinNotes()
	for _, substring := range expected {
		if !strings.Contains(notes, substring) {
			f.Errorf("the notes %q lack %q", notes, substring)
		}
	}
}

func buildZip(contents fileMap) string {
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for name, content := range contents { // a write to memory cannot fail
		file, _ := archive.Create(name)
		_, _ = file.Write([]byte(content))
	}
	_ = archive.Close()
	return data.String()
}
