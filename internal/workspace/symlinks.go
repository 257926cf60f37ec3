package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/dirtree"
	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/walk"
)

const (
	maxDanglingSymlinks = 40
	unlimitedDepth      = 1 << 30
)

// resolveDanglingSymlinks is like [safefs.ResolveSymlinks], but also follows a symlink whose target does not exist, as a write does.
func resolveDanglingSymlinks(path string) string {
	for range maxDanglingSymlinks {
		path = safefs.ResolveSymlinks(path)
		link := path
		for link != filepath.Dir(link) && !safefs.Exists(link) {
			link = filepath.Dir(link)
		}
		target, err := os.Readlink(link)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		path = filepath.Join(target, safefs.TrimDirPrefix(link, path))
	}
	return path
}

// The labels of a protected symlink.
const (
	labelProtectsFile = 1 << iota
	labelProtectsTree
)

// protectedSymlink is a symlink that other programs follow to their configuration, such as CLAUDE.md -> docs/rules.md.
type protectedSymlink struct {
	path, target string
	// protectsTree is false for a dotfile that scripts may write. That protects only a file, because a symlink such as ~/.work may
	// lead to a whole project.
	protectsTree bool
}

// symlinkSearchDir is a directory in which protected symlinks are searched.
type symlinkSearchDir struct {
	path string
	// depth is the number of levels below path that are also searched.
	depth int
	// isProtected is true if every symlink in the directory is protected, regardless of its name.
	isProtected bool
}

// checkNotSymlinkTarget returns an error if a protected symlink leads to target, a path in the writable directory root.
func (f *Files) checkNotSymlinkTarget(root, target string) error {
	symlinks, err := f.listProtectedSymlinks(root)
	foldedTarget := foldPath(target)
	for _, symlink := range symlinks {
		if linkTarget := foldPath(symlink.target); linkTarget == foldedTarget || symlink.protectsTree && safefs.IsWithinDir(linkTarget, foldedTarget) {
			return newProtectedError("the target of the symlink " + text.FormatPath(symlink.path))
		}
	}
	return err
}

// listProtectedSymlinks returns the protected symlinks that may lead into the writable directory root. It searches root and the
// project at any depth, and the top level of their ancestors and of the home directory. It returns only transient errors.
func (f *Files) listProtectedSymlinks(root string) (symlinks []protectedSymlink, err error) {
	// A workspace that is not the project contains only output, so a write to it does not pay for the search.
	if root == f.settings.Workspace && !safefs.IsWithinDir(root, f.settings.Project) || f.isPrivatePath(root) {
		return nil, nil
	}
	allReservedPaths := f.listReservedPaths()
	for _, start := range f.listSymlinkSearchDirs(root) {
		reservedPaths := slices.DeleteFunc(slices.Clone(allReservedPaths), func(path string) bool { return !safefs.IsWithinDir(start.path, path) })
		tree := f.state.trees.Scan(dirtree.Query{
			Root: start.path, Key: fmt.Sprintf("symlinks %d %q", start.depth, reservedPaths),
			NewClassifier: func(dir string) dirtree.Classifier { return start.descendTo(dir, reservedPaths).classifyEntry },
		})
		walk.VisitSerially([]*dirtree.Tree{tree}, func(dir *dirtree.Tree) ([]*dirtree.Tree, bool) {
			errclass.RecordTransient(&err, dir.Err)
			for _, match := range dir.Matches {
				symlinks = append(symlinks, protectedSymlink{match.Path, resolveDanglingSymlinks(match.Path), match.Labels == labelProtectsTree})
			}
			return dir.MatchingSubtrees, true
		})
	}
	return symlinks, err
}

func (f *Files) listSymlinkSearchDirs(root string) (dirs []symlinkSearchDir) {
	trees := []string{root}
	if projectRoot := f.settings.GetProjectRoot(); projectRoot != "" {
		trees = safefs.ListOutermostPaths(append(trees, projectRoot))
	}
	topLevels := []string{f.settings.Home}
	for _, tree := range trees {
		dirs = append(dirs, symlinkSearchDir{path: tree, depth: unlimitedDepth})
		for dir := tree; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			topLevels = append(topLevels, filepath.Dir(dir))
		}
	}
	slices.Sort(topLevels)
	for _, dir := range slices.Compact(topLevels) {
		if dir != "" {
			dirs = append(dirs, symlinkSearchDir{path: dir})
		}
	}
	return dirs
}

// enterSubdir returns the subdirectory name of d.
func (d symlinkSearchDir) enterSubdir(name string) symlinkSearchDir {
	subdir := symlinkSearchDir{filepath.Join(d.path, name), d.depth - 1, d.isProtected}
	if !d.isProtected && isProtectedConfig(name) {
		subdir.isProtected = true
		if name == ".git" || d.depth == 0 { // One level includes .git/hooks and ~/.claude/rules, but not the large trees beside them.
			subdir.depth = 1
		}
	}
	return subdir
}

// descendTo returns dir, which is d.path or a descendant. Every symlink below one of reservedPaths is protected.
func (d symlinkSearchDir) descendTo(dir string, reservedPaths []string) symlinkSearchDir {
	for name := range strings.FieldsFuncSeq(safefs.TrimDirPrefix(d.path, dir), func(r rune) bool { return r == filepath.Separator }) {
		d = d.enterSubdir(name)
	}
	d.isProtected = d.isProtected || safefs.IsWithinAnyDir(reservedPaths, dir)
	return d
}

// classifyEntry is the [dirtree.Classifier] of d.
func (d symlinkSearchDir) classifyEntry(name string, fileType fs.FileMode) dirtree.Class {
	switch {
	case fileType.IsDir():
		return dirtree.Class{IsScanned: d.enterSubdir(name).depth >= 0 && !safefs.IsInDependencyDir(name)}
	case fileType&fs.ModeSymlink == 0:
		return dirtree.Class{}
	case d.isProtected || isProtectedConfig(name):
		return dirtree.Class{Labels: labelProtectsTree}
	case isProtectedName(name):
		return dirtree.Class{Labels: labelProtectsFile}
	}
	return dirtree.Class{}
}
