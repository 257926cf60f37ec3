package web

import (
	"context"
	"slices"
	"strconv"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/lint"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

const (
	maxFiles = 500
	// maxBannerErrors limits the lint errors that every tab shows above its content.
	maxBannerErrors = 3
)

// skillDetails is the data for the tabs of the selected skill.
type skillDetails struct {
	*preview.Skill
	DisplayPath string
	Labels      []string
	Coverage    coverageText
	// Winner is the skill that has the name that this skill declares, and Shadowed contains the skills that lost their name to this one.
	Winner   *catalog.Entry
	Shadowed []*catalog.Entry

	Files       []safefs.Entry
	HasAllFiles bool

	Findings                            []lint.Finding
	IsLintPending                       bool // true if Findings is from an earlier state of the skill
	BannerErrors                        []lint.Finding
	ErrorCount, WarningCount, NoteCount int

	Err      error // set if the selected tab cannot be loaded
	Rendered *renderedSkill
	File     *fileView
	Triggers *triggerReport
}

// renderedSkill is the result of a load with the test arguments.
type renderedSkill struct {
	Text        string
	Cost        text.Cost
	IsTruncated bool
}

// unservedSkill says why the selection is not a served skill.
type unservedSkill struct {
	Diagnostics []catalog.Diagnostic
	// Candidates contains the skills that the name may refer to.
	Candidates []string
}

// loadSelection sets p.Skill or p.Unserved. It never reloads the catalog, because the reload would make the change feed request
// the page again.
func (h *Handler) loadSelection(ctx context.Context, p *page) {
	entry, diagnostics := p.findSelection()
	if entry == nil {
		p.Unserved = &unservedSkill{Diagnostics: diagnostics, Candidates: listCandidates(p.view, p.GetParam("skill"))}
		return
	}
	p.query.Set("skill", entry.Name)
	h.changes.watchSkill(entry)
	d := newSkillDetails(p.view, entry)
	d.Findings, d.IsLintPending = h.linter.AwaitFindings(ctx, d.Skill, h.changes.filesVersion.Load(), p.lintTimeout)
	d.countFindings()
	p.Skill = d
	switch p.View {
	case "files", "lint":
	case "source":
		d.File, d.Err = h.loadFile(ctx, p)
	case "triggers":
		d.Triggers = h.loadTriggers(ctx, p, entry)
	default:
		p.View = "rendered"
		rendered, err := d.RenderPreview(ctx, h.service.Loader, p.GetParam("args"))
		d.Err = err
		d.Rendered = &renderedSkill{Cost: text.EstimateCost(rendered.Text)}
		d.Rendered.Text, d.Rendered.IsTruncated = truncateText(rendered.Text)
	}
}

// findSelection returns the selected skill, or else the diagnostics that say why it is not served. The parameter path has
// precedence over the name, so that a page follows its file when an edit renames or breaks the skill.
func (p *page) findSelection() (*catalog.Entry, []catalog.Diagnostic) {
	name, path := p.GetParam("skill"), p.GetParam("path")
	matches := p.view.FindMatches(name)
	if len(matches) == 1 && matches[0].Path == path { // One manifest can define several commands.
		return matches[0], nil
	}
	if entry := p.view.FindByFile(path); entry != nil && entry.IsServed() {
		return entry, nil
	}
	if diagnostics := p.Problems.filterDiagnostics(func(d catalog.Diagnostic) bool { return d.Path == path }); len(diagnostics) > 0 {
		return nil, diagnostics
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	diagnostics := p.view.FindDiagnostics(name)
	return nil, p.Problems.filterDiagnostics(func(d catalog.Diagnostic) bool { return len(matches) == 0 && slices.Contains(diagnostics, d) })
}

// listCandidates returns the names of the skills that the ambiguous or misspelled name may refer to.
func listCandidates(view *engine.View, name string) (names []string) {
	for _, entry := range view.FindMatches(name) {
		names = append(names, entry.Name)
	}
	if closest := view.FindClosestName(name); names == nil && closest != "" {
		return []string{closest}
	}
	return names
}

func newSkillDetails(view *engine.View, entry *catalog.Entry) *skillDetails {
	d := &skillDetails{
		Skill:       preview.NewSkill(view, entry),
		DisplayPath: skilluri.FormatMainPath(entry),
		Labels:      preview.ListLabels(view.Snapshot, entry),
		Coverage:    describeCoverage(view.GetIndex().ListCoverage([]*catalog.Entry{entry})[0]),
		Shadowed:    view.ListShadowedSkills(entry),
	}
	d.Files, d.HasAllFiles = d.ListFiles(maxFiles)
	if entry.Outcome != nil && entry.Outcome.Kind == catalog.Shadowed {
		d.Winner = view.FindByName(entry.GetPreferredName())
	}
	return d
}

// countFindings sets the counts and d.BannerErrors from d.Findings.
func (d *skillDetails) countFindings() {
	for _, finding := range d.Findings {
		switch finding.Level {
		case lint.Error:
			d.ErrorCount++
			if d.ErrorCount <= maxBannerErrors {
				d.BannerErrors = append(d.BannerErrors, finding)
			}
		case lint.Warning:
			d.WarningCount++
		case lint.Note:
			d.NoteCount++
		}
	}
}

// findingRow is a lint finding with a link to its line.
type findingRow struct {
	lint.Finding
	FileName, URL string
}

// NewFindingRow returns the row for finding, which must be about p.Skill.
func (p *page) NewFindingRow(finding lint.Finding) findingRow {
	name := p.Skill.GetRelativePath(finding.Path)
	return findingRow{finding, name, p.BuildTabURL("view", "source", "file", name, "line", strconv.Itoa(finding.Line))}
}

// GetRelativePath returns path relative to the skill directory, or unchanged if it is not a listed file of the skill.
func (d *skillDetails) GetRelativePath(path string) string {
	if path == d.Path {
		return skill.MainFile
	}
	for _, file := range d.Files {
		if d.ResolvePath(file.Name) == path {
			return file.Name
		}
	}
	return path
}
