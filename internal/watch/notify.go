package watch

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/fsnotify/fsnotify"

	"skillmcp/internal/safefs"
)

// maxWatchResults bounds the memory of notifier.watchResults. Without a result, the attempt to watch a directory is repeated.
const maxWatchResults = 1000

// subscription lists the targets that receive the events of one path.
type subscription struct {
	dirTargets  []*Target // the targets for the entries of this directory
	pathTargets targetSet // the targets whose resolution traverses this path
	refCount    int       // the number of target references that require a watch on this directory
}

// notifier maintains the operating system's watches. It never holds Watcher.mu while it calls fsnotify,
// because fsnotify may be blocked on an event whose receiver needs that lock.
type notifier struct {
	*Watcher
	backend    *fsnotify.Watcher // nil if all targets are polled
	maxWatches int
	// idsByDir and dirsByID map between the paths and the file IDs of the watched directories.
	idsByDir map[string]safefs.FileID
	dirsByID map[safefs.FileID]string
	// watchResults records whether each attempt to watch a directory succeeded, in the current batch of updates.
	watchResults map[string]bool
	descriptors  descriptorCounts
}

// runNotifier applies committed target updates until ctx is done. It signals eventsLost if the system may have dropped events.
func (w *Watcher) runNotifier(ctx context.Context, pollOnly bool, eventsLost signal) {
	n := &notifier{Watcher: w, maxWatches: readWatchLimit(), idsByDir: map[string]safefs.FileID{}, dirsByID: map[safefs.FileID]string{}}
	if !pollOnly {
		n.backend = w.startBackend(eventsLost)
	}
	if n.backend != nil {
		defer func() { _ = n.backend.Close() }()
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.commitSignal:
		}
		w.mu.Lock()
		updates := w.updates
		w.updates = nil
		w.mu.Unlock()
		n.applyUpdates(updates)
	}
}

// startBackend returns an fsnotify watcher whose events are passed to w.handleEvent, or nil if the system cannot create one. It
// signals eventsLost on each error of the watcher.
func (w *Watcher) startBackend(eventsLost signal) *fsnotify.Watcher {
	backend, err := fsnotify.NewWatcher()
	if err != nil {
		slog.Debug("file watcher creation failed; polling all paths", "error", err)
		return nil
	}
	go func() {
		for event := range backend.Events {
			w.handleEvent(event)
		}
	}()
	go func() {
		// A typical error is an overflow of the event queue.
		for err := range backend.Errors {
			slog.Debug("file watcher failed; polling the watched paths once", "error", err)
			eventsLost.send()
		}
	}()
	return backend
}

// readWatchLimit returns the maximum number of directories to watch. On Linux it is half of the user's quota, because other
// programs such as editors share the quota. On other systems it is 1000, because each watch holds file descriptors.
func readWatchLimit() int {
	content, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	if quota, err := strconv.Atoi(strings.TrimSpace(string(content))); err == nil {
		return quota / 2
	}
	return 1000
}

// GetSpareWatchCount returns the number of directories that other packages may watch: half of the watcher's own limit.
// It returns 0 if w is nil or uses no file system events.
func (w *Watcher) GetSpareWatchCount() int {
	if w == nil || w.pollOnly {
		return 0
	}
	return readWatchLimit() / 2
}

// handleEvent records a change for each target that is subscribed to the path of event or to its parent directory.
func (w *Watcher) handleEvent(event fsnotify.Event) {
	path := filepath.Clean(event.Name)
	w.mu.Lock()
	defer w.mu.Unlock()
	if parent := w.subscriptions[filepath.Dir(path)]; parent != nil {
		for _, t := range parent.dirTargets {
			w.recordChange(t, filepath.Base(path))
		}
	}
	subscribers := w.subscriptions[path]
	if subscribers == nil {
		return
	}
	for t := range subscribers.pathTargets {
		w.recordChange(t, "")
	}
	// Some systems send a write event for a directory when one of its entries changes.
	if !event.Has(fsnotify.Write) {
		for _, t := range subscribers.dirTargets {
			w.recordChange(t, "")
		}
	}
}

// applyUpdates adds and removes the targets of updates, and then records the changes that occurred before the new watches were added.
func (n *notifier) applyUpdates(updates []targetUpdate) {
	n.watchResults = map[string]bool{}
	added := make([]*Target, 0, 2*len(updates))
	previousPolledCount := len(n.polled) + len(n.polledPaths)
	for _, update := range updates {
		if len(n.watchResults) > maxWatchResults {
			clear(n.watchResults)
		}
		for _, t := range update.targets {
			if !update.isAddition {
				n.removeTarget(t)
				continue
			}
			n.addTarget(t)
			added = append(added, t)
		}
	}
	// Only this goroutine modifies the target sets, so it can read their sizes without the lock.
	if polledCount := len(n.polled) + len(n.polledPaths); polledCount != previousPolledCount {
		slog.Debug("polling paths that have no watch", "paths", polledCount, "watches", len(n.idsByDir), "max_watches", n.maxWatches)
	}
	n.watchResults = nil
	n.recordChangedTargets(added)
}

