// Package plugin reads Claude Code's plugins: their manifests, the marketplaces that
// list them, and the record of installed plugins. Start at [LoadDir] and [ListInstalled].
package plugin

import (
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
)

// Plugin is a named set of skills and commands. Its paths are absolute, and their symlinks are not resolved.
type Plugin struct {
	// ID is "name@marketplace", or "" if Claude Code's settings cannot reference the plugin.
	ID         string
	Name, Root string
	// ResolvedRoot is Root with its symlinks resolved.
	ResolvedRoot string
	// DataDir is the directory in which an installed plugin stores its data.
	DataDir string
	// Skills and Commands list directories or files.
	Skills, Commands []string
	// NamedCommands are the commands that a manifest declares as an object. Commands includes their paths.
	NamedCommands []Command
	// IsExclusive is set if the plugin can share Root with other plugins, and therefore contains only the paths that it lists.
	IsExclusive bool
	// Options maps each KEY to the value of ${user_config.KEY}.
	Options map[string]Option

	isDisabledByDefault bool
	// hasConflict is set if the manifest conflicts with the marketplace entry, so that Claude Code does not load the plugin.
	hasConflict        bool
	hasInvalidManifest bool
}

// IsLoaded reports whether Claude Code loads the Markdown file at path as part of the plugin.
// isCommand is set if the file is a command instead of a skill.
func (p *Plugin) IsLoaded(path string, isCommand bool) bool {
	dir := filepath.Dir(path)
	switch {
	case p.hasConflict:
		return false
	case isCommand:
		return safefs.IsWithinAnyDir(p.Commands, path)
	case dir == p.Root && !slices.ContainsFunc(p.Skills, safefs.Exists):
		return true
	}
	return slices.Contains(p.Skills, dir) || slices.Contains(p.Skills, filepath.Dir(dir))
}

// Declares reports whether path is among the plugin's skills or commands, or is the root of a plugin that is not exclusive.
func (p *Plugin) Declares(path string) bool {
	return path == p.Root && !p.IsExclusive || safefs.IsWithinAnyDir(p.Skills, path) || safefs.IsWithinAnyDir(p.Commands, path)
}

// DeclaresBelow reports whether the plugin declares a path that is equal to or below path.
func (p *Plugin) DeclaresBelow(path string) bool {
	isBelow := func(declared string) bool { return safefs.IsWithinDir(path, declared) }
	return slices.ContainsFunc(p.Skills, isBelow) || slices.ContainsFunc(p.Commands, isBelow)
}

// FindOwner returns the innermost element of plugins that contains path, or nil. Among plugins with the same root, an exclusive
// plugin that declares path has precedence.
func FindOwner(plugins []Plugin, path string) (owner *Plugin) {
	for i := range plugins {
		p := &plugins[i]
		if !safefs.IsWithinDir(p.Root, path) || p.IsExclusive && !p.Declares(path) {
			continue
		}
		if owner == nil || len(p.Root) > len(owner.Root) || p.Root == owner.Root && p.IsExclusive && !owner.IsExclusive {
			owner = p
		}
	}
	return owner
}
