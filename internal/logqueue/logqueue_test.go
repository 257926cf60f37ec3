package logqueue

import (
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// limitedDisk is a mock disk that accepts freeBytes bytes and then fails with ENOSPC.
type limitedDisk struct {
	freeBytes atomic.Int64
	content   strings.Builder
}

func (d *limitedDisk) Write(data []byte) (int, error) {
	count := min(len(data), int(d.freeBytes.Load()))
	d.freeBytes.Add(int64(-count))
	d.content.Write(data[:count])
	if count < len(data) {
		return count, syscall.ENOSPC
	}
	return count, nil
}

func TestWriterRetriesLinesAfterFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &limitedDisk{}
		disk.freeBytes.Store(6)
		w := New(disk)
		defer close(w.lines)
		checkWrite := func(line string, expected error) {
			t.Helper()
			_, err := io.WriteString(w, line)
			if !errors.Is(err, expected) || w.IsStalled() != (expected != nil) {
				t.Fatalf("%q: err = %v, IsStalled = %t", line, err, w.IsStalled())
			}
		}
		checkWrite("one\n", nil)
		checkWrite("two\n", ErrStalled)
		checkWrite("three\n", ErrStalled)
		disk.freeBytes.Store(100)
		time.Sleep(time.Second)
		checkWrite("four\n", nil)
		if disk.content.String() != "one\ntwo\nthree\nfour\n" {
			t.Errorf("content = %q", disk.content.String())
		}
	})
}
