//go:build unix

package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// eventRecorder records whether HandleChange received an entry name. Polling never passes a name, so a test detects a missing watch
// even if polling reports the change.
type eventRecorder struct{ hasEvent bool }

func (r *eventRecorder) HandleChange(name string) { r.hasEvent = r.hasEvent || name != "" }

// waitForEvent writes a file in dir repeatedly until recorder receives an event.
func waitForEvent(t *testing.T, w *Watcher, recorder *eventRecorder, dir string) {
	t.Helper()
	w.CommitTargets()
	recorder.hasEvent = false
	for i := 0; !recorder.hasEvent; i++ {
		if err := os.WriteFile(filepath.Join(dir, "file"), fmt.Append(nil, i), 0o644); err != nil || i == 2000 {
			t.Fatal("no event from", dir, err)
		}
		time.Sleep(5 * time.Millisecond)
		w.DispatchChanges()
	}
}

// createDirTargets creates dir if it is missing, and returns a slice that contains its target.
func createDirTargets(t *testing.T, dir string) []*Target {
	t.Helper()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(dir)
	return []*Target{NewDirTarget(dir, info)}
}

func TestDirectoryIsWatchedAgainAfterTargetRemoval(t *testing.T) {
	w := New(t.Context(), false)
	dir := t.TempDir()
	oldTargets := createDirTargets(t, dir)
	w.ReplaceTargets(&eventRecorder{}, nil, oldTargets)
	w.ReplaceTargets(nil, oldTargets, nil)
	recorder := &eventRecorder{}
	w.ReplaceTargets(recorder, nil, createDirTargets(t, dir))
	waitForEvent(t, w, recorder, dir)
}

func TestDirectoryIsWatchedAfterRename(t *testing.T) {
	w := New(t.Context(), false)
	root := t.TempDir()
	oldRecorder := &eventRecorder{}
	newRecorder := &eventRecorder{}
	oldTargets := createDirTargets(t, root+"/a/inner")
	w.ReplaceTargets(oldRecorder, nil, oldTargets)
	waitForEvent(t, w, oldRecorder, root+"/a/inner")
	if err := os.Rename(root+"/a", root+"/b"); err != nil {
		t.Fatal(err)
	}
	w.ReplaceTargets(newRecorder, oldTargets, createDirTargets(t, root+"/b/inner"))
	waitForEvent(t, w, newRecorder, root+"/b/inner")
}
