package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// copyDirectory copies the files of the local directory source f to f.dir. If isHashExpected is set and the copy does not have f.Hash,
// it tries the conversions that reproduce the directory as another system reads it.
func copyDirectory(ctx context.Context, settings *config.Settings, f *Content, isHashExpected bool) error {
	rootDir := safefs.ResolveSymlinks(f.GetLocation())
	dir := safefs.ResolveSymlinks(filepath.Join(rootDir, f.Path))
	if !safefs.IsWithinDir(rootDir, dir) {
		return fmt.Errorf("the path %s resolves outside the source", text.Quote(f.Path))
	}
	if safefs.IsHomeOrAncestor(dir, settings.Home) {
		return errors.New("the source contains the whole home directory; pass the directory that contains the skills")
	}
	root, err := os.OpenRoot(findLinkBoundary(settings, rootDir, dir))
	if err != nil {
		return safefs.UnwrapPathError(err)
	}
	defer root.Close()
	tree := &directoryTree{root: root, sourceDir: dir, storeDir: settings.GetStoreDir(), content: f}
	subdir := ""
	if dir != root.Name() {
		subdir = filepath.ToSlash(safefs.TrimDirPrefix(root.Name(), dir))
	}
	if runtime.GOOS == "windows" && safefs.Exists(filepath.Join(root.Name(), ".git")) {
		tree.index = newGitIndex(ctx, settings.Env, root.Name())
	}
	source := f.Source
	err = f.unpackSubdir(ctx, tree, subdir)
	for _, fallback := range fallbackConversions {
		if err != nil || !isHashExpected || manifest.New(f.Files).ComputeHash() == f.Hash {
			break
		}
		*f = Content{Source: source, Files: map[string]unpack.File{}, dir: f.dir}
		tree.index = nil
		tree.conversion = fallback
		if err = os.RemoveAll(f.dir); err == nil {
			err = f.unpackSubdir(ctx, tree, subdir)
		}
	}
	return err
}

// findLinkBoundary returns the directory in which the symlinks of dir are followed: the git work tree that contains the source
// rootDir, or else rootDir. The result never contains the home directory, and is not above an untrusted project.
func findLinkBoundary(settings *config.Settings, rootDir, dir string) string {
	for parent := rootDir; parent != filepath.Dir(parent) && !safefs.IsHomeOrAncestor(parent, settings.Home); parent = filepath.Dir(parent) {
		if safefs.Exists(filepath.Join(parent, ".git")) {
			return parent
		}
		if parent == settings.GetProjectRoot() && !settings.Trusted {
			break
		}
	}
	if safefs.IsHomeOrAncestor(rootDir, settings.Home) {
		return dir
	}
	return rootDir
}

// directoryTree is the [unpack.FileTree] of a local directory. It omits secrets, ignored names, workspaces, lock files and the store, which
// are machine-specific and not skill content.
type directoryTree struct {
	root                *os.Root
	sourceDir, storeDir string
	content             *Content // receives the notes
	// index, if not nil, provides the conversion of each file. Otherwise conversion applies to all files.
	index      *gitIndex
	conversion conversion
}

func (t *directoryTree) getFullPath(name string) string { return filepath.Join(t.root.Name(), name) }

// isIgnored reports whether name is omitted without a note. The directory that the user added and its ancestors are never ignored.
func (t *directoryTree) isIgnored(name string) bool {
	base := path.Base(name)
	fullPath := t.getFullPath(name)
	return (skill.IsIgnoredName(base) || base == config.DefaultWorkspace || base == lockfile.FileName || fullPath == t.storeDir) &&
		!safefs.IsWithinDir(fullPath, t.sourceDir)
}

func (t *directoryTree) FindEntry(name string) (*unpack.Entry, error) {
	info, err := t.root.Lstat(name)
	switch {
	case safefs.IsNotExist(err), t.isIgnored(name), safefs.IsSecretPath(t.getFullPath(name)):
		return nil, unpack.ErrUnresolved
	case err == nil && unpack.GetKind(info.Mode()) != unpack.Special:
		t.index.loadPath(name)
		found, err := t.newEntry(name, info)
		return &found, err
	}
	return nil, err
}

func (t *directoryTree) ListEntries(dir string) (entries []unpack.Entry, _ error) {
	start := path.Clean(dir)
	t.index.loadPath(start)
	err := fs.WalkDir(t.root.FS(), start, func(name string, child fs.DirEntry, err error) error {
		if err != nil || name == start {
			return err
		}
		info, err := child.Info()
		if err != nil {
			return err
		}
		relativeName := strings.TrimPrefix(name, start+"/")
		switch {
		case t.isIgnored(name):
		case safefs.IsSecretPath(t.getFullPath(name)):
			t.content.Notes = append(t.content.Notes, fmt.Sprintf("%s was skipped because it may be secret.", text.Quote(relativeName)))
		case child.IsDir():
			return nil
		case len(entries) == unpack.MaxEntryCount:
			return unpack.ErrTooManyEntries
		case unpack.GetKind(info.Mode()) != unpack.Special:
			entry, err := t.newEntry(name, info)
			if err != nil {
				return err
			}
			entry.Name = relativeName
			entries = append(entries, entry)
		}
		if child.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == start {
		err = pathErr.Err
	}
	return entries, err
}

// newEntry returns the entry for the file or symlink at name.
func (t *directoryTree) newEntry(name string, info fs.FileInfo) (unpack.Entry, error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := t.root.Readlink(name)
		return unpack.NewTextEntry(name, unpack.Symlink, t.formatLinkTarget(name, target)), err
	}
	entry := unpack.Entry{Name: name, Kind: unpack.GetKind(info.Mode()), Size: info.Size()}
	entry.OpenContent = func() (io.ReadCloser, error) { return t.root.Open(name) }
	if t.index != nil {
		return t.index.conversions[name].convertEntry(entry)
	}
	return t.conversion.convertEntry(entry)
}

// formatLinkTarget returns target, the target of the symlink at name, as a slash-separated path. On Windows it makes a target in t.root
// relative, because the target of a junction is always absolute. Any other path with a volume gets a leading slash, so it is skipped.
func (t *directoryTree) formatLinkTarget(name, target string) string {
	if filepath.VolumeName(target) == "" {
		return filepath.ToSlash(target)
	}
	if filepath.IsAbs(target) && safefs.CheckVolume(target, t.root.Name()) == nil {
		resolved := filepath.Join(safefs.ResolveSymlinks(filepath.Dir(target)), filepath.Base(target))
		relative, err := filepath.Rel(filepath.Dir(t.getFullPath(name)), resolved)
		if err == nil && safefs.IsWithinDir(t.root.Name(), resolved) {
			return filepath.ToSlash(relative)
		}
	}
	return "/" + filepath.ToSlash(target)
}
