package run

import (
	"runtime"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/sandbox"
)

func TestAdviceNamesOnlyAnAcceptedSandboxOptOut(t *testing.T) {
	for server, expected := range map[*config.Server]bool{nil: true, {Files: true}: true, {Scripts: true}: false} {
		settings := &config.Settings{StartupConfig: &config.StartupConfig{Env: &environ.Env{}}, Server: server}
		err := sandbox.AddAdvice(&sandbox.UnavailableError{Cause: "cause"}, settings.DescribeSandboxOptOut())
		if strings.Contains(err.Error(), "--no-sandbox") != expected {
			t.Errorf("the advice for the server %+v is %q, expected --no-sandbox: %t", server, err, expected)
		}
	}
}

func TestScriptToolClaimsOnlyAnActiveSandbox(t *testing.T) {
	for _, isEnabled := range []bool{false, true} {
		description := DescribeScriptTool(&config.Settings{StartupConfig: &config.StartupConfig{Env: &environ.Env{}}, Sandbox: isEnabled})
		if strings.Contains(description, "runs in a sandbox") != (isEnabled && runtime.GOOS != "windows") {
			t.Errorf("the description with sandbox: %t is %q", isEnabled, description)
		}
	}
}
