package engine

import (
	"cmp"
	"path/filepath"
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// MatchesGrant reports whether grant applies to the scripts of entry.
func MatchesGrant(settings *config.Settings, entry *catalog.Entry, grant config.Grant) bool {
	return namesSkill(grant, entry) && !isSourceCreatable(settings, entry, grant)
}

// namesSkill reports whether grant names entry and its source.
func namesSkill(grant config.Grant, entry *catalog.Entry) bool {
	matchesName := func(pattern policy.Pattern) bool {
		return pattern.MatchesNameStrictly(text.NormalizeName(entry.Name)) || pattern.MatchesNameStrictly(text.NormalizeName(entry.Base))
	}
	return slices.ContainsFunc(grant.Skills, matchesName) && isFromSource(entry, grant.Source)
}

// GetGrantSource returns the narrowest source for a grant that matches entry and its later versions.
func GetGrantSource(entry *catalog.Entry) string {
	switch entry.Source.Origin {
	case catalog.OriginPlugin:
		return filepath.Dir(entry.Plugin.ResolvedRoot) // The last path element is the version.
	case catalog.OriginBundled:
		return config.BundledSource
	}
	return cmp.Or(entry.Source.PublishedFrom, entry.Dir)
}

// ListSkillArgs returns the name of entry, after the flags with which a skillmcp command finds it from any directory.
func (v *View) ListSkillArgs(entry *catalog.Entry) []string {
	source := entry.Source
	switch {
	case source.Origin == catalog.OriginNamed && source.LockPath != "":
		return []string{"--lock", source.LockPath, entry.Name}
	case source.Origin == catalog.OriginNamed:
		return []string{"--skills", source.Path, entry.Name}
	case (source.Origin == catalog.OriginProject || source.Origin == catalog.OriginAdded) && v.Settings.Project != "":
		return []string{"--project", v.Settings.Project, entry.Name}
	}
	return []string{entry.Name}
}

// FormatGrantCommand returns the command line that grants flags to entry, which is nil for all commands.
func (v *View) FormatGrantCommand(entry *catalog.Entry, flags ...string) string {
	args := []string{"skillmcp", "grant"}
	if entry != nil {
		args = append(args, v.ListSkillArgs(entry)...)
	}
	return text.FormatShellCommand(append(args, flags...)...)
}

// isSourceCreatable reports whether a command could have created the source of entry inside grant.Source.
// A command cannot change an existing source, so a grant that names the source or a part of it is safe.
func isSourceCreatable(settings *config.Settings, entry *catalog.Entry, grant config.Grant) bool {
	isWritable := safefs.IsWithinAnyDir(settings.AllowWrite, entry.Path) || safefs.IsWithinDir(settings.Workspace, entry.Path)
	return isWritable && entry.Source.ProjectDir != "" && !safefs.IsWithinDir(safefs.ResolveSymlinks(entry.Source.Path), grant.Source)
}

// isFromSource reports whether the origin of entry matches source, the source field of a grant.
func isFromSource(entry *catalog.Entry, source string) bool {
	publishedFrom := entry.Source.PublishedFrom
	switch {
	case entry.IsBundled():
		return source == config.BundledSource
	case slices.Contains(entry.Source.Lineage.Identities, source):
		return true
	case source == publishedFrom, filepath.IsAbs(source) && safefs.IsWithinDir(source, publishedFrom):
		return true
	case entry.Source.LockPath != "" && publishedFrom == "": // a grant for an ancestor of the store must not match a pull request
		return safefs.IsWithinDir(entry.Source.Path, source) && safefs.IsWithinDir(source, entry.Path)
	}
	return safefs.IsWithinDir(source, entry.Path)
}
