package scan

import (
	"errors"
	"path/filepath"
	"slices"

	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/plugin"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// fileRole classifies a file that is not the SKILL.md of its directory.
type fileRole int

const (
	roleNone fileRole = iota
	roleCommand
	roleFlatSkill
	// roleMisplaced is a Markdown file that is too deep for a flat skill. It is reported if its frontmatter declares a name.
	roleMisplaced
	// roleMisnamed is a file that was probably intended as a skill, but has an invalid name. See [scanMisnamedFile].
	roleMisnamed
)

var (
	getProjectDocumentNamePattern = text.NewLazyRegexp(
		`^((?i:readme)|LICEN[CS]E|NOTICE|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT|SECURITY|AGENTS|CLAUDE|GEMINI)` +
			`([._-][A-Za-z]{2}([_-][A-Za-z]+)?)?\.`)
	getMisnamedMainFilePattern = text.NewLazyRegexp(`(?i)^skills?( ?\(\d+\)| \d+|( -)? copy| ?のコピー| - コピー)?(\.(md|markdown|txt|rtf|docx))*$`)
)

// getFileRole returns the role of the file target, based on its name and its directory.
func getFileRole(target Target) fileRole {
	dir := target.Parent
	isMarkdown := layout.IsMarkdown(target.Name)
	declaresCommand := func(p plugin.Plugin) bool { return slices.Contains(p.Commands, target.getLogicalPath()) }
	switch {
	case target.Name[0] == '.':
		return roleNone
	case isMarkdown && (dir.isCommandsDir || slices.ContainsFunc(dir.plugins, declaresCommand)):
		return roleCommand
	case layout.IsMainFile(target.Name):
		return roleMisnamed
	case dir.isInSkill, getProjectDocumentNamePattern().MatchString(target.Name):
		return roleNone
	case isMarkdown && dir.allowsFlatSkills && !layout.IsUpperCaseName(target.Name):
		return roleFlatSkill
	case checkFileName(target) != nil:
		return roleMisnamed
	case isMarkdown && dir.isBelowSkillsDir:
		return roleMisplaced
	}
	return roleNone
}

// checkFileName returns an error if the file target was probably intended as a skill, but has an invalid name for a skill file.
func checkFileName(target Target) error {
	dir := target.Parent
	extension := filepath.Ext(target.Name)
	switch {
	case layout.IsMainFile(target.Name):
		return errors.New("the directory's skill is " + dir.mainFileName)
	case getMisnamedMainFilePattern().MatchString(target.Name), !dir.allowsFlatSkills && target.Name == dir.name+".md":
		return errors.New("a skill's file must be named " + skill.MainFile)
	case dir.allowsFlatSkills && layout.IsMarkdown(target.Name):
		return newFixableError("a file with an upper-case name is treated as a document", "rename it in lower case to make it a skill")
	case dir.allowsFlatSkills && isArchive(target.Name):
		return newFixableError("the file is an archive", "unpack it in this directory")
	case (dir.allowsFlatSkills || dir.isCommandsDir) &&
		(extension == ".markdown" || extension == ".txt" && layout.IsMarkdown(layout.TrimExtension(target.Name))):
		return errors.New("the file name must end in .md")
	}
	return nil
}

// scanFile scans target, which must be a file or a symlink to a file.
func (s *Scanner) scanFile(target Target) (result Result) {
	switch getFileRole(target) {
	case roleCommand, roleFlatSkill:
		return s.readFlatSkill(target, target.Parent.path)
	case roleMisnamed:
		return scanMisnamedFile(target)
	case roleMisplaced:
		return s.scanMisplacedFile(target)
	case roleNone:
	}
	return result
}

// scanMisnamedFile returns a diagnostic that explains why the name of target is invalid for a skill. It returns none for the archive
// of a skill in the same directory, and marks a file such as CONTRIBUTORS.md as a document.
func scanMisnamedFile(target Target) (result Result) {
	if !target.Parent.allowsFlatSkills {
		result.reportSkipped(target.Parent.name, target.Path, checkFileName(target))
		return result
	}
	name := layout.TrimExtension(target.Name)
	hasSkill := func(dirName string) bool {
		mainPath := filepath.Join(target.Parent.path, dirName, skill.MainFile)
		result.watchPath(mainPath)
		return safefs.Exists(mainPath)
	}
	if isArchive(target.Name) && (hasSkill(name) || hasSkill(lockfile.GetArchiveStem(target.Name))) {
		return result
	}
	result.reportSkipped(name, target.Path, checkFileName(target))
	if layout.IsMarkdown(target.Name) && !getMisnamedMainFilePattern().MatchString(target.Name) {
		result.watchPath(target.Path)
		parsed, _, err := parseFile(safefs.ResolveSymlinks(target.Path), safefs.OpenFile)
		result.recordTransientError(target.Path, err)
		result.Diagnostics[0].IsMissingHeader = !parsed.hasDescription && parsed.header.DeclaredName == ""
	}
	return result
}

func isArchive(name string) bool {
	return filepath.Ext(name) == ".zip" || filepath.Ext(name) == ".skill"
}

// scanMisplacedFile returns a diagnostic for the Markdown file target if its frontmatter declares a skill name.
// The result never contains an entry.
func (s *Scanner) scanMisplacedFile(target Target) Result {
	parsed := s.readFlatSkill(target, target.Parent.path)
	result := Result{TransientError: parsed.TransientError, WatchTargets: parsed.WatchTargets}
	e := parsed.getEntry()
	if e == nil || e.DeclaredName == "" {
		return result
	}
	expectedPath := filepath.Join(layout.TrimExtension(target.Name), skill.MainFile)
	err := newFixableError("a skill at this depth must be a directory", "move it to "+expectedPath)
	if e.Base == target.Parent.name {
		err = newFixableError("a skill's file has a fixed name", "rename it "+skill.MainFile)
	}
	result.reportSkipped(e.Base, target.Path, err)
	return result
}
