// Package skillsearch implements skill search for search_skills, the command line and the authoring page.
// Start at [FindSkills].
package skillsearch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/embedding"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/safefs"
	"skillmcp/internal/search"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/text"
)

const (
	defaultLimit, maxLimit = 20, 500
	maxDuplicateNames      = 3
	maxPaths               = 1000
	maxCursor              = 1 << 30
)

// Request contains the arguments of search_skills.
type Request struct {
	Query  string   `json:"query,omitempty" description:"A few English keywords and synonyms for what the skill should do, then the user's own words, untranslated. Omit query and files to page through all skills."`
	Files  []string `json:"files,omitempty" description:"Files that you are working on, absolute or relative to the project."`
	Limit  int      `json:"limit,omitempty" description:"The number of skills to return. Default: 20, at most 500."`
	Cursor string   `json:"cursor,omitempty" description:"Where to continue, as the previous result gives it."`
}

// Hit is a matching skill, with the count and names of its near duplicates.
type Hit struct {
	*catalog.Entry
	DuplicateCount int
	DuplicateNames []string // contains at most maxDuplicateNames names
}

// DescribeDuplicates returns a suffix that lists h.DuplicateNames, or "" if h.DuplicateCount is 0.
func (h Hit) DescribeDuplicates() string {
	if h.DuplicateCount == 0 {
		return ""
	}
	names := strings.Join(h.DuplicateNames, ", ")
	if omittedCount := h.DuplicateCount - len(h.DuplicateNames); omittedCount > 0 {
		names += fmt.Sprintf(" and %d more", omittedCount)
	}
	return " (similar: " + names + ")"
}

// Page contains one page of search results.
type Page struct {
	Hits           []Hit
	Start          int // the index of the first hit among all matches
	MatchCount     int
	InstalledCount int
	search.Assessment
	embedding.Outcome
}

// FindSkills returns a page of the skills that apply to request.Files, followed by those that match request.Query and are not
// restricted to other files. If both fields are empty, all model-invocable skills match. view may be partial.
// If embeddings are configured, a skill also matches by meaning.
func FindSkills(ctx context.Context, view *engine.View, request Request, call ops.Call) (Page, error) {
	return findSkills(ctx, view, request, call, true)
}

// FindSkillsByWords is like [FindSkills], but never uses embeddings, so its order agrees with a [Ranker].
func FindSkillsByWords(ctx context.Context, view *engine.View, request Request) (Page, error) {
	return findSkills(ctx, view, request, ops.Call{}, false)
}

func findSkills(ctx context.Context, view *engine.View, request Request, call ops.Call, usesEmbeddings bool) (Page, error) {
	start, err := strconv.Atoi(cmp.Or(request.Cursor, "0"))
	isTooLong := func(path string) bool { return len(path) > safefs.MaxPathLength }
	switch {
	case request.Limit < 0:
		return Page{}, fmt.Errorf("limit must be from 1 to %d", maxLimit)
	case len(request.Files) > maxPaths || slices.ContainsFunc(request.Files, isTooLong):
		return Page{}, fmt.Errorf("files accepts at most %d paths of %d bytes", maxPaths, safefs.MaxPathLength)
	case err != nil || start < 0 || start > maxCursor:
		return Page{}, newCursorError(request.Cursor)
	}
	err = call.WaitUntil(ctx, view.ScanDone(), view.DescribeProgress)
	if err != nil {
		return Page{}, err
	}
	view = view.WaitForScan()
	entries := view.ModelSkills
	if len(request.Files) > 0 {
		view, entries = view.FindSkillsForPaths(request.Files)
	}
	page := Page{Start: start, MatchCount: len(entries), InstalledCount: len(view.ModelSkills)}
	end := start + min(cmp.Or(request.Limit, defaultLimit), maxLimit)
	if query := strings.TrimSpace(request.Query); query == "" {
		for _, entry := range entries[min(start, len(entries)):min(end, len(entries))] {
			page.Hits = append(page.Hits, Hit{Entry: entry})
		}
	} else {
		index, err := waitForIndex(ctx, view, call)
		if err != nil {
			return Page{}, err
		}
		scores := index.ScoreQuery(query)
		defer scores.Release()
		if usesEmbeddings {
			page.Outcome = call.FuseScores(ctx, view.GetEmbeddings(), view.GetEmbeddingCorpus(), query, scores)
		}
		boostNames(view, scores, query)
		if len(request.Files) > 0 {
			promoteConditionalSkills(view, scores, entries)
		}
		var topHits []search.Hit
		topHits, page.MatchCount = scores.SelectTopHits(max(end, search.AssessedHitCount))
		page.Hits = convertHits(view, topHits[min(start, len(topHits)):min(end, len(topHits))])
		page.Assessment = scores.AssessHits(query, topHits)
	}
	if start > page.MatchCount {
		return Page{}, newCursorError(request.Cursor)
	}
	return page, nil
}

func newCursorError(cursor string) error {
	return fmt.Errorf("the cursor %s is not from this search; omit it to start from the beginning", text.Quote(cursor))
}

// waitForIndex returns the search index of view.ModelSkills, and reports progress to call while the index is built.
func waitForIndex(ctx context.Context, view *engine.View, call ops.Call) (*search.Index, error) {
	build := view.StartIndexing()
	err := call.WaitUntil(ctx, build.Done, view.DescribeProgress)
	if err != nil {
		return nil, err
	}
	return build.GetIndex()
}

// boostNames increases the scores of the elements of view.ModelSkills whose names match query.
func boostNames(view *engine.View, scores *search.Scores, query string) {
	scores.BoostNameMatches(view.GetNameIndex(), query)
	// load_skill accepts a title or a directory name, so a unique match on either is ranked first.
	if matches := view.FindMatches(query); len(matches) == 1 && !matches[0].UserOnly && !matches[0].Decision.NameOnly {
		scores.PromoteDocument(slices.Index(view.ModelSkills, matches[0]))
	}
}

// promoteConditionalSkills ranks the skills in applicable first, and excludes all other conditional skills.
func promoteConditionalSkills(view *engine.View, scores *search.Scores, applicable []*catalog.Entry) {
	isApplicable := make(map[*catalog.Entry]bool, len(applicable))
	for _, entry := range applicable {
		isApplicable[entry] = true
	}
	for i, entry := range view.ModelSkills {
		if isApplicable[entry] {
			scores.PromoteDocument(i)
		} else if skillindex.IsConditional(entry) {
			scores.ByDocument[i] = 0
		}
	}
}

// convertHits returns the skill in view for each of topHits.
func convertHits(view *engine.View, topHits []search.Hit) (hits []Hit) {
	for _, topHit := range topHits {
		hit := Hit{Entry: view.ModelSkills[topHit.DocumentIndex], DuplicateCount: len(topHit.Duplicates)}
		for _, i := range topHit.Duplicates[:min(len(topHit.Duplicates), maxDuplicateNames)] {
			hit.DuplicateNames = append(hit.DuplicateNames, view.ModelSkills[i].Name)
		}
		hits = append(hits, hit)
	}
	return hits
}
