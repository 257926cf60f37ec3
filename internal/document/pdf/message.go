package pdf

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"skillmcp/internal/text"
)

// workerMessage is a message from the worker. The first message contains SelectedPages, and each later message contains a Page.
// A message is encoded as two length-prefixed frames: its JSON, and the JPEG image of Page.
type workerMessage struct {
	SelectedPages []int
	Page          Page
	Error         *workerError
}

// workerError is an error from the worker in a form that can be encoded as JSON.
type workerError struct {
	Message       string
	IsFontMissing bool
}

// newWorkerError converts err to a workerError. It returns nil if err is nil.
func newWorkerError(err error) *workerError {
	if err == nil {
		return nil
	}
	return &workerError{Message: err.Error(), IsFontMissing: errors.Is(err, ErrFontMissing)}
}

// Error returns the message as one line of limited length, because the output of the worker is untrusted.
func (e *workerError) Error() string { return text.Truncate(text.CollapseWhitespace(e.Message), 1000) }

// Is reports whether target is [ErrFontMissing] and the original error wrapped it.
func (e *workerError) Is(target error) bool { return e.IsFontMissing && target == ErrFontMissing }

// maxFrameBytes is larger than the JPEG of a page of random noise at the maximum size.
const maxFrameBytes = 128 << 20

// appendFrames appends the frames of m to buffer.
func (m *workerMessage) appendFrames(buffer []byte) []byte {
	header, _ := json.Marshal(m) // This cannot fail for the field types of m.
	for _, frame := range [][]byte{header, m.Page.JPEG} {
		buffer = append(binary.BigEndian.AppendUint32(buffer, uint32(len(frame))), frame...)
	}
	return buffer
}

// messageReader decodes the worker's messages. It reuses one buffer for all of them.
type messageReader struct {
	*bufio.Reader
	buffer []byte
}

// readMessage returns the next message. Its JPEG data is valid until the next call.
func (r *messageReader) readMessage() (m workerMessage, err error) {
	if err = r.readFrame(); err == nil {
		err = json.Unmarshal(r.buffer, &m)
	}
	if err == nil {
		err = r.readFrame()
	}
	m.Page.JPEG = r.buffer
	return m, err
}

// readFrame reads the next frame into r.buffer.
func (r *messageReader) readFrame() error {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxFrameBytes {
		return fmt.Errorf("size limit of %s per page exceeded", text.FormatSize(maxFrameBytes))
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	_, err := io.ReadFull(r, r.buffer)
	return err
}
