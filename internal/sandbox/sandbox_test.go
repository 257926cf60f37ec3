package sandbox

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// mockProcess reports a constant resource usage.
type mockProcess struct {
	process
	processCount int
	memoryBytes  int64
}

func (p mockProcess) measureUsage(int64) (int, int64) { return p.processCount, p.memoryBytes }

func TestMonitorReportsExceededLimit(t *testing.T) {
	const maxMemory = 2 << 30
	errQuota := errors.New("quota exceeded")
	for _, test := range []struct {
		usage           mockProcess
		quotaErr        error
		expected        error
		expectedMessage string
	}{
		{mockProcess{processCount: 256, memoryBytes: maxMemory}, nil, ErrTimeLimit, "the time limit of 120 s was exceeded"},
		{mockProcess{processCount: 257}, nil, ErrProcessLimit, "the limit of 256 processes was exceeded"},
		{mockProcess{memoryBytes: maxMemory + 1}, nil, ErrMemoryLimit, "the memory limit of 2 GiB was exceeded"},
		{mockProcess{}, errQuota, errQuota, "quota exceeded"},
	} {
		synctest.Test(t, func(t *testing.T) {
			command := &Command{Timeout: 2 * time.Minute, MaxMemory: maxMemory, CheckQuota: func() error { return test.quotaErr }}
			reason := command.monitorLimits(t.Context(), test.usage, nil)
			if !errors.Is(reason, test.expected) || reason.Error() != test.expectedMessage {
				t.Errorf("reason = %q, expected %q", reason, test.expectedMessage)
			}
		})
	}
}
