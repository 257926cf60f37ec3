package catalog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/plugin"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// Snapshot is the state of the catalog at one time. Callers must not modify it.
type Snapshot struct {
	// Entries are the served skills in index order: by source and then by name, with shadowed skills last.
	Entries []*Entry
	Sources []*Source
	// Roots are the directories and files on disk that skills can read.
	Roots []string
	// PendingCount is the number of directories and files that [Catalog.StartScan] postponed and that are not scanned yet.
	PendingCount int
	// firstPendingSource is the highest-precedence source that contains postponed paths.
	firstPendingSource *Source

	// groups maps a normalized Base to all entries with that Base, served or not, by decreasing precedence.
	groups multimap[*Entry]
	// aliases maps a normalized declared name, directory name or file name to keys of groups.
	aliases multimap[string]
	// entriesByFile maps a Markdown file to one original entry for each path through which the scan found it.
	entriesByFile multimap[*Entry]
	// filesByOwner maps a base directory to a Markdown file that is not its SKILL.md, and a manifest to its inline commands.
	filesByOwner multimap[string]
	// diagnostics maps a normalized skill name to the diagnostics of the discovery and the scan.
	diagnostics multimap[Diagnostic]
	// unsearchedDirs maps the path of each directory that the scan did not search to its diagnostic.
	unsearchedDirs multimap[Diagnostic]

	resolveSourcesOnce sync.Once
	resolvedSources    []string
}

// trimQualifier returns the part of name after its last colon, or name if it contains no colon.
func trimQualifier(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }

// FindByName returns the served skill called name, or nil. It ignores letter case and a leading slash.
// A qualified name also finds a skill that is served under its preferred name.
func (s *Snapshot) FindByName(name string) *Entry {
	key := text.NormalizeName(name)
	group := s.groups.getValues(trimQualifier(key))
	for _, e := range group {
		if e.IsServed() && text.NormalizeName(e.Name) == key {
			return e
		}
	}
	for _, e := range group {
		e = cmp.Or(e.DuplicateOf, e)
		if !e.IsServed() || key == e.GroupKey {
			continue
		}
		if shortName, hashedName := e.FormatQualifiedNames(); text.NormalizeName(shortName) == key || text.NormalizeName(hashedName) == key {
			return e
		}
	}
	return nil
}

// FindMatches returns the served skill called name, or else the served skills that have name as an alias: the name without the
// plugin prefix, the declared name, or the directory or file name. It returns shadowed skills only if no other skill matches.
func (s *Snapshot) FindMatches(name string) (matches []*Entry) {
	if e := s.FindByName(name); e != nil {
		return []*Entry{e}
	}
	for _, e := range s.findEntriesByAlias(name) {
		e = cmp.Or(e.DuplicateOf, e)
		if e.IsServed() && !slices.Contains(matches, e) {
			matches = append(matches, e)
		}
	}
	if unshadowed := slices.DeleteFunc(slices.Clone(matches), func(e *Entry) bool { return e.Outcome != nil }); len(unshadowed) > 0 {
		return unshadowed
	}
	return matches
}

// findEntriesByAlias returns the entries, served or not, that have name as an alias.
func (s *Snapshot) findEntriesByAlias(name string) (matches []*Entry) {
	key := text.NormalizeName(name)
	baseKey := trimQualifier(key)
	groupKeys := slices.Concat([]string{baseKey}, s.aliases.getValues(key), s.aliases.getValues(baseKey))
	slices.Sort(groupKeys)
	for _, groupKey := range slices.Compact(groupKeys) {
		for _, e := range s.groups.getValues(groupKey) {
			if slices.ContainsFunc(e.ListAliases(), func(alias string) bool { return text.NormalizeName(alias) == key }) {
				matches = append(matches, e)
			}
		}
	}
	return matches
}

// ListShadowedSkills returns the served skills that e shadows in a name conflict.
func (s *Snapshot) ListShadowedSkills(e *Entry) (shadowed []*Entry) {
	for _, other := range s.groups.getValues(e.GroupKey) {
		if other.IsServed() && other.Outcome != nil && text.NormalizeName(other.GetPreferredName()) == text.NormalizeName(e.Name) {
			shadowed = append(shadowed, other)
		}
	}
	return shadowed
}

// FindByFile returns the skill, served or not, whose Markdown file is at the resolved path, or nil.
func (s *Snapshot) FindByFile(path string) *Entry {
	original := entry.SelectPrimaryEntry(s.entriesByFile.getValues(layout.NormalizePath(path)))
	if original == nil {
		return nil
	}
	group := s.groups.getValues(original.GroupKey)
	return group[slices.IndexFunc(group, func(e *Entry) bool { return e.Original == original })]
}

// FindByDir returns the skill, served or not, whose base directory is the resolved path dir, or nil.
func (s *Snapshot) FindByDir(dir string) *Entry {
	for _, file := range append([]string{filepath.Join(dir, skill.MainFile)}, s.filesByOwner.getValues(layout.NormalizePath(dir))...) {
		if e := s.FindByFile(file); e != nil && !e.Flat {
			return e
		}
	}
	return nil
}

// FindEnclosingSkill returns the innermost skill, served or not, that contains the resolved path, or nil.
func (s *Snapshot) FindEnclosingSkill(path string) *Entry {
	if e := s.FindByFile(path); e != nil {
		return e
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if e := s.FindByDir(path); e != nil {
			return e
		}
	}
	return nil
}

// FindInlineCommands returns the commands, served or not, that are defined inline in the manifest at the resolved path.
func (s *Snapshot) FindInlineCommands(path string) (commands []*Entry) {
	if !plugin.IsManifestName(filepath.Base(path)) {
		return nil
	}
	for _, file := range s.filesByOwner.getValues(layout.NormalizePath(path)) {
		commands = append(commands, s.FindByFile(file))
	}
	return commands
}

// IsBundledTest reports whether e is a checkout of a bundled skill, and its file called fileName is one of that skill's tests.
func (s *Snapshot) IsBundledTest(e *Entry, fileName string) bool {
	return e.MayBeBundledTest(fileName) && slices.ContainsFunc(s.groups.getValues(e.GroupKey), func(other *Entry) bool {
		return other.IsBundled() && other.DuplicateOf != nil && other.DuplicateOf.Original == e.Original
	})
}
