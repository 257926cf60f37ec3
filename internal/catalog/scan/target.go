package scan

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/plugin"
	"skillmcp/internal/safefs"
)

// Target is a directory, a file or a symlink to scan. The zero value is the source itself.
type Target struct {
	// Path is a resolved path, except that its last element can be a symlink.
	Path string
	// Name is the last element of the logical path, which is the path from the source without resolving symlinks.
	Name   string
	Type   fs.FileMode
	Parent *DirContext
}

// getLogicalPath returns the path of t through its source, without resolving symlinks.
func (t Target) getLogicalPath() string {
	if len(t.Parent.symlinks) == 0 && t.Parent.logicalPath == t.Parent.path {
		return t.Path
	}
	return filepath.Join(t.Parent.logicalPath, t.Name)
}

// isSourceRoot reports whether t is the directory or the file at the source's Path.
func (t Target) isSourceRoot() bool { return t.Parent.depth == 0 }

// isDeclared reports whether the manifest of an enclosing plugin or marketplace declares t or a path below t.
func (t Target) isDeclared() bool {
	return slices.ContainsFunc(t.Parent.plugins, func(p plugin.Plugin) bool { return p.DeclaresBelow(t.getLogicalPath()) })
}

// CompareSymlinks orders two symlinks by decreasing precedence: by logical path, with possible backups last.
func CompareSymlinks(a, b Target) int {
	return cmp.Or(
		entry.CompareBools(a.mayBeOmitted(), b.mayBeOmitted()),
		strings.Compare(a.Parent.logicalPath+"\x00"+a.Name, b.Parent.logicalPath+"\x00"+b.Name),
	)
}

// mayBeOmitted reports whether the name or the parent directory of t indicates a possible backup or another omitted path.
func (t Target) mayBeOmitted() bool {
	return t.Parent.omission != nil || t.Parent.originalPath != "" ||
		omission.ClassifyBackupName(t.Name) != nil || omission.ParseCopyNames(t.Name, "") != nil
}

// DirContext contains the state that the entries of one directory inherit from that directory and its ancestors. If a rescan
// changes the context, all entries must be scanned again.
type DirContext struct {
	path, logicalPath string
	name              string
	relativePath      string          // relativePath is the slash-separated path from the source.
	depth             int             // depth is 1 for the source's own directory, and 0 for its parent.
	scope             *safefs.Scope   // scope contains the files that a skill in the directory can read.
	symlinks          []string        // symlinks lists the symlinks that the scan followed to reach the directory.
	plugins           []plugin.Plugin // plugins lists the plugins that contain the directory or are below it.
	mainFileName      string          // mainFileName is the name of the directory's SKILL.md, or "".
	commandPrefix     string          // commandPrefix is the namespace of the commands in the directory, such as "git:".
	omission          *omission.Omission
	originalPath      string // originalPath is the original directory if this directory may be a backup.

	isInSkill        bool
	isBelowSkillsDir bool
	// allowsFlatSkills is set if a single Markdown file in the directory can be a skill.
	allowsFlatSkills bool
	// isCommandsDir is set if each Markdown file in the directory is a command.
	isCommandsDir bool
}

// DependsOnEntry reports whether a change to the entry called name requires a rescan of the directory itself.
func (d *DirContext) DependsOnEntry(name string) bool {
	return d.mainFileName != "" || layout.IsMainFile(name) || name == plugin.ManifestDir || omission.IsEnvironmentMarker(name)
}

// findOwnPlugin returns the plugin whose root is d, or nil.
func (d *DirContext) findOwnPlugin() *plugin.Plugin {
	index := slices.IndexFunc(d.plugins, func(p plugin.Plugin) bool { return p.Root == d.logicalPath })
	if index < 0 {
		return nil
	}
	return &d.plugins[index]
}
