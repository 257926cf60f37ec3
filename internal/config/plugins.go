package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"skillmcp/internal/plugin"
	"skillmcp/internal/watch"
)

// GetPluginDir returns the directory of Claude Code's installed plugins, or "" if the home directory is unknown.
func (c *StartupConfig) GetPluginDir() string {
	return c.ResolveUserDir("CLAUDE_CODE_PLUGIN_CACHE_DIR", filepath.Join(cmp.Or(c.GetClaudeDir(), "~"), "plugins"))
}

// ReadPluginOptions returns the options in Claude Code's pluginConfigs. Like Claude Code, it ignores a project's settings.
func (s *Settings) ReadPluginOptions(in *watch.Inputs) (plugin.OptionValues, error) {
	files, err := s.listClaudeFiles(in)
	if err != nil {
		return nil, err
	}
	values := plugin.OptionValues{}
	for _, file := range slices.DeleteFunc(files, func(f claudeFile) bool { return f.isInProject }) {
		var settings struct{ PluginConfigs json.RawMessage }
		_, err := in.ReadJSON(file.path, &settings)
		if err != nil {
			return nil, err
		}
		values.Merge(settings.PluginConfigs)
	}
	return values, nil
}

// denyDisabledSkillsDirPlugins denies each plugin in a skills directory of Claude Code that is set to false in enabledPlugins. It
// reads no directory unless such a setting exists.
func (s *Settings) denyDisabledSkillsDirPlugins(in *watch.Inputs) {
	settings := plugin.Settings{Enabled: s.Plugins}.SelectSkillsDir()
	if !slices.Contains(slices.Collect(maps.Values(settings.Enabled)), false) {
		return
	}
	for _, dir := range s.findClientScope(ClaudeCode).Loaded {
		// The catalog reports invalid manifests, and LoadSettings checks in.TransientErr.
		for _, p := range plugin.ListSkillsDir(dir, in) {
			if !settings.ConfigureSkillsDirPlugin(&p) {
				s.denyPlugin(p.ID, p.Root)
			}
		}
	}
}

// denyDisabledPlugins denies the skills in the installed copy of each plugin that is not enabled. Such a plugin is not a source,
// but its files could still be accessed through a symlink or a readable directory.
func (s *Settings) denyDisabledPlugins(in *watch.Inputs) {
	dir := s.GetPluginDir()
	if dir == "" {
		return
	}
	// The catalog reports invalid installation records, and LoadSettings checks in.TransientErr.
	roots := plugin.FindDisabled(dir, s.Plugins, s.ProjectDirs, in)
	for _, id := range slices.Sorted(maps.Keys(roots)) {
		s.denyPlugin(id, roots[id])
	}
}

func (s *Settings) denyPlugin(id, root string) {
	s.denyDir(root, fmt.Sprintf("Claude Code's enabledPlugins, in which %q is not true", id))
}
