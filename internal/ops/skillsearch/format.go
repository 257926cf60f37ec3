package skillsearch

import (
	"context"
	"fmt"
	"strings"

	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/search"
	"skillmcp/internal/skillindex"
)

// These limits apply to a fragment match; see [search.Assessment]. A first page without an explicit limit describes
// maxFragmentHits skills, and only names the others of the first maxFragmentNames.
const maxFragmentHits, maxFragmentNames, maxFragmentSummaryLength = 3, 10, 150

// formatWeakMatchAdvice returns the line that precedes the hits of a weak match.
func (p Page) formatWeakMatchAdvice() string {
	const advice = " If none of these fits, search again with synonyms, English keywords first.\n"
	if p.IsHybrid {
		return "No skill matches the words closely, so these include the nearest in meaning, which may be unrelated." + advice
	}
	return "No skill matches closely." + advice
}

// SearchSkills returns the result of [FindSkills] as text for the model.
func SearchSkills(ctx context.Context, view *engine.View, request Request, call ops.Call) (ops.Result, error) {
	page, err := FindSkills(ctx, view, request, call)
	if err != nil {
		return ops.Result{}, err
	}
	if strings.TrimSpace(request.Query) != "" && page.Start == 0 {
		view.RecordSearch(request.Query, page.Hits != nil && !page.IsWeakMatch)
	}
	return ops.Result{Text: strings.TrimSuffix(formatPage(page, request)+"\n"+page.Note, "\n")}, nil
}

// FormatNotes returns the lines that say how well the hits of p match the query, or "" if they match all of it closely.
func (p Page) FormatNotes() (notes string) {
	if p.IsWeakMatch {
		notes = p.formatWeakMatchAdvice()
	}
	if note := p.DescribeUnmatchedWords("skill"); note != "" {
		notes += note + "\n"
	}
	return notes
}

// formatPage formats the elements of page.Hits that fit in one result, followed by instructions for requesting the next page.
func formatPage(page Page, request Request) string {
	switch {
	case page.InstalledCount == 0:
		return "No skill is installed."
	case page.Hits == nil && page.Start > 0:
		return "No more skills match."
	case page.Hits == nil && request.Query == "" && len(request.Files) > 0:
		return "No skill is specific to those files. Search by query for a skill that fits the task."
	case page.Hits == nil:
		return strings.TrimSpace("No skill matches. Try other words, in English too, or omit query to page through all skills. " +
			page.DescribeUnmatchedWords("skill"))
	}
	var output strings.Builder
	hits := page.Hits
	summaryLength := skillindex.MaxSummaryLength
	if page.IsWeakMatch {
		output.WriteString(page.formatWeakMatchAdvice())
	}
	var otherNames []string
	if page.IsFragmentMatch && !page.IsHybrid {
		summaryLength = maxFragmentSummaryLength
		if request.Limit == 0 && page.Start == 0 && len(hits) > maxFragmentHits {
			for _, hit := range hits[maxFragmentHits:min(len(hits), maxFragmentNames)] {
				otherNames = append(otherNames, hit.Name)
			}
			hits = hits[:maxFragmentHits]
		}
	}
	end := page.Start
	for _, hit := range hits {
		if output.Len() < ops.PageSize {
			output.WriteString(skillindex.FormatLine(hit.Entry, summaryLength) + hit.DescribeDuplicates() + "\n")
			end++
		}
	}
	if otherNames != nil {
		output.WriteString("Next: " + strings.Join(otherNames, ", ") + "\n")
	}
	if note := page.DescribeUnmatchedWords("skill"); note != "" && page.Start == 0 {
		output.WriteString(note + "\n")
	}
	hasQuery := strings.TrimSpace(request.Query) != ""
	if end < page.MatchCount {
		total := fmt.Sprint(" of ", page.MatchCount)
		sameArguments := ""
		if len(request.Files) > 0 {
			sameArguments = "the same files, "
		}
		if hasQuery {
			total = ""
			sameArguments += "the same query and "
		}
		fmt.Fprintf(&output, `[Skills %d to %d%s. For more, call search_skills with %scursor "%[2]d".]`, page.Start+1, end, total, sameArguments)
	} else if end == search.MaxHits && hasQuery {
		fmt.Fprintf(&output, "[A search returns the best %d. Add words to find others.]", end)
	}
	return strings.TrimSuffix(output.String(), "\n")
}
