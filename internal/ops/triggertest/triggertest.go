// Package triggertest checks whether search finds a skill for the queries that should trigger it, and only for those.
// It serves skillmcp test and the authoring page. Start at [ReadSet] and [EvaluateCases].
package triggertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/skillsearch"
	"skillmcp/internal/parallel"
	"skillmcp/internal/search"
)

// Disclaimer states what the results measure. Every front end displays it.
const Disclaimer = "Trigger queries measure the ranking of search_skills, not a model's choice."

// DefaultTop is the lowest rank at which a query that should trigger a skill passes, unless [Options] sets another.
const DefaultTop = 3

// Case is a query with its expected outcome. Path and Line are zero for a query that is not from a file.
type Case struct {
	Query         string `json:"query"`
	ShouldTrigger bool   `json:"should_trigger"`
	Path          string `json:"path,omitempty"`
	Line          int    `json:"line,omitempty"`
}

// Result is the outcome of a case.
type Result struct {
	Case
	Passed bool `json:"passed"`
	// Reason is a phrase that justifies Passed, such as "rank 7, not in the top 3".
	Reason string `json:"reason"`
	skillsearch.Ranking
}

// Options changes how cases are evaluated. The zero value selects the defaults.
type Options struct {
	// DraftDescription, if not empty, replaces the description of the skill in memory.
	DraftDescription string
	// Top replaces DefaultTop.
	Top int
	// PreloadsIndex makes many queries faster, and keeps the search index in memory. It is for authors, and not for a server.
	PreloadsIndex bool
}

// EvaluateCases returns the result of each of cases for entry, which must be from view. view must not be partial.
// To try one query, pass one case. If entry is an identical copy of a served skill, that skill is evaluated.
func EvaluateCases(ctx context.Context, view *engine.View, entry *catalog.Entry, cases []Case, options Options) ([]Result, error) {
	entry = view.FindByName(cmp.Or(entry.DuplicateOf, entry).Name)
	if entry == nil {
		return nil, errors.New("the skill is not served; run skillmcp list to see why")
	}
	if entry.UserOnly {
		return parallel.Map(cases, func(c Case) Result { return evaluateUserOnlyCase(entry, c) }), nil
	}
	ranker, err := skillsearch.NewRanker(ctx, view, entry, options.DraftDescription)
	if err != nil {
		return nil, err
	}
	if options.PreloadsIndex {
		ranker.PreloadIndex()
	}
	results := parallel.Map(cases, func(c Case) Result {
		if ctx.Err() != nil {
			return Result{}
		}
		result := Result{Case: c, Ranking: ranker.RankSkill(c.Query)}
		// Another version of the skill, such as an installed one, does not count against the version under test.
		isHidden := result.ListedUnder != "" && view.FindByName(result.ListedUnder).GroupKey != entry.GroupKey
		if c.ShouldTrigger {
			result.Passed, result.Reason = evaluatePositiveCase(result.Ranking, isHidden, cmp.Or(options.Top, DefaultTop))
		} else {
			result.Passed, result.Reason = evaluateNegativeCase(result.Ranking, isHidden)
		}
		return result
	})
	return results, ctx.Err()
}

// evaluateUserOnlyCase returns the result of c for entry, which search never returns.
func evaluateUserOnlyCase(entry *catalog.Entry, c Case) Result {
	return Result{
		Case: c, Passed: !c.ShouldTrigger, Reason: "search omits the skill, because only the user can start it",
		Skill:       skillsearch.ScoredSkill{Name: entry.Name, Contributions: []search.Contribution{}},
		HeaderWords: []string{}, BodyWords: []string{}, MissingWords: []string{},
	}
}

// evaluatePositiveCase applies the rule for a query that should trigger the skill: it must be listed among the first top results.
// isHidden is true if search lists the skill only as similar to a skill with another name.
func evaluatePositiveCase(ranking skillsearch.Ranking, isHidden bool, top int) (passed bool, reason string) {
	switch {
	case isHidden || ranking.Rank == 0:
		return false, describeRank(ranking)
	case ranking.Rank > top:
		return false, fmt.Sprintf("%s, not in the top %d", describeRank(ranking), top)
	}
	return true, describeRank(ranking)
}

// evaluateNegativeCase applies the rule for a query that should not trigger the skill: it must not be the first result. Some skill is
// first for almost any query, so a first result passes if nothing in the text of search_skills suggests that it is relevant.
func evaluateNegativeCase(ranking skillsearch.Ranking, isHidden bool) (passed bool, reason string) {
	switch {
	case isHidden || ranking.Rank != 1:
		return true, describeRank(ranking)
	case ranking.IsWeakMatch:
		return true, "rank 1, but search says that no skill matches closely"
	case len(ranking.HeaderWords) == 0 && len(ranking.BodyWords) > 0 && ranking.Skill.NameBonus == 0:
		return true, "rank 1, but no word of the query is in the name or description"
	}
	return false, describeRank(ranking)
}

func describeRank(ranking skillsearch.Ranking) string {
	switch {
	case ranking.ListedUnder != "":
		return fmt.Sprintf("rank %d, listed only as similar to %s", ranking.Rank, ranking.ListedUnder)
	case ranking.Rank > 0:
		return fmt.Sprint("rank ", ranking.Rank)
	case ranking.Skill.Score > 0:
		return fmt.Sprint("rank over ", skillsearch.MaxRank)
	}
	return "no match"
}
