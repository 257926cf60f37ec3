package catalog

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/cache"
)

// openHeaderCache returns the header cache of the source at sourcePath, or nil if caching is disabled or has ended.
func (c *Catalog) openHeaderCache(sourcePath string) *cache.Table {
	if c.cacheDir != nil && c.headerCaches[sourcePath] == nil {
		c.headerCaches[sourcePath] = c.cacheDir.OpenTable(fmt.Sprintf("%016x.headers", xxhash.Sum64String(sourcePath)))
	}
	return c.headerCaches[sourcePath]
}

// DetachHeaderCaches ends caching, and returns the caches of the initial scan for the caller to save.
// Saving them can run concurrently with the catalog's methods.
func (c *Catalog) DetachHeaderCaches() map[string]*cache.Table {
	tables := c.headerCaches
	c.cacheDir = nil
	c.headerCaches = nil
	for _, tree := range c.trees {
		tree.scanner.HeaderCache = nil
	}
	return tables
}
