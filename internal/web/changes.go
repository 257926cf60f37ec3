package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/triggertest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/watch"
)

const (
	// maxWatchCount and maxTargetsPerSkill limit the watches and the polling for the skills that pages have shown.
	maxWatchCount, maxTargetsPerSkill = 32, 2500
	// reconnectDelayMillis is the time after which a browser reconnects to the event stream.
	reconnectDelayMillis = 1000
)

// changeFeed tells the open pages when they may be stale: after a new catalog view, or a change to a file of a displayed skill.
type changeFeed struct {
	watcher *watch.Watcher
	// filesVersion increases when a watch starts. While it is constant, the watched files are unchanged or a notification follows.
	filesVersion atomic.Uint64

	mu sync.Mutex // guards the fields below
	// changed is closed and replaced at each notification.
	changed        chan struct{}
	targetsByKey   map[string][]*watch.Target
	hasFileChanges bool
}

func newChangeFeed(source *engine.Engine, watcher *watch.Watcher) *changeFeed {
	f := &changeFeed{watcher: watcher, changed: make(chan struct{}), targetsByKey: map[string][]*watch.Target{}}
	source.AddChangeListener(f.handleReload)
	return f
}

// handleReload notifies the pages if the reload changed the view or reported a watched file. The engine calls it after it has
// published the view, so a page never shows a new file with an old catalog.
func (f *changeFeed) handleReload(change engine.Change) {
	f.mu.Lock()
	hasChanges := f.hasFileChanges || change.Previous != change.Current
	f.hasFileChanges = false
	f.mu.Unlock()
	if hasChanges {
		f.notifyPages()
	}
}

func (f *changeFeed) notifyPages() {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *changeFeed) getChangeSignal() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.changed
}

// watchSkill watches the files of entry, because the catalog tracks only those that define a skill. Call it before reading them.
func (f *changeFeed) watchSkill(entry *catalog.Entry) {
	if !entry.IsBundled() && !entry.Flat {
		f.startWatch(entry.Dir, func() []*watch.Target {
			return watch.ListTreeTargets(entry.Dir, maxTargetsPerSkill, skill.IsIgnoredName)
		})
	}
}

// watchTriggerSet watches the files of set, the trigger set of entry, because they can be outside the skill's directory.
func (f *changeFeed) watchTriggerSet(entry *catalog.Entry, set triggertest.Set) {
	paths := slices.Clone(set.Files)
	for _, problem := range set.Problems {
		paths = append(paths, problem.Path)
	}
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !entry.Flat && safefs.IsWithinDir(entry.Dir, path) })
	if entry.IsBundled() || len(paths) == 0 {
		return
	}
	f.startWatch(strings.Join(paths, "\x00"), func() (targets []*watch.Target) {
		for _, path := range paths {
			targets = append(targets, watch.NewPathTarget(path))
		}
		return targets
	})
}

// startWatch watches the result of listTargets, unless a watch with key exists. The watch ends at the first change. A page that
// still shows the files then requests an update, which starts a watch with current targets.
func (f *changeFeed) startWatch(key string, listTargets func() []*watch.Target) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.targetsByKey[key] != nil {
		return
	}
	if len(f.targetsByKey) >= maxWatchCount {
		for oldKey := range f.targetsByKey {
			f.endWatch(oldKey)
		}
		f.watcher.SignalChange()
	}
	f.targetsByKey[key] = listTargets()
	f.filesVersion.Add(1)
	f.watcher.ReplaceTargets(watch.ChangeHandlerFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.endWatch(key)
	}), nil, f.targetsByKey[key])
	f.watcher.CommitTargets()
}

// endWatch removes the targets of key, and marks the pages as stale. The caller must hold f.mu.
func (f *changeFeed) endWatch(key string) {
	f.watcher.ReplaceTargets(nil, f.targetsByKey[key], nil)
	delete(f.targetsByKey, key)
	f.hasFileChanges = true
}

// ServeHTTP sends one server-sent event at once, for the changes before the connection, and one after each notification.
func (f *changeFeed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for r.Method == http.MethodGet {
		changed := f.getChangeSignal()
		fmt.Fprintf(w, "retry: %d\ndata: changed\n\n", reconnectDelayMillis)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
