package dirtree

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// Tree is the immutable result of a scan of one directory and its descendants. Successive results share unchanged subtrees.
type Tree struct {
	Path string
	// Err is the error from listing the directory. If it is non-nil, the tree has no entries.
	Err error
	// Matches lists the directory's own entries that have labels, sorted by name.
	Matches []Match
	// MatchingSubtrees lists the subdirectories that have labels, or that contain a match or an error at any depth.
	MatchingSubtrees []*Tree
	// Size is the total size in bytes of the recorded entries at any depth.
	Size int64

	dirCount int
	entries  []entry // sorted by name
	subtrees []*Tree // one for each entry that has IsScanned, in the same order
}

// Match is a directory entry that has labels.
type Match struct {
	Path   string
	IsDir  bool
	Labels uint8
}

// newTree returns the tree of n, whose children must have a current result.
func newTree(n *node) *Tree {
	t := &Tree{Path: n.path, Err: n.err, Matches: n.matches, dirCount: 1, entries: n.entries, subtrees: make([]*Tree, 0, len(n.children))}
	for i := range n.entries {
		e := &n.entries[i]
		t.Size = AddSizes(t.Size, max(e.version.GetSize(), n.owner.query.MinEntrySize))
		if !e.IsScanned {
			continue
		}
		subtree := n.children[len(t.subtrees)].result
		t.subtrees = append(t.subtrees, subtree)
		t.dirCount += subtree.dirCount
		t.Size = AddSizes(t.Size, subtree.Size)
		if e.Labels != 0 || subtree.Err != nil || len(subtree.Matches)+len(subtree.MatchingSubtrees) > 0 {
			t.MatchingSubtrees = append(t.MatchingSubtrees, subtree)
		}
	}
	return t
}

// AddSizes returns the sum of two non-negative sizes. It saturates, because the sizes of sparse files can overflow an int64.
func AddSizes(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// VisitChangedFiles calls visit for each tracked file of t that is absent from oldTree or has another version there.
// oldTree may be nil.
func (t *Tree) VisitChangedFiles(oldTree *Tree, visit func(path string, size int64)) {
	if t == oldTree {
		return
	}
	if oldTree == nil {
		oldTree = &Tree{}
	}
	oldEntries, oldSubtrees, subtrees := oldTree.entries, oldTree.subtrees, t.subtrees
	for i := range t.entries {
		e := &t.entries[i]
		for len(oldEntries) > 0 && oldEntries[0].name < e.name {
			if oldEntries[0].IsScanned {
				oldSubtrees = oldSubtrees[1:]
			}
			oldEntries = oldEntries[1:]
		}
		existed := len(oldEntries) > 0 && oldEntries[0].name == e.name
		if e.HasVersion && (!existed || oldEntries[0].version != e.version) {
			visit(filepath.Join(t.Path, e.name), e.version.GetSize())
		}
		if !e.IsScanned {
			continue
		}
		var oldSubtree *Tree
		if existed && oldEntries[0].IsScanned {
			oldSubtree = oldSubtrees[0]
		}
		subtrees[0].VisitChangedFiles(oldSubtree, visit)
		subtrees = subtrees[1:]
	}
}

// findEntry returns the index at which name is in entries or would be inserted, and whether it is present.
func findEntry(entries []entry, name string) (index int, isFound bool) {
	return slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}
