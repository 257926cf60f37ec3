package web

import (
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/policy"
)

// maxProblems limits the rows of the list of problems, which bounds the rendering time of the page.
const maxProblems = 500

// problemList contains the diagnostics of the catalog.
type problemList struct {
	all []catalog.Diagnostic
	// Rows contains the first maxProblems diagnostics.
	Rows  []catalog.Diagnostic
	Count int
}

func (p *page) loadProblems() {
	all := slices.DeleteFunc(p.view.ListDiagnostics(), func(d catalog.Diagnostic) bool {
		// A repair diagnostic can quote the file, so omit it for a denied skill.
		owner := p.view.FindByFile(d.Path)
		return d.Kind == catalog.Repaired && owner != nil && owner.Decision.Access == policy.Deny
	})
	p.Problems = problemList{all: all, Rows: all[:min(len(all), maxProblems)], Count: len(all)}
}

// filterDiagnostics returns all diagnostics for which matches is true, including those that are not in l.Rows.
func (l problemList) filterDiagnostics(matches func(catalog.Diagnostic) bool) []catalog.Diagnostic {
	return slices.DeleteFunc(slices.Clone(l.all), func(d catalog.Diagnostic) bool { return !matches(d) })
}

// BuildProblemURL returns the URL of the skill that d is about, or of the skill that is served instead of a duplicate.
// For any other file, it returns the URL of the page that says why the file is not served.
func (p *page) BuildProblemURL(d catalog.Diagnostic) string {
	entry := p.view.FindByFile(d.Path)
	if entry == nil && d.Kind == catalog.Ignored {
		entry = p.view.FindEnclosingSkill(d.Path)
	}
	switch {
	case entry != nil && entry.IsServed():
		return p.BuildURL("skill", entry.Name, "view", "lint")
	case entry != nil && entry.DuplicateOf != nil:
		return p.BuildURL("skill", entry.DuplicateOf.Name)
	}
	return p.BuildURL("skill", d.Name, "path", d.Path)
}
