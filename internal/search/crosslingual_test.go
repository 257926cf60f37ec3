package search

import (
	"fmt"
	"slices"
	"testing"
)

// buildMixedCorpus returns a corpus of count documents: one for each of descriptions, and then generated English
// documents.
func buildMixedCorpus(count int, descriptions ...string) Corpus {
	corpus := Corpus{ReadDocument: func(i int, _ *[]byte) Document {
		if i < len(descriptions) {
			return Document{Description: descriptions[i], SkipSimHash: true}
		}
		return Document{Description: fmt.Sprintf("Write a report on topic%d", i), SkipSimHash: true}
	}}
	for i := range count {
		corpus.Keys = append(corpus.Keys, uint64(i+1))
	}
	return corpus
}

var mixedDescriptions = []string{
	"Compare screenshots to find a visual regression",
	"変更した設定を確認して、前後の文章が崩れていないか見る",
	"会議の文字起こしから議事録を作成する",
	"Schedule a meeting with several people in a shared calendar",
	"Docker イメージを軽量化する",
	"Docker コンテナの脆弱性を検査する",
}

const mixedQuery = "変更前と変更後のスクリーンショットを比べて、見た目が崩れていないか確認して compare screenshots visual regression"

func TestMixedQueryRanksTheRelevantDocumentFirstInEitherLanguage(t *testing.T) {
	for _, count := range []int{20, 1000} {
		index := new(Store).BuildIndex(buildMixedCorpus(count, mixedDescriptions...))
		for query, expected := range map[string]int{
			mixedQuery: 0,
			"meeting minutes transcript 会議の文字起こしから議事録を作って": 2,
			"Dockerの脆弱性": 5,
		} {
			hits, _ := index.ScoreQuery(query).SelectTopHits(1)
			if hits[0].DocumentIndex != expected {
				t.Errorf("of %d documents, %q finds document %d, expected %d", count, query, hits[0].DocumentIndex, expected)
			}
		}
	}
}

func TestMixedQueryScoresDoNotDependOnSegments(t *testing.T) {
	var store Store
	var incremental *Index
	for _, count := range []int{1, 3, 500, 900} {
		incremental = store.BuildIndex(buildMixedCorpus(count, mixedDescriptions...))
	}
	fresh := new(Store).BuildIndex(buildMixedCorpus(900, mixedDescriptions...))
	if len(incremental.segments) == len(fresh.segments) {
		t.Fatalf("both indexes have %d segments", len(fresh.segments))
	}
	if !slices.Equal(incremental.ScoreQuery(mixedQuery).ByDocument, fresh.ScoreQuery(mixedQuery).ByDocument) {
		t.Error("the scores of the incremental index differ from those of a fresh index")
	}
}

func BenchmarkMixedQuery(b *testing.B) {
	index := new(Store).BuildIndex(buildMixedCorpus(160_000, mixedDescriptions...))
	for b.Loop() {
		scores := index.ScoreQuery(mixedQuery + " report")
		scores.SelectTopHits(20)
		scores.Release()
	}
}
