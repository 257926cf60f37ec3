package runclock

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestContextIsCanceledAtTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout = 2100 * time.Millisecond
		cause := errors.New("timeout")
		start := time.Now()
		ctx, cancel := WithTimeoutCause(t.Context(), timeout, cause)
		defer cancel()
		<-ctx.Done()
		if time.Since(start) != timeout || !errors.Is(context.Cause(ctx), cause) {
			t.Errorf("the context was canceled after %s with cause %v", time.Since(start), context.Cause(ctx))
		}
	})
}

func TestTimerExpiryIsDelayedByRestartAndSuspension(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hasExpired atomic.Bool
		timer := AfterFunc(time.Second, func() { hasExpired.Store(true) })
		assertExpiry := func(delay time.Duration, expected bool) {
			t.Helper()
			time.Sleep(delay)
			synctest.Wait()
			if hasExpired.Load() != expected {
				t.Fatalf("hasExpired = %t", !expected)
			}
		}
		assertExpiry(3*stepInterval, false)
		timer.Restart()
		assertExpiry(3*stepInterval, false)
		timer.mu.Lock()
		timer.stepStart = timer.stepStart.Add(-time.Hour) // Simulate a suspension during the last step.
		timer.mu.Unlock()
		assertExpiry(stepInterval, false)
		assertExpiry(stepInterval, true)
	})
}
