package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/mcpserver/inspect"
	"skillmcp/internal/policy"
	"skillmcp/internal/text"
)

// checkRoundTrip starts the server as a subprocess, connects to it over stdio, and calls one tool.
func (c *checker) checkRoundTrip(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	start := time.Now()
	fix := "to see the server's output, run " + c.formatCommand("inspect")
	client, err := inspect.Connect(ctx, inspect.Target{Command: c.Command, Stderr: io.Discard}, c.Version)
	if err != nil {
		c.addFinding(Failed, err.Error(), fix)
		return
	}
	defer client.Close()
	tool, outcome := "search_skills", "listed its skills"
	arguments := map[string]string{}
	if entry := c.findSafeSkill(); entry != nil {
		tool, outcome = "load_skill", "loaded "+entry.Name
		arguments["name"] = entry.Name
	}
	switch result, err := client.CallTool(ctx, tool, arguments); {
	case err != nil:
		c.addFinding(Failed, fmt.Sprintf("%s: %v", tool, err), fix)
	case result.IsError:
		c.addFinding(Failed, tool+": "+text.Truncate(string(result.Output), 500), fix)
	default:
		c.addSuccess("a server started on stdio and %s in %d ms", outcome, time.Since(start).Milliseconds())
	}
}

// findSafeSkill returns a skill that loads without running a command or requesting approval, or nil.
func (c *checker) findSafeSkill() *catalog.Entry {
	for _, entry := range c.view.Entries {
		if entry.UserOnly || entry.Decision.Access != policy.Allow {
			continue
		}
		// Every syntax for an injected command contains "!".
		if doc, err := entry.LoadDocument(); err == nil && !strings.Contains(string(doc.Body), "!") {
			return entry
		}
	}
	return nil
}
