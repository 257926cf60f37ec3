package scan

import (
	"fmt"
	"slices"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/plugin"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// loadPlugins appends the plugins that the manifests in dir define to dir.plugins, except those with the same Root as a plugin in
// inherited. It reads the manifests through the parameter in, and returns their errors.
func (s *Scanner) loadPlugins(dir *DirContext, inherited []plugin.Plugin, in *watch.Inputs) []text.FileError {
	plugins, errs := plugin.LoadDir(dir.logicalPath, in)
	isInherited := func(p plugin.Plugin) bool {
		return slices.ContainsFunc(inherited, func(other plugin.Plugin) bool { return other.Root == p.Root })
	}
	dir.plugins = slices.Concat(dir.plugins, slices.DeleteFunc(plugins, isInherited))
	s.configureSkillsDirPlugin(dir)
	return errs
}

// configureSkillsDirPlugin applies Claude Code's settings to the plugin whose root is dir, if dir is directly in a skills directory.
func (s *Scanner) configureSkillsDirPlugin(dir *DirContext) {
	settings := s.Source.SkillsDirPlugins
	ownPlugin := dir.findOwnPlugin()
	if settings == nil || ownPlugin == nil || dir.depth != 2 {
		return
	}
	isEnabled := settings.ConfigureSkillsDirPlugin(ownPlugin)
	if !isEnabled {
		dir.omission = &omission.Omission{
			Kind:  diagnostic.Denied,
			Cause: fmt.Sprintf("the plugin %q is disabled", ownPlugin.ID),
			Fix:   "set it to true in Claude Code's enabledPlugins",
		}
	}
}

// readInlineCommands adds to result the commands that are defined inline in the manifest of each plugin whose root is dir.
func (s *Scanner) readInlineCommands(dir *DirContext, result *Result) {
	for _, owner := range dir.plugins {
		for _, command := range owner.NamedCommands {
			if owner.Root == dir.logicalPath && command.Content != "" {
				result.addSkills(s.readInlineCommand(dir, owner, command))
			}
		}
	}
}

// readInlineCommand parses command.Content as a skill. owner is the plugin that declares command, and dir is its root.
func (s *Scanner) readInlineCommand(dir *DirContext, owner plugin.Plugin, command plugin.Command) Result {
	manifestPath := safefs.ResolveSymlinks(command.ManifestPath)
	files := safefs.InlineFS{Path: manifestPath + "#" + layout.SlugifyName(command.Name), Content: command.Content}
	// The command belongs to owner even if other plugins have the same root.
	parent := &DirContext{relativePath: dir.relativePath, plugins: []plugin.Plugin{owner}}
	result := s.readSkill(Target{Name: command.Name, Parent: parent}, candidateFile{
		skill:       skill.Skill{FS: files, Dir: owner.ResolvedRoot, Path: files.Path, Flat: true},
		logicalPath: command.Path,
		openFile:    files.Open,
		isCommand:   true,
	})
	if e := result.getEntry(); e != nil {
		e.ManifestPath = manifestPath
		e.SymlinkPath = ""
	}
	return result
}
