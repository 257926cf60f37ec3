package engine

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
)

// listTimeout is the maximum time, measured from startup, that a list request waits for the complete catalog.
// Claude Code stops waiting for a server after about 2 s.
const listTimeout = 400 * time.Millisecond

// usualIndexLineSize is the size in bytes of a name's line in the skill index. With shorter names, the tool list can wait for more skills.
const usualIndexLineSize = 20

// initialScan contains the state of the first scan. A large catalog is served from partial views until the scan completes.
type initialScan struct {
	startTime   time.Time
	hasView     chan struct{} // closed when a partial or complete view is published
	done        chan struct{} // closed when the complete view is published
	hasListView chan struct{} // closed when listView is set, or when the scan completes
	// listView contains enough skills from each source to fill the lists of prompts and resources. latestView also contains the
	// skills that were requested by name, and can precede listView. Both are reset to nil when the scan completes.
	listView, latestView atomic.Pointer[View]
	// toolListView contains enough skills to fill the skill index. It is nil if the tool list must use listView.
	toolListView atomic.Pointer[View]
	// listedViews maps each partial view from which a list response may have been built to its [Change.IsToolListOnly].
	listedViews  sync.Map
	pendingCount atomic.Int64
	cacheWrites  sync.WaitGroup
}

// runInitialScan scans all sources and publishes the first complete view.
func (e *Engine) runInitialScan() {
	e.mu.Lock()
	defer e.mu.Unlock()
	signalView := sync.OnceFunc(func() { close(e.scan.hasView) })
	signalListView := sync.OnceFunc(func() { close(e.scan.hasListView) })
	defer signalListView()
	defer signalView()
	listLimit := e.settings.ListLimit + e.settings.ListLimit/10 + 500
	indexLimit := max(e.settings.IndexBudget, config.DefaultIndexBudget) / usualIndexLineSize
	var snapshot *catalog.Snapshot
	switch {
	case e.Startup.Mode.HasCallers: // caller rules require the complete catalog
		snapshot = e.catalog.BuildSnapshot()
	case !e.settings.Policy.IsEmpty() || indexLimit >= listLimit: // under a policy, no skill loads from a partial view
		snapshot = e.catalog.StartScan(listLimit)
	default:
		snapshot = e.catalog.StartScan(indexLimit)
		if snapshot.PendingCount > 0 {
			e.scan.toolListView.Store(e.publishPartialView(snapshot))
			signalView()
			snapshot = e.continueScan(snapshot, snapshot.PendingCount-listLimit+indexLimit)
		}
	}
	if snapshot.PendingCount > 0 {
		e.scan.listView.Store(e.publishPartialView(snapshot))
		signalView()
		signalListView()
		snapshot = e.continueScan(snapshot, 0)
	}
	if e.mayLackPinnedSkill(snapshot) { // the first skill index must list a pinned nested skill
		e.nestedDirs = catalog.SearchNestedDirs(e.settings)
		e.loadSettings()
		snapshot = e.catalog.BuildSnapshot()
	}
	e.publishView(snapshot)
	e.scheduleRetry(time.Now())
	e.scan.listView.Store(nil)
	e.scan.toolListView.Store(nil)
	e.scan.latestView.Store(nil)
	for _, table := range e.catalog.DetachHeaderCaches() {
		e.scan.cacheWrites.Go(table.Save)
	}
	close(e.scan.done)
}

// continueScan scans postponed paths until at most pendingLimit remain, and returns the new snapshot.
// The caller must hold e.mu, which is released between batches so that a request can scan a skill by name.
func (e *Engine) continueScan(snapshot *catalog.Snapshot, pendingLimit int) *catalog.Snapshot {
	for pendingCount := snapshot.PendingCount; pendingCount > max(0, pendingLimit); pendingCount = e.catalog.ScanNextBatch() {
		e.mu.Unlock()
		e.scan.pendingCount.Store(int64(pendingCount))
		runtime.Gosched() // Otherwise this goroutine locks e.mu again before a waiting request can.
		e.mu.Lock()
	}
	return e.catalog.BuildSnapshot()
}

// mayLackPinnedSkill reports whether the number of pins in the policy exceeds the number of pinned skills in snapshot.
func (e *Engine) mayLackPinnedSkill(snapshot *catalog.Snapshot) bool {
	pinCount := len(e.settings.Policy.Pinned)
	isUnpinned := func(entry *catalog.Entry) bool { return !entry.Decision.Pinned }
	return pinCount > 0 && pinCount > len(excludeEntries(snapshot.Entries, isUnpinned))
}

