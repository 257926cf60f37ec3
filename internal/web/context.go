package web

import (
	"bytes"
	"encoding/json"
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/mcpserver/inspect"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

const (
	// maxGroupSize limits the names in a [coverageGroup], unless the parameter reason selects the group.
	maxGroupSize    = 60
	maxUnservedRows = 10
)

// startupContext is all that a model receives before its first call.
type startupContext struct {
	*inspect.Report
	Err       error
	Index     skillindex.Index
	IndexCost text.Cost
	Groups    []coverageGroup
	// Unserved contains the diagnostics of the first of the UnservedCount files that have the format of a skill and are not served.
	Unserved      []catalog.Diagnostic
	UnservedCount int
}

// coverageGroup contains the skills that the index omits or shortens for one reason.
type coverageGroup struct {
	coverageText
	Entries []*catalog.Entry // a prefix of the Count skills
	Count   int
}

// coverageText describes a value of [skillindex.Coverage] to an author.
type coverageText struct{ ID, Label, Reason string }

// describeCoverage returns the text for coverage. The ID is empty for a complete entry.
func describeCoverage(coverage skillindex.Coverage) coverageText {
	const budgetFix = " To list a skill first, add its name to pin in the config file. To make the index larger, raise index-budget."
	switch coverage {
	case skillindex.Truncated:
		return coverageText{"truncated", "Description shortened", "The whole description does not fit in the index. Put its key words first."}
	case skillindex.NameOnlyByBudget:
		return coverageText{"name-only", "Name only", "The description does not fit in the index." + budgetFix}
	case skillindex.NameOnlyByPolicy:
		return coverageText{"hidden", "Description hidden", "A setting hides the description from the model."}
	case skillindex.OmittedByBudget:
		return coverageText{"budget", "Left out: the index is full", "The model finds the skill only with search_skills." + budgetFix}
	case skillindex.OmittedConditional:
		return coverageText{"paths", "Left out: only for some files", "The skill has a paths field or is in a subdirectory of the project. " +
			"The model learns of it when it uses a matching file, or by a search."}
	case skillindex.OmittedUserOnly:
		return coverageText{"user-only", "Left out: user only", "disable-model-invocation or a setting hides the skill from the model. " +
			"The user starts it as a prompt."}
	}
	return coverageText{}
}

func (p *page) loadStartupContext(service *tools.Service) {
	c := &startupContext{Index: p.view.GetIndex()}
	c.IndexCost = text.EstimateCost(c.Index.Text)
	c.Report, c.Err = inspect.BuildLocalReport(service.ListTools(p.view, 0))
	var groups [skillindex.OmittedUserOnly + 1]coverageGroup
	for i, coverage := range c.Index.ListCoverage(p.view.Entries) {
		group := &groups[coverage]
		group.Entries = append(group.Entries, p.view.Entries[i])
	}
	for coverage, group := range slices.Backward(groups[:]) {
		group.coverageText = describeCoverage(skillindex.Coverage(coverage))
		group.Count = len(group.Entries)
		if group.ID != p.GetParam("reason") {
			group.Entries = group.Entries[:min(group.Count, maxGroupSize)]
		}
		if group.ID != "" && group.Count > 0 {
			c.Groups = append(c.Groups, group)
		}
	}
	unserved := p.Problems.filterDiagnostics(func(d catalog.Diagnostic) bool {
		return d.Kind != catalog.Repaired && d.Kind != catalog.Shadowed && d.Kind != catalog.Ignored
	})
	c.Unserved = unserved[:min(len(unserved), maxUnservedRows)]
	c.UnservedCount = len(unserved)
	p.Context = c
}

// formatJSON returns data, which must be valid JSON, with indentation.
func formatJSON(data json.RawMessage) (string, error) {
	var indented bytes.Buffer
	err := json.Indent(&indented, data, "", "  ")
	return indented.String(), err
}
