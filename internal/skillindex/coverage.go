package skillindex

import (
	"math"
	"strings"

	"skillmcp/internal/catalog"
)

// Coverage says how much of a skill's entry an [Index] contains, and why.
type Coverage int

// The values of [Coverage].
const (
	Complete           Coverage = iota
	Truncated                   // the summary is truncated
	NameOnlyByBudget            // the summary does not fit in the budget
	NameOnlyByPolicy            // a setting hides the summary
	OmittedByBudget             // the name does not fit in the budget
	OmittedConditional          // see [IsConditional]
	OmittedUserOnly
)

// ListCoverage returns the coverage of each of entries in x. entries must be from the view of x, and can include user-only skills.
func (x Index) ListCoverage(entries []*catalog.Entry) []Coverage {
	linesByName := map[string]string{}
	for line := range strings.SplitSeq(x.Text, "\n") {
		if item, isItem := strings.CutPrefix(line, "- "); isItem {
			name, _, _ := strings.Cut(item, ": ")
			linesByName[name] = line
		}
	}
	coverage := make([]Coverage, len(entries))
	for i, entry := range entries {
		coverage[i] = classifyLine(entry, linesByName[entry.Name])
	}
	return coverage
}

// classifyLine returns the coverage of entry, whose line in the index is line. line is empty if the index omits entry.
func classifyLine(entry *catalog.Entry, line string) Coverage {
	switch {
	case entry.UserOnly:
		return OmittedUserOnly
	case line == "" && IsConditional(entry) && !entry.Decision.Pinned:
		return OmittedConditional
	case line == "":
		return OmittedByBudget
	case entry.Decision.NameOnly:
		return NameOnlyByPolicy
	case line == "- "+entry.Name:
		return NameOnlyByBudget
	case line != FormatLine(entry, math.MaxInt):
		return Truncated
	}
	return Complete
}
