// Package discovery lists the sources of skills that the settings select: configured paths, the directories of clients, lock files,
// installed plugins and the bundled skills. It does not read skill files. Start at [FindSources].
package discovery

import (
	"cmp"
	"io/fs"

	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/plugin"
	"skillmcp/internal/store/lockfile"
)

// Origin is the category of a source. A lower value has higher precedence.
type Origin int

// The origins, in order of decreasing precedence.
const (
	OriginManaged Origin = iota
	OriginNamed
	OriginUser
	OriginProject
	OriginAdded
	OriginPlugin
	OriginBundled
)

func (o Origin) String() string {
	return [...]string{"managed", "named", "user", "project", "added", "plugin", "bundled"}[o]
}

// Source is a directory or a file that provides skills.
type Source struct {
	// Path is the absolute path of a directory or of one Markdown file.
	Path   string
	Origin Origin
	// Label is the first part of the qualified names of the source's skills. It is empty for a path that the user configured.
	Label string
	order int // order is the precedence among the sources with the same Origin. A lower value has higher precedence.

	// ProjectDir is the project directory that contains the source. The "paths" patterns of its skills are relative to it.
	ProjectDir string
	// IsNested is set if ProjectDir is below the project. The skills then apply only to files in ProjectDir.
	IsNested bool
	// IsUntrusted is set if no script or command in the source may run.
	IsUntrusted bool
	// IsRemote is set if the clients run on other machines.
	IsRemote bool
	// IsCommandsDir is set if each Markdown file in the source is a command.
	IsCommandsDir bool
	// SymlinkBoundary, if set, is the directory outside of which no symlink may resolve.
	SymlinkBoundary string
	// Omission, if set, applies to every skill in the source.
	Omission *omission.Omission
	// ExcludedClients lists the excluded clients that load skills from the source natively. The source is still scanned, so that a
	// symlink or a copy in another source does not serve the same skills.
	ExcludedClients []string

	// LockPath is the path of the lock file that pins the source, or "".
	LockPath string
	// IsAdded is set for the content of a lock file's source, and for a preview of such content.
	IsAdded bool
	// Commit is the commit of a source that a lock file pins, or "" if it is not a git repository.
	Commit string
	// PublishedFrom identifies the location from which a pinned source was fetched. Grants are matched against this value, so it is
	// empty unless Provenance is [lockfile.Published].
	PublishedFrom string
	Provenance    lockfile.Provenance
	// Lineage identifies the older archives whose grants, packages and data the source inherits.
	Lineage lockfile.Lineage
	// GrantNote explains why the grants for the location of a pinned source do not apply, if such grants exist.
	GrantNote string
	// SelectedNames lists the skills and plugins to serve from a pinned or bundled source. An empty list selects all.
	SelectedNames []string
	// Pin is set if the source serves one skill at a commit of its own.
	Pin *lockfile.Pin
	// ReplacedNames lists the skills that are not served from this source, because they have a pin.
	ReplacedNames []string
	// OmittedNames lists the internal skills that are not served from this source.
	OmittedNames []string

	// Embedded contains the skill directories that are embedded in the binary. If it is set, Path is only a display name.
	Embedded fs.FS
	// Plugin is set if the source is an installed plugin.
	Plugin *plugin.Plugin
	// SkillsDirPlugins is set for a skills directory of Claude Code, in which a subdirectory can be a plugin.
	SkillsDirPlugins *plugin.Settings
}

// CompareSources orders sources by decreasing precedence.
func CompareSources(a, b *Source) int {
	return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.order, b.order))
}
