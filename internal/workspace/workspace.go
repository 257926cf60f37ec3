// Package workspace controls which paths the file tools and scripts may read and write, and performs the file
// operations. Start at [Files] and [Files.PrepareProcessAccess].
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/withhold"
)

// Files is the set of paths that tools may use. It is a [safefs.FS] that applies the withholding rule.
// If a path is outside that set, the error message lists the readable directories.
type Files struct {
	state    *State
	settings *config.Settings
	rule     *withhold.Rule
	readable safefs.Scope
	// private contains the caller's private directories, to which checkPrivatePath applies instead of rule.
	private safefs.Scope
	// skillRoots and sources are read-only. A source may not exist yet.
	skillRoots, sources []string
}

// New returns the [Files] of a server.
// sources contains its skill sources, and skillRoots contains the directories that its skills may read.
func New(state *State, settings *config.Settings, rule *withhold.Rule, skillRoots, sources []string) *Files {
	f := &Files{state: state, settings: settings, rule: rule, skillRoots: skillRoots, sources: sources}
	for _, dir := range f.ListReadableDirs() {
		f.readable.Roots = append(f.readable.Roots, dir.Path)
	}
	f.readable.Roots = append(f.readable.Roots, skillRoots...)
	f.private.Roots = f.listPrivateRoots()
	return f
}

// WithSettings returns a copy of f that uses settings.
func (f *Files) WithSettings(settings *config.Settings) *Files {
	return New(f.state, settings, f.rule, f.skillRoots, f.sources)
}

// ReadableDir is a directory that tools may read. Role is its description for the user or the model.
type ReadableDir struct{ Path, Role string }

// ListReadableDirs returns the readable directories, excluding the skill roots.
func (f *Files) ListReadableDirs() (dirs []ReadableDir) {
	describeAccess := func(dir string) string {
		if f.findWritableRoot(dir) == "" {
			return ""
		}
		return ", writable"
	}
	if f.settings.Project != "" {
		dirs = append(dirs, ReadableDir{f.settings.Project, "the project" + describeAccess(f.settings.Project)})
	}
	if f.settings.Workspace != "" {
		dirs = append(dirs, ReadableDir{f.settings.Workspace, "the workspace, writable"})
	}
	for _, path := range f.settings.AllowRead {
		if path != f.settings.Project {
			dirs = append(dirs, ReadableDir{path, "allowed by the user" + describeAccess(path)})
		}
	}
	return dirs
}

// CheckPathSyntax returns an error if the untrusted path must not be passed to the system, because it names a device or
// a network share that has no readable directory. It does not access the file system.
func (f *Files) CheckPathSyntax(path string) error {
	err := safefs.CheckVolume(path, f.readable.Roots...)
	if err != nil && safefs.CheckVolume(path, f.private.Roots...) != nil {
		return fmt.Errorf("%w. %s To allow a share, the user can start the server with --allow-read DIR", err, f.describeReadableDirs())
	}
	return safefs.CheckReadableNames(path)
}

// resolveReadPath returns path as an absolute path. It resolves a relative path against the workspace and the project.
func (f *Files) resolveReadPath(path string) (string, error) {
	path = f.expandPath(path)
	if len(path) > safefs.MaxPathLength {
		return "", fmt.Errorf("the path is over the limit of %d bytes", safefs.MaxPathLength)
	}
	if err := f.CheckPathSyntax(path); err != nil {
		return "", err
	}
	if filepath.IsAbs(path) {
		// A missing file keeps its path, so that the error describes the file in the host's /tmp.
		if realPath := f.mapTempPath(filepath.Clean(path)); safefs.Exists(realPath) {
			return realPath, nil
		}
		return filepath.Clean(path), nil
	}
	if filepath.Clean(path) == "." && f.settings.Project != "" {
		return f.settings.Project, nil
	}
	var tried, found []string
	for _, dir := range []string{f.settings.Workspace, f.settings.Project} {
		if dir == "" {
			continue
		}
		candidate := filepath.Join(dir, path)
		resolved := safefs.ResolveSymlinks(candidate)
		tried = append(tried, candidate)
		// Only a path that is relative to the project may resolve outside its base directory through "..".
		if !f.readable.ContainsPath(resolved) || dir != f.settings.Project && !safefs.IsWithinDir(dir, candidate) {
			continue
		}
		if safefs.Exists(candidate) && (found == nil || safefs.ResolveSymlinks(found[0]) != resolved) {
			found = append(found, candidate)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) == 2:
		return "", fmt.Errorf("%s could be %s or %s; pass the absolute path", text.Quote(path), found[0], found[1])
	case len(tried) > 0 && !f.isReadable(tried[len(tried)-1]):
		return tried[len(tried)-1], nil // Open reports why the path is not readable.
	}
	return "", fmt.Errorf("%s is not in the workspace or the project; pass an absolute path, or find the file with list_files. %s",
		text.Quote(path), f.describeReadableDirs())
}

