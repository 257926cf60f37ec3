package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/glob"
	"skillmcp/internal/pathmatch"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/workspace"
)

// conditionalSkill is a skill that applies only to matching files, with the parsed glob patterns of its paths field.
type conditionalSkill struct {
	*catalog.Entry
	patterns glob.List
}

func (v *View) parseConditionalSkills() (skills []conditionalSkill) {
	for _, entry := range v.ModelSkills {
		if skillindex.IsConditional(entry) {
			skills = append(skills, conditionalSkill{entry, glob.Parse(entry.Paths)})
		}
	}
	return skills
}

// matchesPath reports whether s applies to path, which must be absolute. The glob patterns are evaluated relative to
// s.Source.ProjectDir and to each of readableDirs.
func (s conditionalSkill) matchesPath(path string, isDir bool, readableDirs []workspace.ReadableDir) bool {
	if s.Source.IsNested && !safefs.IsWithinDir(s.Source.ProjectDir, path) {
		return false
	}
	baseDirs := []string{s.Source.ProjectDir}
	for _, dir := range readableDirs {
		baseDirs = append(baseDirs, dir.Path)
	}
	var relativePaths []string
	for _, baseDir := range baseDirs {
		if safefs.IsWithinDir(baseDir, path) {
			relativePaths = append(relativePaths, filepath.ToSlash(safefs.TrimDirPrefix(baseDir, path)))
		}
	}
	if relativePaths == nil {
		relativePaths = []string{strings.TrimLeft(filepath.ToSlash(path), "/")}
	}
	return len(s.Paths) == 0 || slices.ContainsFunc(relativePaths, func(name string) bool {
		return name != "" && !slices.Contains(strings.Split(name, "/"), "node_modules") && s.patterns.Match(name, isDir)
	})
}

// FindSkillsForPaths returns a view and its conditional skills that apply to any of paths, which need not exist.
// The returned view is newer than v if a path is in a directory that contains newly discovered nested skills.
func (v *View) FindSkillsForPaths(paths []string) (*View, []*catalog.Entry) {
	var nestedDirs []string
	isDirByPath := map[string]bool{}
	for _, input := range paths {
		path := filepath.Clean(config.ExpandHome(pathmatch.UnwrapPath(input), v.Settings.Home))
		if v.Files.CheckPathSyntax(path) != nil {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(v.Settings.Project, path)
		}
		if filepath.IsAbs(path) {
			path = safefs.ResolveSymlinks(path)
		}
		info, err := os.Stat(path)
		isDirByPath[path] = err == nil && info.IsDir()
		nestedDirs = append(nestedDirs, catalog.FindNestedDirs(v.Settings, path)...)
	}
	v = v.addNestedDirs(nestedDirs)
	readableDirs := v.Files.ListReadableDirs()
	var matches []*catalog.Entry
	for _, skill := range v.getConditionalSkills() {
		for path, isDir := range isDirByPath {
			if skill.matchesPath(path, isDir, readableDirs) {
				matches = append(matches, skill.Entry)
				break
			}
		}
	}
	return v, matches
}

// DiscoverNestedSkills searches the entire project for skill directories, and returns a view that includes them.
// A slow search starts a cooldown of 20 times its duration, so that lookups of unknown names cannot saturate the disk.
func (v *View) DiscoverNestedSkills() *View {
	const slowSearchDuration, cooldownFactor = 10 * time.Millisecond, 20
	e := v.engine
	e.nestedSearchMu.Lock()
	defer e.nestedSearchMu.Unlock()
	startTime := time.Now()
	if startTime.Before(e.nextNestedSearch) {
		return e.GetView(v.Caller) // the current view includes the results of the last search
	}
	dirs := catalog.SearchNestedDirs(v.Settings)
	if duration := time.Since(startTime); duration > slowSearchDuration {
		e.nextNestedSearch = startTime.Add(cooldownFactor * duration)
	}
	return v.addNestedDirs(dirs)
}

// addNestedDirs returns a view that includes the skills in dirs, which are subdirectories of v's project.
// It ignores dirs if [Engine.SetRoots] has changed the project since v was built.
func (v *View) addNestedDirs(dirs []string) *View {
	if len(dirs) == 0 {
		return v
	}
	e := v.engine
	isNew := func(dir string) bool {
		return v.Settings.Project == e.loader.Startup.Project && !slices.Contains(e.nestedDirs, dir)
	}
	e.mu.Lock()
	hasNewDir := slices.ContainsFunc(dirs, isNew)
	e.mu.Unlock()
	if hasNewDir {
		e.applyPendingChanges(func() {
			for _, dir := range dirs {
				if isNew(dir) {
					e.nestedDirs = append(e.nestedDirs, dir)
					e.markInputsChanged()
				}
			}
		})
	}
	return e.GetView(v.Caller)
}
