package config

// The names of the clients that load skill directories without this server.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Cursor     = "cursor"
	Gemini     = "gemini"
	Copilot    = "copilot"
	OpenCode   = "opencode"
)

// AgentDir is a directory in which an agent stores skills.
type AgentDir struct {
	Label    string // the prefix of the qualified names of the directory's skills
	Variable string // the environment variable that overrides Home
	Home     string // the user's directory that Path is relative to; empty for a directory in a project
	Path     string
	LoadedBy []string
}

// agentsDirClients lists the clients that load .agents/skills.
var agentsDirClients = []string{Codex, Cursor, Gemini, Copilot, OpenCode}

// AgentDirs lists the user directories and then the project directories, each group with the highest precedence first.
var AgentDirs = []AgentDir{
	{"", "CLAUDE_CONFIG_DIR", "~/.claude", "skills", []string{ClaudeCode, Cursor, OpenCode}},
	{"agents", "", "~/.agents", "skills", agentsDirClients},
	{"codex", "CODEX_HOME", "~/.codex", "skills", []string{Codex, Cursor}},
	{"cursor", "", "~/.cursor", "skills", []string{Cursor}},
	{"gemini", "GEMINI_CLI_HOME", "~", ".gemini/skills", []string{Gemini}},
	{"copilot", "COPILOT_HOME", "~/.copilot", "skills", []string{Copilot}},
	{"opencode", "XDG_CONFIG_HOME", "~/.config", "opencode/skills", []string{OpenCode}},
	{"system", "", "/etc/codex", "skills", []string{Codex}},
	{"commands", "CLAUDE_CONFIG_DIR", "~/.claude", "commands", []string{ClaudeCode}},

	{"", "", "", ".claude/skills", []string{ClaudeCode, Cursor, Copilot, OpenCode}},
	{"agents", "", "", ".agents/skills", agentsDirClients},
	{"codex", "", "", ".codex/skills", []string{Codex, Cursor}},
	{"cursor", "", "", ".cursor/skills", []string{Cursor}},
	{"gemini", "", "", ".gemini/skills", []string{Gemini}},
	{"copilot", "", "", ".github/skills", []string{Copilot}},
	{"opencode", "", "", ".opencode/skills", []string{OpenCode}},
	{"skills", "", "", "skills", nil},
	{"commands", "", "", ".claude/commands", []string{ClaudeCode}},
}
