package workspace

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"skillmcp/internal/config"
	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/workspace/statedir"
)

// dataDirName is the name of a data directory, which is the value of CLAUDE_PLUGIN_DATA.
const dataDirName = "data"

var errGrantedState = errors.New("the path is a hidden file of a skill that has a grant, and may contain a credential")

// serverTempDir is the temporary directory of one server. Its path is fixed at startup, and it is created on first use.
type serverTempDir struct {
	path string

	mu       sync.Mutex // guards dir and isClosed
	dir      *tempdir.Dir
	isClosed bool
}

func newServerTempDir(startup *config.StartupConfig) *serverTempDir {
	return &serverTempDir{path: filepath.Join(safefs.ResolveSymlinks(startup.Env.TempDir), tempdir.NewHiddenName())}
}

// ensureExists creates the directory if it does not exist.
func (t *serverTempDir) ensureExists() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.isClosed:
		return errors.New("the server is stopping")
	case t.dir != nil && t.dir.Exists():
		return nil
	case t.dir != nil:
		t.dir.Remove()
	}
	t.dir, err = tempdir.CreateNamed(filepath.Dir(t.path), filepath.Base(t.path))
	if err != nil {
		return fmt.Errorf("a temporary directory could not be created: %w", err)
	}
	return nil
}

// Close deletes the temporary files of the server's runs.
func (s *State) Close() {
	t := s.tempDir
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dir != nil && !t.isClosed {
		t.dir.Remove()
	}
	t.isClosed = true
}

// StateOwner selects the private directories of a run.
type StateOwner struct {
	// HomeName and DataName are the names of the directories that contain the home and the data directory. DataName may be empty.
	HomeName, DataName string
	HasGrant           bool
	// KeepsTempDir is true for a run from the command line, whose server exits after the run.
	KeepsTempDir bool
}

// PrivateDirs contains the directories whose files persist between runs, and that no other program uses. Data may be empty.
type PrivateDirs struct{ Home, Data, Temp string }

// ListPaths returns the directories in d.
func (d PrivateDirs) ListPaths() []string {
	return slices.DeleteFunc([]string{d.Home, d.Data, d.Temp}, func(dir string) bool { return dir == "" })
}

// getCallerTempDir returns the directory that contains the temporary directories of f's caller.
func (f *Files) getCallerTempDir() string {
	name := "user"
	if f.settings.Mode.HasCallers {
		name = filepath.Base(f.settings.Workspace)
	}
	return config.GetCallerTempDir(f.state.tempDir.path, name)
}

// getSharedTempDir returns the directory that is /tmp for the caller's runs without a grant.
func (f *Files) getSharedTempDir() string { return filepath.Join(f.getCallerTempDir(), "tmp") }

// getStateDir returns the directory of the caller's persistent files. On a shared server it is next to the workspace, so that all
// replicas can access it.
func (f *Files) getStateDir() string {
	switch {
	case f.settings.Mode.HasCallers:
		return f.settings.Workspace + config.StateDirSuffix
	case f.state.stateDir == "":
		return f.getCallerTempDir()
	}
	return f.state.stateDir
}

// listPrivateRoots returns the directories that contain all private directories of the caller.
func (f *Files) listPrivateRoots() []string {
	if f.settings.Workspace == "" {
		return nil
	}
	return slices.Compact([]string{f.getStateDir(), f.getCallerTempDir()})
}

// GetPrivateDirs returns the private directories of owner, which may not exist yet.
func (f *Files) GetPrivateDirs(owner StateOwner) PrivateDirs {
	return f.joinPrivateDirs(f.getStateDir(), owner)
}

func (f *Files) joinPrivateDirs(stateDir string, owner StateOwner) PrivateDirs {
	dirs := PrivateDirs{Temp: f.getSharedTempDir()}
	parent := filepath.Join(stateDir, statedir.DefaultGroup)
	tempOwner := "command-line"
	if owner.HasGrant {
		parent = filepath.Join(stateDir, statedir.GrantedGroup)
		tempOwner = owner.HomeName
		dirs.Temp = filepath.Join(f.getCallerTempDir(), fmt.Sprintf("%.5x", sha256.Sum256([]byte(owner.HomeName))))
	}
	dirs.Home = filepath.Join(parent, owner.HomeName, "home")
	if owner.DataName != "" {
		dirs.Data = filepath.Join(parent, owner.DataName, dataDirName)
	}
	if owner.KeepsTempDir {
		dirs.Temp = filepath.Join(parent, tempOwner, "tmp")
	}
	return dirs
}

// CreatePrivateDirs creates and returns the private directories of owner. If the state directory is not writable, they are in the
// server's temporary directory.
func (f *Files) CreatePrivateDirs(owner StateOwner) (dirs PrivateDirs, err error) {
	if err := f.state.tempDir.ensureExists(); err != nil {
		return dirs, err
	}
	for _, stateDir := range []string{f.getStateDir(), f.getCallerTempDir()} {
		dirs = f.joinPrivateDirs(stateDir, owner)
		err = nil
		for _, dir := range dirs.ListPaths() {
			err = cmp.Or(err, os.MkdirAll(dir, 0o700))
		}
		if err == nil || errclass.IsTransient(err) {
			break
		}
	}
	return dirs, err
}

