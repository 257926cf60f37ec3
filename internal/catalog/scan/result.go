package scan

import (
	"errors"
	"syscall"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// Result is the outcome of scanning one [Target].
type Result struct {
	Entries     []*entry.Entry
	Diagnostics []diagnostic.Diagnostic
	// WatchTargets are the paths on which the result depends.
	WatchTargets []*watch.Target
	// TransientError is set if a read failed with a transient error. The other fields are then invalid.
	TransientError *text.FileError

	// Dir, DirID and Children are set if the target is a directory. Dir is nil for a skill that has no children to scan.
	Dir      *DirContext
	DirID    safefs.FileID
	Children []Target
	// LinkedDir is set if the target is a symlink to a directory, or a source that is a directory.
	LinkedDir *Target

	omission *omission.Omission // omission applies to the target if its parent directory has no omission.
}

// getEntry returns the first skill of r, or nil.
func (r *Result) getEntry() *entry.Entry {
	if len(r.Entries) == 0 {
		return nil
	}
	return r.Entries[0]
}

// addSkills appends the entries and the diagnostics of other to r.
func (r *Result) addSkills(other Result) {
	r.Entries = append(r.Entries, other.Entries...)
	r.Diagnostics = append(r.Diagnostics, other.Diagnostics...)
}

// watchPath adds a watch target for path to r. path does not need to exist.
func (r *Result) watchPath(path string) {
	r.WatchTargets = append(r.WatchTargets, watch.NewPathTarget(path))
}

// reportSkipped adds to r a diagnostic that the skill called name, at path, is skipped because of err.
func (r *Result) reportSkipped(name, path string, err error) {
	r.Diagnostics = append(r.Diagnostics, diagnostic.New(diagnostic.Skipped, name, text.NewFileError(path, err)))
	r.recordTransientError(path, err)
}

// recordTransientError stores err, the result of reading path, in r.TransientError if err is transient and the field is nil.
func (r *Result) recordTransientError(path string, err error) {
	if r.TransientError == nil && errclass.IsTransient(err) {
		errno, _ := errors.AsType[syscall.Errno](err)
		r.TransientError = new(text.NewFileError(path, errno))
	}
}

// applyOmission marks the entries of r as omitted if o is not nil. Errors in omitted files need no fix, so the diagnostic of a
// skipped Markdown file is replaced with o, and the other diagnostics about files are removed.
func (r *Result) applyOmission(o *omission.Omission) {
	if o == nil {
		return
	}
	for _, e := range r.Entries {
		e.Omission = o
	}
	var remaining []diagnostic.Diagnostic
	for _, d := range r.Diagnostics {
		if d.IsUnsearchedDir() {
			remaining = append(remaining, d)
		} else if d.Kind == diagnostic.Skipped && layout.IsMarkdown(d.Path) {
			remaining = append(remaining, o.NewDiagnostic(d.Name, d.Path))
		}
	}
	r.Diagnostics = remaining
}

// newFixableError returns an error whose diagnostic has the given cause and fix.
func newFixableError(cause, fix string) error { return text.WithFix(errors.New(cause), fix) }
