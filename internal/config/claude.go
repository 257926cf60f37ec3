package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/config/clientrules"
	"skillmcp/internal/policy"
	"skillmcp/internal/skill/shell"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// claudeSettings contains the fields of Claude Code's settings that affect skills. Its field names match the JSON keys.
type claudeSettings struct {
	Permissions                struct{ Deny, Ask []string }
	SkillOverrides             map[string]string
	EnabledPlugins             map[string]json.RawMessage
	DisableSkillShellExecution bool
	DisableAllHooks            bool
	SyncClaudeAiSkills         *bool

	AllowManagedHooksOnly           bool
	AllowManagedPermissionRulesOnly bool
	StrictPluginOnlyCustomization   json.RawMessage // true, or a list of the features to which it applies
}

// claudeFile is one of Claude Code's settings files.
type claudeFile struct {
	path                   string
	isManaged, isInProject bool
	// canRelax is set for the files of the user and of a trusted project, which may relax the settings of earlier files.
	canRelax bool
}

// listClaudeFiles returns Claude Code's settings files, lowest precedence first.
func (s *Settings) listClaudeFiles(in *watch.Inputs) (files []claudeFile, err error) {
	userDir := s.GetClaudeDir()
	if userDir != "" {
		files = append(files, claudeFile{path: filepath.Join(userDir, "settings.json"), canRelax: true})
	}
	for _, dir := range slices.Backward(s.ProjectDirs) {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			files = append(files, claudeFile{path: filepath.Join(dir, ".claude", name), canRelax: s.ProjectCanRelax, isInProject: true})
		}
	}
	// remote-settings.json is Claude Code's copy of the settings from the organization's server.
	if userDir != "" {
		files = append(files, claudeFile{path: filepath.Join(userDir, "remote-settings.json"), isManaged: true})
	}
	for _, systemDir := range slices.Backward(s.ListSystemDirs()) {
		dropInDir := filepath.Join(GetManagedClaudeDir(systemDir), "managed-settings.d")
		names, err := in.ListDir(dropInDir)
		if err != nil {
			return nil, text.NewFileError(dropInDir, err)
		}
		files = append(files, claudeFile{path: filepath.Join(GetManagedClaudeDir(systemDir), "managed-settings.json"), isManaged: true})
		for _, name := range names {
			if strings.HasSuffix(name, ".json") && name[0] != '.' {
				files = append(files, claudeFile{path: filepath.Join(dropInDir, name), isManaged: true})
			}
		}
	}
	return files, nil
}

// overrideLevels lists the values of skillOverrides, least restrictive first.
var overrideLevels = []string{"on", "name-only", "user-invocable-only", "off"}

// skillOverride is the effective value of skillOverrides for one skill.
type skillOverride struct {
	level int    // an index into overrideLevels
	path  string // the file that sets the value
}

// claudeMerger applies Claude Code's settings files to Settings, and contains the state shared across those files.
type claudeMerger struct {
	*Settings
	layer     policy.Layer
	overrides map[string]skillOverride
	// disabledByUser contains the IDs of the plugins that the user or a trusted project has disabled.
	disabledByUser map[string]bool
}

// readClaudeSettings applies Claude Code's restrictions to s, so that this server cannot be used to bypass them.
func (s *Settings) readClaudeSettings(in *watch.Inputs) error {
	files, err := s.listClaudeFiles(in)
	if err != nil {
		return err
	}
	s.Plugins = map[string]bool{}
	merger := claudeMerger{Settings: s, overrides: map[string]skillOverride{}, disabledByUser: map[string]bool{}}
	for _, file := range files {
		var content claudeSettings
		_, err := in.ReadJSON(file.path, &content)
		if err == nil {
			err = cmp.Or(merger.addPermissions(&content, file), merger.mergeOverrides(&content, file))
		}
		if err != nil {
			return text.NewFileError(file.path, err)
		}
		merger.mergePlugins(&content, file)
		merger.applyFeatureFlags(&content, file)
	}
	merger.applyOverrides()
	if merger.layer.Rules != nil {
		s.Policy.Layers = append(s.Policy.Layers, merger.layer)
	}
	return nil
}

