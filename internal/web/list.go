package web

import (
	"context"
	"strconv"
	"strings"

	"skillmcp/internal/ops/skillsearch"
)

const skillsPerPage = 50

// skillList is one page of skills or search results.
type skillList struct {
	Hits                 []skillsearch.Hit
	From, To             int
	Total                int
	InstalledCount       int
	PreviousURL, NextURL string
	Err                  error
}

// loadSkillList sets p.List to the requested page of search results, or of all skills if the query is blank.
func (p *page) loadSkillList(ctx context.Context) {
	view := p.view.IncludeUserOnlySkills()
	findSkills := func(start int) (skillsearch.Page, error) {
		request := skillsearch.Request{Query: strings.TrimSpace(p.GetParam("q")), Limit: skillsPerPage, Cursor: strconv.Itoa(start)}
		return skillsearch.FindSkillsByWords(ctx, view, request)
	}
	start := p.getNumberParam("from", 0)
	found, err := findSkills(start)
	if start > 0 && len(found.Hits) == 0 { // The list has become shorter.
		start = 0
		found, err = findSkills(start)
	}
	p.List = skillList{
		Hits: found.Hits, From: start + 1, To: start + len(found.Hits), Total: found.MatchCount, InstalledCount: len(view.Entries), Err: err,
	}
	buildPageURL := func(start int) string {
		return p.buildURL([]string{"q", "skill", "view", "file", "args", "try", "draft"}, []string{"from", strconv.Itoa(start)})
	}
	if p.List.To < p.List.Total {
		p.List.NextURL = buildPageURL(p.List.To)
	}
	if start > 0 {
		p.List.PreviousURL = buildPageURL(max(0, start-skillsPerPage))
	}
}
