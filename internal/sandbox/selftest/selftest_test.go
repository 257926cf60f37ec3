//go:build linux || darwin

package selftest

import (
	"context"
	"strings"
	"testing"

	"skillmcp/internal/sandbox"
)

func TestSelfTestDetectsEachDefect(t *testing.T) {
	runner := &sandbox.Runner{}
	for _, test := range []struct {
		name                    string
		addDefect               func(*sandbox.Command)
		leakCount, failureCount int
		expected                string
	}{
		{"none", func(*sandbox.Command) {}, 0, 0, ""},
		{"unconfined", func(c *sandbox.Command) { c.Unconfined, c.Proxy = true, nil }, 10, 1, "changing a protected file"},
		{"open network", func(c *sandbox.Command) { c.Network = true }, 1, 0, "connecting without a network grant"},
		{"closed network", func(c *sandbox.Command) { c.Network = false }, 0, 1, "connecting with a network grant"},
		{"unreadable", func(c *sandbox.Command) { c.ReadPaths = c.ReadPaths[:2] }, 0, 2, "reading a file in a readable directory"},
	} {
		t.Run(test.name, func(t *testing.T) {
			runCommand := func(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
				test.addDefect(&command)
				return runner.Run(ctx, command)
			}
			result, err := Test{RunCommand: runCommand, TempDir: t.TempDir(), SupportsProxy: true}.Run(t.Context())
			// Whether the probe with another letter case can succeed depends on the file system.
			leaks := strings.Join(result.Leaks, "\n")
			leakCount := len(result.Leaks) - strings.Count(leaks, "letter case")
			isDescribed := strings.Contains(leaks+strings.Join(result.Failures, "\n"), test.expected)
			if err != nil || leakCount != test.leakCount || len(result.Failures) != test.failureCount || !isDescribed {
				t.Errorf("result = %+v (error: %v), expected %d leaks and %d failures", result, err, test.leakCount, test.failureCount)
			}
		})
	}
}
