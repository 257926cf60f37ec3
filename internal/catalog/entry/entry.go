// Package entry defines a skill in the catalog, and resolves the conflicts among skills with the same name.
// Start at [Entry] and [ResolveNameConflicts].
package entry

import (
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/discovery"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/plugin"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// Entry is a skill in the catalog.
type Entry struct {
	skill.Skill
	// Name is unique among the served skills. It is Base, preceded by the qualifier, the
	// plugin name and the command namespaces, each of which is optional and ends with a colon.
	Name, Base string
	Source     *discovery.Source
	Plugin     *plugin.Plugin // Plugin is nil if the skill is not in a plugin.
	Decision   policy.Decision
	// ContentHash is the hash of the Markdown file and of any description in a manifest that overrides the file's description. It
	// is the same in every process, because the search index cache on disk uses it as a key.
	ContentHash uint64
	Tools       []*toolfile.Tool
	ToolErrors  []text.FileError
	// The flags are adjacent, because padding would enlarge every entry.
	IsCommand bool
	// IsSecondary is set if a served skill with higher precedence has the same Base.
	IsSecondary bool
	// IsInternal is set if the frontmatter has metadata.internal: true.
	IsInternal bool
	// isUndeclared is set if the skill is in a plugin's directory but the plugin does not declare it.
	isUndeclared bool

	// The remaining exported fields are internal to the catalog and its subpackages.

	// GroupKey is the normalized Base. Only entries with the same GroupKey can have a name conflict.
	GroupKey string
	// ParentDir is the slash-separated path from the source to the directory that contains the skill.
	ParentDir string
	// PathName is the name of the directory, or of the file without its extension, through which the scan found the skill.
	PathName string
	// SymlinkPath is the path through which the scan found the Markdown file, if that path contains a symlink.
	SymlinkPath string
	// ManifestPath is set for a command whose text is in a plugin manifest.
	ManifestPath string
	// Omission is the reason why the skill is omitted, for example as a backup or a test fixture, or nil.
	Omission *omission.Omission
	// LoadingClient is the excluded client that loads the skill natively, or "".
	LoadingClient string

	// Original points to the unmodified entry that the scan returned. [ResolveNameConflicts] modifies only copies.
	Original *Entry
	// Outcome, if set, is the diagnostic that explains why the skill is not served under its preferred name.
	Outcome *diagnostic.Diagnostic
	// DuplicateOf is the identical skill that is served instead of this one, or nil.
	DuplicateOf *Entry

	fileHash    uint64
	fingerprint *fingerprint // fingerprint is shared by all copies of the entry. Only catalog updates may access it.
}

// New returns the entry for s, which is in source. fileHash is the xxhash of the Markdown file.
// The caller sets the location fields and then calls [Entry.AssignName].
func New(s skill.Skill, source *discovery.Source, fileHash uint64) *Entry {
	e := &Entry{Skill: s, Source: source, ContentHash: fileHash, fileHash: fileHash, fingerprint: new(fingerprint)}
	e.Original = e
	return e
}

// IsBundled reports whether the skill's files are embedded in the binary instead of stored on disk.
func (e *Entry) IsBundled() bool { return e.Source.Origin == discovery.OriginBundled }

// GetCommit returns the full ID of the commit from which the skill was added, or "" if it was not added from a git repository.
func (e *Entry) GetCommit() string { return e.Source.Commit }

// IsRemote reports whether clients can read the skill's files only through the server.
func (e *Entry) IsRemote() bool { return e.IsBundled() || e.Source.IsRemote }

// IsUserOrProjectSkill reports whether the skill is from a named, user, project or added source. A plugin manifest in the source
// does not affect the result, because anyone can add one.
func (e *Entry) IsUserOrProjectSkill() bool {
	return e.Source.Origin >= discovery.OriginNamed && e.Source.Origin <= discovery.OriginAdded
}

// IsServed reports whether clients can request the skill, under its preferred name or under a qualified name.
func (e *Entry) IsServed() bool { return e.Outcome == nil || e.Outcome.Kind == diagnostic.Shadowed }

// IsDelegatedToClient reports whether the skill is not served because an excluded client loads it natively. A skill with typed
// tools is still served, because the client cannot provide those tools.
func (e *Entry) IsDelegatedToClient() bool { return e.LoadingClient != "" && e.Tools == nil }

// HasMoved reports whether a symlink on the path to the skill resolves to a different target than during the scan.
func (e *Entry) HasMoved() bool {
	return e.SymlinkPath != "" && safefs.ResolveSymlinks(e.SymlinkPath) != e.Path
}

// GetStablePath returns the result of [Entry.RemoveVersion] for e.Path, or for the path that e had before a pin or an upgrade.
func (e *Entry) GetStablePath() string {
	formerPath := e.Source.Lineage.FormerPaths[e.Name]
	if pin := e.Source.Pin; pin != nil {
		formerPath = pin.FormerPath
	}
	if formerPath == "" {
		return e.RemoveVersion(e.Path)
	}
	return e.RemoveVersion(filepath.Join(e.Source.Path, formerPath))
}

// RemoveVersion returns path without the version of e's pinned source, so that the result is the same after an update. If the commit
// is unverified, the version is retained, so that the commit shares no installed packages with the commits to which grants apply.
func (e *Entry) RemoveVersion(path string) string {
	source := e.Source
	if source.LockPath == "" || source.Provenance == lockfile.Unverified || !safefs.IsWithinDir(source.Path, path) {
		return path
	}
	sourceDir := filepath.Dir(filepath.Dir(source.Path))
	if name := source.Lineage.SourceDirName; name != "" {
		sourceDir = filepath.Join(filepath.Dir(sourceDir), name)
	}
	return filepath.Join(sourceDir, safefs.TrimDirPrefix(source.Path, path))
}

// ListScopeRoots returns the directories and files on disk that the skill can read.
func (e *Entry) ListScopeRoots() []string {
	if scope, isOnDisk := e.FS.(*safefs.Scope); isOnDisk {
		return scope.Roots
	}
	return nil
}

// RereadFile reads the skill's Markdown file into buffer, and reports whether its content is unchanged since the scan. The read
// bypasses the skill's scope, so if isUnchanged is false, data may be the content of another file.
func (e *Entry) RereadFile(buffer *[]byte) (data []byte, isUnchanged bool, err error) {
	openFile := safefs.OpenFile
	if e.IsBundled() || e.ManifestPath != "" {
		openFile = e.FS.Open
	}
	file, err := openFile(e.Path)
	if err == nil {
		data, err = file.ReadAll(*buffer, skill.MaxFileSize)
	}
	*buffer = data
	return data, err == nil && xxhash.Sum64(data) == e.fileHash, err
}
