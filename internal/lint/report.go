package lint

import (
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// ArchiveSeparator separates the path of an archive from the name of a file in it, in the path of a finding.
const ArchiveSeparator = "!/"

// Report is the result of checking a set of skills.
type Report struct {
	Findings   []Finding
	SkillCount int
}

// ValidateRuleIDs returns an error if one of ignoredRules, the values of --ignore, is not in [RuleIDs].
func ValidateRuleIDs(ignoredRules []string) error {
	for _, rule := range ignoredRules {
		if !slices.Contains(RuleIDs, rule) {
			return fmt.Errorf("--ignore must be one of %s, not %s", strings.Join(RuleIDs, ", "), text.Quote(rule))
		}
	}
	return nil
}

// PrepareOutput removes the findings of ignoredRules, and makes the paths below workingDir relative. Afterwards r.Findings is not nil.
func (r *Report) PrepareOutput(ignoredRules []string, workingDir string) {
	workingDir = safefs.ResolveSymlinks(workingDir) // If it is unknown, the paths remain absolute.
	findings := []Finding{}
	for _, f := range r.Findings {
		if f.Path != workingDir && safefs.IsWithinDir(workingDir, f.Path) {
			f.Path = safefs.TrimDirPrefix(workingDir, f.Path)
		}
		if !slices.Contains(ignoredRules, f.Rule) {
			findings = append(findings, f)
		}
	}
	r.Findings = findings
}

// CountFindings returns the number of findings with level.
func (r *Report) CountFindings(level Level) (count int) {
	for _, f := range r.Findings {
		if f.Level == level {
			count++
		}
	}
	return count
}

// FormatSummary returns the numbers of skills and findings on one line.
func (r *Report) FormatSummary() string {
	return fmt.Sprintf("%s: %s, %s, %s", text.FormatCount(r.SkillCount, "skill"), text.FormatCount(r.CountFindings(Error), "error"),
		text.FormatCount(r.CountFindings(Warning), "warning"), text.FormatCount(r.CountFindings(Note), "note"))
}
