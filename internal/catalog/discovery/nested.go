package discovery

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog/gitignore"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/walk"
	"skillmcp/internal/watch"
)

// The packages of a monorepo can contain their own skills. The server searches for them only on demand, for example when a file is
// accessed, so that the size of the project does not delay startup.

// maxSearchedDirs is the maximum number of directories that [SearchNestedDirs] reads, which limits it to about half a second.
const maxSearchedDirs = 50_000

// nestedSkillsDirs are the client directories that are also sources when they are below the project.
var nestedSkillsDirs = []string{".claude/skills", ".agents/skills"}

// hasNestedSkills reports whether dir contains one of nestedSkillsDirs.
func hasNestedSkills(dir string) bool {
	return slices.ContainsFunc(nestedSkillsDirs, func(name string) bool { return safefs.Exists(filepath.Join(dir, name)) })
}

// isExcludedFromSearch reports whether the search for nested skills skips the directory called name.
// Hidden directories are skipped because agents store complete checkouts of the project in them.
func isExcludedFromSearch(name string) bool { return layout.IsSkippedName(name) || name[0] == '.' }

// FindNestedDirs returns the directories that contain skills and are between the project and path, a resolved path, deepest first.
func FindNestedDirs(settings *config.Settings, path string) (dirs []string) {
	if settings.Bare || safefs.IsWithinDir(settings.Workspace, path) {
		return nil
	}
	for dir := path; dir != settings.Project && safefs.IsWithinDir(settings.Project, dir); dir = filepath.Dir(dir) {
		if isExcludedFromSearch(filepath.Base(dir)) {
			dirs = nil
		} else if hasNestedSkills(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// SearchNestedDirs returns all directories below the project that contain skills, shallowest first.
// It reads at most maxSearchedDirs directories.
func SearchNestedDirs(settings *config.Settings) (dirs []string) {
	if settings.Bare || settings.Project == "" {
		return nil
	}
	root := searchDir{settings.Project, gitignore.NewMatcher(settings, &watch.Inputs{}).LoadRules(settings.Project)}
	remaining := maxSearchedDirs - 1
	readDir := func(dir searchDir) searchResult { return dir.readEntries(settings) }
	walk.VisitInParallel([]searchDir{root}, readDir, func(dir searchDir, result searchResult) ([]searchDir, bool) {
		if result.hasSkills {
			dirs = append(dirs, dir.path)
		}
		subdirs := result.subdirs[:min(len(result.subdirs), remaining)]
		remaining -= len(subdirs)
		return subdirs, true
	})
	return dirs
}

// searchDir is a directory of the project, with the ignore rules of its parent directories.
type searchDir struct {
	path  string
	rules gitignore.Rules
}

type searchResult struct {
	hasSkills bool
	subdirs   []searchDir
}

// readEntries checks d for nested skills and lists the subdirectories to search. An unreadable directory is treated as empty.
func (d searchDir) readEntries(settings *config.Settings) (result searchResult) {
	children, _ := os.ReadDir(d.path)
	for _, child := range children {
		name := child.Name()
		if name == gitignore.FileName {
			d.rules = d.rules.AppendFile(d.path, filepath.Join(d.path, name), &watch.Inputs{})
		} else if slices.ContainsFunc(nestedSkillsDirs, func(dir string) bool { return strings.HasPrefix(dir, name+"/") }) {
			result.hasSkills = d.path != settings.Project && hasNestedSkills(d.path)
		}
	}
	for _, child := range children {
		if !child.IsDir() || isExcludedFromSearch(child.Name()) {
			continue
		}
		if path := filepath.Join(d.path, child.Name()); path != settings.Workspace && !d.rules.IgnoresPath(path, true) {
			result.subdirs = append(result.subdirs, searchDir{path, d.rules})
		}
	}
	return result
}
