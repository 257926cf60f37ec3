package lint

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/review"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// checkFacts returns what the review of "skillmcp add" shows about entry: a finding for each warning, and one for each kind of other
// fact. All have the level [Note], because a fact is not a defect and must not fail --strict.
func checkFacts(entry *catalog.Entry) (findings []Finding) {
	factsByKind := map[review.Kind][]review.Fact{}
	var warnings []review.Fact
	for _, fact := range review.Rank(scanSkill(entry)) {
		switch {
		case fact.IsRoutine(), fact.IsEncodingDefect(): // CheckSkill reports the latter
		case fact.IsWarning:
			warnings = append(warnings, fact)
		case !fact.IsRepeat:
			factsByKind[fact.Kind] = append(factsByKind[fact.Kind], fact)
		}
	}
	for i, fact := range warnings[:min(len(warnings), maxFindingsPerRule)] {
		finding := convertFact(fact, "unusual", "skillmcp add warns about this; remove it if the skill does not need it")
		if i == maxFindingsPerRule-1 {
			finding.Message = appendCount(finding.Message, len(warnings)-i)
		}
		findings = append(findings, finding)
	}
	for _, facts := range factsByKind {
		finding := convertFact(facts[0], "fact", "no change is needed; skillmcp add --dry-run --all lists every fact")
		finding.Message += describeOtherFacts(facts[1:])
		findings = append(findings, finding)
	}
	return SortFindings(findings)
}

// scanSkill returns the facts about the files of entry, with the paths that findings use.
func scanSkill(entry *catalog.Entry) (facts []review.Fact) {
	ctx, cancel := review.WithScanTimeout(context.Background())
	defer cancel()
	pathsByName := map[string]string{skill.MainFile: entry.Path}
	files, _ := entry.ListFiles(maxFiles)
	for _, file := range files {
		if file.Name != skill.MainFile {
			pathsByName[file.Name] = entry.ResolvePath(file.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pathsByName)) {
		path := filepath.ToSlash(pathsByName[name])
		data, _, err := entry.ReadFilePrefix(name, review.MaxFileSize+1)
		if err != nil {
			facts = append(facts, review.NewReadErrorFact(path, safefs.UnwrapPathError(err)))
			continue
		}
		facts = append(facts, review.ScanFile(ctx, path, data)...)
	}
	return facts
}

func convertFact(fact review.Fact, rule, fix string) Finding {
	message := "the file " + fact.Message
	if fact.Quote != "" {
		message += ": " + fact.Quote
	}
	return Finding{
		Path: filepath.FromSlash(fact.Path), Line: max(1, fact.Line), Level: Note, Rule: rule, Message: text.EscapeControls(message), Fix: fix,
	}
}

// describeOtherFacts returns a suffix with the number of facts and their first subjects, or "" if facts is empty.
func describeOtherFacts(facts []review.Fact) string {
	var subjects []string
	for _, fact := range facts[:min(len(facts), maxFindingsPerRule)] {
		if fact.Subject != "" && !slices.Contains(subjects, fact.Subject) {
			subjects = append(subjects, fact.Subject)
		}
	}
	if subjects == nil {
		return appendCount("", len(facts)+1)
	}
	return fmt.Sprintf(" (and %d more: %s)", len(facts), text.EscapeControls(text.Truncate(strings.Join(subjects, ", "), 120)))
}
