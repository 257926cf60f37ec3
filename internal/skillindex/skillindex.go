// Package skillindex selects the catalog content that is sent to a model at startup, within a byte budget: the skill index in
// load_skill's description, and the typed tools. It reads no files. Start at [Build] and [SelectTools].
package skillindex

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/text"
)

const (
	// MaxSummaryLength is the maximum summary length in bytes: Claude Code's limit of 1,536 characters, at two bytes each.
	MaxSummaryLength = 3072
	// MinSummaryLength is the minimum length in bytes to which a summary is truncated, sufficient to describe a skill's purpose.
	MinSummaryLength = 60
	// largeSourceSize is the skill count above which a source is treated as a searchable library and has the lowest priority.
	largeSourceSize = 200

	// Prefix is prepended to every skill index, because the index is the description of load_skill's name parameter.
	Prefix = "The skill's name. "
)

// FormatSummary returns entry's description, truncated to [MaxSummaryLength].
func FormatSummary(entry *catalog.Entry) string {
	return text.Truncate(entry.FormatSummary(), MaxSummaryLength)
}

// FormatTitle returns entry's title, or "" if the title equals the unqualified name entry.Base.
func FormatTitle(entry *catalog.Entry) string {
	if entry.GetTitle() == entry.Base {
		return ""
	}
	return text.Truncate(text.CollapseWhitespace(entry.GetTitle()), 200)
}

// FormatLine returns entry's list item, without a newline. The summary is truncated to summaryLength bytes.
func FormatLine(entry *catalog.Entry, summaryLength int) string {
	return formatLine(entry, text.Truncate(entry.FormatSummary(), summaryLength))
}

func formatLine(entry *catalog.Entry, summary string) string {
	switch {
	case entry.Decision.NameOnly:
		return "- " + entry.Name
	case entry.Source.IsNested:
		summary += " (for files in " + text.FormatPath(entry.Source.ProjectDir) + ")"
	case len(entry.Paths) > 0:
		summary += " (for " + text.Truncate(text.CollapseWhitespace(strings.Join(entry.Paths, ", ")), 2*MinSummaryLength) + ")"
	}
	return "- " + entry.Name + ": " + summary
}

// IsConditional reports whether entry applies only to specific paths, because it has a paths field or is a nested skill.
func IsConditional(entry *catalog.Entry) bool { return len(entry.Paths) > 0 || entry.Source.IsNested }

// The priorities of skills in the index, highest first.
const (
	pinnedPriority = iota
	projectPriority
	userPriority
	smallSourcePriority
	largeSourcePriority
	priorityCount
)

func getPriority(entry *catalog.Entry, sourceSize int) int {
	switch {
	case entry.Decision.Pinned:
		return pinnedPriority
	case entry.Source.Origin == catalog.OriginProject:
		return projectPriority
	case entry.Source.Origin == catalog.OriginUser:
		return userPriority
	case sourceSize <= largeSourceSize:
		return smallSourcePriority
	}
	return largeSourcePriority
}

// Index is the list of skills in load_skill's description.
type Index struct {
	Text         string
	Budget       int // in bytes
	OmittedCount int // the number of skills that do not fit in Budget
}

// Build returns the skill index of entries, limited to budget bytes of JSON. pendingCount is the number of unscanned skills.
// Conditional skills are listed only if they are pinned.
func Build(entries []*catalog.Entry, pendingCount, budget int) Index {
	sourceSizes := map[*catalog.Source]int{}
	for _, entry := range entries {
		sourceSizes[entry.Source]++
	}
	maxLineCount := budget / len("- a\n")
	var byPriority [priorityCount][]*catalog.Entry
	list := skillList{totalCount: pendingCount, summaries: map[*catalog.Entry]string{}}
	for _, entry := range entries {
		if !entry.Decision.Pinned && IsConditional(entry) {
			continue
		}
		priority := getPriority(entry, sourceSizes[entry.Source])
		if len(byPriority[priority]) <= maxLineCount {
			byPriority[priority] = append(byPriority[priority], entry)
		}
		list.totalCount++
	}
	index := Index{Budget: budget}
	switch {
	case len(entries)+pendingCount == 0:
		index.Text = Prefix + "No skill is installed."
	case list.totalCount == 0:
		index.Text = Prefix + "All skills apply only to some files; search_skills finds them."
	default:
		list.entries = slices.Concat(byPriority[:]...)
		list.preferredCount = len(list.entries) - len(byPriority[largeSourcePriority])
		index.Text, index.OmittedCount = list.fitToBudget(budget)
	}
	return index
}

// skillList contains the candidate skills for the index, in priority order.
type skillList struct {
	entries        []*catalog.Entry // a prefix of the totalCount candidates
	totalCount     int
	summaries      map[*catalog.Entry]string // a cache, because fitToBudget formats each line many times
	preferredCount int                       // the number of leading entries with a priority above largeSourcePriority
}

// formatLines lists the leading elements of l.entries that fit in budget bytes, and returns the number of omitted skills.
// The first describedCount lines include a summary of at most summaryLength bytes.
func (l skillList) formatLines(summaryLength, describedCount, budget int) (lines string, omittedCount int) {
	var output strings.Builder
	output.WriteString(Prefix + "The skills are:\n")
	size := measureString(output.String())
	for i, entry := range l.entries {
		line := "- " + entry.Name
		if i < describedCount {
			if l.summaries[entry] == "" {
				l.summaries[entry] = entry.FormatSummary()
			}
			line = formatLine(entry, text.Truncate(l.summaries[entry], summaryLength))
		}
		line += "\n"
		size += measureString(line)
		if size > budget {
			return output.String(), l.totalCount - i
		}
		output.WriteString(line)
	}
	return output.String(), l.totalCount - len(l.entries)
}

// fitToBudget formats l in at most budget bytes. It first truncates the longest summaries, then omits summaries starting from
// the last skill, and finally omits names.
func (l skillList) fitToBudget(budget int) (lines string, omittedCount int) {
	overflows := func(summaryLength, describedCount int) bool {
		_, omittedCount := l.formatLines(summaryLength, describedCount, budget)
		return omittedCount > 0
	}
	if overflows(MinSummaryLength, 0) {
		return l.formatPartialList(budget)
	}
	summaryLength := MinSummaryLength
	describedCount := l.totalCount
	if overflows(summaryLength, describedCount) {
		describedCount = sort.Search(l.totalCount, func(count int) bool { return overflows(summaryLength, count) }) - 1
	} else {
		summaryLength = sort.Search(MaxSummaryLength+1, func(length int) bool {
			return length > MinSummaryLength && overflows(length, describedCount)
		}) - 1
	}
	lines, _ = l.formatLines(summaryLength, describedCount, budget)
	return strings.TrimSuffix(lines, "\n"), 0
}

// formatPartialList formats the leading skills of l if budget is too small for all names.
// Because names are omitted regardless, up to half of budget is allocated to the preferred skills with their summaries.
func (l skillList) formatPartialList(budget int) (lines string, omittedCount int) {
	const summaryLength = 2 * MinSummaryLength
	const footerFormat = "search_skills finds %d more. If none above fits the task, search before you continue."
	_, undescribedCount := l.formatLines(summaryLength, l.totalCount, budget/2)
	describedCount := min(l.preferredCount, l.totalCount-undescribedCount)
	maxFooterSize := len(fmt.Sprintf(footerFormat, l.totalCount))
	lines, omittedCount = l.formatLines(summaryLength, describedCount, budget-maxFooterSize)
	return lines + fmt.Sprintf(footerFormat, omittedCount), omittedCount
}