// publishPartialView builds a partial view of snapshot, stores it in e.scan.latestView, and returns it. The caller must hold e.mu.
func (e *Engine) publishPartialView(snapshot *catalog.Snapshot) *View {
	view := e.newView(snapshot, e.settings, nil, &e.searchStore)
	view.isPartial = true
	e.scan.latestView.Store(view)
	return view
}

// GetPartialView is like [Engine.GetView], but returns a partial view instead of blocking during a long initial scan.
// Before reading any file, an operation must obtain a view from [View.FindSkill] or [View.WaitForScan].
func (e *Engine) GetPartialView(caller *Caller) *View {
	<-e.scan.hasView
	if view := e.scan.latestView.Load(); view != nil {
		return view
	}
	return e.GetView(caller)
}

// GetListView returns caller's view for the list requests that a client sends at startup.
// If the returned view is partial, the change listener is called when the initial scan completes.
func (e *Engine) GetListView(caller *Caller) *View {
	<-e.scan.hasListView
	first := e.scan.listView.Load()
	if first == nil {
		return e.GetView(caller)
	}
	// Do not wait if first already reaches ListLimit and most of the catalog is still pending.
	if first.PendingCount < len(first.Entries) || len(first.Entries) < first.Settings.ListLimit {
		select {
		case <-e.scan.done:
		case <-time.After(time.Until(e.scan.startTime.Add(listTimeout))):
		}
	}
	return e.recordListedView(first, caller)
}

// GetToolListView is like [Engine.GetListView], for the tool list, which names far fewer skills than the other lists.
func (e *Engine) GetToolListView(caller *Caller) *View {
	<-e.scan.hasView
	// Do not wait if most of the catalog is still pending, and the index has no room for more names.
	view := e.scan.toolListView.Load()
	if view != nil && view.PendingCount > len(view.Entries) && view.GetIndex().OmittedCount > view.PendingCount {
		return e.recordListedView(view, caller)
	}
	return e.GetListView(caller)
}

// recordListedView records that a list is built from the partial view, and returns it. If the scan is complete, it returns caller's
// complete view instead.
func (e *Engine) recordListedView(view *View, caller *Caller) *View {
	e.scan.listedViews.Store(view, view == e.scan.toolListView.Load())
	if e.IsScanning() {
		return view
	}
	return e.GetView(caller)
}

// ScanDone returns a channel that is closed when [View.WaitForScan] no longer blocks.
func (v *View) ScanDone() <-chan struct{} { return v.engine.scan.done }

// WaitForScan returns v if it is complete. Otherwise it waits for the initial scan, and returns the complete view.
func (v *View) WaitForScan() *View {
	if !v.isPartial {
		return v
	}
	return v.engine.GetView(v.Caller)
}

// findSkillInPartialView returns a view and its skill called name, or a nil entry if the request must wait for the initial scan.
// If the policy is not empty, the entry is always nil, because a rule for a pending skill can affect its duplicates and files.
func (v *View) findSkillInPartialView(name string) (*View, *catalog.Entry) {
	if !v.isPartial || !v.Settings.Policy.IsEmpty() {
		return v, nil
	}
	if v.FindByName(name) == nil {
		e := v.engine
		e.mu.Lock()
		if e.IsScanning() && e.catalog.ScanByName(name) {
			v = e.publishPartialView(e.catalog.BuildSnapshot())
		}
		e.mu.Unlock()
	}
	entry := v.FindByName(name)
	if entry == nil || !v.HasFinalName(entry) || entry.HasMoved() {
		return v, nil
	}
	return v, entry
}

// DescribeProgress returns the progress of the initial scan, the search indexing or the embedding, or "" if none is running.
func (e *Engine) DescribeProgress() string {
	if e.IsScanning() {
		if pendingCount := e.scan.pendingCount.Load(); pendingCount > 0 {
			return fmt.Sprintf("reading skills: %d directories left", pendingCount)
		}
		return "reading skills"
	}
	doneCount, totalCount := e.searchStore.GetProgress()
	if doneCount < totalCount {
		return fmt.Sprintf("indexing skills: %d of %d", doneCount, totalCount)
	}
	return e.embeddings.Load().DescribeProgress()
}

// DescribeProgress calls [Engine.DescribeProgress] on v's engine.
func (v *View) DescribeProgress() string { return v.engine.DescribeProgress() }
