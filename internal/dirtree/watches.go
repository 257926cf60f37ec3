package dirtree

import (
	"log/slog"
	"os"
	"slices"
	"sync"
)

// watchID identifies a watch. The kernel assigns one positive ID to each watched inode.
type watchID int32

// event reports a change of the entry called name, or of the watched directory itself if name is empty.
type event struct {
	watchID watchID
	name    string
	// changesName is set if the entry was created, deleted or renamed.
	changesName bool
}

// queueStatus tells whether the events that were read describe all changes.
type queueStatus int

const (
	eventsComplete queueStatus = iota
	eventsLost
	mountsChanged
)

// watchTable maps watches to nodes. Several nodes share a watch if their trees overlap.
type watchTable struct {
	mu        sync.Mutex // guards the fields below during the concurrent part of a scan
	notifier  *notifier  // nil until the first watch is added
	maxCount  int        // 0 if events are disabled or unavailable
	nodesByID map[watchID][]*node
}

// hasCapacity reports whether another directory can be watched.
func (w *watchTable) hasCapacity() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.nodesByID) < w.maxCount
}

// isFull reports whether events are enabled and the limit of watches is reached.
func (w *watchTable) isFull() bool { return w.maxCount > 0 && !w.hasCapacity() }

// add replaces the watch of n with a watch of dir. If the table is full, it leaves n without a watch and returns nil.
func (w *watchTable) add(n *node, dir *os.File) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.maxCount > 0 && w.notifier == nil {
		w.openNotifierLocked()
	}
	if w.notifier == nil {
		return nil
	}
	id, err := w.notifier.addWatch(dir, n.owner.query.TracksFiles)
	if id != n.watchID {
		w.removeLocked(n)
	}
	if err != nil || id == n.watchID {
		return err
	}
	n.watchID = id
	w.nodesByID[id] = append(w.nodesByID[id], n)
	if len(w.nodesByID) > w.maxCount { // The limit is checked last, because a directory that has a watch needs no new one.
		w.removeLocked(n)
	}
	return nil
}

// openNotifierLocked sets w.notifier, or disables events if that fails.
func (w *watchTable) openNotifierLocked() {
	var err error
	w.notifier, err = openNotifier()
	if err != nil {
		slog.Debug("directory scans use stat calls, because file events are unavailable", "error", err)
		w.maxCount = 0
	}
}

// remove deletes the watch of n, unless other nodes share it.
func (w *watchTable) remove(n *node) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.removeLocked(n)
}

func (w *watchTable) removeLocked(n *node) {
	id := n.watchID
	n.watchID = 0
	if id == 0 || w.notifier == nil {
		return
	}
	w.nodesByID[id] = slices.DeleteFunc(w.nodesByID[id], func(other *node) bool { return other == n })
	if len(w.nodesByID[id]) == 0 {
		delete(w.nodesByID, id)
		w.notifier.removeWatch(id)
	}
}

// dispatchEvents passes each queued event to the nodes of its watch.
func (w *watchTable) dispatchEvents() queueStatus {
	if w.notifier == nil {
		return eventsComplete
	}
	return w.notifier.readEvents(func(e event) {
		for _, n := range w.nodesByID[e.watchID] {
			n.handleEvent(e)
		}
	})
}

// close removes all watches and disables events.
func (w *watchTable) close() {
	if w.notifier != nil {
		w.notifier.close()
	}
	w.notifier = nil
	w.maxCount = 0
	clear(w.nodesByID)
}
