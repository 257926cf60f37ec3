package entry

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/plugin"
	"skillmcp/internal/text"
)

// GetTitle returns the name that the skill's author declared, or Base if the skill declares none.
func (e *Entry) GetTitle() string { return cmp.Or(e.DeclaredName, e.Base) }

// GetQualifier returns the part of Name before Base, without the final colon. The result may be empty.
func (e *Entry) GetQualifier() string {
	return strings.TrimSuffix(strings.TrimSuffix(e.Name, e.Base), ":")
}

// GetPreferredName returns the name of the skill before name conflicts are resolved.
func (e *Entry) GetPreferredName() string { return cmp.Or(e.Original, e).Name }

// AssignName sets the plugin and the preferred name of e, and applies the overrides of a command in a manifest.
// logicalPath is the unresolved path of the Markdown file, plugins are the plugins that can contain
// that path, and prefix is the namespace of a command, such as "git:".
func (e *Entry) AssignName(prefix, logicalPath string, plugins []plugin.Plugin) {
	if e.IsCommand {
		e.DeclaredName = ""
		e.Paths = nil
	}
	if layout.IsMainFile(filepath.Base(logicalPath)) {
		logicalPath = filepath.Dir(logicalPath)
	}
	e.Plugin = plugin.FindOwner(plugins, logicalPath)
	if e.Plugin != nil {
		pluginPrefix := FormatPluginPrefix(e.Plugin)
		prefix = pluginPrefix + prefix
		e.DeclaredName = strings.TrimPrefix(e.DeclaredName, pluginPrefix)
		e.isUndeclared = !e.Plugin.Declares(logicalPath)
	}
	e.Base = chooseBaseName(e.DeclaredName, e.PathName)
	if command := e.Plugin.FindCommand(logicalPath); command != nil && e.IsCommand {
		e.Base = chooseBaseName(command.Name, command.Name)
		e.Description = cmp.Or(command.Description, e.Description)
		e.ArgumentHint = cmp.Or(command.ArgumentHint, e.ArgumentHint)
		e.ContentHash ^= xxhash.Sum64String(command.Description)
	}
	e.GroupKey = text.NormalizeName(e.Base)
	e.Name = prefix + e.Base
}

// KeepName gives e, a pinned skill, the name that it had when it was pinned. It does nothing unless the last part of name is an
// alias of e, so that a lock file cannot give one skill the name, and therefore the grants, of an unrelated skill.
func (e *Entry) KeepName(name string) {
	base := name[strings.LastIndexByte(name, ':')+1:]
	if slices.ContainsFunc(e.ListAliases(), NewFilter(base).HasName) {
		e.Base = base
		e.GroupKey = text.NormalizeName(base)
		e.Name = name
	}
}

// FormatPluginPrefix returns the name prefix of the skills in p, including the colon.
func FormatPluginPrefix(p *plugin.Plugin) string {
	return cmp.Or(layout.SlugifyName(p.Name), "plugin") + ":"
}

// chooseBaseName returns declaredName if it is a plain identifier, and otherwise a name derived from pathName.
func chooseBaseName(declaredName, pathName string) string {
	if layout.IsPlainIdentifier(declaredName) {
		return declaredName
	}
	return cmp.Or(layout.SlugifyName(pathName), "skill")
}

// ListAliases returns every name that can refer to the skill, with and without its prefix. The result can contain duplicates.
func (e *Entry) ListAliases() []string {
	prefix := strings.TrimSuffix(e.GetPreferredName(), e.Base)
	return []string{e.Name, e.GetPreferredName(), e.Base, e.PathName, prefix + e.PathName, e.GetTitle(), prefix + e.GetTitle()}
}

// formatLocation returns the dot-separated location of the skill, which qualifies its name after a name conflict.
// The result depends on no other skill, so a qualified name does not change when other skills are added or removed.
func (e *Entry) formatLocation() string {
	sourceDir := e.Source.Path
	if layout.IsSkillsDirName(filepath.Base(sourceDir)) {
		sourceDir = filepath.Dir(sourceDir)
	}
	parts := append([]string{cmp.Or(e.Source.Label, filepath.Base(sourceDir))}, strings.Split(e.ParentDir, "/")...)
	if e.PathName != e.Base && e.PathName != parts[0] {
		parts = append(parts, e.PathName)
	}
	for i := range parts {
		parts[i] = layout.SlugifyName(parts[i])
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" || layout.IsSkillsDirName(part) })
	return cmp.Or(strings.Join(parts, "."), "skills")
}

// FormatQualifiedNames returns the two names that can be assigned to the skill if it is shadowed in a name conflict. hashedName
// includes a hash of the path, to distinguish skills whose directories have the same names.
func (e *Entry) FormatQualifiedNames() (shortName, hashedName string) {
	location := e.formatLocation()
	pathHash := sha256.Sum256([]byte(e.RemoveVersion(e.Path)))
	return location + ":" + e.GetPreferredName(), fmt.Sprintf("%s-%x:%s", location, pathHash[:4], e.GetPreferredName())
}

// Filter is a set of normalized skill names and plugin names.
type Filter map[string]bool

// NewFilter returns the filter that contains names.
func NewFilter(names ...string) Filter {
	filter := Filter{}
	for _, name := range names {
		filter[text.NormalizeName(name)] = true
	}
	return filter
}

// Matches reports whether f contains an alias of e or the name of its plugin.
func (f Filter) Matches(e *Entry) bool {
	return slices.ContainsFunc(e.Original.ListAliases(), f.HasName) || e.Plugin != nil && f.HasName(e.Plugin.Name)
}

// HasName reports whether f contains name, in any letter case.
func (f Filter) HasName(name string) bool { return f[text.NormalizeName(name)] }
