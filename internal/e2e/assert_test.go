package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/platformtest"
)

func requireNoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// containsText is like [strings.Contains], but ignores the kind of slash in an absolute Windows path.
func containsText(actual, substring string) bool {
	if platformtest.IsWindows && filepath.IsAbs(substring) && // This also matches a path with spaces or quotes, and a path in JSON.
		strings.Contains(filepath.ToSlash(strings.ReplaceAll(actual, `\\`, `\`)), filepath.ToSlash(substring)) {
		return true
	}
	return strings.Contains(actual, substring) || strings.Contains(platformtest.NormalizePaths(actual), platformtest.NormalizePaths(substring))
}

func assertContains(tb testing.TB, actual string, substrings ...string) {
	tb.Helper()
	for _, substring := range substrings {
		if !containsText(actual, substring) {
			tb.Errorf("expected %q in:\n%.3000s", substring, actual)
		}
	}
}

func assertNotContains(tb testing.TB, actual string, substrings ...string) {
	tb.Helper()
	for _, substring := range substrings {
		if containsText(actual, substring) {
			tb.Errorf("unexpected %q in:\n%.3000s", substring, actual)
		}
	}
}

// assertEqual compares actual with expected. It ignores the kind of slash in an absolute Windows path.
func assertEqual[T comparable](tb testing.TB, actual, expected T) {
	tb.Helper()
	isEqual := actual == expected
	if !isEqual && platformtest.IsWindows {
		isEqual = platformtest.NormalizePaths(fmt.Sprint(actual)) == platformtest.NormalizePaths(fmt.Sprint(expected))
	}
	if !isEqual {
		tb.Errorf("values differ\nactual:   %.3000s\nexpected: %.3000s", fmt.Sprintf("%#v", actual), fmt.Sprintf("%#v", expected))
	}
}

// pollCondition polls condition, and reports whether it returned true before a 30-second timeout.
// The timeout greatly exceeds the expected latency, because the benchmarks measure latency separately.
func pollCondition(condition func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// waitUntil polls condition until it is true, and fails the test on timeout.
func (e *testEnv) waitUntil(condition func() bool) {
	e.Helper()
	if !pollCondition(condition) {
		e.Fatal("timed out waiting for the condition")
	}
}

// waitForResult polls condition like [testEnv.waitUntil], and includes the skill index in the timeout message.
func (c *client) waitForResult(condition func() bool) {
	c.Helper()
	if !pollCondition(condition) {
		c.Fatalf("timed out waiting for the condition; the skill index is: %.2000s", c.getSkillIndex())
	}
}
