package store

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// makePathPortable makes source.From, if it is a local path, relative to the directory of lockPath, so that it can be valid on
// another machine. The path remains absolute if lockPath is the user's lock, or if isInputAbsolute is true and the source is
// outside the project.
func (s *Store) makePathPortable(source *lockfile.Source, lockPath string, isInputAbsolute bool) (notes []string) {
	if lockfile.IsRemote(source.From) {
		return nil
	}
	if source.Kind == lockfile.Git {
		notes = append(notes, "The source is a git repository, so only committed files are added.")
	}
	if userLockPath, _ := s.settings.GetUserLockPath(); userLockPath == lockPath {
		return notes
	}
	location := source.GetLocation()
	isInProject := safefs.IsWithinDir(source.BaseDir, location) ||
		safefs.IsWithinDir(s.settings.GetProjectRoot(), location) && safefs.IsWithinDir(s.settings.GetProjectRoot(), source.BaseDir)
	if relativePath, err := filepath.Rel(source.BaseDir, location); err == nil && (isInProject || !isInputAbsolute) {
		source.From = filepath.ToSlash(relativePath)
		if !strings.HasPrefix(source.From, "../") {
			source.From = "./" + source.From
		}
	}
	if !isInProject {
		notes = append(notes, "Another machine can sync the source only if it has the same files at "+text.FormatPath(source.From)+".")
	}
	return notes
}

// describeIgnoredFiles returns a note if lockPath is a project's lock and git ignores files of f, because a
// clone would not contain those files.
func (s *Store) describeIgnoredFiles(f *fetchedSource, lockPath string) []string {
	if f == nil || f.Kind != lockfile.Directory || !slices.Contains(s.settings.ListProjectLockPaths(), lockPath) {
		return nil
	}
	isIgnored := catalog.NewGitIgnoreFilter(s.settings)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(f.files)), func(name string) bool {
		return !isIgnored(filepath.Join(f.GetLocation(), f.Path, name))
	})
	if len(names) == 0 {
		return nil
	}
	return []string{"A clone cannot sync the source because git ignores some of its files; commit or delete them, " +
		"and add the source again: " + text.Truncate(strings.Join(names, ", "), 300)}
}
