package withhold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/dirtree"
	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/walk"
)

// maxVisibleSymlinks is the capacity of Rule.visibleSymlinks.
const maxVisibleSymlinks = 50_000

// HiddenPaths is the result of a search for hidden paths. It omits the contents of hidden directories.
type HiddenPaths struct {
	Files, Dirs []string
	// GitEntries lists each file, symlink or directory named .git. These paths are not in Files or Dirs.
	GitEntries []string
	// ByContent lists the elements of Files and Dirs that are hidden for a reason other than their path.
	ByContent []string
	// SymlinkTargets lists the resolved targets of hidden symlinks, which may be anywhere.
	SymlinkTargets []string
	// TransientError is non-nil if a path is hidden only because of a transient read error. A later search may not hide that path.
	TransientError error
}

// Merge appends the paths in other to h.
func (h *HiddenPaths) Merge(other HiddenPaths) {
	h.Files = append(h.Files, other.Files...)
	h.Dirs = append(h.Dirs, other.Dirs...)
	h.GitEntries = append(h.GitEntries, other.GitEntries...)
	h.ByContent = append(h.ByContent, other.ByContent...)
	h.SymlinkTargets = append(h.SymlinkTargets, other.SymlinkTargets...)
	errclass.RecordTransient(&h.TransientError, other.TransientError)
}

// AddPathHiddenByContent appends path to h.ByContent, and to h.Dirs or h.Files according to isDir.
func (h *HiddenPaths) AddPathHiddenByContent(path string, isDir bool) {
	h.ByContent = append(h.ByContent, path)
	if isDir {
		h.Dirs = append(h.Dirs, path)
	} else {
		h.Files = append(h.Files, path)
	}
}

// FindHiddenPaths returns the hidden paths below root, at any depth. It does not descend into the directories in skipped, and the
// caller must check root itself. It subtracts the number of directories that it reads from *budget. If the tree contains more
// directories than *budget, it returns no paths and isComplete is false.
func (r *Rule) FindHiddenPaths(root string, skipped map[string]bool, budget *int) (hidden HiddenPaths, isComplete bool) {
	tree := r.trees.ScanWithBudget(r.newQuery(root, skipped), budget)
	if tree == nil {
		return HiddenPaths{}, false
	}
	return r.searchTree(tree, true), true
}

// FindHiddenPathsWithoutSymlinks returns the hidden paths below root, without SymlinkTargets. The caller must check root itself.
func (r *Rule) FindHiddenPathsWithoutSymlinks(root string) HiddenPaths {
	return r.searchTree(r.trees.Scan(r.newQuery(root, nil)), false)
}

// searchTree checks the labeled entries of root at any depth, and returns the hidden paths.
func (r *Rule) searchTree(root *dirtree.Tree, checksSymlinks bool) (hidden HiddenPaths) {
	readDir := func(dir *dirtree.Tree) searchResult { return r.searchDir(dir, dir == root, checksSymlinks) }
	walk.VisitInParallel([]*dirtree.Tree{root}, readDir, func(_ *dirtree.Tree, result searchResult) ([]*dirtree.Tree, bool) {
		hidden.Merge(result.hidden)
		return result.subdirs, true
	})
	return hidden
}

// searchResult contains the results of searchDir for one directory.
type searchResult struct {
	hidden  HiddenPaths
	subdirs []*dirtree.Tree
}

// searchDir checks dir and its labeled entries, and returns the hidden paths and the subdirectories to search next.
func (r *Rule) searchDir(dir *dirtree.Tree, isRoot, checksSymlinks bool) (result searchResult) {
	hidden := &result.hidden
	if dir.Err != nil || slices.ContainsFunc(dir.Matches, func(match dirtree.Match) bool { return match.Labels&labelLongPath != 0 }) {
		errclass.RecordTransient(&hidden.TransientError, dir.Err)
		// A process can open a file by name in a directory that cannot be listed.
		if !safefs.IsNotExist(dir.Err) && canTraverseDir(dir.Path) {
			hidden.AddPathHiddenByContent(dir.Path, true)
		}
		return result
	}
	if !isRoot {
		if err := r.checkListedDir(dir); err != nil {
			errclass.RecordTransient(&hidden.TransientError, err)
			hidden.AddPathHiddenByContent(dir.Path, true)
			return result
		}
	}
	for _, match := range dir.Matches {
		if match.Labels&labelSymlink == 0 {
			r.searchEntry(match, hidden)
		} else if checksSymlinks {
			r.searchSymlink(match, hidden)
		}
	}
	result.subdirs = dir.MatchingSubtrees
	return result
}

