package engine

import (
	"time"

	"skillmcp/internal/catalog"
)

// RestartScan discards the catalog of e, which must have no watcher, and scans only skillLimit skills.
// It returns the partial view, and a function that completes the initial scan.
func (e *Engine) RestartScan(skillLimit int) (view *View, finishScan func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.currentView.Store(nil)
	e.scan.hasView = make(chan struct{})
	e.scan.hasListView = make(chan struct{})
	e.scan.done = make(chan struct{})
	e.catalog = catalog.New(nil, nil)
	e.loadSettings()
	return e.publishPartialView(e.catalog.StartScan(skillLimit)), e.runInitialScan
}

// StartNestedSearchCooldown disables the nested skill search for duration, to simulate the cooldown after a slow search.
func (e *Engine) StartNestedSearchCooldown(duration time.Duration) {
	e.nextNestedSearch = time.Now().Add(duration)
}
