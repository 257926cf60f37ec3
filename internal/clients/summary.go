package clients

import (
	"fmt"
	"strings"

	"skillmcp/internal/text"
)

// headlineFormats maps each action to the format strings of the first output line. Their arguments are the
// server name and the file path.
var headlineFormats = map[Action]struct{ applied, dryRun string }{
	Added:     {"Added %q to %s", "Would add %q to %s"},
	Updated:   {"Updated %q in %s", "Would update %q in %s"},
	Removed:   {"Removed %q from %s", "Would remove %q from %s"},
	Unchanged: {"%q is already in %s", "%q is already in %s"},
	Absent:    {"%q is not in %s", "%q is not in %s"},
}

// DescribeNextStep returns what the user must do after change, or "".
func (c *Client) DescribeNextStep(change *Change) string {
	switch {
	case change.Action == Absent:
		return ""
	case change.DryRun && change.Action != Unchanged:
		return "To apply the change, run the command without --dry-run."
	case change.Action == Removed:
		return "Restart " + c.Title + " to stop the server."
	}
	return c.NextStep
}

// FormatChange returns the description of change for the user, followed by the next step.
func (c *Client) FormatChange(change *Change) string {
	headline := headlineFormats[change.Action].applied
	if change.DryRun {
		headline = headlineFormats[change.Action].dryRun
	}
	var w strings.Builder
	fmt.Fprintf(&w, headline+"\n", change.Name, text.FormatPath(change.Path))
	for _, detail := range []struct{ label, value string }{
		{"runs:", text.FormatShellCommand(change.Argv...)},
		{"was:", text.FormatShellCommand(change.PreviousArgv...)},
		{"env:", strings.Join(change.Variables, " ")},
		{"backup:", change.Backup},
	} {
		if detail.value != "" {
			fmt.Fprintf(&w, "  %-7s %s\n", detail.label, text.FormatPath(detail.value))
		}
	}
	for _, note := range append(change.Notes, c.DescribeNextStep(change)) {
		if note != "" {
			fmt.Fprintln(&w, note)
		}
	}
	return w.String()
}
