package catalog

import (
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog/discovery"
	"skillmcp/internal/parallel"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill/toolfile"
)

// These are the limits of the number of postponed nodes that one call of [Catalog.ScanNextBatch] scans. The first batches are small,
// because a request for a postponed skill waits for one batch. Larger batches keep more cores busy.
const minBatchSize, maxBatchSize = 32, 2048

// maxToolFileChecks limits the postponed nodes that [Catalog.StartScan] checks for typed tools, with one system call each.
const maxToolFileChecks = 6000

// StartScan builds the first snapshot like [Catalog.BuildSnapshot], but can return before the scan is complete. At each depth of
// each source, it scans only enough paths to find skillLimit skills, in name order, and postpones the remaining paths for
// [Catalog.ScanNextBatch]. A skillLimit of 0 disables the limit.
func (c *Catalog) StartScan(skillLimit int) *Snapshot {
	c.initialScanLimit = skillLimit
	snapshot := c.BuildSnapshot()
	c.initialScanLimit = 0
	hasToolFile := findToolFiles(c.postponed[:min(len(c.postponed), maxToolFileChecks)])
	isRequired := func(n *node) bool {
		canShadowSkill := snapshot.groups.getValues(strings.ToLower(n.target.Name)) != nil
		return canShadowSkill || hasToolFile[n]
	}
	if c.scanPostponedNodes(isRequired) {
		return c.BuildSnapshot()
	}
	return snapshot
}

// findToolFiles returns the set of nodes whose directory defines typed tools. The first tool list must include those tools,
// because some clients never request the list again.
func findToolFiles(nodes []*node) map[*node]bool {
	hasToolFile := map[*node]bool{}
	for i, exists := range parallel.Map(nodes, func(n *node) bool { return safefs.Exists(filepath.Join(n.target.Path, toolfile.FileName)) }) {
		if exists {
			hasToolFile[nodes[i]] = true
		}
	}
	return hasToolFile
}

// postponeExcessNodes moves the nodes of level that exceed initialScanLimit to c.postponed, and returns the remaining nodes.
func (c *Catalog) postponeExcessNodes(level []*node) []*node {
	if c.initialScanLimit == 0 {
		return level
	}
	counts := map[*Source]int{}
	for _, e := range c.changes.addedEntries {
		counts[e.Source]++
	}
	c.postponed = slices.Grow(c.postponed, max(0, len(level)-c.initialScanLimit))
	return slices.DeleteFunc(level, func(n *node) bool {
		source := n.tree.scanner.Source
		counts[source]++
		// A skill whose name matches a rule or a pin is never postponed, because it may be pinned, or the rule
		// may also apply to its duplicates.
		if counts[source] <= c.initialScanLimit || n == n.tree.root || c.policy.MentionsName(n.target.Name) {
			return false
		}
		c.postponed = append(c.postponed, n)
		return true
	})
}

// ScanNextBatch scans a batch of postponed nodes, and returns the number of nodes that remain.
func (c *Catalog) ScanNextBatch() int {
	c.changes.addedEntries = slices.Grow(c.changes.addedEntries, len(c.postponed))
	c.batchSize = min(max(c.batchSize+c.batchSize/8, minBatchSize), maxBatchSize)
	batch := c.postponed[:min(len(c.postponed), c.batchSize)]
	c.postponed = c.postponed[len(batch):]
	if len(c.postponed) == 0 {
		c.postponed = nil
	}
	c.scanNodes(batch)
	return len(c.postponed)
}

// ScanByName immediately scans the postponed directories called name, and reports whether any existed.
func (c *Catalog) ScanByName(name string) bool {
	return c.scanPostponedNodes(func(n *node) bool { return strings.EqualFold(n.target.Name, name) })
}

// scanPostponedNodes scans the postponed nodes that satisfy isSelected, and reports whether any existed.
func (c *Catalog) scanPostponedNodes(isSelected func(*node) bool) bool {
	var matches []*node
	c.postponed = slices.DeleteFunc(c.postponed, func(n *node) bool {
		isMatch := isSelected(n)
		if isMatch {
			matches = append(matches, n)
		}
		return isMatch
	})
	c.scanNodes(matches)
	return matches != nil
}

// recordPostponedNodes sets s.PendingCount and s.firstPendingSource from postponed. s must not be published yet.
func (s *Snapshot) recordPostponedNodes(postponed []*node) {
	s.PendingCount = len(postponed)
	for _, n := range postponed {
		if source := n.tree.scanner.Source; s.firstPendingSource == nil ||
			source != s.firstPendingSource && discovery.CompareSources(source, s.firstPendingSource) < 0 {
			s.firstPendingSource = source
		}
	}
}

// HasFinalName reports whether no postponed path can change the name of e. Within one source, a top-level directory whose name
// equals the skill's name has the highest precedence.
func (s *Snapshot) HasFinalName(e *Entry) bool {
	if s.firstPendingSource == nil {
		return true
	}
	if e.IsCommand || e.Outcome != nil {
		return false
	}
	isTopLevelDir := !e.Flat && e.PathName == e.Base && e.ParentDir == "" && e.Plugin == nil
	return discovery.CompareSources(e.Source, s.firstPendingSource) < 0 || e.Source == s.firstPendingSource && isTopLevelDir
}
