// Package docsearch implements search_documents. Start at [Searcher.SearchDocuments].
package docsearch

import (
	"context"
	"errors"
	"math"
	"strings"

	"skillmcp/internal/cache"
	"skillmcp/internal/embedding"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

const (
	maxPassages      = 8
	maxCachedIndexes = 4
	// These limits apply to a fragment match; see [search.Assessment]. The other passages are only cited.
	maxExcerpts, maxExcerptSize = 3, 150
)

// Request contains the arguments of search_documents.
type Request struct {
	Query    string `json:"query" description:"Keywords and synonyms that the passage may contain, in the documents' language, then the user's own words."`
	Skill    string `json:"skill,omitempty" description:"A skill whose files to search."`
	Dir      string `json:"dir_path,omitempty" description:"A directory or file to search, in the skill if one is given. Default: the skill, or the project."`
	Encoding string `json:"encoding,omitempty" description:"If not Unicode, such as shift_jis."`
}

// Searcher searches documents. It is safe for concurrent use.
type Searcher struct {
	reader *files.Reader
	// indexes is keyed by the collection's name. It is never written to disk, because documents may be private.
	indexes cache.LRU[string, *collectionIndex]
}

// New returns a searcher that reads files through reader.
func New(reader *files.Reader) *Searcher {
	return &Searcher{reader: reader, indexes: cache.NewLRU[string, *collectionIndex](maxCachedIndexes)}
}

// SearchDocuments returns the passages that best match request.Query. view may be partial.
func (s *Searcher) SearchDocuments(ctx context.Context, view *engine.View, request Request, call ops.Call) (_ ops.Result, err error) {
	defer func() { view.RecordRead(request.Skill, request.Dir, err) }()
	if strings.TrimSpace(request.Query) == "" {
		return ops.Result{}, errors.New("query is empty; give at least one word")
	}
	if _, _, err := text.SelectEncoding(nil, request.Encoding); err != nil {
		return ops.Result{}, err
	}
	if view.GetEmbeddings() != nil { // A partial view becomes outdated at the end of the scan, which would end the embedding.
		view = view.WaitForScan()
	}
	view, documents, err := listCollection(view, request)
	if err != nil {
		return ops.Result{}, err
	}
	documents.encoding = request.Encoding
	index := s.indexes.GetOrCreate(documents.name, func() *collectionIndex { return &collectionIndex{reader: s.reader} })

	// The index update continues after the call times out, so that the next call can reuse it. Canceling ctx stops the update.
	updateContext, cancelUpdate := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	var passages *passageIndex
	go func() {
		defer close(done)
		defer cancelUpdate()
		passages = index.updatePassages(updateContext, documents)
	}()
	err = call.WaitUntil(ctx, done, index.describeProgress)
	if ctx.Err() != nil {
		cancelUpdate()
	}
	if err != nil {
		return ops.Result{}, err
	}
	scores := passages.index.ScoreQuery(request.Query)
	defer scores.Release()
	outcome := call.FuseScores(ctx, view.GetEmbeddings(), index.getEmbeddingCorpus(documents, passages), request.Query, scores)
	return ops.Result{Text: formatMatches(documents, passages, request.Query, scores, outcome)}, nil
}

// formatMatches formats the top-ranked passages for query with their citations, and lists the files that were not searched.
func formatMatches(documents *collection, passages *passageIndex, query string, scores *search.Scores, outcome embedding.Outcome) string {
	hits, matchCount := scores.SelectTopHits(maxPassages)
	assessment := scores.AssessHits(query, hits)
	scope := text.FormatCount(len(documents.files), "file") + " of " + text.FormatPath(documents.name)
	heading := "Matching passages in " + scope + ". If none of these answers, search again with synonyms."
	switch {
	case len(documents.files) == 0:
		heading = text.FormatPath(documents.name) + " has no Markdown, text, PDF or Office files to search."
	case matchCount == 0:
		heading = "No passage matches in " + scope + ". Try other words, in the documents' language."
	case assessment.IsWeakMatch && outcome.IsHybrid:
		heading = "No passage matches the words closely in " + scope + ", so these include the nearest in meaning, which may be unrelated."
	case assessment.IsWeakMatch:
		heading = "No passage matches closely in " + scope + ". If none of these answers, search again with synonyms, in the documents' language."
	}
	if note := assessment.DescribeUnmatchedWords("passage"); note != "" && len(documents.files) > 0 {
		heading += "\n" + note
	}
	parts := []string{heading}
	var otherCitations []string
	for i, hit := range hits {
		switch {
		case !assessment.IsFragmentMatch || outcome.IsHybrid:
			parts = append(parts, passages.formatHit(hit, math.MaxInt))
		case i < maxExcerpts:
			parts = append(parts, passages.formatHit(hit, maxExcerptSize))
		default:
			otherCitations = append(otherCitations, "["+passages.passages[hit.DocumentIndex].formatCitation()+"]")
		}
	}
	if otherCitations != nil {
		parts = append(parts, "Next: "+strings.Join(otherCitations, " "))
	}
	if matchCount > len(hits) && !assessment.IsWeakMatch {
		parts = append(parts, "More passages match less well. To see them, use other words or a narrower dir_path.")
	}
	if outcome.Note != "" {
		parts = append(parts, outcome.Note)
	}
	parts = append(parts, documents.formatOmissions(passages.failures)...)
	return strings.Join(parts, "\n\n")
}
