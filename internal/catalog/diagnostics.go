package catalog

import (
	"io/fs"
	"path/filepath"
	"slices"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/parallel"
	"skillmcp/internal/text"
)

// maxUnsearchedEntries is the maximum number of entries that [Snapshot.FindAllDiagnostics] visits below one unsearched directory.
const maxUnsearchedEntries = 100_000

// FindDiagnostics returns the diagnostics of the files whose skill name or alias matches name.
func (s *Snapshot) FindDiagnostics(name string) []Diagnostic {
	diagnostics := slices.Clone(s.diagnostics.getValues(trimQualifier(text.NormalizeName(name))))
	for _, e := range s.findEntriesByAlias(name) {
		if isReported(e) && (e.Name != name || !e.IsServed()) {
			diagnostics = append(diagnostics, *e.Outcome)
		}
	}
	return diagnostic.Sort(diagnostics)
}

// ListDiagnostics returns all diagnostics, sorted by path. A bundled skill that is a duplicate is not reported.
func (s *Snapshot) ListDiagnostics() (all []Diagnostic) {
	for _, diagnostics := range s.diagnostics.iterateItems() {
		all = append(all, diagnostics...)
	}
	for _, group := range s.groups.iterateItems() {
		for _, e := range group {
			if isReported(e) && (e.DuplicateOf == nil || !e.IsBundled()) {
				all = append(all, *e.Outcome)
			}
		}
	}
	return diagnostic.Sort(all)
}

func isReported(e *Entry) bool { return e.Outcome != nil && e.Outcome.Kind != diagnostic.Replaced }

// ListLockErrors returns the diagnostics that explain why skills in a lock file are not served.
func (s *Snapshot) ListLockErrors() []Diagnostic {
	unnamed := slices.Clone(s.diagnostics.getValues(""))
	return diagnostic.Sort(slices.DeleteFunc(unnamed, func(d Diagnostic) bool { return d.Kind != Unsynced && d.Kind != Unreachable }))
}

// ListUnreachableSources returns the diagnostics of the sources that the user configured and that cannot be read.
func (s *Snapshot) ListUnreachableSources() []Diagnostic {
	diagnostics := s.ListLockErrors()
	for _, source := range s.Sources {
		diagnostics = append(diagnostics, s.diagnostics.getValues(text.NormalizeName(filepath.Base(source.Path)))...)
	}
	return diagnostic.Sort(slices.DeleteFunc(diagnostics, func(d Diagnostic) bool { return d.Kind != Unreachable }))
}

// FindAllDiagnostics returns the result of [Snapshot.ListDiagnostics], and one diagnostic for each SKILL.md
// in the directories that the scan did not search, such as node_modules. It reads those directories.
func (s *Snapshot) FindAllDiagnostics() []Diagnostic {
	var dirs []Diagnostic
	for _, diagnostics := range s.unsearchedDirs.iterateItems() {
		dirs = append(dirs, diagnostics[0])
	}
	return diagnostic.Sort(slices.Concat(append(parallel.Map(dirs, s.listUnsearchedSkills), s.ListDiagnostics())...))
}

// listUnsearchedSkills returns a diagnostic for each SKILL.md below dir.Path that is not in the catalog through another path.
// If it cannot search the whole directory, it also returns a diagnostic for the directory.
func (s *Snapshot) listUnsearchedSkills(dir Diagnostic) (diagnostics []Diagnostic) {
	reportPath := func(name, path string) {
		diagnostics = append(diagnostics, Diagnostic{Kind: dir.Kind, Name: name, Path: path, Line: 1, Cause: dir.Cause, Fix: dir.Fix})
	}
	remaining := maxUnsearchedEntries
	isComplete := true
	_ = filepath.WalkDir(dir.Path, func(path string, child fs.DirEntry, err error) error {
		remaining--
		isComplete = isComplete && err == nil && remaining >= 0
		if remaining < 0 {
			return fs.SkipAll
		}
		if err == nil && layout.IsMainFile(child.Name()) && s.FindByFile(path) == nil {
			reportPath(filepath.Base(filepath.Dir(path)), path)
		}
		return nil
	})
	if !isComplete {
		reportPath(filepath.Base(dir.Path), dir.Path)
	}
	return diagnostics
}
