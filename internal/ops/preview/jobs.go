package preview

import (
	"context"
	"sync/atomic"
	"time"

	"skillmcp/internal/cache"
)

// jobCache runs slow computations in the background and caches their results, so that a page need not wait for them.
// It is safe for concurrent use.
type jobCache[Key comparable, Result any] struct {
	jobs cache.LRU[Key, *job[Result]]
	// notifyDone is called when a job ends after a caller has stopped waiting for it.
	notifyDone func()
}

// job is one computation. result is valid after done is closed.
type job[Result any] struct {
	isStarted, isOverdue atomic.Bool
	done                 chan struct{}
	result               Result
}

func newJobCache[Key comparable, Result any](capacity int, notifyDone func()) jobCache[Key, Result] {
	return jobCache[Key, Result]{cache.NewLRU[Key, *job[Result]](capacity), notifyDone}
}

// awaitResult returns the result of compute, which runs once for each key. isDone is false if timeout expires or ctx is done first.
func (c jobCache[Key, Result]) awaitResult(ctx context.Context, key Key, timeout time.Duration, compute func() Result) (_ Result, isDone bool) {
	j := c.jobs.GetOrCreate(key, func() *job[Result] { return &job[Result]{done: make(chan struct{})} })
	if !j.isStarted.Swap(true) {
		go func() {
			defer close(j.done)
			j.result = compute()
		}()
	}
	select {
	case <-j.done:
		return j.result, true
	case <-ctx.Done():
	case <-time.After(timeout):
	}
	if !j.isOverdue.Swap(true) {
		go func() {
			<-j.done
			c.notifyDone()
		}()
	}
	return *new(Result), false
}
