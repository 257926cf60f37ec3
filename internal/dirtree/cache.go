// Package dirtree scans directory trees and caches the results. A scan reflects every change of a name or a permission that
// completed before it began. On Linux it first drains an inotify queue, so an unchanged subtree needs no system call.
// A directory without a watch is checked with stat calls. Start at [Cache.Scan].
package dirtree

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxWeight limits the memory usage of a cache to about 100 MB. An entry has weight 1, and a directory has dirWeight more.
	maxWeight = 1_000_000
	dirWeight = 5
	// maxIdleTime is the time after which an unused tree is evicted if no more watches are available.
	maxIdleTime = 10 * time.Minute
)

// Cache contains the trees of recent queries. It is safe for concurrent use.
type Cache struct {
	mu        sync.Mutex // held during a scan
	trees     *simplelru.LRU[treeKey, *cachedTree]
	watches   watchTable
	weight    atomic.Int64
	maxWeight int64
}

type treeKey struct{ root, key string }

// NewCache returns an empty cache that watches at most maxWatches directories. If maxWatches is 0, it opens no descriptor.
func NewCache(maxWatches int) *Cache {
	c := &Cache{watches: watchTable{maxCount: maxWatches, nodesByID: map[watchID][]*node{}}, maxWeight: maxWeight}
	releaseTree := func(_ treeKey, tree *cachedTree) { tree.root.release() }
	c.trees, _ = simplelru.NewLRU(math.MaxInt, releaseTree) // NewLRU fails only if the size is below 1.
	return c
}

// Scan returns the current tree of query.Root.
func (c *Cache) Scan(query Query) *Tree { return c.ScanWithBudget(query, new(math.MaxInt)) }

// ScanWithBudget is like [Cache.Scan], but returns nil if the tree has more than *budget directories.
// It subtracts the number of directories that it covered from *budget.
func (c *Cache) ScanWithBudget(query Query, budget *int) *Tree {
	if *budget < 1 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.applyEvents()
	key := treeKey{query.Root, query.Key}
	tree, isCached := c.trees.Get(key)
	if !isCached {
		tree = newCachedTree(c, query.Root)
		c.trees.Add(key, tree)
	}
	defer c.evictTrees()
	return tree.scan(query, budget)
}

// applyEvents marks the nodes that the queued events affect.
func (c *Cache) applyEvents() {
	switch c.watches.dispatchEvents() {
	case eventsLost:
		for _, tree := range c.trees.Values() {
			tree.root.invalidate()
		}
	case mountsChanged: // A stat call cannot detect that a file system was remounted, which removes its watches.
		c.trees.Purge()
	}
}

// evictTrees removes the least recently used trees while the cache is too large, and idle trees while it lacks watches.
func (c *Cache) evictTrees() {
	for c.trees.Len() > 0 {
		_, oldest, _ := c.trees.GetOldest()
		if c.weight.Load() <= c.maxWeight && (!c.watches.isFull() || time.Since(oldest.lastScanTime) < maxIdleTime) {
			return
		}
		c.trees.RemoveOldest()
	}
}

// Close releases the descriptors and the cached trees. Later scans use only stat calls.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watches.close()
	c.trees.Purge()
}
