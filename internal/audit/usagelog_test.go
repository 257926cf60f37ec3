package audit

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func countLines(t *testing.T, path string) int {
	t.Helper()
	data, _ := os.ReadFile(path) // A missing file has no lines.
	for line := range bytes.Lines(data) {
		if !json.Valid(line) {
			t.Errorf("%s has the invalid line %.100q", path, line)
		}
	}
	return bytes.Count(data, []byte("\n"))
}

func TestUsageLogWritesOnlyUsesAfterDelay(t *testing.T) {
	stateDir := filepath.Join(t.TempDir(), "state")
	_, path := GetUsagePaths(stateDir)
	synctest.Test(t, func(t *testing.T) {
		log := NewUsageLog(stateDir)
		for round := 1; round <= 2; round++ {
			for _, event := range []Event{
				{Action: Load, Skill: "tea"}, {Action: Load, Skill: "tea", IsContinuation: true},
				{Action: "request", Host: "api.example.com"}, {Action: Read, Skill: "tea"}, {Action: Command},
			} {
				log.RecordEvent(event)
			}
			time.Sleep(flushDelay)
			synctest.Wait()
			if count := countLines(t, path); count != round {
				t.Errorf("the log has %d lines, expected %d", count, round)
			}
		}
	})
}

func TestConcurrentLogsRotateOnceAndLoseNoEvent(t *testing.T) {
	stateDir := t.TempDir()
	previousPath, path := GetUsagePaths(stateDir)
	const logCount, eventCount = 8, 50
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, maxFileSize); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for range logCount {
		writers.Go(func() {
			log := NewUsageLog(stateDir)
			for range eventCount {
				log.RecordEvent(Event{Action: Load, Skill: "tea", Outcome: OK})
				log.flushEvents()
			}
		})
	}
	writers.Wait()
	if count := countLines(t, path); count != logCount*eventCount {
		t.Errorf("the current file has %d lines, expected %d", count, logCount*eventCount)
	}
	if !isFull(previousPath) {
		t.Error("a second rotation replaced the previous file")
	}
}
