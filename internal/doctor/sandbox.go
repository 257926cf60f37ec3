package doctor

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/hostadvice"
	"skillmcp/internal/sandbox/selftest"
)

// checkSandbox reports the sandbox backend, verifies its restrictions, and runs a test command in it.
func (c *checker) checkSandbox(ctx context.Context) {
	backend, err := c.runner.Scripts.Sandbox.DescribeBackend()
	switch {
	case !c.view.Settings.Sandbox && err != nil:
		c.addFinding(Warning, err.Error()+"; scripts run with all your permissions", "add only skills that you trust")
	case !c.view.Settings.Sandbox:
		c.addFinding(Warning, "the sandbox is disabled, so scripts run with all your permissions",
			"remove --no-sandbox, or remove sandbox: false from the config")
	case err != nil:
		fix := "to run scripts with all your permissions, " + hostadvice.DescribeSandboxOptOut(c.Startup.Env)
		if runtime.GOOS == "windows" {
			fix += "; for a sandbox, run the server in WSL 2"
		}
		c.addFinding(Warning, err.Error()+", so no script runs", fix)
		return
	case !c.runner.Scripts.Sandbox.CanProtectPaths():
		c.addSuccess("%s, with no user namespaces: scripts have no private /tmp, and the workspace must not contain a protected file", backend)
	default:
		c.addSuccess("%s", backend)
	}
	if c.view.Settings.Sandbox {
		c.runSelfTest(ctx)
	}
	index := slices.IndexFunc(c.view.Entries, func(entry *catalog.Entry) bool { return c.view.CheckRunPermission(entry) == nil })
	if index < 0 {
		return
	}
	if err := c.runner.RunTestCommand(ctx, c.view, c.view.Entries[index]); err != nil {
		c.addFinding(Warning, "a test command failed: "+err.Error(), "fix the cause; the commands in skills fail in the same way")
		return
	}
	c.addSuccess("a test command ran")
}

// runSelfTest reports whether the sandbox allows and denies reads, writes and connections as specified.
func (c *checker) runSelfTest(ctx context.Context) {
	runner := c.runner.Scripts.Sandbox
	result, err := selftest.Test{RunCommand: runner.Run, TempDir: c.Startup.Env.TempDir, SupportsProxy: runner.CheckProxySupport() == nil}.Run(ctx)
	if result.Leaks != nil {
		c.addFinding(Failed, "the sandbox did not prevent "+strings.Join(result.Leaks, "; "),
			"set shell: false in config.yaml, so that no script runs, and report this output with your system's version")
	}
	if result.Failures != nil {
		c.addFinding(Failed, "the sandbox wrongly prevented "+strings.Join(result.Failures, "; "),
			"report this output with your system's version; scripts fail in the same way")
	}
	if err != nil {
		c.addFinding(Failed, "the self-test did not run: "+err.Error(), "fix the cause; until then, the sandbox is not verified")
	}
	if err == nil && result.Leaks == nil && result.Failures == nil {
		c.addSuccess("the self-test passed: %d reads, writes and connections were allowed or denied as specified", result.ProbeCount)
	}
}
