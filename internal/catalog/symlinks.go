package catalog

import (
	"maps"
	"slices"

	"skillmcp/internal/catalog/scan"
)

// updateSymlinkIndex adds n to the tree's index of symlinks if isDirSymlink is set, and otherwise removes it.
// The key is the nearest followed symlink above n, or the root.
func (n *node) updateSymlinkIndex(isDirSymlink bool) {
	n.tree.hasChangedSymlinks = true
	ancestor := n.parent
	if ancestor == nil {
		return
	}
	for ancestor.children[linkedDirKey] == nil && ancestor.parent != nil {
		ancestor = ancestor.parent
	}
	switch symlinks := n.tree.symlinks[ancestor]; {
	case !isDirSymlink:
		delete(symlinks, n)
		if len(symlinks) == 0 {
			delete(n.tree.symlinks, ancestor)
		}
	case symlinks == nil:
		n.tree.symlinks[ancestor] = map[*node]bool{n: true}
	default:
		symlinks[n] = true
	}
}

// followSymlinks scans each linked directory through exactly one symlink. It chooses the symlink by the number
// of symlinks above it and then by [scan.CompareSymlinks], so the result does not depend on the order of changes.
func (t *sourceTree) followSymlinks() {
	followedPaths := map[string]bool{}
	for level := []*node{t.root}; t.hasChangedSymlinks && len(level) > 0; {
		var followed, unscanned []*node
		for _, symlink := range level {
			if symlink.linkedDir == nil || followedPaths[symlink.linkedDir.Path] {
				symlink.removeChildren()
				continue
			}
			followedPaths[symlink.linkedDir.Path] = true
			followed = append(followed, symlink)
			if symlink.children == nil {
				unscanned = append(unscanned, symlink.addChild(linkedDirKey, *symlink.linkedDir))
			}
		}
		t.catalog.scanNodes(unscanned)
		level = nil
		for _, symlink := range followed {
			level = slices.AppendSeq(level, maps.Keys(t.symlinks[symlink]))
		}
		slices.SortFunc(level, func(a, b *node) int { return scan.CompareSymlinks(a.target, b.target) })
	}
	t.hasChangedSymlinks = false
}
