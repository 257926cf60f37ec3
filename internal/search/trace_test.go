package search

import (
	"fmt"
	"slices"
	"testing"

	"skillmcp/internal/cache"
	"skillmcp/internal/platformtest"
)

func TestTracedAndPreloadedScoresEqualOrdinaryScores(t *testing.T) {
	store := &Store{Cache: cache.Open(platformtest.CreateCacheDir(t))}
	index := store.BuildIndex(buildMixedCorpus(minCachedDocuments, mixedDescriptions...))
	expected := index.ScoreQuery(mixedQuery).ByDocument
	index.PreloadSegments()
	if index.segments[0].preloaded.Load() == nil {
		t.Fatal("the segment was not preloaded")
	}
	if scores, _ := index.TraceQuery(mixedQuery); !slices.Equal(scores.ByDocument, expected) {
		t.Errorf("the scores are %v, expected %v", scores.ByDocument, expected)
	}
}

func TestPreloadedSegmentHasPostingsOfEveryTerm(t *testing.T) {
	var descriptions []string
	for i := range minCachedDocuments {
		descriptions = append(descriptions, fmt.Sprintf("a%d b%d c%d d%d", i, i/3, i/7, i%50))
	}
	index := (&Store{Cache: cache.Open(platformtest.CreateCacheDir(t))}).BuildIndex(buildMixedCorpus(minCachedDocuments, descriptions...))
	scoreQueries := func() (scores []float32) {
		for _, description := range descriptions {
			scores = append(scores, index.ScoreQuery(description+" missing").ByDocument...)
		}
		return scores
	}
	expected := scoreQueries()
	index.PreloadSegments()
	if preloaded := index.segments[0].preloaded.Load(); preloaded == nil || len(preloaded.slots) <= slotsPerBucket {
		t.Fatal("no segment with several buckets was preloaded")
	}
	if !slices.Equal(scoreQueries(), expected) {
		t.Error("preloading changed the scores")
	}
}

func TestCorruptSegmentIsNotPreloaded(t *testing.T) {
	index := (&Store{Cache: cache.Open(platformtest.CreateCacheDir(t))}).BuildIndex(buildMixedCorpus(minCachedDocuments, mixedDescriptions...))
	index.segments[0].buckets[8] ^= 1 // the checksum of the first bucket
	index.PreloadSegments()
	if index.segments[0].preloaded.Load() != nil {
		t.Error("a segment with an invalid checksum was preloaded")
	}
}
