package catalog

import (
	"maps"
	"slices"
	"strings"

	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/parallel"
	"skillmcp/internal/policy"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// snapshotBuilder applies a [changeSet] to a copy of the previous snapshot.
type snapshotBuilder struct {
	*Snapshot
	rootCounts  map[string]int
	hasNewRoots bool
	// changedGroups lists the groups whose name conflicts must be resolved again. The insertion order is almost sorted, which
	// speeds up the final sort.
	changedGroups  []changedGroup
	changedIndexes map[string]int32 // changedIndexes maps the key of a group to its index in changedGroups.
}

// changedGroup contains the current original entries of the group with the given key.
type changedGroup struct {
	key       string
	originals []*Entry
}

// applyChanges returns the snapshot that results from applying c.changes to c.lastSnapshot.
// It resolves name conflicts only among the skills that have the same Base as a changed skill.
func (c *Catalog) applyChanges() *Snapshot {
	addedCount := len(c.changes.addedEntries)
	b := &snapshotBuilder{
		Snapshot:       c.lastSnapshot.cloneIndexes(addedCount),
		rootCounts:     c.rootCounts,
		changedGroups:  make([]changedGroup, 0, addedCount),
		changedIndexes: make(map[string]int32, addedCount),
	}
	if c.changes.hasNewSources {
		b.Sources = nil
		for _, tree := range c.trees {
			b.Sources = append(b.Sources, tree.scanner.Source)
		}
	}
	for _, d := range c.changes.addedDiagnostics {
		b.indexDiagnostic(d, (*multimap[Diagnostic]).addValue)
	}
	for _, d := range c.changes.removedDiagnostics {
		b.indexDiagnostic(d, (*multimap[Diagnostic]).removeValue)
	}
	for _, e := range c.changes.addedEntries {
		b.indexFile(e, (*multimap[*Entry]).addValue)
	}
	for _, e := range c.changes.removedEntries {
		b.indexFile(e, (*multimap[*Entry]).removeValue)
	}
	for _, e := range c.changes.touchedEntries {
		b.markGroupChanged(e.GroupKey)
		e.InvalidateFingerprint()
	}
	if c.changes.hasNewPolicy {
		for key := range c.lastSnapshot.groups.iterateItems() {
			b.markGroupChanged(key)
		}
	}
	if b.hasNewRoots {
		b.Roots = slices.Sorted(maps.Keys(c.rootCounts))
	}
	c.retries.entries = append(c.retries.entries, b.resolveChangedGroups(c.policy)...)
	return b.Snapshot
}

// ApplyPolicy returns a copy of s that is evaluated again with rules, which must be a stricter policy. It must not run concurrently
// with the methods of the catalog, because both update the fingerprints of the entries.
func (s *Snapshot) ApplyPolicy(rules *policy.Policy) *Snapshot {
	c := &Catalog{lastSnapshot: s, policy: rules, changes: changeSet{hasNewPolicy: true}}
	return c.applyChanges()
}

// cloneIndexes returns a snapshot with copy-on-write clones of the indexes of s. addedCount is the expected number of new skills.
func (s *Snapshot) cloneIndexes(addedCount int) *Snapshot {
	return &Snapshot{
		Entries:        s.Entries,
		Sources:        s.Sources,
		Roots:          s.Roots,
		groups:         s.groups.clone(addedCount),
		entriesByFile:  s.entriesByFile.clone(addedCount),
		aliases:        s.aliases.clone(0),
		filesByOwner:   s.filesByOwner.clone(0),
		diagnostics:    s.diagnostics.clone(0),
		unsearchedDirs: s.unsearchedDirs.clone(0),
	}
}

// indexUpdate is either multimap.addValue or multimap.removeValue.
type indexUpdate[V comparable] func(index *multimap[V], key string, value V)

// indexDiagnostic calls updateIndex with the index and the key for d.
func (b *snapshotBuilder) indexDiagnostic(d Diagnostic, updateIndex indexUpdate[Diagnostic]) {
	if d.IsUnsearchedDir() {
		updateIndex(&b.unsearchedDirs, d.Path, d)
	} else {
		updateIndex(&b.diagnostics, text.NormalizeName(d.Name), d)
	}
}

// indexFile calls updateIndex to add e to, or remove e from, the entries of its Markdown file.
// Only the primary entry of a file is in a group, so the groups change only if the primary entry changes.
func (b *snapshotBuilder) indexFile(e *Entry, updateIndex indexUpdate[*Entry]) {
	key := layout.NormalizePath(e.Path)
	oldPrimary := entry.SelectPrimaryEntry(b.entriesByFile.getValues(key))
	updateIndex(&b.entriesByFile, key, e)
	newPrimary := entry.SelectPrimaryEntry(b.entriesByFile.getValues(key))
	if oldPrimary == newPrimary {
		return
	}
	if newPrimary != nil {
		group := b.markGroupChanged(newPrimary.GroupKey)
		group.originals = append(group.originals, newPrimary)
		b.indexAliases(newPrimary, (*multimap[string]).addValue)
		b.updateRootCounts(newPrimary, 1)
	}
	if oldPrimary != nil {
		group := b.markGroupChanged(oldPrimary.GroupKey)
		group.originals = cloneWithoutValue(group.originals, oldPrimary)
		b.indexAliases(oldPrimary, (*multimap[string]).removeValue)
		b.updateRootCounts(oldPrimary, -1)
	}
}

// markGroupChanged adds the group with the given key to b.changedGroups if it is missing, and returns it.
// The result is valid until the next call.
func (b *snapshotBuilder) markGroupChanged(key string) *changedGroup {
	if index, isChanged := b.changedIndexes[key]; isChanged {
		return &b.changedGroups[index]
	}
	group := changedGroup{key: key}
	for _, e := range b.groups.getValues(key) {
		group.originals = append(group.originals, e.Original)
	}
	b.changedIndexes[key] = int32(len(b.changedGroups))
	b.changedGroups = append(b.changedGroups, group)
	return &b.changedGroups[len(b.changedGroups)-1]
}

// indexAliases calls updateIndex for each secondary name and path under which a lookup finds e.
func (b *snapshotBuilder) indexAliases(e *Entry, updateIndex indexUpdate[string]) {
	for _, alias := range []string{e.DeclaredName, e.PathName} {
		if alias != "" && alias != e.Base {
			updateIndex(&b.aliases, text.NormalizeName(alias), e.GroupKey)
		}
	}
	if e.ManifestPath != "" {
		updateIndex(&b.filesByOwner, layout.NormalizePath(e.ManifestPath), e.Path)
	}
	if !e.Flat && !isMainFilePath(e.Dir, e.Path) {
		updateIndex(&b.filesByOwner, layout.NormalizePath(e.Dir), e.Path)
	}
}

// isMainFilePath reports whether path is the SKILL.md in dir. It avoids the allocation of filepath.Join.
func isMainFilePath(dir, path string) bool {
	return len(path) == len(dir)+1+len(skill.MainFile) && strings.HasPrefix(path, dir) && strings.HasSuffix(path, skill.MainFile)
}

// updateRootCounts adds delta, which is 1 or -1, to the count of each scope root of e.
func (b *snapshotBuilder) updateRootCounts(e *Entry, delta int) {
	if e.IsDelegatedToClient() || e.Omission != nil {
		return
	}
	for _, root := range e.ListScopeRoots() {
		b.rootCounts[root] += delta
		if b.rootCounts[root] == 0 {
			delete(b.rootCounts, root)
		}
		// The set of roots changes if a count increases to 1 or decreases to 0.
		b.hasNewRoots = b.hasNewRoots || b.rootCounts[root] == max(0, delta)
	}
}

// resolveChangedGroups resolves the name conflicts in each changed group with the policy rules, and updates b.Entries. It returns
// the original entries whose files could not be compared because of a transient error.
func (b *snapshotBuilder) resolveChangedGroups(rules *policy.Policy) (failed []*Entry) {
	groups := parallel.Map(b.changedGroups, func(group changedGroup) []*Entry { return entry.ResolveNameConflicts(group.originals, rules) })
	var removed []*Entry
	added := make([]*Entry, 0, len(groups))
	for i, group := range b.changedGroups {
		key := group.key
		removed = appendServedEntries(removed, b.groups.getValues(key))
		added = appendServedEntries(added, groups[i])
		b.groups.setValues(key, groups[i])
		for _, e := range groups[i] {
			if len(groups[i]) > 1 && e.NeedsFingerprintRetry() {
				failed = append(failed, e.Original)
			}
		}
	}
	b.Entries = patchEntries(b.Entries, removed, added)
	return failed
}

func appendServedEntries(entries, group []*Entry) []*Entry {
	for _, e := range group {
		if e.IsServed() {
			entries = append(entries, e)
		}
	}
	return entries
}

// patchEntries returns a copy of entries with the elements of removed deleted and the elements of added inserted. Both entries and
// the result are in index order.
func patchEntries(entries, removed, added []*Entry) []*Entry {
	slices.SortFunc(removed, entry.CompareIndexOrder)
	slices.SortFunc(added, entry.CompareIndexOrder)
	patched := make([]*Entry, 0, len(entries)-len(removed)+len(added))
	copyPrecedingEntries := func(e *Entry) {
		if len(entries) == 0 || entry.CompareIndexOrder(entries[0], e) >= 0 {
			return
		}
		index, _ := slices.BinarySearchFunc(entries, e, entry.CompareIndexOrder)
		patched = append(patched, entries[:index]...)
		entries = entries[index:]
	}
	for len(removed)+len(added) > 0 {
		if len(added) == 0 || len(removed) > 0 && entry.CompareIndexOrder(removed[0], added[0]) <= 0 {
			copyPrecedingEntries(removed[0])
			entries = entries[1:]
			removed = removed[1:]
		} else {
			copyPrecedingEntries(added[0])
			patched = append(patched, added[0])
			added = added[1:]
		}
	}
	return append(patched, entries...)
}
