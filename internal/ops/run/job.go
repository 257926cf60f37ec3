package run

import (
	"cmp"
	"maps"
	"path/filepath"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/script"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/workspace"
	"skillmcp/internal/workspace/statedir"
)

// The names of the environment variables that contain a plugin's directories.
const (
	PluginRootVariable = "CLAUDE_PLUGIN_ROOT"
	PluginDataVariable = "CLAUDE_PLUGIN_DATA"
)

// BuildVariables returns the CLAUDE_* environment variables for the processes of entry, which may be nil. effort is the skill's effort
// field, or "". Variables with empty values are omitted, so that references to them are not expanded.
func BuildVariables(view *engine.View, entry *catalog.Entry, effort string) map[string]string {
	variables := map[string]string{
		"CLAUDE_PROJECT_DIR": view.Settings.Project,
		"CLAUDE_SESSION_ID":  view.GetSessionID(),
		"CLAUDE_EFFORT":      cmp.Or(effort, view.Settings.Env.Get("CLAUDE_EFFORT")),
	}
	if entry != nil {
		variables[render.SkillDirVariable] = entry.Dir
		variables[PluginDataVariable] = getDataDir(view, entry)
		if entry.IsBundled() {
			variables[render.SkillDirVariable] = skilluri.FormatBaseDir(entry)
		} else if entry.Plugin != nil {
			variables[PluginRootVariable] = entry.Plugin.ResolvedRoot
		}
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	for name, value := range variables {
		variables[name] = filepath.ToSlash(value) // In an unquoted path, bash would remove backslashes.
	}
	return variables
}

// getDataDir returns the value of CLAUDE_PLUGIN_DATA in the body of entry. Claude Code executes files in its own data directory,
// so that directory is used only if the skill's commands run outside the sandbox.
func getDataDir(view *engine.View, entry *catalog.Entry) string {
	settings := view.Settings
	if entry.Plugin != nil && entry.Plugin.DataDir != "" && (!settings.Sandbox || settings.ExcludesTool(config.CommandToolName)) {
		return entry.Plugin.DataDir
	}
	return view.Files.GetPrivateDirs(getStateOwner(settings, entry, engine.MergeGrants(settings, entry, false))).Data
}

// getStateOwner returns the owner of the private directories for a run of entry with rights. entry is nil for a command without a skill.
// The skills of a plugin share one data directory.
func getStateOwner(settings *config.Settings, entry *catalog.Entry, rights *engine.Rights) workspace.StateOwner {
	if entry == nil {
		return workspace.StateOwner{HomeName: statedir.FormatName("commands", settings.Project)}
	}
	name := statedir.FormatName(entry.Base, getSkillIdentity(entry))
	owner := workspace.StateOwner{HomeName: name, DataName: name, HasGrant: rights.ExcludesCommands}
	if plugin := entry.Plugin; plugin != nil {
		// The path of an installed plugin contains its version, but its DataDir does not.
		identity := plugin.DataDir
		if identity == "" {
			identity = entry.RemoveVersion(plugin.ResolvedRoot)
		}
		owner.HomeName = statedir.FormatName(entry.Base, identity)
		owner.DataName = statedir.FormatName(plugin.Name, identity)
	}
	return owner
}

// getSkillIdentity returns a string that distinguishes entry from other skills with its name, and that is equal after an update.
func getSkillIdentity(entry *catalog.Entry) string {
	if entry.IsBundled() {
		return skilluri.FormatMainPath(entry)
	}
	return entry.GetStablePath()
}

// newFailureAnalyzer returns a failure analyzer for e.job, whose suggestions include the setup and grant commands for e.entry.
func (e *execution) newFailureAnalyzer() script.FailureAnalyzer {
	analyzer := script.FailureAnalyzer{
		Job: &e.job, GrantCommand: e.view.FormatGrantCommand(e.entry), RunsModelCode: engine.RunsModelCode(e.entry), UnsetVariables: e.rights.UnsetVariables,
	}
	if e.entry != nil {
		analyzer.SetupCommand = FormatSetupCommand(e.view, e.entry)
	}
	return analyzer
}
