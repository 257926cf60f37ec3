package scripttest

import (
	"fmt"
	"strings"
	"testing"

	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops/run"
)

func TestListFilesSelectsFilesAndRunners(t *testing.T) {
	const testCase = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
	const mainBlock = "if __name__ == '__main__':\n    main()\n"
	f := enginetest.Start(t, enginetest.Files{
		"skills/a/SKILL.md":                  "Body",
		"skills/a/tests/test_case.py":        testCase + mainBlock,
		"skills/a/tests/test_derived.py":     "from base import Base\nclass T(Base):\n    def test_a(self): pass\n" + mainBlock,
		"skills/a/tests/test_mixed.py":       testCase + "def test_b(): pass\n",
		"skills/a/tests/unit/plain_test.py":  "from unittest import mock\ndef test_a(): pass\n",
		"skills/a/tests/test_main.py":        "def test_a(): pass\ndef main(): test_a()\n" + mainBlock,
		"skills/a/tests/test_reflect.py":     "def test_a(): pass\ndef main(): run(globals())\n" + mainBlock,
		"skills/a/tests/test_uncalled.py":    "def test_a(): pass\ndef test_ab(): pass\ndef main(): test_ab()\n" + mainBlock,
		"skills/a/tests/test_assert.py":      "assert True\nclass TestA:\n    def test_a(self): pass\n",
		"skills/a/tests/ParserTest.java":     "class ParserTest {}",
		"skills/a/tests/testCli.sh":          "true",
		"skills/a/tests/latest.sh":           "true",
		"skills/a/scripts/tests/test_b.sh":   "true",
		"skills/a/tests/test_import.py":      "import pytest\n" + mainBlock,
		"skills/a/tests/a.test.mjs":          `import { test } from "node:test"`,
		"skills/a/test/test-cli.sh":          "true",
		"skills/a/tests/helper.py":           testCase,
		"skills/a/tests/test_input.csv":      "a,b",
		"skills/a/tests/fixtures/test_no.py": testCase,
		"skills/a/tests/a_test.go":           "package a",
		"skills/b/SKILL.md":                  "Body b",
		"skills/b/tests/run.sh":              "npx jest",
		"skills/b/tests/a.test.js":           "it()",
		"skills/c/SKILL.md":                  "Body c",
		"skills/c/tests/check.py":            testCase,
	})
	for name, expected := range map[string][]string{
		"a": {"test_case.py unittest", "test_derived.py unittest", "test_mixed.py pytest", "tests/unit/plain_test.py pytest",
			"test_main.py script", "test_import.py pytest", "a.test.mjs node:test", "test/test-cli.sh script", "a_test.go none",
			"test_reflect.py script", "test_uncalled.py pytest", "test_assert.py pytest", "ParserTest.java none", "testCli.sh script",
			"scripts/tests/test_b.sh script", "!latest",
			"!helper", "!csv", "!fixtures"},
		"b": {"tests/run.sh script", "tests/run.sh is run instead of 1 test file", "!a.test.js"},
		"c": {"no script has the name of a test", "tests/check.py", "!unittest"},
	} {
		files, notes, err := ListFiles(f.GetView(), f.GetView().FindByName(name))
		f.CheckOutput(fmt.Sprint(files, notes), err, expected...)
	}
}

func TestOutcomeIsJudgedByExitStatusAndSummaries(t *testing.T) {
	for _, c := range []struct {
		output     string
		exitStatus int
		expected   string
	}{
		{"Ran 3 tests in 0.1s\n\nOK (skipped=1, expected failures=1)", 0, "passed: 2 passed, 1 skipped"},
		{"Ran 1 test in 0.1s\r\n\r\nFAILED (failures=2, errors=1)\r\n", 1, "failed: 0 passed, 3 failed"},
		{"Ran 0 tests in 0.0s\n\nOK", 0, "failed: no test ran"},
		{"Ran 0 tests in 0.0s\n\nNO TESTS RAN", 5, "failed: no test ran"},
		{"Ran 2 tests in 0.0s\n\nOK (skipped=2)", 0, "skipped: 2 tests skipped, and none ran"},
		{"=== 2 passed, 1 xfailed, 3 warnings in 0.03s ===", 0, "passed: 3 passed"},
		{"1 passed, 2 errors in 61.03s (0:01:01)", 1, "failed: 1 passed, 2 failed"},
		{"=== 1 skipped in 0.03s ===", 5, "skipped: 1 test skipped, and none ran"},
		{"=== no tests ran in 0.00s ===", 5, "failed: no test ran"},
		{"ℹ tests 2\nℹ pass 1\nℹ fail 0\nℹ todo 1\n", 0, "passed: 1 passed, 1 skipped"},
		{"# pass 1\n# fail 1\n", 0, "failed: 1 passed, 1 failed"}, // A wrapper lost the exit status.
		{"# pass 1\n", 5, "failed: exit status 5"},
		{"", 5, "failed: exit status 5"},
	} {
		counts, hasSummary := parseSummaries(c.output)
		status, reason := evaluateOutcome(&run.Outcome{ExitStatus: c.exitStatus}, counts, hasSummary)
		if actual := string(status) + ": " + reason; actual != c.expected {
			t.Errorf("%q with exit status %d: actual %q, expected %q", c.output, c.exitStatus, actual, c.expected)
		}
	}
	if status, reason := evaluateOutcome(&run.Outcome{StopReason: "timeout"}, Counts{PassedCount: 1}, true); status != Failed ||
		!strings.Contains(reason, "timeout") {
		t.Errorf("a stopped run is %s: %s", status, reason)
	}
}
