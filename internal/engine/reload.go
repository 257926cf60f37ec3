package engine

import (
	"context"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/errclass"
	"skillmcp/internal/watch"
)

const (
	// minRetryDelay is the minimum delay between a transient error and the background retry.
	minRetryDelay = 100 * time.Millisecond
	// retryDelayFactor multiplies the failed attempt's duration to compute the retry delay, which limits the CPU usage of a
	// persistent error.
	retryDelayFactor = 10
	// maxNotificationDelay is the maximum time that continuous file events, such as during a checkout, can defer a notification.
	maxNotificationDelay = time.Second
	// A reload that removes a skill or rereads the settings can be retried, because a file replacement may be in progress.
	maxReloadAttempts, replacementDelay = 4, 10 * time.Millisecond
)

// Change describes the difference between the view of the previous notification and the current view.
type Change struct {
	// Previous and Current are unrestricted views. They are equal if only a resource changed.
	Previous, Current *View
	// UpdatedURIs contains the URIs of the subscribed resources whose content changed.
	UpdatedURIs []string
	// IsToolListOnly is true if Previous is a partial view from which only the tool list was built.
	IsToolListOnly bool
}

// AddChangeListener registers listener, which the reload loop calls after each batch of file events.
func (e *Engine) AddChangeListener(listener func(Change)) {
	e.listenersMu.Lock()
	defer e.listenersMu.Unlock()
	e.changeListeners = append(e.changeListeners, listener)
}

func (e *Engine) notifyListeners(change Change) {
	e.listenersMu.Lock()
	listeners := e.changeListeners
	e.listenersMu.Unlock()
	for _, listener := range listeners {
		listener(change)
	}
}

// runReloadLoop applies file events and notifies the listeners until ctx is done.
func (e *Engine) runReloadLoop(ctx context.Context) {
	announced := e.GetView(nil)
	for listed, isToolListOnly := range e.scan.listedViews.Range {
		e.scan.listedViews.Delete(listed)
		e.notifyListeners(Change{Previous: listed.(*View), Current: announced, IsToolListOnly: isToolListOnly.(bool)})
	}
	// The delay allows the client's initial list requests to complete before indexing consumes CPU time.
	if len(announced.ModelSkills) > eagerIndexingSize {
		defer time.AfterFunc(2*time.Second, func() { e.GetView(nil).StartIndexing() }).Stop()
	}
	var deadline time.Time // the deadline of the pending notification, or zero if none is pending
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.options.Watcher.GetChangeSignal():
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(maxNotificationDelay)
		}
		before := e.GetView(nil)
		hasPaused := e.reloadView(nil)
		current := e.GetView(nil)
		if !hasPaused && current != before && time.Now().Before(deadline) {
			e.options.Watcher.SignalChange()
			continue
		}
		e.notifyListeners(Change{Previous: announced, Current: current, UpdatedURIs: e.listUpdatedURIs(current)})
		announced = current
		deadline = time.Time{}
	}
}

// applyPendingChanges reloads the view synchronously, and signals the reload loop to notify the change listeners.
// markStale is passed to [Engine.reloadView].
func (e *Engine) applyPendingChanges(markStale func()) {
	e.reloadView(markStale)
	e.options.Watcher.SignalChange()
}

// reloadView applies the pending file events and publishes the new view. If markStale is non-nil, it is called with e.mu
// held, to mark additional inputs as changed. hasPaused is false if file events were still arriving when debouncing timed
// out.
func (e *Engine) reloadView(markStale func()) (hasPaused bool) {
	previous := e.GetView(nil)
	watcher := e.options.Watcher
	e.mu.Lock()
	defer e.mu.Unlock()
	hasPaused = watcher.DebounceEvents()
	watcher.DispatchChanges()
	if markStale != nil {
		markStale()
	}
	for attempt := 1; ; attempt++ {
		startTime := time.Now()
		reloadsSettings := e.inputsChanged
		if reloadsSettings {
			e.loadSettings()
		}
		snapshot := e.catalog.BuildSnapshot()
		mayBeIncomplete := reloadsSettings || len(snapshot.Entries) < len(previous.Entries)
		if watcher != nil && mayBeIncomplete && attempt < maxReloadAttempts {
			time.Sleep(replacementDelay)
			if watcher.DispatchChanges() {
				continue
			}
		}
		e.publishView(snapshot)
		e.scheduleRetry(startTime)
		return hasPaused
	}
}

