package catalog

import (
	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/discovery"
	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/gitignore"
	"skillmcp/internal/config"
	"skillmcp/internal/watch"
)

type (
	// Entry is a skill in the catalog.
	Entry = entry.Entry
	// SkillFilter is a set of skill names and plugin names.
	SkillFilter = entry.Filter
	// Source is a directory or a file that provides skills.
	Source = discovery.Source
	// Diagnostic reports why a file is skipped, renamed, repaired or otherwise not served normally.
	Diagnostic = diagnostic.Diagnostic
	// Kind is the category of a diagnostic.
	Kind = diagnostic.Kind
)

// The origins, in order of decreasing precedence.
const (
	OriginManaged = discovery.OriginManaged
	OriginNamed   = discovery.OriginNamed
	OriginUser    = discovery.OriginUser
	OriginProject = discovery.OriginProject
	OriginAdded   = discovery.OriginAdded
	OriginPlugin  = discovery.OriginPlugin
	OriginBundled = discovery.OriginBundled
)

// The kinds of diagnostic. Package diagnostic describes each one.
const (
	Unreachable = diagnostic.Unreachable
	Unsynced    = diagnostic.Unsynced
	Skipped     = diagnostic.Skipped
	Shadowed    = diagnostic.Shadowed
	Duplicate   = diagnostic.Duplicate
	Repaired    = diagnostic.Repaired
	Denied      = diagnostic.Denied
	Excluded    = diagnostic.Excluded
	Ignored     = diagnostic.Ignored
	Backup      = diagnostic.Backup
	Fixture     = diagnostic.Fixture
	Dependency  = diagnostic.Dependency
	Document    = diagnostic.Document
	Internal    = diagnostic.Internal
)

// NewSkillFilter returns the filter that contains names.
func NewSkillFilter(names ...string) SkillFilter { return entry.NewFilter(names...) }

// NewGitIgnoreFilter returns a function that reports whether a file is in the project of settings and is ignored by git.
func NewGitIgnoreFilter(settings *config.Settings) func(path string) bool {
	return gitignore.NewMatcher(settings, &watch.Inputs{}).IgnoresFile
}

// FindNestedDirs returns the directories that contain skills and are between the project and path, a resolved path.
func FindNestedDirs(settings *config.Settings, path string) []string {
	return discovery.FindNestedDirs(settings, path)
}

// SearchNestedDirs returns all directories below the project that contain skills, shallowest first.
func SearchNestedDirs(settings *config.Settings) []string {
	return discovery.SearchNestedDirs(settings)
}
