package skillsearch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/search"
	"skillmcp/internal/skill"
)

// MaxRank is the lowest rank that a [Ranker] determines. The cost of a rank is quadratic, because near duplicates are merged.
const MaxRank = 100

// Ranker determines the rank of one skill in the results of [FindSkillsByWords], and explains it. It is safe for concurrent use.
type Ranker struct {
	view          *engine.View
	index         *search.Index
	documentIndex int // the index of the skill in view.ModelSkills
	document      search.Document
}

// ScoredSkill is a skill with the explanation of its score for one query.
type ScoredSkill struct {
	Name string `json:"name"`
	search.Explanation
}

// Ranking is the result of one query for the skill of a [Ranker].
type Ranking struct {
	// Rank starts at 1. It is 0 if the skill does not match, or if its rank is over MaxRank.
	Rank  int         `json:"rank"`
	Skill ScoredSkill `json:"skill"`
	search.WordLocations
	// Winner is the name of the first result, or "" if no skill matches.
	Winner string `json:"winner"`
	// Rival is the first result other than the skill, or nil.
	Rival *ScoredSkill `json:"rival"`
	// ListedUnder is the name of a near duplicate that search lists instead of the skill, or "".
	// Rank is then the rank that the skill has without that duplicate.
	ListedUnder string `json:"listed_under,omitempty"`
	// IsWeakMatch is true if search_skills says that no skill matches closely.
	IsWeakMatch bool `json:"is_weak_match"`
}

// NewRanker returns a ranker for entry, which must be in view.ModelSkills. If draftDescription is not empty, the results are those
// that search has after draftDescription is saved as the description of entry. The view and the files remain unchanged.
// The set of skills also remains unchanged, although saving would make an identical copy of entry a separate skill.
func NewRanker(ctx context.Context, view *engine.View, entry *catalog.Entry, draftDescription string) (*Ranker, error) {
	documentIndex := slices.Index(view.ModelSkills, entry)
	if documentIndex < 0 {
		return nil, fmt.Errorf("the skill %s is not in the search index", entry.Name)
	}
	index, err := waitForIndex(ctx, view, ops.Call{})
	if err != nil {
		return nil, err
	}
	draft := *entry
	if draftDescription != "" {
		// The parser applies the normalization and the limits that apply to a saved description.
		parsed, err := skill.Parse([]byte("---\ndescription: " + strconv.Quote(draftDescription) + "\n---\n"))
		if err != nil || !parsed.HasDescription {
			return nil, errors.New("the draft description is blank or too long; write 1 to 1,024 characters")
		}
		draft.Description = parsed.Description
	}
	document, err := engine.ReadSearchDocument(&draft, new([]byte))
	if err != nil {
		return nil, err
	}
	if draftDescription != "" {
		index = index.ReplaceDocument(documentIndex, document)
	}
	return &Ranker{view: view, index: index, documentIndex: documentIndex, document: document}, nil
}

// PreloadIndex prepares r for many queries; see [search.Index.PreloadSegments].
func (r *Ranker) PreloadIndex() { r.index.PreloadSegments() }

// RankSkill returns the ranking of the skill for query.
func (r *Ranker) RankSkill(query string) Ranking {
	query = strings.TrimSpace(query)
	scores, trace := r.index.TraceQuery(query)
	defer scores.Release()
	boostNames(r.view, scores, query)
	hits, _ := scores.SelectTopHits(MaxRank)
	explainSkill := func(documentIndex int) ScoredSkill {
		return ScoredSkill{r.view.ModelSkills[documentIndex].Name, trace.ExplainScore(documentIndex)}
	}
	ranking := Ranking{
		Skill:         explainSkill(r.documentIndex),
		WordLocations: trace.LocateWords(r.documentIndex, r.document),
		IsWeakMatch:   scores.AssessHits(query, hits).IsWeakMatch,
	}
	if len(hits) > 0 {
		ranking.Winner = r.view.ModelSkills[hits[0].DocumentIndex].Name
	}
	isSkill := func(hit search.Hit) bool { return hit.DocumentIndex == r.documentIndex }
	ranking.Rank = 1 + slices.IndexFunc(hits, isSkill)
	if i := slices.IndexFunc(hits, func(hit search.Hit) bool { return slices.Contains(hit.Duplicates, r.documentIndex) }); i >= 0 {
		ranking.ListedUnder = r.view.ModelSkills[hits[i].DocumentIndex].Name
		// The duplicate is among the hits that score at least as high, so their count is the rank without the duplicate.
		for _, hit := range hits {
			if scores.ByDocument[hit.DocumentIndex] >= scores.ByDocument[r.documentIndex] {
				ranking.Rank++
			}
		}
	}
	if i := slices.IndexFunc(hits, func(hit search.Hit) bool { return !isSkill(hit) }); i >= 0 {
		ranking.Rival = new(explainSkill(hits[i].DocumentIndex))
	}
	return ranking
}
