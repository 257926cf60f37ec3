package dirtree

import (
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

// maxChangedNames limits the memory for the pending changes of one directory. A directory with more changes is listed again.
const maxChangedNames = 1000

// node is the mutable state of one directory in a [cachedTree].
type node struct {
	owner  *cachedTree
	parent *node
	path   string

	entries  []entry // sorted by name; shared with results, so it is replaced instead of modified
	children []*node // one for each entry that has IsScanned, in the same order
	matches  []Match
	err      error
	version  safefs.FileVersion // the directory's version at its last listing; zero if that version was not stable
	result   *Tree

	watchID watchID // 0 if the directory has no watch
	// isUnwatchable is set if a watch failed for a reason other than the cache's limit.
	isUnwatchable bool
	// isTrusted is set if changedNames contains every change to entries. It implies that the parent is trusted.
	isTrusted    bool
	changedNames map[string]bool
	// isCurrent is set if result is valid without any check. It implies that the children are current.
	isCurrent bool
	// isModified is set if entries or err changed after result was built.
	isModified         bool
	hasOutdatedClasses bool
}

func newNode(owner *cachedTree, parent *node, path string) *node {
	owner.cache.weight.Add(dirWeight)
	return &node{owner: owner, parent: parent, path: path}
}

// release removes the watches and the weight of n and its descendants from the cache.
func (n *node) release() {
	n.owner.cache.watches.remove(n)
	n.owner.cache.weight.Add(-dirWeight - int64(len(n.entries)))
	for _, child := range n.children {
		child.release()
	}
}

// markOutdated makes the next scan visit n.
func (n *node) markOutdated() {
	for ; n != nil && n.isCurrent; n = n.parent {
		n.isCurrent = false
	}
}

// markChanged makes the next scan read the entry called name.
func (n *node) markChanged(name string) {
	if len(n.changedNames) >= maxChangedNames {
		n.invalidate()
	}
	if !n.isTrusted {
		return
	}
	if n.changedNames == nil {
		n.changedNames = map[string]bool{}
	}
	n.changedNames[name] = true
	n.markOutdated()
}

// invalidate makes the next scan check n and its descendants with stat calls.
func (n *node) invalidate() {
	if !n.isTrusted {
		return
	}
	n.isTrusted = false
	n.changedNames = nil
	n.markOutdated()
	for _, child := range n.children {
		child.invalidate()
	}
}

// discardClasses makes the next scan classify the entries of n and its descendants again.
func (n *node) discardClasses() {
	n.hasOutdatedClasses = true
	n.isCurrent = false
	for _, child := range n.children {
		child.discardClasses()
	}
}

// handleEvent records the change that e reports.
func (n *node) handleEvent(e event) {
	switch {
	case e.name == "": // The directory itself was moved or deleted, or its permissions changed.
		n.invalidate()
	case e.changesName:
		n.markChanged(e.name)
		if child := findNode(n.children, filepath.Join(n.path, e.name)); child != nil {
			child.invalidate()
		}
	default:
		if index, isFound := findEntry(n.entries, e.name); isFound && n.entries[index].HasVersion {
			n.markChanged(e.name)
		}
	}
}

// findNode returns the element of nodes, which is sorted by path, that has path. It returns nil if there is none.
func findNode(nodes []*node, path string) *node {
	index, isFound := slices.BinarySearchFunc(nodes, path, func(n *node, path string) int { return strings.Compare(n.path, path) })
	if !isFound {
		return nil
	}
	return nodes[index]
}

// setEntries replaces the entries of n, and creates and releases children accordingly.
func (n *node) setEntries(entries []entry, err error) {
	if err == nil && n.err == nil && slices.Equal(entries, n.entries) {
		return
	}
	n.owner.cache.weight.Add(int64(len(entries) - len(n.entries)))
	oldChildren := n.children
	n.entries = entries
	n.err = err
	n.children = make([]*node, 0, len(oldChildren))
	n.matches = nil
	n.isModified = true
	for i := range entries {
		e := &entries[i]
		if e.Labels != 0 {
			n.matches = append(n.matches, Match{filepath.Join(n.path, e.name), e.fileType.IsDir(), e.Labels})
		}
		if !e.IsScanned {
			continue
		}
		for len(oldChildren) > 0 && filepath.Base(oldChildren[0].path) < e.name {
			oldChildren[0].release()
			oldChildren = oldChildren[1:]
		}
		if len(oldChildren) > 0 && filepath.Base(oldChildren[0].path) == e.name {
			n.children = append(n.children, oldChildren[0])
			oldChildren = oldChildren[1:]
		} else {
			n.children = append(n.children, newNode(n.owner, n, filepath.Join(n.path, e.name)))
		}
	}
	for _, child := range oldChildren {
		child.release()
	}
}

// updateResult rebuilds n.result if n or a descendant changed. The children must be updated first.
func (n *node) updateResult() {
	hasResult := func(child *node, subtree *Tree) bool { return child.result == subtree }
	if n.result == nil || n.isModified || !slices.EqualFunc(n.children, n.result.subtrees, hasResult) {
		n.result = newTree(n)
	}
	n.isModified = false
	n.isCurrent = n.isTrusted && !slices.ContainsFunc(n.children, func(child *node) bool { return !child.isCurrent })
}
