// Package doctor diagnoses the configuration, skills, sandbox, grants, interpreters, packages, embeddings, fonts and client
// registrations. Start at [Run].
package doctor

import (
	"context"
	"fmt"
	"slices"

	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

// Status is the result of a check.
type Status string

// The values of Status.
const (
	OK      Status = "ok"
	Warning Status = "warning" // An optional feature does not work.
	Failed  Status = "failed"
)

// Finding is one result of a check. Fix is non-empty unless Status is [OK].
type Finding struct {
	Area    string `json:"area"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Target is the server to check.
type Target struct {
	Startup *config.StartupConfig
	// Command is the argv that starts the server on stdio: the executable, "serve", and the flags.
	Command []string
	Version string
	// ParseServeArgs parses args, the arguments of a registered server. If args is invalid, it returns the
	// options that it parsed before the error.
	ParseServeArgs func(args []string) (config.Options, error)
}

// checker runs the checks and collects their findings.
type checker struct {
	Target
	// view and runner are nil if the settings cannot be loaded.
	view     *engine.View
	runner   *run.Runner
	area     string // the area of the check that is running
	findings []Finding
}

// Run checks target and returns the findings. It writes only to the cache, and runs no code from any skill.
func Run(ctx context.Context, target Target) []Finding {
	c := &checker{Target: target, area: "config"}
	service, err := tools.NewService(ctx, target.Startup, nil)
	if err != nil {
		c.addFinding(Failed, err.Error(), "correct that file; no skills are served until then")
	} else {
		defer service.Close()
		c.view = service.GetView(nil).DiscoverNestedSkills()
		c.runner = service.Runner
	}
	for _, check := range []struct {
		area          string
		needsSettings bool
		run           func(context.Context)
	}{
		{"config", true, c.checkConfig},
		{"sources", true, c.checkSources},
		{"skills", true, c.checkSkills},
		{"sandbox", true, c.checkSandbox},
		{"grants", true, c.checkGrants},
		{"interpreters", true, c.checkInterpreters},
		{"packages", true, c.checkPackages},
		{"embeddings", true, c.checkEmbeddings},
		{"fonts", false, c.checkFonts},
		{"clients", false, c.checkClients},
		{"round trip", true, c.checkRoundTrip},
	} {
		c.area = check.area
		if err == nil || !check.needsSettings {
			check.run(ctx)
		}
	}
	return c.findings
}

func (c *checker) addFinding(status Status, message, fix string) {
	c.findings = append(c.findings, Finding{c.area, status, text.CollapseWhitespace(message), text.CollapseWhitespace(fix)})
}

func (c *checker) addSuccess(format string, values ...any) {
	c.addFinding(OK, fmt.Sprintf(format, values...), "")
}

// formatCommand returns a shell command that runs subcommand with the target's flags and then extraArgs.
func (c *checker) formatCommand(subcommand string, extraArgs ...string) string {
	return text.FormatShellCommand(slices.Concat([]string{"skillmcp", subcommand}, c.Command[2:], extraArgs)...)
}
