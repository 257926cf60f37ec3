package reviewscreen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/lint"
	"skillmcp/internal/review"
	"skillmcp/internal/store"
	"skillmcp/internal/store/fetch"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
	"skillmcp/internal/text"
)

// alwaysShown is the rank of an item that is never omitted.
const alwaysShown = -1

// maxPathWidth is the number of columns above which a path is shortened.
const maxPathWidth = 90

// FormatVersion returns the abbreviated commit of s, or its abbreviated content hash if s.Commit is empty.
func FormatVersion(s lockfile.Source) string {
	return cmp.Or(s.Commit, strings.TrimPrefix(s.Hash, lockfile.HashPrefix))[:12]
}

// formatName returns the name of s, with the name of the skill if s is the version of a pinned skill.
func formatName(s lockfile.Source) string {
	if s.SelectedPin != nil {
		return s.Name + " (" + s.SelectedPin.Skill + ")"
	}
	return s.Name
}

func (s *screen) addChanges(changes []store.Change) {
	const maxListedSources = 3
	headerRank := alwaysShown
	if _, others := partition(changes, func(c store.Change) bool { return c.Action == store.Unchanged }); len(others) > maxListedSources {
		headerRank = 6 // after the new facts of all sources
	}
	var currentSources []lockfile.Source
	for _, c := range changes {
		name, version := formatName(c.Source), FormatVersion(c.Source)
		switch {
		case c.Action == store.Removed && len(c.RemovedSkills) > 0:
			s.addLine(alwaysShown, name+" served "+text.Truncate(strings.Join(c.RemovedSkills, ", "), 1000))
		case c.Action == store.Removed:
		case c.Action != store.Unchanged:
			s.addChange(c, headerRank)
		case len(c.Notes) > 0:
			s.addLine(alwaysShown, fmt.Sprintf("%s stays at %s: %s", name, version, c.Notes[0]))
		case len(c.Source.Ref) >= 7 && strings.HasPrefix(c.Source.Commit, c.Source.Ref):
			s.addLine(alwaysShown, fmt.Sprintf("%s stays at %s, because its ref is that commit; run skillmcp add with --ref to change the ref",
				name, version))
		default:
			currentSources = append(currentSources, c.Source)
		}
	}
	if len(currentSources) > maxListedSources && !s.showsAll {
		s.addLine(alwaysShown, fmt.Sprintf("%d sources are up to date", len(currentSources)))
		return
	}
	for _, source := range currentSources {
		s.addLine(alwaysShown, formatName(source)+" is up to date, at "+FormatVersion(source))
	}
}