// searchEntry adds match, which is not a symlink, to hidden if it is hidden.
func (r *Rule) searchEntry(match dirtree.Match, hidden *HiddenPaths) {
	switch {
	case match.Labels&labelGitEntry != 0:
		hidden.GitEntries = append(hidden.GitEntries, match.Path)
	case match.Labels&labelHiddenByName != 0 && match.IsDir:
		hidden.Dirs = append(hidden.Dirs, match.Path)
	case match.Labels&labelHiddenByName != 0:
		hidden.Files = append(hidden.Files, match.Path)
	case match.Labels&labelDeniedDir != 0:
		hidden.AddPathHiddenByContent(match.Path, true)
	case match.Labels&labelContent != 0:
		if _, err := r.checkFile(match.Path); err != nil {
			errclass.RecordTransient(&hidden.TransientError, err)
			hidden.AddPathHiddenByContent(match.Path, false)
		}
	}
}

// searchSymlink adds the target of link to hidden if link is hidden.
// It calls Stat in each search, because the target can be outside the watched directories.
func (r *Rule) searchSymlink(link dirtree.Match, hidden *HiddenPaths) {
	info, err := os.Stat(link.Path)
	errclass.RecordTransient(&hidden.TransientError, err)
	if errclass.IsTransient(err) || err == nil && r.isSymlinkHidden(link, info) {
		hidden.SymlinkTargets = append(hidden.SymlinkTargets, safefs.ResolveSymlinks(link.Path))
	}
}

// isSymlinkHidden reports whether link, whose target has the metadata in info, is hidden.
func (r *Rule) isSymlinkHidden(link dirtree.Match, info fs.FileInfo) bool {
	if !info.IsDir() {
		return r.checkName(link.Path, false) != nil || link.Labels&labelContent != 0 && r.CheckEntry(link.Path, false) != nil
	}
	key := safefs.GetCacheKey(link.Path, info)
	if r.visibleSymlinks.Contains(key) {
		return false
	}
	if safefs.MayExist(filepath.Join(link.Path, gitHeadFileName)) || r.hasSkillRules() && findMainFile(link.Path) != "" {
		return r.CheckEntry(link.Path, true) != nil
	}
	// Without those entries, the result cannot change until the version of the target does.
	isHidden := r.checkName(link.Path, true) != nil || r.labelDir(link.Path) != 0
	if !isHidden && key != 0 {
		r.visibleSymlinks.Add(key, struct{}{})
	}
	return isHidden
}

// checkListedDir returns an error if dir, whose name is already checked, is a git directory or belongs to a denied skill.
// It uses the labeled entries to avoid the system calls of [Rule.CheckEntry].
func (r *Rule) checkListedDir(dir *dirtree.Tree) error {
	mainFile := ""
	for _, match := range dir.Matches {
		name := filepath.Base(match.Path)
		if name == gitHeadFileName && r.checkGitDir(dir.Path) != nil {
			return safefs.ErrSecret
		}
		if name == skill.MainFile || mainFile == "" && strings.EqualFold(name, skill.MainFile) {
			mainFile = match.Path
		}
	}
	_, err := r.checkSkillDir(dir.Path, func() string { return mainFile })
	return err
}

// canTraverseDir reports whether a process may be able to open entries of dir by name.
// It returns true if Lstat fails with an unexpected error.
func canTraverseDir(dir string) bool {
	info, err := os.Lstat(dir + string(os.PathSeparator) + ".")
	return !errors.Is(err, fs.ErrPermission) && (err != nil && !safefs.IsNotExist(err) || err == nil && info.IsDir())
}