// addPermissions adds the Skill(...), Bash(...) and Read(...) rules in the ask and deny lists of content.
func (m *claudeMerger) addPermissions(content *claudeSettings, file claudeFile) error {
	for access, rules := range [][]string{policy.Ask: content.Permissions.Ask, policy.Deny: content.Permissions.Deny} {
		for _, rule := range rules {
			if pattern, ok := policy.ParseSkillRule(rule); ok {
				m.layer.Rules = append(m.layer.Rules, policy.Rule{Access: policy.Access(access), Pattern: pattern, Location: file.path})
			}
			if command, ok := shell.ParseRule(rule); ok {
				command.NeedsApproval = policy.Access(access) == policy.Ask
				command.Location = file.path
				m.Commands = append(m.Commands, command)
			}
		}
	}
	parser := clientrules.PathRuleParser{Home: m.Home, ClaudeDir: m.GetClaudeDir(), WorkingDirs: m.ProjectDirs}
	// If there is no project, any readable directory could be Claude Code's working directory.
	if m.ProjectDirs == nil {
		parser.WorkingDirs = slices.DeleteFunc(append([]string{m.Workspace}, m.AllowRead...), func(dir string) bool { return dir == "" })
	}
	pathRules, err := parser.ParseReadRules(content.Permissions.Deny, content.Permissions.Ask, file.path)
	m.Policy.Paths = append(m.Policy.Paths, pathRules...)
	return err
}

// mergeOverrides merges the skillOverrides of content into m.overrides. A level can be lowered only if file.canRelax is set.
func (m *claudeMerger) mergeOverrides(content *claudeSettings, file claudeFile) error {
	for name, value := range content.SkillOverrides {
		level := slices.Index(overrideLevels, value)
		if level < 0 {
			return fmt.Errorf("each value of skillOverrides must be one of %s, not %s", strings.Join(overrideLevels, ", "), text.Quote(value))
		}
		if file.canRelax || level > m.overrides[name].level {
			m.overrides[name] = skillOverride{level, file.path}
		}
	}
	return nil
}

// applyOverrides converts m.overrides to rules and patterns of the policy.
func (m *claudeMerger) applyOverrides() {
	for _, name := range slices.Sorted(maps.Keys(m.overrides)) {
		override := m.overrides[name]
		pattern := policy.ParsePattern(name)
		switch overrideLevels[override.level] {
		case "off":
			rule := policy.Rule{Access: policy.Deny, Pattern: pattern, Location: override.path, ExemptsPlugins: true}
			m.layer.Rules = append(m.layer.Rules, rule)
		case "user-invocable-only":
			m.Policy.UserOnly = append(m.Policy.UserOnly, pattern)
		case "name-only":
			m.Policy.NameOnly = append(m.Policy.NameOnly, pattern)
		}
	}
}

// mergePlugins merges the enabledPlugins of content into m.Plugins. An untrusted project cannot enable a plugin that the user disabled.
func (m *claudeMerger) mergePlugins(content *claudeSettings, file claudeFile) {
	for _, id := range slices.Sorted(maps.Keys(content.EnabledPlugins)) {
		isEnabled := string(content.EnabledPlugins[id]) == "true"
		if isEnabled && m.disabledByUser[id] && !file.canRelax && !file.isManaged {
			cause := errors.New("enabling the plugin " + text.Quote(id) + " needs a trusted project")
			m.Ignored = append(m.Ignored, text.NewFileError(file.path, text.WithFix(cause, m.getTrustFix())))
			continue
		}
		m.Plugins[id] = isEnabled
		if !isEnabled && file.canRelax {
			m.disabledByUser[id] = true
		}
	}
}

// applyFeatureFlags applies the settings in content that disable an entire feature. A later file cannot re-enable the feature.
func (m *claudeMerger) applyFeatureFlags(content *claudeSettings, file claudeFile) {
	p := &m.Policy
	p.NoShell = p.NoShell || content.DisableSkillShellExecution
	p.NoHooks = p.NoHooks || content.DisableAllHooks || file.isManaged && content.AllowManagedHooksOnly
	p.NoPreapproval = p.NoPreapproval || file.isManaged && content.AllowManagedPermissionRulesOnly
	features := string(content.StrictPluginOnlyCustomization)
	if file.isManaged && (features == "true" || strings.Contains(features, `"skills"`)) {
		p.PluginsOnly = file.path
	}
	// Claude Code honors syncClaudeAiSkills only if it is false, and ignores it in a project's shared settings file.
	isSharedProjectFile := filepath.Base(file.path) == "settings.json" && !file.isManaged && filepath.Dir(file.path) != m.GetClaudeDir()
	if content.SyncClaudeAiSkills != nil && !*content.SyncClaudeAiSkills && !isSharedProjectFile {
		m.denyDir(m.GetSyncedSkillsDir(), "syncClaudeAiSkills in "+file.path)
	}
}