// addChange appends the sections of c, which adds or updates a source.
func (s *screen) addChange(c store.Change, headerRank int) {
	version := FormatVersion(c.Source)
	if c.Previous != nil && FormatVersion(*c.Previous) != version {
		version = FormatVersion(*c.Previous) + " -> " + version
	}
	location := strings.Join([]string{c.Source.From, c.Source.Path, c.Source.Ref, "at", version}, " ")
	header := escapeLine(formatName(c.Source) + ": " + text.CollapseWhitespace(location))
	s.header = &section{noun: "changed source", getRank: rankLinearly(headerRank, 0), items: [][]string{{header}}, totalCount: 1}
	s.sections = append(s.sections, s.header)
	defer func() { s.header = nil }()
	if !c.NeedsApproval {
		s.addLine(6, "  No file changed.")
	} else if !c.IsCompared() {
		label := text.FormatCount(c.SkillCount, "skill")
		if c.SkillCount > len(c.Skills) {
			label += " with " + text.FormatCount(len(c.Skills), "name")
		}
		s.addNames(0, label, c.Skills)
	}
	s.addNames(0, "New", c.AddedSkills)
	s.addNames(0, "Removed", c.RemovedSkills)
	var versions []string
	for _, v := range c.Versions {
		versions = append(versions, fmt.Sprintf("%s %s -> %s", v.Skill, cmp.Or(v.From, "none"), cmp.Or(v.To, "none")))
	}
	s.addNames(4, "Versions", versions)
	s.addFacts(c)
	s.addRunnables(c)
	undoneCommits, newCommits := partition(c.Commits, func(commit fetch.Commit) bool { return commit.IsUndone })
	formatCommit := func(commit fetch.Commit) []string { return s.formatLine("    %.7s %s", commit.ID, commit.Subject) }
	addSection(s, section{heading: "  Commits:", noun: "commit", getRank: rankLinearly(5, 6)}, newCommits, 10, formatCommit)
	addSection(s, section{heading: "  Commits that are undone:", noun: "commit", getRank: rankLinearly(5, 6)}, undoneCommits, 10, formatCommit)
	s.addFiles(c)
	s.addChangedLines(c)
	findings := slices.DeleteFunc(slices.Clone(c.Findings), func(f lint.Finding) bool { return f.Rule == "invisible" }) // a fact reports it
	findings = slices.Concat(partition(findings, func(f lint.Finding) bool { return f.Rule == "unserved" || f.Rule == "secret" }))
	addSection(s, section{heading: "  Lint:", noun: "lint error", getRank: rankLinearly(10, 10)}, findings, 3, func(f lint.Finding) []string {
		// The fix is omitted, because only the skill's author can apply it.
		return s.formatLine("    %s:%d: %s: %s [%s]", f.Path, f.Line, f.Level, text.CollapseWhitespace(f.Message), f.Rule)
	})
	addSection(s, section{heading: "  Notes:", noun: "note", getRank: rankLinearly(2, 3)}, c.Notes, 10, func(note string) []string {
		return []string{"    " + escapeLine(text.CollapseWhitespace(note))}
	})
}

// addFiles appends the changed files of c.
func (s *screen) addFiles(c store.Change) {
	formatFile := func(file manifest.FileChange) []string { return s.formatLine("    %s %s", file.Kind, file.Path) }
	outside, served := partition(c.Files, func(file manifest.FileChange) bool { return c.IsOutside(file.Path) })
	addSection(s, section{heading: "  Files:", noun: "file", getRank: rankLinearly(6, 4)}, served, maxHeight, formatFile)
	outsideHeading := "  Files outside the served skills:"
	if c.Source.SelectedPin != nil {
		outsideHeading = "  Other files, which change only for this skill's ../ paths:"
	}
	addSection(s, section{heading: outsideHeading, isOutside: true, getRank: rankLinearly(16, 8)}, outside, 3, formatFile)
}

// addChangedLines appends the first added and removed lines of c that no fact quotes.
func (s *screen) addChangedLines(c store.Change) {
	const maxLineCount = 8
	lines, totalCount, isComplete := c.ListChangedLines(maxLineCount)
	heading := "  Other changed lines"
	if !slices.ContainsFunc(c.Facts, func(f review.Fact) bool { return !f.IsOutside && !f.IsRoutine() }) {
		heading = "  Changed lines"
	}
	if !isComplete {
		heading += fmt.Sprintf(" (at least %d)", totalCount)
	} else if totalCount > 1 {
		heading += fmt.Sprintf(" (%d in all)", totalCount)
	}
	addSection(s, section{heading: heading + ":", getRank: rankLinearly(7, 3)}, lines, maxLineCount, func(line review.ChangedLine) []string {
		location := fmt.Sprintf("    %s:%d:", s.shortenLine(line.Path, maxPathWidth), line.Number)
		if line.IsRemoved {
			location += " (removed)"
		}
		if joined := location + " " + escapeLine(line.Text); measureWidth(joined) <= s.width {
			return []string{joined}
		}
		return append([]string{location}, s.formatLine("      | %s", line.Text)...)
	})
}

// partition returns the elements of list for which isMatch is true, and the others.
func partition[T any](list []T, isMatch func(T) bool) (matches, others []T) {
	for _, element := range list {
		if isMatch(element) {
			matches = append(matches, element)
		} else {
			others = append(others, element)
		}
	}
	return matches, others
}
