// Package diagnostic defines the reports about files that the catalog skips, renames, repairs or otherwise does not serve normally.
package diagnostic

import (
	"cmp"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// Kind is the category of a [Diagnostic].
type Kind string

// The kinds of diagnostic.
const (
	Unreachable Kind = "unreachable" // A source that the user configured cannot be read.
	Unsynced    Kind = "unsynced"    // A lock file cannot be read, or its content is not in the store.
	Skipped     Kind = "skipped"     // The file is not a valid skill.
	Shadowed    Kind = "shadowed"    // The skill has lower precedence in a name conflict, and is served under a qualified name.
	Duplicate   Kind = "duplicate"   // An identical skill, or the original of a copy for another client, is served instead.
	Repaired    Kind = "repaired"    // The skill is served although its frontmatter has an error.
	Denied      Kind = "denied"      // A rule or a setting disables the skill.
	Excluded    Kind = "excluded"    // An excluded client loads the skill natively.
	Ignored     Kind = "ignored"     // A setting, a tool or a part of a manifest has no effect.

	// The remaining kinds classify files that have the format of a skill but are omitted from the served skills.
	Backup     Kind = "backup"
	Fixture    Kind = "fixture"
	Dependency Kind = "dependency"
	Document   Kind = "document"
	Internal   Kind = "internal"
	Replaced   Kind = "replaced" // A pin serves another version of the skill. This kind is never reported.
)

// Diagnostic reports why a file is skipped, renamed, repaired or otherwise not served normally.
type Diagnostic struct {
	Kind  Kind   `json:"kind"`
	Name  string `json:"name"` // Name is the name under which a client would request the skill.
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Cause string `json:"cause"`
	Fix   string `json:"-"` // Fix is the suggested corrective action. It may be empty.
	// IsMissingHeader is set if the file was treated as a document because it declares no name or description.
	IsMissingHeader bool `json:"-"`
}

// New converts err to a diagnostic of the given kind for the skill called name.
func New(kind Kind, name string, err text.FileError) Diagnostic {
	return Diagnostic{Kind: kind, Name: name, Path: err.Path, Line: err.Line, Cause: err.Cause, Fix: err.Fix}
}

// ConvertErrors returns a diagnostic of the kind [Ignored] for each of errs.
func ConvertErrors(errs []text.FileError) (diagnostics []Diagnostic) {
	for _, err := range errs {
		diagnostics = append(diagnostics, New(Ignored, "", err))
	}
	return diagnostics
}

// Sort sorts diagnostics in place by path and line, and returns the slice with duplicates removed.
func Sort(diagnostics []Diagnostic) []Diagnostic {
	slices.SortFunc(diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(
			strings.Compare(a.Path, b.Path),
			cmp.Compare(a.Line, b.Line),
			strings.Compare(a.Cause, b.Cause),
			strings.Compare(a.Fix, b.Fix),
			strings.Compare(a.Name, b.Name),
		)
	})
	return slices.Compact(diagnostics)
}

// IsUnsearchedDir reports whether d records a directory that the scan did not search. Such a record has no line number.
func (d Diagnostic) IsUnsearchedDir() bool {
	return d.Line == 0 && (d.Kind == Dependency || d.Kind == Backup)
}

// FormatMessage returns d.Cause followed by d.Fix.
func (d Diagnostic) FormatMessage() string { return text.JoinFix(d.Cause, d.Fix) }

// MarshalJSON encodes d with the result of [Diagnostic.FormatMessage] in the "cause" field, as the documented format requires.
func (d Diagnostic) MarshalJSON() ([]byte, error) {
	type fields Diagnostic
	d.Cause = d.FormatMessage()
	return jsonv2.Marshal(fields(d), jsontext.AllowInvalidUTF8(true))
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s:%d: %s: %s", text.FormatPath(d.Path), d.Line, d.Kind, text.CollapseWhitespace(d.FormatMessage()))
}
