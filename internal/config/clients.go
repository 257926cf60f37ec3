package config

import (
	"path/filepath"
	"slices"

	"skillmcp/internal/config/clientrules"
	"skillmcp/internal/policy"
	"skillmcp/internal/watch"
)

// findClientScope returns the user and project skill directories that client loads.
func (s *Settings) findClientScope(client string) (scope clientrules.Scope) {
	for _, dir := range AgentDirs {
		if !slices.Contains(dir.LoadedBy, client) {
			continue
		}
		parents := s.ProjectDirs
		if dir.Home != "" {
			parents = []string{s.ResolveUserDir(dir.Variable, dir.Home)}
		}
		for _, parent := range parents {
			paths := clientrules.ListPathForms(filepath.Join(parent, dir.Path))
			scope.Loaded = append(scope.Loaded, paths...)
			if dir.Label == client {
				scope.Owned = append(scope.Owned, paths...)
			}
		}
	}
	return scope
}

// readClientRules adds to s.Policy.Clients the rules for the skills that are disabled in the settings of other
// clients. s.Plugins must be set.
func (s *Settings) readClientRules(in *watch.Inputs) {
	s.denyDisabledPlugins(in)
	s.denyDisabledSkillsDirPlugins(in)
	reader := clientrules.Reader{
		Inputs: in, Env: s.Env, Home: s.Home, ProjectDirs: s.ProjectDirs, IsTrusted: s.ProjectCanRelax,
		SystemDirs: s.ListSystemDirs(), ResolveUserDir: s.ResolveUserDir,
		ResolvePath: func(path, baseDir string) string { return resolvePath(path, baseDir, s.Home) },
	}
	reader.ReadCodexRules(s.findClientScope(Codex))
	reader.ReadGeminiRules(s.findClientScope(Gemini))
	reader.ReadOpenCodeRules(s.findClientScope(OpenCode))
	s.Policy.Clients = append(s.Policy.Clients, reader.Rules...)
	s.Ignored = append(s.Ignored, reader.Errors...)
}

// denyDir denies every skill in dir. location identifies the setting that causes the denial.
func (s *Settings) denyDir(dir, location string) {
	rule := policy.ClientRule{Access: policy.Deny, Dirs: clientrules.ListPathForms(dir), Location: location}
	s.Policy.Clients = append(s.Policy.Clients, []policy.ClientRule{rule})
}
