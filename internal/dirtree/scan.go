package dirtree

import (
	"os"
	"slices"
	"sync/atomic"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/walk"
)

// cachedTree is the mutable state of one query.
type cachedTree struct {
	cache        *Cache
	root         *node
	rootID       safefs.FileID
	query        Query // set only during a scan, because its functions may reference large values
	revision     any
	lastScanTime time.Time
	// hasChangedHardLink is set if an event reported a file with several hard links. Its other paths receive no event.
	hasChangedHardLink atomic.Bool
	sampleStack        []samplePosition
}

func newCachedTree(cache *Cache, root string) *cachedTree {
	t := &cachedTree{cache: cache}
	t.root = newNode(t, nil, root)
	return t
}

// scan implements [Cache.ScanWithBudget].
func (t *cachedTree) scan(query Query, budget *int) *Tree {
	t.query = query
	defer func() { t.query = Query{} }()
	t.lastScanTime = time.Now()
	if query.Revision != t.revision {
		t.revision = query.Revision
		t.root.discardClasses()
	}
	t.checkRoot()
	if query.TracksFiles && t.root.isTrusted {
		t.sampleFiles()
	}
	dirCount := t.update(*budget)
	if t.hasChangedHardLink.Swap(false) {
		t.root.invalidate()
		dirCount = t.update(*budget)
	}
	*budget -= dirCount
	return t.root.result
}

// checkRoot invalidates the tree if its path resolves to another directory. No event reports a change of an ancestor.
func (t *cachedTree) checkRoot() {
	if !t.root.isTrusted {
		return
	}
	info, err := os.Stat(t.root.path)
	if err != nil || safefs.GetVersion(info).ID != t.rootID {
		t.root.invalidate()
	}
}

// update refreshes the outdated nodes from the top down, rebuilds their results from the bottom up, and returns the number of
// directories that it covered. If the tree has more than maxDirCount directories, it sets the result of the root to nil.
func (t *cachedTree) update(maxDirCount int) int {
	// A tree that exceeded the limit is traversed in full, so that the returned count does not depend on the cache.
	skipsCurrent := t.root.result != nil && t.root.result.dirCount <= maxDirCount
	if skipsCurrent && t.root.isCurrent {
		return t.root.result.dirCount
	}
	var readCount atomic.Int64
	refreshNode := func(n *node) struct{} {
		readCount.Add(1)
		n.refresh()
		return struct{}{}
	}
	var visited []*node
	dirCount := 1
	isComplete := walk.VisitInParallel([]*node{t.root}, refreshNode, func(n *node, _ struct{}) (outdated []*node, proceed bool) {
		visited = append(visited, n)
		dirCount += len(n.children)
		if !skipsCurrent {
			return n.children, dirCount <= maxDirCount
		}
		for _, child := range n.children {
			if child.isCurrent {
				dirCount += child.result.dirCount - 1
			} else {
				outdated = append(outdated, child)
			}
		}
		return outdated, dirCount <= maxDirCount
	})
	if !isComplete {
		t.root.result = nil
		t.root.isCurrent = false
		return int(readCount.Load())
	}
	for _, n := range slices.Backward(visited) {
		n.updateResult()
	}
	return dirCount
}
