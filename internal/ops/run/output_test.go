package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/workspace"
)

func TestResultHasStatusStreamsFilesAndNotes(t *testing.T) {
	f := enginetest.Start(t, nil)
	for _, c := range []struct {
		outcome         Outcome
		isTool, isError bool
		expected        string
	}{
		{Outcome{}, true, false, "a.py ended with exit status 0."},
		{Outcome{Stdout: "out\n"}, false, false, "a.py ended with exit status 0.\n\nstdout:\nout"},
		{Outcome{Stdout: "out\n"}, true, false, "out"},
		{Outcome{ExitStatus: 2, Stdout: "out", Stderr: "err"}, true, true, "a.py ended with exit status 2.\n\nstdout:\nout\n\nstderr:\nerr"},
		{Outcome{StopReason: "reason", Notes: []string{"Note."}}, false, true, "a.py was stopped: reason.\n\nNote."},
		{Outcome{Stdout: "out", Files: []workspace.OutputFile{{Path: "a.txt", Size: 3}}}, true, false, "out\n\nFiles created or changed:\n- a.txt (3 B)"},
	} {
		s := newScriptRun(f, Request{})
		c.outcome.subject = "a.py"
		if result := s.buildResult(t.Context(), &c.outcome, c.isTool); result.Text != c.expected || result.IsError != c.isError {
			t.Errorf("the result is %q with IsError %t, expected %q and %t", result.Text, result.IsError, c.expected, c.isError)
		}
	}
}

func TestLongOrBinaryOutputIsSavedInWorkspace(t *testing.T) {
	for output, expected := range map[string]string{
		"head" + strings.Repeat("-", 100) + "tail": "head----------------\n[The middle is omitted; all 108 B are in $ROOT/workspace/logs/",
		"data\b\x1b[2K\x00":                        "data\b\x1b[2K\uFFFD\n[Bytes that are not UTF-8 text",
		"a\x00b\xff":                               "a\uFFFDb\uFFFD\n[Bytes that are not UTF-8 text",
	} {
		f := enginetest.Start(t, nil)
		f.CheckOutput(formatOutput(f.GetView(), output, 30, "stdout"), nil, expected)
		paths, _ := filepath.Glob(f.GetPath("workspace/logs/*-stdout.txt"))
		if saved, _ := os.ReadFile(strings.Join(paths, "")); string(saved) != output {
			t.Errorf("%v contains %q, expected %q", paths, saved, output)
		}
	}
}

func TestLongStdoutLeavesThirdOfResultForStderr(t *testing.T) {
	s := newScriptRun(enginetest.Start(t, nil), Request{})
	result := s.buildResult(t.Context(), &Outcome{Stdout: strings.Repeat("<", 50_000), Stderr: strings.Repeat(">", 50_000)}, false)
	stdoutSize := strings.Count(result.Text, "<")
	stderrSize := strings.Count(result.Text, ">")
	if stdoutSize != 19_999 || stderrSize != 9999 {
		t.Errorf("the result has %d bytes of stdout and %d of stderr, expected 19999 and 9999", stdoutSize, stderrSize)
	}
}

func TestOutputLimitStopsProcessUnlessOutputIsForwarded(t *testing.T) {
	data := make([]byte, maxCapturedOutput+1)
	for _, c := range []struct {
		forwardTo io.Writer
		size      int
		cause     error
	}{{nil, maxCapturedOutput, errOutputLimit}, {io.Discard, maxShownOutput, nil}} {
		ctx, cancel := context.WithCancelCause(t.Context())
		buffer := &outputBuffer{forwardTo: c.forwardTo, cancel: cancel}
		_, err := buffer.Write(data)
		catalogtest.RequireNoError(t, err)
		reason := describeStopReason(sandbox.Exit{}, buffer)
		if len(buffer.data) != c.size || !errors.Is(context.Cause(ctx), c.cause) || (reason == "") != (c.cause == nil) {
			t.Errorf("the buffer has %d bytes and the stop reason %q, expected %d and %v", len(buffer.data), reason, c.size, c.cause)
		}
	}
}

func TestProgressReportsLatestLineEverySecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stdout, stderr outputBuffer
		var reports []string
		call := ops.Call{ReportProgress: func(seconds, _ int, message string) { reports = append(reports, fmt.Sprint(seconds, " ", message)) }}
		stop := startProgressReports(call, &stdout, &stderr)
		time.Sleep(1500 * time.Millisecond)
		stdout.appendData([]byte("10%\r50%\n\n"))
		time.Sleep(time.Second)
		stderr.appendData([]byte("warning\n"))
		time.Sleep(time.Second)
		stop()
		time.Sleep(time.Minute)
		if expected := []string{"1 running for 1 s", "2 50%", "3 warning"}; !slices.Equal(reports, expected) {
			t.Errorf("the reports are %q, expected %q", reports, expected)
		}
	})
}

func TestNewOutputIsReturnedOnceAndEndsAtCharacterBoundary(t *testing.T) {
	var buffer outputBuffer
	var parts []string
	for _, data := range []string{"a\xe6\x97", "\xa5b", "", "\xe6"} {
		buffer.appendData([]byte(data))
		parts = append(parts, buffer.readNewOutput(false))
	}
	if parts = append(parts, buffer.readNewOutput(true)); !slices.Equal(parts, []string{"a", "日b", "", "", "\xe6"}) {
		t.Errorf("the parts are %q", parts)
	}
}
