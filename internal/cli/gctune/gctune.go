// Package gctune adapts the garbage collector to the live heap of a server. Start at [Start].
package gctune

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"skillmcp/internal/engine"
	"skillmcp/internal/environ"
)

// The garbage collector runs when the heap has grown by a percentage of its live size plus a fixed headroom.
// The percentage is low because a large catalog stays in memory, and the default of 100 would double the peak heap size.
// The headroom prevents a collection every few requests when the live heap is small.
const (
	scanGCPercent, servingGCPercent = 30, 10
	// Above largeLiveSize, a collection takes about 0.3 s, so a low percentage would slow indexing and searches.
	largeLiveSize, largeGCPercent = 128 << 20, 30
	personalGCHeadroom            = 5 << 20
	sharedGCHeadroom              = 32 << 20 // concurrent callers allocate much faster
	// maxGCPercent bounds the heap goal, which the runtime computes from the next live size before the percentage is updated.
	maxGCPercent = 500
	// minLiveSize is the lower bound of the live size, because the runtime also applies the percentage to a minimum heap of 4 MiB.
	minLiveSize = 2 << 20
)

// DelayFirstCollection postpones the collection that would slow the server's start, unless GOGC is set in env. Call [Start] after it.
// The libraries' initialization almost fills the default heap of 4 MiB.
func DelayFirstCollection(env *environ.Env) {
	if env.Get("GOGC") == "" {
		debug.SetGCPercent(maxGCPercent)
	}
}

// Start sets the GC target percentage after each collection, unless GOGC is set in env.
func Start(env *environ.Env, e *engine.Engine) {
	if env.Get("GOGC") != "" {
		return
	}
	headroom := uint64(personalGCHeadroom)
	if e.Startup.Mode.HasCallers {
		headroom = sharedGCHeadroom
	}
	var updateGCPercent func(previousPercent int)
	updateGCPercent = func(previousPercent int) {
		liveSize := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(liveSize)
		percent := computeGCPercent(liveSize[0].Value.Uint64(), headroom, e.IsScanning())
		if percent != previousPercent { // SetGCPercent stops all goroutines
			debug.SetGCPercent(percent)
		}
		// The object is unreachable, so the next collection calls updateGCPercent again.
		runtime.AddCleanup(new(*int), updateGCPercent, percent)
	}
	updateGCPercent(0)
}

// computeGCPercent returns the GC target percentage that adds headroom bytes to the growth of a heap of liveSize bytes.
// If isScanning is true, the base percentage is higher and the headroom is doubled, because the heap grows quickly during the initial scan.
// The result is at most maxGCPercent, and is a multiple of 5 so that it rarely changes.
func computeGCPercent(liveSize, headroom uint64, isScanning bool) int {
	headroomPercent := int(100*headroom/max(liveSize, minLiveSize)) / 5 * 5
	if liveSize > largeLiveSize {
		return largeGCPercent + headroomPercent
	}
	if isScanning {
		return min(scanGCPercent+2*headroomPercent, maxGCPercent)
	}
	return min(servingGCPercent+headroomPercent, maxGCPercent)
}