// isReadable reports whether path, which need not exist, is in a readable directory and is not hidden.
func (f *Files) isReadable(path string) bool {
	resolved := safefs.ResolveSymlinks(path)
	if f.isPrivatePath(resolved) {
		return f.checkPrivatePath(resolved) == nil
	}
	return f.readable.ContainsPath(resolved) && f.rule.CheckResolvedPath(path) == nil
}

// selectFS returns the file system that contains path, and the path within it.
func (f *Files) selectFS(path string) (safefs.FS, string) {
	// Only a path that starts in a private directory is resolved, so that other paths need no additional system calls.
	if f.isPrivatePath(filepath.Clean(path)) {
		path = safefs.ResolveSymlinks(path)
		if f.isPrivatePath(path) {
			return privateFS{f}, path
		}
	}
	return f.rule.GuardFS(&f.readable), path
}

// Open implements [safefs.FS].
func (f *Files) Open(path string) (*safefs.File, error) {
	fileSystem, path := f.selectFS(path)
	file, err := fileSystem.Open(path)
	return file, f.explainReadError(path, err)
}

// ReadDir implements [safefs.FS].
func (f *Files) ReadDir(path string) ([]safefs.Entry, error) {
	fileSystem, path := f.selectFS(path)
	entries, err := fileSystem.ReadDir(path)
	return entries, f.explainReadError(path, err)
}

// ReadListedDir is like [Files.ReadDir] for a traversal. dir is the entry for path in the listing of its parent, which checked it.
func (f *Files) ReadListedDir(path string, dir safefs.Entry) ([]safefs.Entry, error) {
	if path == dir.Path && !f.isPrivatePath(path) { // A rule can deny a path through a symlink, and allow its target.
		if entries, err := f.readable.ReadListedDir(dir); err == nil {
			return f.rule.FilterEntries(path, entries)
		}
	}
	return f.ReadDir(path)
}

// explainReadError wraps err, the result of reading path, with the readable directories and a suggested fix if err is
// [safefs.ErrOutsideScope]. Otherwise it returns err unchanged.
func (f *Files) explainReadError(path string, err error) error {
	if !errors.Is(err, safefs.ErrOutsideScope) {
		return err
	}
	if f.settings.Mode.HidesHost { // The --allow-read hint would reveal which paths exist on the host.
		return fmt.Errorf("%w. %s", err, f.describeReadableDirs())
	}
	resolved := safefs.ResolveSymlinks(path)
	dir := findEnclosingDir(resolved)
	if dir == f.settings.Home || dir == "/tmp" { // These directories contain unrelated files.
		if dir == resolved || !safefs.Exists(resolved) {
			return fmt.Errorf("%w. %s For a file in a run's own ~ or $TMPDIR, pass the path from its result", err, f.describeReadableDirs())
		}
		dir = resolved
	}
	return fmt.Errorf("%w. %s To allow the path, the user can start the server with --allow-read %s",
		err, f.describeReadableDirs(), text.QuoteCommandArg(dir))
}

// getUserRoots returns the paths of [Files.ListReadableDirs]. The caller must not modify the result.
func (f *Files) getUserRoots() []string {
	return f.readable.Roots[:len(f.readable.Roots)-len(f.skillRoots)]
}

func (f *Files) describeReadableDirs() string {
	return "Readable directories besides skills: " + cmp.Or(strings.Join(f.getUserRoots(), ", "), "none") + "."
}
