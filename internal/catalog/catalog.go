// Package catalog finds skills, assigns unique names to them, and publishes their headers as immutable snapshots.
// Start at [New].
//
// A snapshot is built in four steps:
//
//  1. Package discovery lists the sources.
//  2. Package scan reads each path of a source. This package caches the results in a tree, and rescans only the changed paths.
//  3. Package entry resolves name conflicts and applies the policy, only among skills that share a name with a changed skill.
//  4. This package updates the indexes. The new [Snapshot] shares all unchanged data with the previous one.
//
// Code outside the catalog imports only this package, which has aliases for the types of its subpackages.
package catalog

import (
	"maps"
	"reflect"
	"slices"

	"skillmcp/internal/cache"
	"skillmcp/internal/catalog/discovery"
	"skillmcp/internal/catalog/scan"
	"skillmcp/internal/config"
	"skillmcp/internal/policy"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/watch"
)

// Catalog builds each snapshot from the previous snapshot and the changes since then.
// Its methods must not run concurrently with each other or with [watch.Watcher.DispatchChanges].
type Catalog struct {
	watcher      *watch.Watcher
	discovered   discovery.Result
	policy       *policy.Policy
	trees        []*sourceTree
	staleNodes   map[*node]bool
	changes      changeSet
	retries      retrySet
	rootCounts   map[string]int // rootCounts maps each scope root to the number of skills that can read it.
	lastSnapshot *Snapshot

	// cacheDir and headerCaches, which is keyed by source path, are used only until [Catalog.DetachHeaderCaches].
	cacheDir     *cache.Dir
	headerCaches map[string]*cache.Table

	// initialScanLimit, if not zero, is the number of skills in each source after which the scan postpones nodes.
	initialScanLimit int
	postponed        []*node
	batchSize        int // batchSize is the size limit of the previous batch of postponed nodes.
}

// changeSet contains the changes that the next snapshot must apply.
type changeSet struct {
	removedEntries, addedEntries         []*Entry
	removedDiagnostics, addedDiagnostics []Diagnostic
	// touchedEntries are skills in which a file other than the Markdown file may have changed.
	touchedEntries []*Entry

	hasNewSources, hasNewPolicy bool
}

func (c *changeSet) replaceDiagnostics(removed, added []Diagnostic) {
	c.removedDiagnostics = append(c.removedDiagnostics, removed...)
	c.addedDiagnostics = append(c.addedDiagnostics, added...)
}

// New returns an empty catalog that registers the paths it reads with watcher, and caches the initial scan in cacheDir.
// Both may be nil.
func New(watcher *watch.Watcher, cacheDir *cache.Dir) *Catalog {
	return &Catalog{
		watcher:      watcher,
		cacheDir:     cacheDir,
		headerCaches: map[string]*cache.Table{},
		staleNodes:   map[*node]bool{},
		retries:      retrySet{nodes: map[*node]bool{}},
		rootCounts:   map[string]int{},
		lastSnapshot: &Snapshot{},
	}
}

// Configure sets the sources and the policy from settings. nestedDirs are the directories below the project that are known to
// contain skills. The files that select sources are read through the parameter in. An unchanged source is not scanned again.
func (c *Catalog) Configure(settings *config.Settings, nestedDirs []string, in *watch.Inputs) {
	discovered := discovery.FindSources(settings, nestedDirs, c.discovered, in)
	unusedTrees := map[string][]*sourceTree{}
	for _, tree := range c.trees {
		path := tree.scanner.Source.Path
		unusedTrees[path] = append(unusedTrees[path], tree)
	}
	c.trees = nil
	for _, source := range discovered.Sources {
		scanner := scan.New(&source, settings.Workspace, settings.Home)
		scanner.HeaderCache = c.openHeaderCache(source.Path)
		candidates := unusedTrees[source.Path]
		if i := slices.IndexFunc(candidates, func(tree *sourceTree) bool { return reflect.DeepEqual(tree.scanner, scanner) }); i >= 0 {
			c.trees = append(c.trees, candidates[i])
			unusedTrees[source.Path] = slices.Delete(candidates, i, i+1)
		} else {
			c.addSourceTree(scanner)
		}
	}
	slices.SortStableFunc(c.trees, func(a, b *sourceTree) int { return discovery.CompareSources(a.scanner.Source, b.scanner.Source) })
	for _, trees := range unusedTrees {
		for _, tree := range trees {
			tree.root.removeSubtree()
		}
	}
	c.changes.replaceDiagnostics(c.discovered.Diagnostics, discovered.Diagnostics)
	c.changes.hasNewSources = true
	c.changes.hasNewPolicy = c.changes.hasNewPolicy || !reflect.DeepEqual(c.policy, &settings.Policy)
	c.discovered = discovered
	c.policy = &settings.Policy
}

// MarkEntryStale makes the next snapshot rescan each path from the source to e, without waiting for the watcher.
func (c *Catalog) MarkEntryStale(e *Entry) {
	for _, tree := range c.trees {
		if tree.scanner.Source == e.Source && !e.IsBundled() {
			tree.markPathStale(e)
		}
	}
}

// BuildSnapshot rescans the stale paths and returns the current snapshot. If nothing has
// changed, it returns the previous snapshot. A skill that cannot be served becomes a diagnostic.
func (c *Catalog) BuildSnapshot() *Snapshot {
	c.queueRetries()
	staleNodes := slices.DeleteFunc(slices.Collect(maps.Keys(c.staleNodes)), func(n *node) bool { return n.isRemoved })
	c.staleNodes = map[*node]bool{}
	c.scanNodes(staleNodes)
	for _, tree := range c.trees {
		tree.followSymlinks()
	}
	if !reflect.ValueOf(c.changes).IsZero() || c.lastSnapshot.PendingCount != len(c.postponed) {
		c.lastSnapshot = c.applyChanges()
		c.changes = changeSet{}
		c.lastSnapshot.recordPostponedNodes(c.postponed)
	}
	return c.lastSnapshot
}

// PreviewDir scans dir as if a lock file pinned it, with the default settings.
// selectedNames lists the skills and plugins to include. An empty list includes all.
func PreviewDir(dir string, selectedNames []string) *Snapshot {
	return PreviewVersion(dir, lockfile.Source{Skills: selectedNames})
}

// PreviewVersion scans dir as the content of version, with its selected skills and its pins, and with the default settings.
func PreviewVersion(dir string, version lockfile.Source) *Snapshot {
	c := New(nil, nil)
	c.addSourceTree(scan.New(new(discovery.NewAddedSource(dir, version)), "", ""))
	c.policy = &policy.Policy{}
	c.changes.hasNewSources = true
	return c.BuildSnapshot()
}
