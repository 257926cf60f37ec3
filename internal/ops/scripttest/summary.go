package scripttest

import (
	"fmt"
	"strconv"
	"strings"

	"skillmcp/internal/text"
)

// Counts contains the numbers of tests by outcome.
type Counts struct {
	PassedCount  int `json:"passed"`
	FailedCount  int `json:"failed"`
	SkippedCount int `json:"skipped"`
}

func (c Counts) String() string {
	description := fmt.Sprint(c.PassedCount, " passed")
	if c.FailedCount > 0 {
		description += fmt.Sprintf(", %d failed", c.FailedCount)
	}
	if c.SkippedCount > 0 {
		description += fmt.Sprintf(", %d skipped", c.SkippedCount)
	}
	return description
}

var (
	unittestSummaryPattern = text.NewLazyRegexp(`(?m)^Ran (\d+) tests? in \S+\n\n(?:OK|FAILED|NO TESTS RAN)(.*)$`)
	unittestCountPattern   = text.NewLazyRegexp(`(?:\(|, )(failures|errors|skipped|unexpected successes)=(\d+)`)
	pytestSummaryPattern   = text.NewLazyRegexp(`(?m)^(?:=+ )?(no tests ran|\d+ (?:passed|failed|skipped|errors?|xfailed|xpassed|deselected|warnings?)\b.*) in [\d.]+s\b`)
	pytestCountPattern     = text.NewLazyRegexp(`(\d+) (passed|failed|skipped|error|xfailed|xpassed)`)
	// nodeCountPattern matches one line of the summary of node:test, from its spec or TAP reporter.
	nodeCountPattern = text.NewLazyRegexp(`(?m)^[ℹ#] (pass|fail|cancelled|skipped|todo) (\d+)$`) //nolint:misspell // Node.js prints it.
)

// parseSummaries returns the total of the summaries that unittest, pytest and node:test printed in output.
// It also finds them in the output of a shell script that calls a test runner.
func parseSummaries(output string) (counts Counts, hasSummary bool) {
	output = text.NormalizeLineEndings(output)
	for _, summary := range unittestSummaryPattern().FindAllStringSubmatch(output, -1) {
		hasSummary = true
		passedCount, _ := strconv.Atoi(summary[1]) // The pattern matches only digits.
		for _, match := range unittestCountPattern().FindAllStringSubmatch(summary[2], -1) {
			passedCount -= counts.addCount(match[1], match[2])
		}
		counts.PassedCount += max(0, passedCount) // Failed subtests and skipped classes are not among the tests that ran.
	}
	for _, summary := range pytestSummaryPattern().FindAllStringSubmatch(output, -1) {
		hasSummary = true
		for _, match := range pytestCountPattern().FindAllStringSubmatch(summary[1], -1) {
			counts.addCount(match[2], match[1])
		}
	}
	for _, match := range nodeCountPattern().FindAllStringSubmatch(output, -1) {
		hasSummary = true
		counts.addCount(match[1], match[2])
	}
	return counts, hasSummary
}

// addCount adds the decimal number in digits to the count that a test runner calls label, and returns the number.
func (c *Counts) addCount(label, digits string) int {
	count, _ := strconv.Atoi(digits) // The patterns match only digits.
	switch {
	case strings.HasPrefix(label, "pass"), label == "xfailed", label == "xpassed":
		c.PassedCount += count
	case label == "skipped", label == "todo":
		c.SkippedCount += count
	default:
		c.FailedCount += count
	}
	return count
}
