// Package parallel runs independent jobs concurrently on all CPU cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map calls transform for each of items, and returns the results in the order of items.
// It uses at most GOMAXPROCS goroutines, including the caller's.
func Map[In, Out any](items []In, transform func(In) Out) []Out {
	results := make([]Out, len(items))
	var nextIndex atomic.Int64
	processItems := func() {
		for i := int(nextIndex.Add(1)) - 1; i < len(items); i = int(nextIndex.Add(1)) - 1 {
			results[i] = transform(items[i])
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		workers.Go(processItems)
	}
	processItems()
	workers.Wait()
	return results
}
