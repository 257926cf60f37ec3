// Package scripttest runs the test files in a skill's tests directory in the sandbox. Start at [ListFiles] and [RunFile].
package scripttest

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/text"
)

//go:embed driver.py
var pythonDriver string

// javaScriptRunnerPattern matches the errors of a file that is written for Jest, Mocha or Vitest.
var javaScriptRunnerPattern = text.NewLazyRegexp(`ReferenceError: (describe|it|test) is not defined|Vitest failed|'(vitest|@jest/globals)'`)

// Status is the outcome of a test file.
type Status string

// The values of [Status].
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped" // The file has tests, and all of them were skipped.
)

// Result is the outcome of one test file.
type Result struct {
	File
	Status Status `json:"status"`
	// Reason is a phrase that justifies Status, such as "3 tests passed".
	Reason string `json:"reason"`
	Counts
	// Output is the standard output followed by the standard error.
	Output string `json:"output"`
	// Notes contains suggested fixes, such as the command that installs a missing package.
	Notes []string `json:"notes"`
}

// RunFile runs file, a test file of entry, under the rules for the scripts of entry.
func RunFile(ctx context.Context, runner *run.Runner, view *engine.View, entry *catalog.Entry, file File) Result {
	result := Result{File: file, Status: Failed, Notes: []string{}}
	if file.Runner == noRunner {
		result.Reason = "not run: " + file.noRunnerCause
		return result
	}
	driver := ""
	if file.Runner == pytestRunner || file.Runner == unittestRunner {
		driver = fmt.Sprintf("%s\nrun_test_file(%q)", pythonDriver, file.Runner)
	}
	outcome, err := runner.RunTestFile(ctx, view, entry, file.Name, driver)
	if err != nil {
		result.Reason = "not run: " + err.Error()
		return result
	}
	result.Output = outcome.Stdout
	if outcome.Stdout != "" && !strings.HasSuffix(outcome.Stdout, "\n") {
		result.Output += "\n"
	}
	result.Output += outcome.Stderr
	result.Notes = append(result.Notes, selectNotes(outcome, result.Output)...)
	var hasSummary bool
	result.Counts, hasSummary = parseSummaries(result.Output)
	if !hasSummary && file.Runner == scriptRunner && file.hasCode && outcome.ExitStatus == 0 && outcome.StopReason == "" {
		result.PassedCount = 1
	}
	result.Status, result.Reason = evaluateOutcome(outcome, result.Counts, hasSummary)
	return result
}

// selectNotes returns the notes of outcome, or else a fix for a failure in output that has another fix in a test than in a script.
func selectNotes(outcome *run.Outcome, output string) []string {
	switch {
	case outcome.ExitStatus == 0:
	case strings.Contains(strings.ToLower(output), "read-only file system"):
		return []string{"A test starts in the skill's directory, which is read-only. Write files to $TMPDIR."}
	case javaScriptRunnerPattern().MatchString(output):
		return []string{"The file is run by node. Import from node:test, or start Jest or Vitest from a script such as tests/run.sh."}
	}
	return outcome.Notes
}

// evaluateOutcome returns the status of a file whose run ended with outcome, and whose output reported counts.
func evaluateOutcome(outcome *run.Outcome, counts Counts, hasSummary bool) (status Status, reason string) {
	const noTestsExitStatus = 5 // of pytest, and of unittest since Python 3.12
	switch {
	case outcome.StopReason != "":
		return Failed, "stopped: " + outcome.StopReason
	case counts.FailedCount > 0:
		return Failed, counts.String()
	case outcome.ExitStatus != 0 && (outcome.ExitStatus != noTestsExitStatus || !hasSummary || counts.PassedCount > 0):
		return Failed, fmt.Sprint("exit status ", outcome.ExitStatus)
	case counts.PassedCount > 0:
		return Passed, counts.String()
	case counts.SkippedCount > 0:
		return Skipped, text.FormatCount(counts.SkippedCount, "test") + " skipped, and none ran"
	}
	return Failed, "no test ran"
}