// ensureSubscription returns the subscription for path, and creates it if needed. The caller must hold w.mu.
func (w *Watcher) ensureSubscription(path string) *subscription {
	if w.subscriptions[path] == nil {
		w.subscriptions[path] = &subscription{}
	}
	return w.subscriptions[path]
}

// addTarget watches the directories of t and subscribes t to their events. If a directory cannot be watched, t is polled.
func (n *notifier) addTarget(t *Target) {
	// Path targets are watched only on Linux. On macOS, watching the home directory opens Documents and
	// Desktop, which triggers a permission prompt.
	isWatched := t.kind != pathTarget || runtime.GOOS == "linux"
	dirs := t.listEventDirs()
	for _, dir := range dirs {
		_, hasWatch := n.idsByDir[dir]
		_, isAttempted := n.watchResults[dir]
		// Path targets are exempt from maxWatches, because they are few and include the policy files.
		if !isAttempted && isWatched && (hasWatch || t.kind == pathTarget || len(n.idsByDir) < n.maxWatches) {
			n.watchResults[dir] = n.addWatch(dir)
		}
		isWatched = isWatched && n.watchResults[dir]
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	for _, dir := range dirs {
		n.ensureSubscription(dir).refCount++
	}
	for _, path := range t.getTraversedPaths() {
		subscribers := n.ensureSubscription(path)
		if subscribers.pathTargets == nil {
			subscribers.pathTargets = targetSet{}
		}
		subscribers.pathTargets[t] = struct{}{}
	}
	if t.kind == dirTarget {
		subscribers := n.ensureSubscription(t.path)
		subscribers.dirTargets = append(subscribers.dirTargets, t)
	}
	switch {
	case isWatched:
		t.moveToList(&n.watched)
	case t.kind == pathTarget, t.kind == dirTarget && len(n.subscriptions[t.path].pathTargets) > 0:
		t.moveToList(&n.polledPaths)
	default:
		t.moveToList(&n.polled)
	}
}

// removeTarget unsubscribes t, and removes the watches that no other target needs.
func (n *notifier) removeTarget(t *Target) {
	var unusedDirs []string
	n.mu.Lock()
	t.moveToList(nil)
	dirs := t.listEventDirs()
	for _, dir := range dirs {
		subscribers := n.ensureSubscription(dir)
		subscribers.dirTargets = slices.DeleteFunc(subscribers.dirTargets, func(other *Target) bool { return other == t })
		subscribers.refCount--
		if subscribers.refCount == 0 {
			unusedDirs = append(unusedDirs, dir)
		}
	}
	for _, path := range slices.Concat(dirs, t.getTraversedPaths()) {
		subscribers := n.ensureSubscription(path)
		delete(subscribers.pathTargets, t)
		if subscribers.refCount == 0 && len(subscribers.pathTargets) == 0 {
			delete(n.subscriptions, path)
		}
	}
	n.mu.Unlock()
	for _, dir := range unusedDirs {
		n.removeWatch(dir)
	}
}

// addWatch watches the directory that is currently at dir, and reports whether it succeeded. It first removes outdated watches,
// because a watch remains attached to a renamed directory but reports the old path, and a directory can have only one watch.
func (n *notifier) addWatch(dir string) bool {
	if n.backend == nil {
		return false
	}
	id, isDir := readDirID(dir)
	if watchedID, hasWatch := n.idsByDir[dir]; hasWatch && watchedID != id {
		n.removeWatch(dir)
	}
	if otherDir, hasWatch := n.dirsByID[id]; hasWatch && otherDir != dir {
		if otherID, _ := readDirID(otherDir); otherID == id {
			return false
		}
		n.removeWatch(otherDir)
	}
	if !isDir || runtime.GOOS == "darwin" && !n.descriptors.reserveForDir(dir, maxKqueueDescriptors) {
		return false
	}
	if err := n.backend.Add(dir); err != nil {
		delete(n.descriptors, dir)
		slog.Debug("directory watch failed; polling the directory", "path", dir, "error", err)
		return false
	}
	n.idsByDir[dir] = id
	n.dirsByID[id] = dir
	return true
}

func (n *notifier) removeWatch(dir string) {
	if id, hasWatch := n.idsByDir[dir]; hasWatch {
		delete(n.idsByDir, dir)
		delete(n.watchResults, dir)
		delete(n.dirsByID, id)
		delete(n.descriptors, dir)
		// Remove fails for a deleted directory, whose watch the system has already removed.
		_ = n.backend.Remove(dir)
	}
}

// readDirID returns the file ID of dir, and whether dir is a directory. It does not follow a symlink.
func readDirID(dir string) (safefs.FileID, bool) {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return safefs.FileID{}, false
	}
	return safefs.GetVersion(info).ID, true
}
