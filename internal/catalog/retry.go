package catalog

import (
	"maps"

	"skillmcp/internal/text"
)

// A transient error, such as EMFILE, does not indicate the state of the path that was read. The catalog retains the last result for
// that path, and reads the path again for the next snapshot.

// retrySet contains the nodes and entries whose last read failed with a transient error.
type retrySet struct {
	nodes   map[*node]bool
	entries []*Entry // entries are the skills whose files could not be compared with those of another skill.
}

// NeedsRetry reports whether a read in the last call of [Catalog.Configure] or [Catalog.BuildSnapshot]
// failed with a transient error. Calling both again repeats the failed reads.
func (c *Catalog) NeedsRetry() bool {
	return c.discovered.HasTransientError || len(c.retries.nodes)+len(c.retries.entries) > 0
}

// queueRetries marks the nodes and entries in c.retries as changed, and clears c.retries.
func (c *Catalog) queueRetries() {
	maps.Copy(c.staleNodes, c.retries.nodes)
	clear(c.retries.nodes)
	c.changes.touchedEntries = append(c.changes.touchedEntries, c.retries.entries...)
	c.retries.entries = nil
}

// deferScan queues n for a retry. If n has no earlier result, it stores a result with no skills and a diagnostic for cause, because
// the unreadable file may set a skill's name or restrict the skill.
func (n *node) deferScan(cause text.FileError) {
	n.tree.catalog.retries.nodes[n] = true
	if !n.hasResult {
		n.storeResult(n.tree.scanner.NewTransientFailure(n.target, cause))
	}
}
