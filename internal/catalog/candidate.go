package catalog

import (
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/errclass"
	"skillmcp/internal/plugin"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/watch"
)

// Candidate is a Markdown file whose path matches the layout of a skill or a command. It allows policy rules to
// match a skill that is not in the catalog because its source is excluded or not yet found, because its file is
// invalid, or because it exists only in git history.
type Candidate struct {
	// Root is the path that contains all files of the skill: the directory of a SKILL.md, or else the Markdown file itself.
	Root string
	// IsInSkillsDir is set if the file is below a source, a directory named skills or a directory of commands.
	IsInSkillsDir bool
	// MayBeDocument is set if the file is a skill only under some conditions, such as having frontmatter.
	MayBeDocument bool

	path string
	name string // name is derived from the path.
}

// MayBeCandidate reports whether fileName could name a Markdown file, a backup of one, or a manifest with inline commands.
func MayBeCandidate(fileName string) bool {
	return strings.Contains(strings.ToLower(fileName), ".md") || plugin.IsManifestName(fileName)
}

// FindCandidate returns the candidate at the absolute path, which does not have to exist, or nil.
// A backup of a skill's file, such as SKILL.md~, is a candidate whose Root is the backup file.
func (s *Snapshot) FindCandidate(path string) *Candidate {
	dir, fileName := filepath.Split(path)
	if !MayBeCandidate(fileName) {
		return nil
	}
	if candidate := s.matchLayout(path); candidate != nil {
		return candidate
	}
	for original := range safefs.IterateOriginalNames(fileName) {
		// Skip the original that equals fileName in lower case, because an upper-case name can mark the file as a document.
		if original == strings.ToLower(fileName) {
			continue
		}
		if candidate := s.matchLayout(dir + original); candidate != nil {
			candidate.Root = path
			candidate.MayBeDocument = true
			return candidate
		}
	}
	return nil
}

// matchLayout returns a candidate if path matches the layout of a command, a SKILL.md or a flat skill, and otherwise nil.
func (s *Snapshot) matchLayout(path string) *Candidate {
	if !layout.IsMarkdown(path) {
		return nil
	}
	dir := filepath.Dir(path)
	fileName := filepath.Base(path)
	commandsDir := findCommandsDir(dir)
	switch {
	case commandsDir != "" && fileName != skill.MainFile:
		name := strings.ReplaceAll(layout.TrimExtension(safefs.TrimDirPrefix(commandsDir, path)), string(filepath.Separator), ":")
		return &Candidate{path: path, Root: path, IsInSkillsDir: true, name: name}
	case layout.IsMainFile(fileName):
		ancestorNames := strings.Split(filepath.Dir(dir), string(filepath.Separator))
		isInSkillsDir := s.isInSource(dir) || slices.ContainsFunc(ancestorNames, layout.IsSkillsDirName)
		return &Candidate{path: path, Root: dir, IsInSkillsDir: isInSkillsDir, MayBeDocument: !isInSkillsDir, name: filepath.Base(dir)}
	case layout.IsUpperCaseName(fileName):
		return nil
	case layout.IsSkillsDirName(filepath.Base(dir)):
		return &Candidate{path: path, Root: path, IsInSkillsDir: true, name: layout.TrimExtension(fileName)}
	case s.IsSkillsDir(dir) && s.FindByDir(dir) == nil:
		return &Candidate{path: path, Root: path, IsInSkillsDir: true, MayBeDocument: true, name: layout.TrimExtension(fileName)}
	}
	return nil
}

// MayBeInCommandsDir reports whether path is at or below a directory named commands. Only for such a path does the result of
// [Snapshot.FindCandidate] depend on the file system.
func MayBeInCommandsDir(path string) bool {
	const separator = string(filepath.Separator)
	return strings.Contains(path+separator, separator+"commands"+separator)
}

// findCommandsDir returns the commands directory of a project or a plugin at or above dir, or "".
func findCommandsDir(dir string) string {
	if !MayBeInCommandsDir(dir) {
		return ""
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		parent := filepath.Dir(dir)
		if filepath.Base(dir) == "commands" &&
			(filepath.Base(parent) == ".claude" || safefs.MayExist(filepath.Join(parent, plugin.ManifestDir))) {
			return dir
		}
	}
	return ""
}

// IsSkillsDir reports whether dir is a source or is named skills.
func (s *Snapshot) IsSkillsDir(dir string) bool {
	return layout.IsSkillsDirName(filepath.Base(dir)) || slices.Contains(s.resolveSources(), dir)
}

func (s *Snapshot) isInSource(path string) bool {
	return safefs.IsWithinAnyDir(s.resolveSources(), path)
}

// resolveSources returns the resolved paths of the sources on disk.
func (s *Snapshot) resolveSources() []string {
	s.resolveSourcesOnce.Do(func() {
		for _, source := range s.Sources {
			if filepath.IsAbs(source.Path) {
				s.resolvedSources = append(s.resolvedSources, safefs.ResolveSymlinks(source.Path))
			}
		}
	})
	return s.resolvedSources
}

// IdentifySkill returns the policy subject of c. data is the content of the candidate's Markdown file. If data does not parse, or
// reading a manifest fails with a transient error, err is that error and subject contains the names derived from the path.
func (c *Candidate) IdentifySkill(data []byte) (subject policy.Subject, isUserOnly bool, err error) {
	baseName := trimQualifier(c.name)
	subject = policy.Subject{
		Name:            c.name,
		Path:            c.path,
		Aliases:         append(omission.ListOriginalNames(baseName), c.name, baseName),
		IsUserOrProject: !c.MayBeDocument,
	}
	doc, err := skill.Parse(data)
	if err == nil {
		isUserOnly = doc.UserOnly
		subject.Aliases = append(subject.Aliases, doc.DeclaredName)
		if layout.IsPlainIdentifier(doc.DeclaredName) {
			subject.Name = doc.DeclaredName
		}
	}
	if pluginDir := findPluginDir(c.Root); pluginDir != "" {
		// If the manifest is invalid, the plugin name defaults to the directory name.
		plugins, manifestErrors := plugin.LoadDir(pluginDir, &watch.Inputs{})
		for _, manifestError := range manifestErrors {
			if errclass.IsTransient(manifestError) {
				return subject, isUserOnly, manifestError.Unwrap()
			}
		}
		if owner := plugin.FindOwner(plugins, c.Root); owner != nil {
			prefix := entry.FormatPluginPrefix(owner)
			subject.Aliases = append(subject.Aliases, subject.Name, prefix+c.name)
			subject.Name = prefix + subject.Name
		}
	}
	return subject, isUserOnly, err
}

// findPluginDir returns the nearest directory at or above path that contains a plugin manifest directory, or "".
func findPluginDir(path string) string {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if safefs.MayExist(filepath.Join(dir, plugin.ManifestDir)) {
			return dir
		}
	}
	return ""
}
