package preview

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlowJobRunsOnceAndNotifiesOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runCount, notificationCount atomic.Int32
		jobs := newJobCache[string, int32](2, func() { notificationCount.Add(1) })
		compute := func() int32 {
			time.Sleep(5 * time.Second)
			return runCount.Add(1)
		}
		for _, test := range []struct {
			key                                       string
			timeout                                   time.Duration
			expectedResult, expectedNotificationCount int32
		}{
			{"a", 2 * time.Second, 0, 0},
			{"a", 2 * time.Second, 0, 0},
			{"a", 2 * time.Second, 1, 1},
			{"a", time.Millisecond, 1, 1},
			{"b", time.Minute, 2, 1},
		} {
			result, isDone := jobs.awaitResult(t.Context(), test.key, test.timeout, compute)
			synctest.Wait()
			if result != test.expectedResult || isDone != (result > 0) || notificationCount.Load() != test.expectedNotificationCount {
				t.Errorf("%+v: the result is %d and isDone is %t, after %d notifications", test, result, isDone, notificationCount.Load())
			}
		}
	})
}
