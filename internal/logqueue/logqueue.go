// Package logqueue writes log lines through a queue, so that a blocked reader or a full disk cannot block the server.
package logqueue

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"
	"time"
)

const (
	// writeTimeout is the duration of a pending write after which the [Writer] is stalled.
	writeTimeout = 2 * time.Second
	retryDelay   = 100 * time.Millisecond
	maxLineCount = 4096
)

// ErrStalled is returned by [Writer.Write] if the write times out, the Writer is stalled, or the queue is full.
var ErrStalled = errors.New("the log cannot be written")

// Writer writes lines to out in order. It queues up to maxLineCount pending lines, and retries failed writes.
type Writer struct {
	out   io.Writer
	lines chan line
	// pendingSince is the start time of the write in progress, or nil.
	pendingSince atomic.Pointer[time.Time]
}

type line struct {
	data    []byte
	written chan struct{}
}

// New returns a Writer that writes to out. It starts a goroutine that runs until the process exits.
func New(out io.Writer) *Writer {
	w := &Writer{out: out, lines: make(chan line, maxLineCount)}
	go w.writeLines()
	return w
}

// Write queues data and waits until it is written. It returns [ErrStalled] after at most writeTimeout.
func (w *Writer) Write(data []byte) (int, error) {
	next := line{data: bytes.Clone(data), written: make(chan struct{})}
	select {
	case w.lines <- next:
	default:
		return 0, ErrStalled
	}
	if w.IsStalled() {
		return 0, ErrStalled
	}
	select {
	case <-next.written:
		return len(data), nil
	case <-time.After(writeTimeout):
		return 0, ErrStalled
	}
}

// IsStalled reports whether the current write has been pending for at least writeTimeout.
func (w *Writer) IsStalled() bool {
	since := w.pendingSince.Load()
	return since != nil && time.Since(*since) >= writeTimeout
}

func (w *Writer) writeLines() {
	for next := range w.lines {
		w.pendingSince.Store(new(time.Now()))
		for {
			count, err := w.out.Write(next.data)
			if err == nil {
				break
			}
			next.data = next.data[count:]
			time.Sleep(retryDelay)
		}
		w.pendingSince.Store(nil)
		close(next.written)
	}
}
