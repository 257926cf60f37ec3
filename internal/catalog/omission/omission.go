// Package omission recognizes the names of backups, test fixtures and installed packages, whose skills are not served.
// Start at [Omission] and [ClassifyLocation].
package omission

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/safefs"
)

// Omission is the reason why the skills at and below a path are not served. The skills remain in the
// catalog, so that rules still apply to their files and a request by name returns the reason.
type Omission struct {
	Kind       diagnostic.Kind
	Cause, Fix string
	// OriginalName, if set, is the name of the original skill of a backup. A rule for that name also applies to the backup.
	OriginalName string
}

// NewDirOmission returns an omission of the given kind for the directory dirName. role is the noun phrase that describes the
// directory in Cause, such as "test data".
func NewDirOmission(kind diagnostic.Kind, dirName, role string) *Omission {
	return &Omission{
		Kind:  kind,
		Cause: fmt.Sprintf("the directory %q is %s", dirName, role),
		Fix:   "to serve a skill in it, move the skill or name it with --skills",
	}
}

// NewDiagnostic converts o to a diagnostic for the skill called name, whose file is at path.
func (o *Omission) NewDiagnostic(name, path string) diagnostic.Diagnostic {
	return diagnostic.Diagnostic{Kind: o.Kind, Name: name, Path: path, Line: 1, Cause: o.Cause, Fix: o.Fix}
}

// The names in these lists are in lower case.
var (
	fixtureDirs = strings.Fields("fixtures fixture testdata test-data test_data test-fixtures test_fixtures")
	testDirs    = strings.Fields("test tests")
	// sampleDirs lists the directory names that mark fixtures only inside a skill.
	sampleDirs  = strings.Fields("examples example samples sample templates template assets evals test tests")
	archiveDirs = strings.Fields("archive archives archived backups bak old trash アーカイブ バックアップ 旧")
	// markedArchiveDirs lists the archive names that match only with a marker character such as "." or "_".
	markedArchiveDirs = strings.Fields(
		"backup disabled deprecated history snapshot snapshots stversions worktrees recycle recycle.bin trashes eadir")
	// markedFixtureDirs lists the fixture directory names that match only with the prefix "__".
	markedFixtureDirs = strings.Fields("test tests mocks snapshots")
)

// The names in these lists are case-sensitive.
var (
	packageDirs = []string{".venv", "__pypackages__", "bower_components", "jspm_packages", ".pnpm-store", ".yarn", ".terraform"}
	trashDirs   = []string{".trash", ".Trash", "__MACOSX"}
	// environmentMarkers are the directory entries that identify a Python virtual environment or a conda environment.
	environmentMarkers = []string{"pyvenv.cfg", "conda-meta"}
)

// Location describes a directory and its position in a source.
type Location struct {
	Name, ParentName string
	IsSkillOrPlugin  bool
	DeclaresName     bool // DeclaresName is set if the directory's SKILL.md declares Name as the skill's name.

	IsInSkill              bool
	IsBelowSkillsDir       bool
	ParentAllowsFlatSkills bool
}

// ClassifyLocation returns the omission for dir based on its name and its position in the source, or nil.
func ClassifyLocation(dir Location) *Omission {
	name := strings.ToLower(dir.Name)
	isFixtureDir := slices.Contains(fixtureDirs, name)
	switch {
	case isFixtureDir && slices.Contains(testDirs, strings.ToLower(dir.ParentName)),
		isFixtureDir && !dir.ParentAllowsFlatSkills && !dir.DeclaresName:
		return NewDirOmission(diagnostic.Fixture, dir.Name, "test data")
	case dir.IsInSkill && !layout.IsSkillsDirName(dir.ParentName) && slices.Contains(sampleDirs, name) && !dir.DeclaresName:
		return NewDirOmission(diagnostic.Fixture, dir.Name, "sample content of another skill")
	case !dir.IsSkillOrPlugin && !dir.IsBelowSkillsDir && slices.Contains(testDirs, name):
		return NewDirOmission(diagnostic.Fixture, dir.Name, "test data")
	case name == "worktrees" && dir.ParentName == ".claude":
		return NewDirOmission(diagnostic.Backup, dir.Name, "a set of other checkouts")
	}
	return classifyDirName(dir.Name, dir.IsSkillOrPlugin)
}

// classifyDirName returns the omission for a directory called name, regardless of its position in the source, or nil. If isSkill is
// set, only a name with a marker character matches, such as ".archive".
func classifyDirName(name string, isSkill bool) *Omission {
	lowerName := strings.ToLower(name)
	word := strings.Trim(lowerName, "._#@$")
	isMarked := word != lowerName
	switch {
	case isSkill && !isMarked:
		return nil
	case slices.Contains(fixtureDirs, word), strings.HasPrefix(name, "__") && slices.Contains(markedFixtureDirs, word):
		return NewDirOmission(diagnostic.Fixture, name, "test data")
	case word == "vendor", name == ".tox", name == ".nox":
		return NewDirOmission(diagnostic.Dependency, name, "a copy of other projects")
	case slices.Contains(archiveDirs, word), isDatedArchive(word), isMarked && slices.Contains(markedArchiveDirs, word):
		return NewDirOmission(diagnostic.Backup, name, "an archive")
	}
	return nil
}

// isDatedArchive reports whether word is an archive name with a numeric suffix, such as "backup-2026-10-01" or "trash-1000".
func isDatedArchive(word string) bool {
	prefix := strings.TrimRight(word, "0123456789-_. ")
	return len(word)-len(prefix) > 4 && (prefix == "backup" || slices.Contains(archiveDirs, prefix))
}

// ClassifyUnsearchedName returns an omission if scans never search a directory called name.
// Installed packages and trash can be much larger than the skills in the same source.
func ClassifyUnsearchedName(name string) *Omission {
	switch {
	case slices.Contains(packageDirs, name), safefs.IsInDependencyDir(name):
		return NewDirOmission(diagnostic.Dependency, name, "a set of installed packages")
	case slices.Contains(trashDirs, name):
		return NewDirOmission(diagnostic.Backup, name, "trash")
	}
	return nil
}

// IsEnvironmentMarker reports whether a directory entry called name identifies its directory as a virtual environment.
func IsEnvironmentMarker(name string) bool { return slices.Contains(environmentMarkers, name) }

// ClassifyEnvironment returns an omission if the directory called name is a virtual environment.
// hasEntry reports whether the directory contains an entry with a given name.
func ClassifyEnvironment(name string, hasEntry func(string) bool) *Omission {
	if !slices.ContainsFunc(environmentMarkers, hasEntry) {
		return nil
	}
	return NewDirOmission(diagnostic.Dependency, name, "a virtual environment")
}

// ClassifyNestedDir returns the omission of the outermost omitted directory on the path from project to dir, or nil.
func ClassifyNestedDir(project, dir string) (outermost *Omission) {
	for ; dir != project && safefs.IsWithinDir(project, dir); dir = filepath.Dir(dir) {
		name := filepath.Base(dir)
		hasEntry := func(marker string) bool { return safefs.Exists(filepath.Join(dir, marker)) }
		outermost = cmp.Or(
			ClassifyUnsearchedName(name),
			ClassifyEnvironment(name, hasEntry),
			classifyDirName(name, false),
			ClassifyBackupName(name),
			outermost,
		)
	}
	return outermost
}
