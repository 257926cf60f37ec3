package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/text"
)

const (
	// maxCapturedOutput is the maximum size in bytes of one output stream. A process that exceeds it is terminated.
	maxCapturedOutput = 16 << 20
	// maxShownOutput is the maximum combined size of stdout and stderr in a result. It equals Claude Code's limit for command output.
	maxShownOutput = 30_000
)

var errOutputLimit = fmt.Errorf("the output was over the limit of %s", text.FormatSize(maxCapturedOutput))

// outputBuffer captures one output stream of a process. If forwardTo is non-nil, the output size is unlimited, and the buffer
// retains only the most recent bytes.
type outputBuffer struct {
	forwardTo io.Writer
	cancel    context.CancelCauseFunc // terminates the process when data exceeds maxCapturedOutput

	mu            sync.Mutex // guards the fields below while the process runs
	data          []byte
	readOffset    int // the end of the last result of readNewOutput
	isFull        bool
	lastWriteTime time.Time
}

func (b *outputBuffer) Write(data []byte) (int, error) {
	b.appendData(data)
	if b.forwardTo != nil {
		return b.forwardTo.Write(data)
	}
	return len(data), nil
}

func (b *outputBuffer) appendData(data []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, data...)
	b.lastWriteTime = time.Now()
	if b.forwardTo != nil && len(b.data) > 2*maxShownOutput {
		b.data = slices.Clone(b.data[len(b.data)-maxShownOutput:])
	} else if len(b.data) > maxCapturedOutput {
		b.data = b.data[:maxCapturedOutput]
		b.isFull = true
		b.cancel(errOutputLimit)
	}
}

// String returns the captured output. The process must have exited.
func (b *outputBuffer) String() string { return string(b.data) }

// readNewOutput returns the output that no earlier call has returned. If hasExited is false, it omits an incomplete last character.
func (b *outputBuffer) readNewOutput(hasExited bool) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	end := len(b.data)
	for start := max(b.readOffset, end-utf8.UTFMax+1); start < end && !hasExited; start++ {
		if utf8.RuneStart(b.data[start]) && !utf8.FullRune(b.data[start:]) {
			end = start
		}
	}
	output := string(b.data[b.readOffset:end])
	b.readOffset = end
	return output
}

// getLastLine returns the last line that is not blank, as plain text, and the time of the last write.
func (b *outputBuffer) getLastLine() (string, time.Time) {
	const maxLineSize = 200
	const tailSize = 4 << 10 // large enough for a line and its escape sequences
	b.mu.Lock()
	defer b.mu.Unlock()
	tail, _ := renderTerminalOutput(strings.ToValidUTF8(string(b.data[max(0, len(b.data)-tailSize):]), ""))
	tail = strings.TrimSpace(tail)
	line := tail[strings.LastIndexByte(tail, '\n')+1:]
	return getTail(text.CollapseWhitespace(line), maxLineSize), b.lastWriteTime
}

// describeStopReason returns the reason for abnormal termination, based on exit and streams, or "" after a normal exit.
func describeStopReason(exit sandbox.Exit, streams ...*outputBuffer) string {
	switch {
	case slices.ContainsFunc(streams, func(b *outputBuffer) bool { return b.isFull }): // applies even if the process exited before it was terminated
		return errOutputLimit.Error()
	case exit.StopReason != nil:
		return exit.StopReason.Error()
	case exit.Signal != "":
		return "the process received the signal " + text.Quote(exit.Signal)
	}
	return ""
}

// startProgressReports reports the elapsed time and the latest line of stdout or stderr to call every second, until stop is called.
func startProgressReports(call ops.Call, stdout, stderr *outputBuffer) (stop func()) {
	if call.ReportProgress == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		for seconds := 1; ; seconds++ {
			select {
			case <-stopped:
				return
			case <-time.After(time.Second):
			}
			line, writeTime := stdout.getLastLine()
			if errorLine, errorWriteTime := stderr.getLastLine(); errorWriteTime.After(writeTime) {
				line = errorLine
			}
			call.ReportProgress(seconds, 0, cmp.Or(line, fmt.Sprintf("running for %d s", seconds)))
		}
	}()
	return func() { stopped <- struct{}{} }
}

// getTail returns approximately the last size bytes of s, starting at a UTF-8 character boundary.
func getTail(s string, size int) string {
	start, _ := text.FindPageBounds(s, max(0, len(s)-size), size)
	return s[start:]
}

// formatOutput returns output as plain text, truncated to approximately maxSize bytes. If the result omits or replaces any text,
// it says so, and the raw output is saved to a workspace file whose name contains streamName.
func formatOutput(view *engine.View, output string, maxSize int, streamName string) string {
	decoded := decodeConsoleOutput(output)
	shown := strings.ToValidUTF8(strings.ReplaceAll(decoded, "\x00", "\uFFFD"), "\uFFFD")
	isText := shown == decoded
	isRedrawn := false
	if isText { // in binary data, a control character is not an instruction to a terminal
		shown, isRedrawn = renderTerminalOutput(decoded)
	}
	shown = strings.TrimRight(shown, "\r\n")
	getLocation := sync.OnceValue(func() string { return saveOutput(view, output, streamName) })
	if len(shown) > maxSize {
		_, headEnd := text.FindPageBounds(shown, 0, maxSize*2/3)
		shown = fmt.Sprintf("%s\n[The middle is omitted; %s]\n%s", shown[:headEnd], getLocation(), getTail(shown, maxSize/3))
	}
	switch {
	case !isText:
		shown += "\n[Bytes that are not UTF-8 text are shown as \uFFFD; " + getLocation() + "]"
	case decoded != output:
		shown += "\n[Lines that are not UTF-8 are shown in the console's code page; " + getLocation() + "]"
	case isRedrawn:
		shown += "\n[Redrawn lines are shown in their last state; " + getLocation() + "]"
	}
	return shown
}

// saveOutput writes output to a workspace file whose name contains streamName. It returns a clause that gives the file's path, or
// the reason that the write failed.
func saveOutput(view *engine.View, output, streamName string) string {
	fileName := fmt.Sprintf("%s-%s.txt", time.Now().Format("20060102-150405.000000"), streamName)
	path := filepath.Join(view.Settings.Workspace, "logs", fileName)
	path, err := view.Files.WriteFile(path, []byte(output), safefs.WriteOptions{SkipSync: true})
	if err != nil {
		return "the output could not be saved: " + err.Error()
	}
	return "all " + text.FormatSize(int64(len(output))) + " are in " + text.FormatPath(path)
}
