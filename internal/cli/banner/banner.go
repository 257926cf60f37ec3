// Package banner prints the startup message of a server. Start at [Banner.Print].
package banner

import (
	"fmt"
	"io"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/clients"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/httpserver"
	"skillmcp/internal/mcpserver"
	"skillmcp/internal/text"
)

// Banner contains the data for a server's startup message. If OnTerminal is true, the message includes additional details.
type Banner struct {
	Version string
	// Args contains the server's flags, as "skillmcp install" accepts them.
	Args       []string
	View       *engine.View
	OnTerminal bool
	Listener   *httpserver.Listener // nil on stdio
	TokenFile  string
}

// Print writes the banner to stderr in one write.
func (b Banner) Print(stderr io.Writer) {
	var w strings.Builder
	snapshot := b.View.Snapshot
	transport := "on stdio"
	if b.Listener != nil {
		transport = "at " + b.Listener.URL + mcpserver.EndpointPath
	}
	fmt.Fprintf(&w, "skillmcp %s serves %s %s\n", b.Version, text.FormatCount(len(snapshot.Entries), "skill"), transport)
	if b.TokenFile != "" {
		fmt.Fprintln(&w, "The bearer token is in", b.TokenFile)
	}
	if server := b.View.Settings.Server; server != nil {
		state := map[bool]string{true: "on", false: "off"}
		fmt.Fprintf(&w, "The server is shared, so it serves only --skills, --lock and the bundled skills that --server-config names. "+
			"File tools are %s and scripts are %s; use --server-config to change this.\n", state[server.Files], state[server.Scripts])
		for _, line := range b.View.ListServerWarnings() {
			fmt.Fprintln(&w, line)
		}
	}
	if b.Listener != nil && !b.Listener.IsLoopback && b.Listener.TLS == nil {
		fmt.Fprintln(&w, "Other machines can connect, and HTTP is not encrypted. Pass --tls-cert and --tls-key, or use a TLS proxy.")
	}
	for _, name := range b.View.Settings.ListUnsetVariables() {
		fmt.Fprintf(&w, "A grant names %s, which is not set for this server. "+
			"Set it where the client starts, and run skillmcp doctor to check that the client forwards it.\n", name)
	}
	diagnostics := snapshot.ListDiagnostics()
	for _, d := range diagnostics {
		if d.Kind == catalog.Unreachable || d.Kind == catalog.Ignored {
			fmt.Fprintln(&w, d)
		}
	}
	if n := len(diagnostics); n > 0 {
		fmt.Fprintf(&w, "Run skillmcp list with the same flags to see %s on files that were skipped, renamed or repaired.\n",
			text.FormatCount(n, "report"))
	}
	if limit := b.View.Settings.ListLimit; len(snapshot.Entries) > limit {
		fmt.Fprintf(&w, "Only the first %d skills are listed as prompts and resources; raise --list-limit to list more.\n", limit)
	}
	if b.OnTerminal && !b.View.Settings.Mode.IsRemote {
		b.printSummary(&w, snapshot.Entries)
		b.printRegistration(&w)
	}
	fmt.Fprint(stderr, w.String())
}

func (b Banner) printSummary(w io.Writer, entries []*catalog.Entry) {
	const maxItems = 12
	var names []string
	for _, entry := range entries[:min(len(entries), maxItems)] {
		names = append(names, entry.Name)
	}
	if len(entries) > maxItems {
		names = append(names, "…")
	}
	fmt.Fprintf(w, "\nSkills: %s\nTools may read:\n", strings.Join(names, ", "))
	for _, dir := range b.View.Files.ListReadableDirs() {
		fmt.Fprintf(w, "  %s (%s)\n", text.FormatPath(dir.Path), dir.Role)
	}
}

// printRegistration writes the command that registers this server in a client.
func (b Banner) printRegistration(w io.Writer) {
	const claudeCommand = "\nTo register the server in Claude Code:\n  claude mcp add"
	switch {
	case b.Listener == nil:
		if program, err := clients.FindExecutable(b.View.Settings.Env); err != nil {
			fmt.Fprintf(w, "\nThe server cannot be registered in a client: %v.\n", err)
		} else {
			argv := append([]string{program, "install", "CLIENT"}, b.Args...)
			fmt.Fprintf(w, "\nTo register the server, with one of %s as CLIENT:\n  %s\n",
				strings.Join(clients.ListNames(), ", "), text.FormatShellCommand(argv...))
		}
		fmt.Fprintln(w, "\nA client starts the server itself. This server reads JSON-RPC from standard input. Press Ctrl-C to stop it.")
	case b.Listener.Token == "":
		fmt.Fprintln(w, claudeCommand, "--transport http skills", b.Listener.URL+mcpserver.EndpointPath)
	default:
		token := "$" + config.TokenVariable
		if b.TokenFile != "" {
			token = "$(cat " + text.QuoteShellArg(b.TokenFile) + ")"
		}
		fmt.Fprintf(w, "%s --transport http skills %s --header \"Authorization: Bearer %s\"\n",
			claudeCommand, b.Listener.URL+mcpserver.EndpointPath, token)
	}
}
