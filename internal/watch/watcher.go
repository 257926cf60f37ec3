package watch

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// debounceInterval is the time without events after which a save or a checkout is treated as complete.
	debounceInterval = 30 * time.Millisecond
	// maxDebounceDelay is the maximum duration by which debouncing delays a change.
	maxDebounceDelay = 100 * time.Millisecond
)

// Watcher collects the changes to its targets. A nil Watcher reports no changes.
type Watcher struct {
	commitSignal signal // wakes the notifier to apply updates
	changeSignal signal
	pollOnly     bool

	mu            sync.Mutex // guards the fields below
	updates       []targetUpdate
	subscriptions map[string]*subscription // keyed by path
	watched       targetList
	polled        targetList
	// polledPaths is separate from polled, so that a large catalog does not delay the polling of settings files and of
	// the root directories of sources.
	polledPaths targetList
	pending     map[change]struct{}
	// firstChangeTime and lastChangeTime are the start times of maxDebounceDelay and debounceInterval, respectively.
	firstChangeTime, lastChangeTime time.Time
}

type targetSet map[*Target]struct{}

// change is one pending call of [ChangeHandler.HandleChange].
type change struct {
	target *Target
	name   string
}

// targetUpdate is a queued request to add or remove targets.
type targetUpdate struct {
	targets    []*Target
	isAddition bool
}

// signal is a channel with capacity 1 that wakes one goroutine once for any number of sends.
type signal chan struct{}

// send sends a value on s without blocking. If a value is already buffered, it has no effect.
func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New returns a watcher that runs until ctx is done. If pollOnly is set, it uses no file system events.
// It never uses them on Windows, where a watch is an open handle that prevents the renaming of every ancestor directory.
func New(ctx context.Context, pollOnly bool) *Watcher {
	intervalPerPath := 500 * time.Microsecond
	if runtime.GOOS == "windows" {
		pollOnly = true
		intervalPerPath = 2 * time.Millisecond // A stat call is much slower there.
	}
	w := &Watcher{
		commitSignal: make(signal, 1), changeSignal: make(signal, 1), pollOnly: pollOnly,
		subscriptions: map[string]*subscription{}, pending: map[change]struct{}{},
	}
	eventsLost := make(signal, 1)
	go w.runNotifier(ctx, pollOnly, eventsLost)
	go w.pollTargets(ctx, &w.polled, 500*time.Millisecond, intervalPerPath, nil)
	go w.pollTargets(ctx, &w.polledPaths, 500*time.Millisecond, intervalPerPath, nil)
	// Watched targets are polled too, because network shares and virtual machine mounts accept a watch but send no events.
	go w.pollTargets(ctx, &w.watched, 3*time.Second, 1500*time.Microsecond, eventsLost)
	return w
}

// ReplaceTargets queues the removal of oldTargets and the addition of newTargets, whose changes are passed to handler. It does not
// wait until the watches are added, because a version comparison detects any change before then.
func (w *Watcher) ReplaceTargets(handler ChangeHandler, oldTargets, newTargets []*Target) {
	if w == nil || len(oldTargets)+len(newTargets) == 0 {
		return
	}
	for _, t := range newTargets {
		t.handler = handler
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// The addition is queued first, so that the watch of a directory in both lists is not removed.
	w.updates = append(w.updates, targetUpdate{targets: newTargets, isAddition: true})
	if len(oldTargets) > 0 {
		w.updates = append(w.updates, targetUpdate{targets: oldTargets})
	}
}

// CommitTargets starts to apply the updates that [Watcher.ReplaceTargets] has queued.
// It is a separate step so that adding watches does not slow down the scan that creates the targets.
func (w *Watcher) CommitTargets() {
	if w != nil {
		w.commitSignal.send()
	}
}

// recordChange adds a pending change for the entry of t called name, or for t itself if name is empty. The caller must hold w.mu.
func (w *Watcher) recordChange(t *Target, name string) {
	_, isRepeated := w.pending[change{t, name}]
	now := time.Now()
	if len(w.pending) == 0 {
		w.firstChangeTime = now
	}
	// Repeated writes to an entry that is not Markdown, such as a log file, must not delay the other changes.
	if !isRepeated || name == "" || strings.HasSuffix(name, ".md") {
		w.lastChangeTime = now
	}
	w.pending[change{t, name}] = struct{}{}
	w.changeSignal.send()
}

// GetChangeSignal returns a channel that receives a value when [Watcher.DispatchChanges] may have changes to dispatch.
func (w *Watcher) GetChangeSignal() <-chan struct{} { return w.changeSignal }

// SignalChange sends a value on the channel that [Watcher.GetChangeSignal] returns.
func (w *Watcher) SignalChange() {
	if w != nil {
		w.changeSignal.send()
	}
}

// DebounceEvents waits until no change has arrived for debounceInterval, and returns true.
// It returns false if changes are still arriving maxDebounceDelay after the first one.
func (w *Watcher) DebounceEvents() bool {
	if w == nil {
		return true
	}
	for {
		w.mu.Lock()
		untilIdle := time.Until(w.lastChangeTime.Add(debounceInterval))
		untilDeadline := time.Until(w.firstChangeTime.Add(maxDebounceDelay))
		w.mu.Unlock()
		if untilIdle <= 0 || untilDeadline <= 0 {
			return untilIdle <= 0
		}
		time.Sleep(min(untilIdle, untilDeadline))
	}
}

// DispatchChanges calls the handler of each pending change, and reports whether any change was pending.
func (w *Watcher) DispatchChanges() bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	changes := w.pending
	w.pending = map[change]struct{}{}
	w.firstChangeTime = time.Now()
	w.mu.Unlock()
	for c := range changes {
		c.target.handler.HandleChange(c.name)
	}
	return len(changes) > 0
}

// pollTargets compares the versions of targets periodically, and immediately when trigger receives a value. The interval is
// intervalPerPath times the number of paths, and at least minInterval, so that an idle server uses little CPU. The interval does
// not depend on the duration of a pass, because one stalled pass would then suspend polling for minutes.
func (w *Watcher) pollTargets(ctx context.Context, targets *targetList, minInterval, intervalPerPath time.Duration, trigger signal) {
	for interval := minInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-trigger:
		case <-time.After(interval):
		}
		w.mu.Lock()
		snapshot := slices.Clone(*targets)
		w.mu.Unlock()
		pathCount := w.recordChangedTargets(snapshot)
		interval = max(minInterval, time.Duration(pathCount)*intervalPerPath)
	}
}

// PollRoots immediately checks the settings files and the root directories of sources, if w uses no file system events.
func (w *Watcher) PollRoots() {
	if w == nil || !w.pollOnly {
		return
	}
	w.mu.Lock()
	targets := slices.Clone(w.polledPaths)
	w.mu.Unlock()
	w.recordChangedTargets(targets)
}

// recordChangedTargets records a change for each of targets whose version has changed, in one batch. It modifies the targets slice.
// It returns the number of paths that it has read.
func (w *Watcher) recordChangedTargets(targets []*Target) (pathCount int) {
	dirs := dirInfoCache{}
	pathCount = len(targets)
	targets = slices.DeleteFunc(targets, func(t *Target) bool { return !t.hasChanged(dirs) })
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range targets {
		if t.list != nil {
			w.recordChange(t, "")
		}
	}
	return pathCount + len(dirs)
}