// openPrivateRoot opens dir, an item of listPrivateWritableRoots, and creates it on first use.
func (f *Files) openPrivateRoot(dir string) (*os.Root, error) {
	if err := f.state.tempDir.ensureExists(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// GetServerTempDir returns the directory for the files that the server provides to its runs. It exists after CreatePrivateDirs.
func (f *Files) GetServerTempDir() string { return f.state.tempDir.path }

// CreateTempDir creates a directory that no run and no file tool can access. It is deleted with the server's other temporary files.
func (f *Files) CreateTempDir() (*tempdir.Dir, error) {
	if err := f.state.tempDir.ensureExists(); err != nil {
		return nil, err
	}
	return tempdir.Create(f.state.tempDir.path)
}

// EnsureServerTempDir creates the result of [Files.GetServerTempDir] if it does not exist.
func (f *Files) EnsureServerTempDir() error { return f.state.tempDir.ensureExists() }

// isPrivatePath reports whether the resolved path is in one of the caller's private directories.
func (f *Files) isPrivatePath(path string) bool { return safefs.IsWithinAnyDir(f.private.Roots, path) }

// checkPrivatePath returns an error if the file tools may not read the resolved path, which is in a private directory.
func (f *Files) checkPrivatePath(path string) error {
	if safefs.IsSecretPath(path) {
		return safefs.ErrSecret
	}
	if safefs.IsWithinAnyDir(f.listPrivateWritableRoots(), path) {
		return nil
	}
	if filepath.Dir(path) == f.state.stateDir && filepath.Base(path) != statedir.DefaultGroup && filepath.Base(path) != statedir.GrantedGroup {
		return errors.New("the path belongs to the server, and only the user can read it") // For example, the usage log.
	}
	for _, root := range f.private.Roots {
		if safefs.IsWithinDir(root, path) && strings.Contains(path[len(root):], string(filepath.Separator)+".") {
			return errGrantedState
		}
	}
	return nil
}

// checkPrivateWrite returns an error if the file tools may not write target, a resolved path in root, which is an item of
// listPrivateWritableRoots. Interpreters load code from a home directory and from /tmp, which would bypass the rules for commands.
func (f *Files) checkPrivateWrite(root, target string) error {
	if root == f.getSharedTempDir() {
		if err := f.settings.CheckCommandPermission(); err != nil {
			return fmt.Errorf("the temporary directory is read-only, because %w", err)
		}
	} else if names := strings.Split(safefs.TrimDirPrefix(root, target), string(filepath.Separator)); len(names) < 2 || names[1] != dataDirName {
		return errors.New("only a run can change its home directory; write to the workspace or to CLAUDE_PLUGIN_DATA")
	}
	return f.checkPrivatePath(target)
}

// privateFS is a [safefs.FS] that reads the caller's private directories.
type privateFS struct{ files *Files }

// Open implements [safefs.FS].
func (p privateFS) Open(path string) (*safefs.File, error) {
	file, err := p.files.private.Open(path)
	if err != nil {
		return nil, cmp.Or(p.files.checkPrivatePath(path), err)
	}
	if err := p.files.checkPrivatePath(file.Path); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// ReadDir implements [safefs.FS].
func (p privateFS) ReadDir(path string) ([]safefs.Entry, error) {
	if err := p.files.checkPrivatePath(path); err != nil {
		return nil, err
	}
	entries, err := p.files.private.ReadDir(path)
	return slices.DeleteFunc(entries, func(entry safefs.Entry) bool { return p.files.checkPrivatePath(entry.Path) != nil }), err
}

// listPrivateWritableRoots returns the directories that contain the private directories of the runs without a grant.
func (f *Files) listPrivateWritableRoots() (roots []string) {
	for _, root := range f.private.Roots {
		roots = append(roots, filepath.Join(root, statedir.DefaultGroup))
	}
	if roots == nil {
		return nil
	}
	return append(roots, f.getSharedTempDir())
}

// mapTempPath returns the real path of the clean absolute path, if a run would find path in its private /tmp.
// Otherwise it returns path.
func (f *Files) mapTempPath(path string) string {
	if !safefs.IsWithinDir("/tmp", path) || !f.settings.Sandbox || f.private.Roots == nil || sandbox.ContainsHostTempDir(f.readable.Roots) {
		return path
	}
	// These entries of the host's /tmp are mounted inside the private /tmp.
	name, _, _ := strings.Cut(safefs.TrimDirPrefix("/tmp", path), "/")
	isInEntry := func(root string) bool { return name != "" && safefs.IsWithinDir("/tmp/"+name, root) }
	if slices.ContainsFunc(slices.Concat(f.readable.Roots, f.private.Roots), isInEntry) || !f.state.sandbox.HasNamespaces() {
		return path
	}
	return filepath.Join(f.getSharedTempDir(), safefs.TrimDirPrefix("/tmp", path))
}

// expandPath replaces a leading ~, $TMPDIR or $CLAUDE_PROJECT_DIR in path. Tool descriptions give those variables to the model.
func (f *Files) expandPath(path string) string {
	variable, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	switch variable {
	case "$TMPDIR", "${TMPDIR}":
		return filepath.Join(f.getSharedTempDir(), rest)
	case "$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}":
		return filepath.Join(f.settings.Project, rest)
	}
	return config.ExpandHome(path, f.settings.Home)
}
