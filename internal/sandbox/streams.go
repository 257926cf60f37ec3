package sandbox

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// drainTimeout is the idle timeout for reading an output pipe after the command has exited.
const drainTimeout = time.Second

// streams contains the standard streams of a command. They are always pipes, so that the command cannot access the user's terminal.
type streams struct {
	// childEnds and parentEnds contain the two ends of each pipe. The stdin pipe is first.
	childEnds, parentEnds []*os.File
	outputCopies          sync.WaitGroup
	hasExited             atomic.Bool
}

// connectPipes creates the pipes, assigns them to cmd, and starts goroutines that copy data between the pipes and the streams of c.
func (s *streams) connectPipes(c *Command, cmd *exec.Cmd) error {
	stdinReader, stdinWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	s.childEnds, s.parentEnds = []*os.File{stdinReader}, []*os.File{stdinWriter}
	cmd.Stdin = cmp.Or(c.StdinFile, stdinReader)
	go func() { // This goroutine is never joined, because a terminal may never reach EOF.
		if c.Stdin != nil {
			_, _ = io.Copy(stdinWriter, c.Stdin) // The error is ignored, because the command may exit without reading stdin.
		}
		_ = stdinWriter.Close()
	}()
	for _, destination := range slices.Compact([]io.Writer{c.Stdout, c.Stderr}) {
		reader, writer, err := os.Pipe()
		if err != nil {
			return err
		}
		s.childEnds, s.parentEnds = append(s.childEnds, writer), append(s.parentEnds, reader)
		s.outputCopies.Go(func() {
			_, _ = io.Copy(destination, outputReader{reader, &s.hasExited})
			_ = reader.Close() // If destination has failed, the command's next write fails with EPIPE.
		})
	}
	cmd.Stdout, cmd.Stderr = s.childEnds[1], s.childEnds[len(s.childEnds)-1]
	return nil
}

// outputReader reads an output pipe, and applies drainTimeout to each read after the command has exited.
type outputReader struct {
	pipe      *os.File
	hasExited *atomic.Bool
}

// Read reads from r.pipe into buffer.
// If the command has exited, Read first resets the deadline, so that a slow consumer, such as a pager, loses no output.
func (r outputReader) Read(buffer []byte) (int, error) {
	if r.hasExited.Load() {
		_ = r.pipe.SetReadDeadline(time.Now().Add(drainTimeout))
	}
	return r.pipe.Read(buffer)
}

func (s *streams) closeChildEnds() {
	for _, pipe := range s.childEnds {
		_ = pipe.Close()
	}
}

// drainAndClosePipes waits until all output is copied, and then closes the stdin pipe.
// If an orphaned process keeps an output pipe open, the read fails after drainTimeout.
func (s *streams) drainAndClosePipes() {
	if len(s.parentEnds) == 0 {
		return
	}
	s.hasExited.Store(true)
	for _, pipe := range s.parentEnds[1:] {
		_ = pipe.SetReadDeadline(time.Now().Add(drainTimeout))
	}
	s.outputCopies.Wait()
	_ = s.parentEnds[0].Close()
}
