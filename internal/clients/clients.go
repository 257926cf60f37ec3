// Package clients registers the server in the config files of MCP clients, and finds existing registrations. Start at
// [All], [Client.InstallEntry] and [FindEntries].
package clients

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// Scope selects the projects that a registration applies to.
type Scope string

// The values of Scope.
const (
	UserScope    Scope = "user"
	ProjectScope Scope = "project"
	// LocalScope applies to one user in one project. "claude mcp add" writes it; this package only reads it.
	LocalScope Scope = "local"
)

// Client describes an MCP client application and the format of its config files.
type Client struct {
	Name, Title string
	// ExcludeValue is the --exclude value for the skills that the client loads natively, or "" if it loads none.
	ExcludeValue string
	// NextStep is the instruction, printed after installation, for starting the server in the client.
	NextStep string

	format          format
	serversKey      string // the top-level key that contains the server entries
	hasTypeField    bool   // whether an entry declares its transport in a "type" field
	rejectsComments bool   // whether the client requires strict JSON
	getUserFile     func(*config.StartupConfig) string
	projectFile     string  // relative to the project directory, or "" if the client has no projects
	extraFields     []field // added to a new entry
	// getProjectDir returns the value for [config.ProjectVariable]. It is set only for a client that starts servers
	// outside the project directory.
	getProjectDir func(*config.StartupConfig) string

	forwarding      forwardingMode
	referenceFormat string // contains one %s for the name of the environment variable
}

// omitToolsField is the entry field that disables deferred tool loading in Codex. By default Codex hides tools, and therefore the
// skill index, until the model searches for them.
var omitToolsField = field{[]string{"omit_tools_from"}, formatArray([]string{"deferred", "code_mode"})}

// All lists the supported clients.
var All = []*Client{
	{
		Name: "claude-code", Title: "Claude Code", ExcludeValue: config.ClaudeCode,
		NextStep: "Restart Claude Code, and check the server with /mcp.",
		format:   jsonFormat{}, serversKey: "mcpServers", hasTypeField: true, rejectsComments: true,
		getUserFile: newUserDirResolver("CLAUDE_CONFIG_DIR", "~", ".claude.json"), projectFile: ".mcp.json",
	},
	{
		Name: "claude-desktop", Title: "Claude Desktop",
		NextStep: "Quit Claude Desktop and start it again, then check the server in Settings > Developer.",
		format:   jsonFormat{}, serversKey: "mcpServers", rejectsComments: true,
		getUserFile:   findDesktopConfig,
		getProjectDir: func(startup *config.StartupConfig) string { return startup.Home }, // The home directory selects no project.

		forwarding: byValue,
	},
	{
		Name: "cursor", Title: "Cursor", ExcludeValue: config.Cursor,
		NextStep: "Restart Cursor, and enable the server in its MCP settings.",
		format:   jsonFormat{}, serversKey: "mcpServers", hasTypeField: true,
		getUserFile: newUserDirResolver("", "~/.cursor", "mcp.json"), projectFile: ".cursor/mcp.json",
		getProjectDir: func(*config.StartupConfig) string { return "${workspaceFolder}" },

		forwarding: byReference, referenceFormat: "${env:%s}",
	},
	{
		Name: "vscode", Title: "VS Code", ExcludeValue: config.Copilot,
		NextStep: `In VS Code, run "MCP: List Servers" and start the server.`,
		format:   jsonFormat{}, serversKey: "servers", hasTypeField: true,
		getUserFile: newAppDataResolver("Code/User/mcp.json"), projectFile: ".vscode/mcp.json",
	},
	{
		Name: "codex", Title: "Codex", ExcludeValue: config.Codex,
		NextStep: "Restart Codex, and check the server with /mcp.",
		format:   tomlFormat{}, serversKey: "mcp_servers",
		getUserFile: newUserDirResolver("CODEX_HOME", "~/.codex", "config.toml"), projectFile: ".codex/config.toml",
		extraFields: []field{omitToolsField}, forwarding: byNameList,
	},
	{
		Name: "gemini", Title: "Gemini CLI", ExcludeValue: config.Gemini,
		NextStep: "Restart Gemini CLI in a trusted directory, and check the server with /mcp.",
		format:   jsonFormat{}, serversKey: "mcpServers",
		getUserFile: newUserDirResolver("GEMINI_CLI_HOME", "~", ".gemini/settings.json"), projectFile: ".gemini/settings.json",
		forwarding: byReference, referenceFormat: "${%s}",
	},
}

// ListNames returns the names of the clients in [All].
func ListNames() (names []string) {
	for _, c := range All {
		names = append(names, c.Name)
	}
	return names
}

// FindByName returns the client called name, or an error that lists the valid names.
func FindByName(name string) (*Client, error) {
	for _, c := range All {
		if c.Name == name {
			return c, nil
		}
	}
	return nil, fmt.Errorf("unknown client %s; use one of %s", text.Quote(name), strings.Join(ListNames(), ", "))
}

// HasProjects reports whether the client supports project directories. The tools can read a project directory.
func (c *Client) HasProjects() bool { return c.projectFile != "" }

// ResolveConfigPath returns the path of the client's config file for scope. The file may not exist.
func (c *Client) ResolveConfigPath(startup *config.StartupConfig, scope Scope) (string, error) {
	switch {
	case scope == UserScope:
		if path := c.getUserFile(startup); filepath.IsAbs(path) {
			return path, nil
		}
		return "", errors.New("the home directory is unknown; set HOME")
	case scope != ProjectScope:
		return "", fmt.Errorf("--scope must be %s or %s, not %s", UserScope, ProjectScope, text.Quote(string(scope)))
	case !c.HasProjects():
		return "", fmt.Errorf("%s has no projects; omit --scope, and use --allow-read to make a directory readable", c.Title)
	case startup.Project == "":
		return "", errors.New("the home directory and its ancestors cannot be a project; run this command in the project directory")
	}
	return filepath.Join(startup.Project, c.projectFile), nil
}

// newUserDirResolver returns a function that returns the path of file in the directory specified by the environment variable named
// variable, or in defaultDir if that variable is unset.
func newUserDirResolver(variable, defaultDir, file string) func(*config.StartupConfig) string {
	return func(startup *config.StartupConfig) string {
		return filepath.Join(startup.ResolveUserDir(variable, defaultDir), file)
	}
}

// newAppDataResolver returns a function that returns the path of file in the operating system's application config directory.
func newAppDataResolver(file string) func(*config.StartupConfig) string {
	return func(startup *config.StartupConfig) string {
		configDir, _ := startup.GetConfigDir() // After an error, the path is relative, so ResolveConfigPath rejects it.
		return filepath.Join(filepath.Dir(configDir), file)
	}
}

// findDesktopConfig returns the path of Claude Desktop's config file. On Windows it prefers the private directory of the packaged
// app, if that directory exists.
func findDesktopConfig(startup *config.StartupConfig) string {
	const file = "Claude/claude_desktop_config.json"
	var packaged string
	if runtime.GOOS == "windows" {
		packages := filepath.Join(startup.ResolveUserDir("LOCALAPPDATA", "~/AppData/Local"), "Packages")
		entries, _ := os.ReadDir(packages)
		for _, p := range entries {
			path := filepath.Join(packages, p.Name(), "LocalCache/Roaming", file)
			if strings.HasPrefix(p.Name(), "Claude_") && safefs.Exists(filepath.Dir(path)) {
				packaged = path
			}
		}
	}
	return cmp.Or(packaged, newAppDataResolver(file)(startup))
}
