package gitview

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"skillmcp/internal/errclass"
	"skillmcp/internal/withhold"
)

// visibility specifies whether a view exposes the name and the content of a path.
type visibility uint8

const (
	visible visibility = iota
	// nameOnly is the visibility of a hidden file or directory whose parent is visible.
	nameOnly
	// invisible is the visibility of a path inside a hidden directory.
	invisible
)

// pathFilter determines which paths of one repository are hidden.
type pathFilter struct {
	rule *withhold.Rule
	// workTrees lists the work trees that share the repository's objects. A path is hidden if rule hides it in any of them.
	workTrees []string
	// hiddenPaths contains the relative paths that are hidden because of file content, such as a denied skill's directory in an old
	// commit.
	hiddenPaths     map[string]bool
	visibilityCache map[pathKey]visibility
	// transientErr is non-nil if a path is treated as hidden only because its check failed with a transient error.
	transientErr error
}

type pathKey struct {
	path  string
	isDir bool
}

// getVisibility returns the visibility of relativePath, a slash-separated path in the work tree, and caches the result.
func (f *pathFilter) getVisibility(relativePath string, isDir bool) visibility {
	if relativePath == "." {
		return visible
	}
	key := pathKey{relativePath, isDir}
	result, isKnown := f.visibilityCache[key]
	if isKnown {
		return result
	}
	isHiddenIn := func(workTree string) bool {
		err := f.rule.CheckEntry(joinPath(workTree, relativePath), isDir)
		errclass.RecordTransient(&f.transientErr, err)
		return err != nil
	}
	switch {
	case f.getVisibility(path.Dir(relativePath), true) != visible:
		result = invisible
	case f.hiddenPaths[relativePath], slices.ContainsFunc(f.workTrees, isHiddenIn):
		result = nameOnly
	}
	f.visibilityCache[key] = result
	return result
}

func (f *pathFilter) getEntryVisibility(e entry) visibility {
	return f.getVisibility(e.path, e.mode == treeMode || e.mode == gitlinkMode)
}

// hidePathsByContent reads the blob of each element of entries whose content can hide a path, such as each version of a SKILL.md
// file, and adds the hidden paths to f.hiddenPaths. It reports whether it added any path.
func (f *pathFilter) hidePathsByContent(git gitRunner, entries []entry) (isAdded bool, err error) {
	workTree := f.workTrees[0]
	candidates := map[entry]bool{}
	ids := map[string]bool{}
	for _, e := range entries {
		isRegularFile := e.mode&0o170000 == 0o100000
		if isRegularFile && f.getEntryVisibility(e) == visible && f.rule.DependsOnContent(joinPath(workTree, e.path)) {
			candidates[e], ids[e.id] = true, true
		}
	}
	blobs, err := git.readBlobs(slices.Collect(maps.Keys(ids)))
	if err != nil {
		return false, err
	}
	for e := range candidates {
		content, isPresent := blobs[e.id]
		if !isPresent || len(content) == 0 { // git add --intent-to-add stages an empty file.
			continue
		}
		hiddenPath, err := f.rule.FindPathHiddenByContent(joinPath(workTree, e.path), content)
		if err != nil {
			return false, err
		}
		if hiddenPath == workTree {
			hiddenPath = joinPath(workTree, e.path)
		}
		if relativePath, err := filepath.Rel(workTree, hiddenPath); hiddenPath != "" && err == nil {
			f.hiddenPaths[filepath.ToSlash(relativePath)] = true
			isAdded = true
		}
	}
	if isAdded {
		clear(f.visibilityCache)
	}
	return isAdded, nil
}

func joinPath(workTree, relativePath string) string {
	return filepath.Join(workTree, filepath.FromSlash(relativePath))
}
