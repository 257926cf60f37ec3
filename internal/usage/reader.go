package usage

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skillmcp/internal/parallel"
)

const (
	// maxLineSize is the size above which a line is skipped. A line of an event is far shorter.
	maxLineSize = 64 << 10
	// batchSize is the total size of the lines that are decoded in parallel. Decoding takes most of the time.
	batchSize = 1 << 20
)

// errNoEvents is the error for a log in which no line is an event.
var errNoEvents = errors.New("no line is an event of skillmcp; pass the standard output of a shared server, or no file for your own usage log")

// ReadLog counts the events in log, which may be compressed with gzip, and encoded as UTF-8 or as UTF-16 with a byte order mark.
// It skips other lines, because a log collector often mixes standard error into the audit log.
func (c *Counter) ReadLog(log io.Reader) error {
	buffered := bufio.NewReader(log)
	log = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		decompressed, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		log = decompressed
	}
	lines := bufio.NewReaderSize(transform.NewReader(log, unicode.BOMOverride(transform.Nop)), maxLineSize)
	// The next batch is read and decoded while the previous one is counted. readErr is set before batches is closed.
	batches := make(chan []*logLine, 1)
	var readErr error
	go func() {
		defer close(batches)
		for readErr == nil {
			var batch [][]byte
			batch, readErr = readBatch(lines)
			batches <- parallel.Map(batch, decodeLine)
		}
	}()
	hasEvent := false
	skippedCount := 0
	for batch := range batches {
		for _, line := range batch {
			if line == nil {
				skippedCount++
			} else {
				hasEvent = true
				c.countEvent(line)
			}
		}
	}
	if !errors.Is(readErr, io.EOF) {
		return readErr
	}
	c.skippedLineCount += skippedCount
	if skippedCount > 0 && !hasEvent {
		return errNoEvents
	}
	return nil
}

// readBatch returns about batchSize bytes of lines that are not blank. It returns nil for a line over maxLineSize.
func readBatch(lines *bufio.Reader) (batch [][]byte, err error) {
	buffer := make([]byte, 0, batchSize+maxLineSize)
	for err == nil && len(buffer) < batchSize {
		var data []byte
		data, err = lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
			batch = append(batch, nil)
		} else if len(bytes.TrimSpace(data)) > 0 {
			buffer = append(buffer, data...)
			batch = append(batch, buffer[len(buffer)-len(data):])
		}
	}
	return batch, err
}