// loadSettings reads the settings and configures the catalog's sources. The caller must hold e.mu.
func (e *Engine) loadSettings() {
	inputs := watch.Inputs{NonEmptyFiles: e.inputs.NonEmptyFiles}
	settings, retryAfter, err := e.loader.LoadSettings(&inputs)
	e.isSettingsReadIncomplete = errclass.IsTransient(err) && e.settings != nil
	if e.isSettingsReadIncomplete { // retain the previous settings and their watch targets
		return
	}
	if retryAfter > 0 {
		time.AfterFunc(retryAfter, func() { e.applyPendingChanges(e.markInputsChanged) })
	}
	e.settingsErr = err
	e.inputsChanged = false
	if err == nil {
		e.settings = settings
		e.catalog.Configure(settings, e.nestedDirs, &inputs)
	}
	e.options.Watcher.ReplaceTargets(watch.ChangeHandlerFunc(e.markInputsChanged), e.inputs.Targets, inputs.Targets)
	e.inputs = inputs
}

func (e *Engine) markInputsChanged() { e.inputsChanged = true }

// publishView stores a view of snapshot in e.currentView and commits the watch targets. The caller must hold e.mu.
func (e *Engine) publishView(snapshot *catalog.Snapshot) {
	previous := e.currentView.Load()
	if previous == nil || snapshot != previous.Snapshot || e.settingsErr != nil {
		e.currentView.Store(e.newView(snapshot, e.settings, e.settingsErr, &e.searchStore))
	}
	e.options.Watcher.CommitTargets()
}

// scheduleRetry schedules a reload if a transient error left the settings or the catalog incomplete.
// The delay is proportional to the time elapsed since attemptStart. The caller must hold e.mu.
func (e *Engine) scheduleRetry(attemptStart time.Time) {
	if !e.isSettingsReadIncomplete && !e.catalog.NeedsRetry() {
		return
	}
	e.markInputsChanged()
	if e.retryTimer != nil {
		e.retryTimer.Stop()
	}
	delay := max(minRetryDelay, retryDelayFactor*time.Since(attemptStart))
	e.retryTimer = time.AfterFunc(delay, e.options.Watcher.SignalChange)
}

// Refresh applies the pending file events, and returns the current view for v.Caller. If staleEntry is non-nil, its files are
// reread even if no file event was received for them.
func (v *View) Refresh(staleEntry *catalog.Entry) *View {
	v.engine.options.Watcher.PollRoots()
	v.engine.applyPendingChanges(func() {
		if staleEntry != nil {
			v.engine.catalog.MarkEntryStale(staleEntry)
		}
	})
	return v.engine.GetView(v.Caller)
}

// AcceptsRoots reports whether a client's roots can set the project, which requires a personal server started without one.
func (e *Engine) AcceptsRoots() bool { return e.Startup.Project == "" && !e.Startup.Mode.HasCallers }

// SetRoots sets the project to the first usable directory in rootURIs, a list of file URIs.
// If no directory is usable, the project is unset.
func (e *Engine) SetRoots(rootURIs []string) {
	startup := e.Startup.CloneWithRoots(rootURIs)
	e.mu.Lock()
	isUnchanged := startup.Project == e.loader.Startup.Project
	e.mu.Unlock()
	if isUnchanged {
		return
	}
	e.applyPendingChanges(func() {
		e.loader = config.Loader{Startup: startup}
		e.nestedDirs = nil
		e.markInputsChanged()
	})
}
