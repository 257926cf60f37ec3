package watch

import (
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestDebounceEventsWaitsForIdleIntervalOrDeadline(t *testing.T) {
	// The events of a case are 15 ms apart, on the fake clock.
	const eventInterval = 15 * time.Millisecond
	for _, test := range []struct {
		name          string
		entryNames    []string
		expectedDelay time.Duration
		expectedIdle  bool
	}{
		{"one event", []string{"a"}, debounceInterval, true},
		{"different entries", []string{"a", "b", "c"}, 2*eventInterval + debounceInterval, true},
		{"repeated log file", slices.Repeat([]string{"a.log"}, 10), debounceInterval, true},
		{"repeated Markdown file", slices.Repeat([]string{"a.md"}, 10), maxDebounceDelay, false},
		{"repeated target", slices.Repeat([]string{""}, 10), maxDebounceDelay, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := New(t.Context(), true)
				callCount := 0
				target := &Target{handler: ChangeHandlerFunc(func() { callCount++ })}
				start := time.Now()
				var sender sync.WaitGroup
				sender.Go(func() {
					for _, name := range test.entryNames {
						w.mu.Lock()
						w.recordChange(target, name)
						w.mu.Unlock()
						time.Sleep(eventInterval)
					}
				})
				<-w.GetChangeSignal()
				isIdle := w.DebounceEvents()
				if delay := time.Since(start); delay != test.expectedDelay || isIdle != test.expectedIdle {
					t.Errorf("got %t after %v, expected %t after %v", isIdle, delay, test.expectedIdle, test.expectedDelay)
				}
				sender.Wait()
				expectedCount := len(slices.Compact(test.entryNames))
				if !w.DispatchChanges() || w.DispatchChanges() || callCount != expectedCount {
					t.Errorf("got %d handler calls, expected %d from the first dispatch", callCount, expectedCount)
				}
			})
		})
	}
}

func TestPollingReportsChangesOfActiveTargets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := New(t.Context(), true)
		path := filepath.Join(t.TempDir(), "config.yaml")
		targets := []*Target{NewPathTarget(path)}
		assertChange := func(step string, expected bool) {
			w.CommitTargets()
			synctest.Wait()
			time.Sleep(1200 * time.Millisecond)
			if actual := w.DispatchChanges(); actual != expected {
				t.Errorf("%s: DispatchChanges() = %t", step, actual)
			}
		}
		w.ReplaceTargets(ChangeHandlerFunc(func() {}), nil, targets)
		assertChange("missing file", false)
		writeFile(t, path, "a")
		assertChange("created file", true)
		w.ReplaceTargets(nil, targets, nil)
		assertChange("removed target", false)
	})
}

func TestNilWatcherReportsNoChanges(t *testing.T) {
	var w *Watcher
	w.ReplaceTargets(nil, nil, []*Target{{}})
	w.CommitTargets()
	w.SignalChange()
	if !w.DebounceEvents() || w.DispatchChanges() {
		t.Error("a nil watcher has pending changes")
	}
}
