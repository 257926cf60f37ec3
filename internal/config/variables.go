package config

import (
	"slices"
	"strings"

	"skillmcp/internal/config/clientrules"
)

// PathVariables lists the environment variables that set the paths of the user's settings, skills, store, cache, state,
// fonts and Git Bash. Their values are not secret. If one of them is not passed to the server, the server reads
// different files than the CLI, and may not apply a deny rule.
var PathVariables = []string{
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME",
	"SKILLMCP_SYSTEM_DIR", StoreVariable, "SKILLMCP_FONT_DIRS",
	"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PLUGIN_CACHE_DIR", "CLAUDE_CODE_GIT_BASH_PATH", "CODEX_HOME", "COPILOT_HOME",
	"GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
	"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR",
}

// FlagVariables lists the environment variables that correspond to the flags that select skills and directories.
var FlagVariables = []string{
	"SKILLMCP_SKILLS", "SKILLMCP_LOCK", "SKILLMCP_BARE", "SKILLMCP_EXCLUDE",
	"SKILLMCP_PROJECT", "SKILLMCP_ALLOW_READ", "SKILLMCP_ALLOW_WRITE", "SKILLMCP_WORKSPACE", ProjectVariable,
}

// ContentVariables lists the environment variables whose values are settings, which may include secrets.
var ContentVariables = []string{clientrules.OpenCodeContentVariable, clientrules.OpenCodePermissionVariable}

// IsProxyVariable reports whether the environment variable called name contains the URL of a proxy, which may have a password.
func IsProxyVariable(name string) bool {
	return strings.EqualFold(name, "HTTPS_PROXY") || strings.EqualFold(name, "HTTP_PROXY")
}

// ListGrantedVariables returns the sorted names of the environment variables that grants pass through from the server's environment.
func (s *Settings) ListGrantedVariables() []string {
	var names []string
	for _, grant := range s.Grants {
		for _, setting := range slices.Concat(grant.Env, grant.Secrets) {
			if !strings.Contains(setting, "=") {
				names = append(names, setting)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ListRequiredVariables returns the variables that a client must forward to the server: the granted ones, and the embeddings key.
func (s *Settings) ListRequiredVariables() []string {
	names := s.ListGrantedVariables()
	if endpoint := s.Embeddings.GetEndpoint(); endpoint != nil && endpoint.KeyVariable != "" && !slices.Contains(names, endpoint.KeyVariable) {
		names = append(names, endpoint.KeyVariable)
	}
	return names
}

// ListUnsetVariables returns the granted variables that are unset or empty. Some clients pass an unset variable as empty.
func (s *Settings) ListUnsetVariables() []string {
	return slices.DeleteFunc(s.ListGrantedVariables(), func(name string) bool { return s.Env.Get(name) != "" })
}
