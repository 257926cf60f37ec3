package parallel

import (
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestMapTransformsEachItemOnceInOrder(t *testing.T) {
	for _, itemCount := range []int{0, 1, 2, 1000} {
		var items []int
		var expected []string
		for i := range itemCount {
			items = append(items, i)
			expected = append(expected, strconv.Itoa(i))
		}
		var callCount atomic.Int64
		actual := Map(items, func(item int) string {
			callCount.Add(1)
			return strconv.Itoa(item)
		})
		if !slices.Equal(actual, expected) || int(callCount.Load()) != itemCount {
			t.Errorf("%d items: got %v after %d calls", itemCount, actual, callCount.Load())
		}
	}
}

func TestMapRunsOneJobPerProcessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		processorCount := runtime.GOMAXPROCS(0)
		var startedCount atomic.Int64
		release := make(chan struct{})
		go Map(make([]int, 3*processorCount), func(int) struct{} {
			startedCount.Add(1)
			return <-release
		})
		synctest.Wait()
		if int(startedCount.Load()) != processorCount {
			t.Errorf("%d jobs run concurrently, expected %d", startedCount.Load(), processorCount)
		}
		close(release)
	})
}
