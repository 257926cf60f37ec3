package ops

import (
	"context"

	"skillmcp/internal/embedding"
	"skillmcp/internal/search"
)

// FuseScores calls [embedding.Service.FuseScores] for the word scores of query, with the progress reports of c.
// Outside a tool call, it waits for all vectors. service is nil if embeddings are off.
func (c Call) FuseScores(
	ctx context.Context, service *embedding.Service, corpus embedding.Corpus, query string, scores *search.Scores,
) embedding.Outcome {
	if service == nil {
		return embedding.Outcome{}
	}
	hits, _ := scores.SelectTopHits(search.AssessedHitCount)
	return service.FuseScores(ctx, embedding.Request{
		Corpus: corpus, Query: query, Scores: scores.ByDocument, IsWeakMatch: scores.AssessHits(query, hits).IsWeakMatch,
		WaitUntil: c.WaitUntil, WaitsForAll: c.ReportProgress == nil,
	})
}
