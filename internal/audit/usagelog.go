package audit

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"skillmcp/internal/safefs"

	"github.com/gofrs/flock"
)

const (
	// maxFileSize is the size at which the current file replaces the previous file.
	maxFileSize = 8 << 20
	// flushDelay keeps file operations out of a request, and combines the events of a burst into one write.
	flushDelay = 100 * time.Millisecond
	// maxPendingEvents bounds the memory that is used while a write is blocked. Further events are dropped.
	maxPendingEvents = 10_000
	closeTimeout     = 2 * time.Second
)

// GetUsagePaths returns the paths of the previous and the current file of the usage log in stateDir.
func GetUsagePaths(stateDir string) (previous, current string) {
	return filepath.Join(stateDir, "usage.1.jsonl"), filepath.Join(stateDir, "usage.jsonl")
}

// UsageLog appends the events of a personal server to a file of bounded size. Several processes can share the file.
// It is safe for concurrent use.
type UsageLog struct {
	stateDir string

	// writeMu is held during a write, and guards hasReportedError. Lock it before mu.
	writeMu          sync.Mutex
	hasReportedError bool

	mu      sync.Mutex
	pending []timedEvent
}

type timedEvent struct {
	Event
	time time.Time
}

// NewUsageLog returns a log in stateDir. It creates no file until the first event is written.
func NewUsageLog(stateDir string) *UsageLog { return &UsageLog{stateDir: stateDir} }

// RecordEvent queues event if it is a use of a skill. It never waits for the disk.
func (l *UsageLog) RecordEvent(event Event) {
	if !event.IsUse() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending) == 0 {
		time.AfterFunc(flushDelay, l.flushEvents)
	}
	if len(l.pending) < maxPendingEvents {
		l.pending = append(l.pending, timedEvent{event, time.Now()})
	}
}

// Close writes the queued events. It waits at most closeTimeout, so that a blocked disk cannot prevent the exit.
func (l *UsageLog) Close() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		l.flushEvents()
	}()
	select {
	case <-done:
	case <-time.After(closeTimeout):
	}
}

// flushEvents writes the queued events. It reports only the first error, because requests do not depend on the log.
func (l *UsageLog) flushEvents() {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.mu.Lock()
	events := l.pending
	l.pending = nil
	l.mu.Unlock()
	if events == nil {
		return
	}
	var lines []byte
	for _, event := range events {
		lines = append(lines, event.FormatLine(event.time, "")...)
	}
	if err := l.appendLines(lines); err != nil && !l.hasReportedError {
		l.hasReportedError = true
		slog.Warn("cannot write the usage log; set usage-log: false in config.yaml to disable it", "error", err)
	}
}

// appendLines appends lines to the current file, after rotating it if it is full. It opens the file for each write,
// because another process or the user can rename or delete it. It holds a lock, because a second process could
// otherwise rotate the new file, and because Windows cannot rename a file that another process is writing.
func (l *UsageLog) appendLines(lines []byte) error {
	if err := os.MkdirAll(l.stateDir, 0o700); err != nil {
		return err
	}
	mutex := flock.New(filepath.Join(l.stateDir, "usage.mutex"))
	if err := mutex.Lock(); err != nil {
		return err
	}
	defer func() { _ = mutex.Unlock() }() // Process exit also releases the lock.
	previousPath, path := GetUsagePaths(l.stateDir)
	if isFull(path) {
		if err := safefs.RenamePath(path, previousPath); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

func isFull(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() >= maxFileSize
}
