// Command testreport runs "go test" with its arguments. It prints one line for each package, the output of the failed
// tests, and finally the skipped tests grouped by skip message. It exits with the exit code of "go test".
//
// "go test" alone reports skipped tests only if -v is set, and interleaves them with the output of all other tests.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// event is one line of the output of "go test -json". See "go doc cmd/test2json".
type event struct {
	Action, Package, Test, Output, OutputType string
}

// reporter converts events to text.
type reporter struct {
	out io.Writer
	// pending maps each package to its output events, which are buffered until the result of their test arrives.
	pending map[string][]event
	// skipped maps each skip message to the names of the tests that logged it.
	skipped map[string][]string
}

// logPrefixPattern matches the source location that the testing package prepends to each logged message.
var logPrefixPattern = regexp.MustCompile(`^\s*\S+\.go:\d+: `)

func main() {
	err := runTests(os.Args[1:])
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exitErr.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testreport:", err)
		os.Exit(1)
	}
}

// runTests runs "go test -json" with args and prints the report. The -json flag does not disable result caching.
func runTests(args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	writeReport(os.Stdout, events)
	return cmd.Wait()
}

// writeReport reads JSON events from input until EOF, and writes the report to out. Non-JSON lines are copied unchanged.
func writeReport(out io.Writer, input io.Reader) {
	r := reporter{out: out, pending: map[string][]event{}, skipped: map[string][]string{}}
	lines := bufio.NewReader(input)
	for {
		line, err := lines.ReadString('\n')
		var e event
		if json.Unmarshal([]byte(line), &e) == nil {
			r.handleEvent(e)
		} else {
			fmt.Fprint(out, line)
		}
		if err != nil {
			break
		}
	}
	for _, message := range slices.Sorted(maps.Keys(r.skipped)) {
		names := slices.Sorted(slices.Values(r.skipped[message]))
		fmt.Fprintf(out, "\nSKIPPED (%d): %s\n    %s\n", len(names), message, strings.Join(names, "\n    "))
	}
}

// handleEvent dispatches e by action: it prints build output immediately, and buffers test output until the test's result arrives.
func (r *reporter) handleEvent(e event) {
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "output":
		r.pending[e.Package] = append(r.pending[e.Package], e)
	case "pass", "skip", "fail":
		r.handleResult(e)
	}
}

// handleResult prints the buffered output if result is a package result, or discards a test's output if that test did not fail.
func (r *reporter) handleResult(result event) {
	if result.Test == "" {
		r.printPackageOutput(result.Package)
		return
	}
	if result.Action == "skip" {
		message := r.findSkipMessage(result)
		r.skipped[message] = append(r.skipped[message], result.Package+"."+result.Test)
	}
	if result.Action != "fail" {
		r.pending[result.Package] = slices.DeleteFunc(r.pending[result.Package], func(e event) bool { return e.Test == result.Test })
	}
}

// printPackageOutput prints the buffered output of the package importPath: its status line, and the output
// of each test that failed or that did not finish because of a panic or timeout.
func (r *reporter) printPackageOutput(importPath string) {
	for _, e := range r.pending[importPath] {
		if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
			fmt.Fprint(r.out, e.Output)
		}
	}
	delete(r.pending, importPath)
}

// findSkipMessage returns the last message logged by skip.Test, without the source location prefix.
func (r *reporter) findSkipMessage(skip event) string {
	var lines []string
	for _, e := range r.pending[skip.Package] {
		if e.Test != skip.Test || e.OutputType == "frame" {
			continue
		}
		if logPrefixPattern.MatchString(e.Output) {
			lines = nil
		}
		lines = append(lines, strings.TrimSpace(logPrefixPattern.ReplaceAllString(e.Output, "")))
	}
	return strings.Join(lines, "\n  ")
}
