// Package runclock provides timeouts that exclude the time during which this process was suspended.
// A suspended server reads no output and no exit status, so that time must not count against a child process.
package runclock

import (
	"context"
	"sync"
	"time"
)

// stepInterval is the interval at which a [Timer] measures elapsed time. A suspension is counted as at most one interval.
const stepInterval = 250 * time.Millisecond

// Timer calls a function when a timeout has expired.
type Timer struct {
	timeout  time.Duration
	onExpiry func()

	mu        sync.Mutex
	remaining time.Duration
	stepStart time.Time
	timer     *time.Timer // nil after expiry or Stop
}

// AfterFunc calls onExpiry after timeout, like [time.AfterFunc], but excludes the time during which this process is suspended.
func AfterFunc(timeout time.Duration, onExpiry func()) *Timer {
	t := &Timer{timeout: timeout, onExpiry: onExpiry, remaining: timeout, stepStart: time.Now()}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer = time.AfterFunc(min(stepInterval, timeout), t.advanceClock)
	return t
}

// advanceClock subtracts the time since t.stepStart from t.remaining, and then schedules the next step or calls onExpiry.
func (t *Timer) advanceClock() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer == nil {
		return
	}
	elapsed := time.Since(t.stepStart)
	t.stepStart = time.Now()
	if elapsed > 2*stepInterval { // The process was suspended. At least stepInterval remains, so that pending output can be read.
		t.remaining = max(t.remaining-stepInterval, stepInterval)
	} else {
		t.remaining -= elapsed
	}
	if t.remaining > 0 {
		t.timer.Reset(min(stepInterval, t.remaining))
		return
	}
	t.timer = nil
	go t.onExpiry()
}

// Restart resets the remaining time to t.timeout. It has no effect if t has expired or is stopped.
func (t *Timer) Restart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remaining = t.timeout
	t.stepStart = time.Now()
}

// Stop cancels the timer, so that onExpiry is not called.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}

// WithTimeoutCause returns a child of parent that is canceled with cause after timeout.
// Unlike [context.WithTimeoutCause], it excludes the time during which this process is suspended.
func WithTimeoutCause(parent context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	timer := AfterFunc(timeout, func() { cancel(cause) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}
