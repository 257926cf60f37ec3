package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// buildTestIndex returns an index of documents and an index of their names.
func buildTestIndex(documents []Document) (*Index, *NameIndex) {
	corpus := Corpus{ReadDocument: func(i int, _ *[]byte) Document { return documents[i] }}
	var names []string
	for i, d := range documents {
		corpus.Keys = append(corpus.Keys, uint64(i+1))
		names = append(names, d.Name)
	}
	return new(Store).BuildIndex(corpus), NewNameIndex(names)
}

var rankingDocuments = []Document{
	{Name: "slides", Description: "Create presentations", Body: []byte("Export a PDF when the deck is finished.")},
	{Name: "forms", Description: "Fill in PDF forms"},
	{Name: "pdf", Description: "Merge and split documents"},
	{Name: "git-sync", Description: "Request a pull from upstream"},
	{Name: "reviewer", Description: "Check a pull request"},
	{Name: "minutes", Description: "会議のメモから議事録を作る"},
	{Name: "faq", Description: "How to do it"},
}

func TestRankingOrdersFixedCorpus(t *testing.T) {
	index, names := buildTestIndex(rankingDocuments)
	for _, test := range []struct{ feature, query, expected string }{
		{"name before description before body", "pdf", "pdf forms slides"},
		{"phrase", "pull request", "reviewer git-sync"},
		{"stemming", "merging", "pdf"},
		{"first word has more weight", "merge fill", "pdf forms"},
		{"first word has more weight", "fill merge", "forms pdf"},
		{"typo", "presnetations", "slides"},
		{"prefix", "upstr", "git-sync"},
		{"no typo correction in a long query", "presnetations one two three four five six", ""},
		{"bigrams", "議事録", "minutes"},
		{"stop words are ignored", "how to merge", "pdf"},
		{"only stop words", "how to", "faq"},
		{"no match", "zebra", ""},
	} {
		scores := index.ScoreQuery(test.query)
		scores.BoostNameMatches(names, test.query)
		hits, total := scores.SelectTopHits(10)
		var ranked []string
		for _, hit := range hits {
			ranked = append(ranked, rankingDocuments[hit.DocumentIndex].Name)
		}
		if actual := strings.Join(ranked, " "); actual != test.expected || total != len(hits) {
			t.Errorf("%+v: the ranking is %q, with a total of %d", test, actual, total)
		}
	}
}

func TestPromotedDocumentOutranksExactName(t *testing.T) {
	index, names := buildTestIndex(rankingDocuments)
	scores := index.ScoreQuery("pdf")
	scores.BoostNameMatches(names, "pdf")
	scores.PromoteDocument(6)
	if hits, total := scores.SelectTopHits(2); fmt.Sprint(hits, total) != "[{6 []} {2 []}] 4" {
		t.Errorf("the hits are %v of %d, expected documents 6 and 2 of 4", hits, total)
	}
}

func TestDuplicatesAreMergedIntoOneHit(t *testing.T) {
	var body []byte
	for i := range 2 * minSimHashTerms {
		body = fmt.Appendf(body, "word%d ", i)
	}
	for _, test := range []struct {
		name          string
		first, second Document
		expected      string
	}{
		{"same key", Document{DuplicateKey: 1}, Document{DuplicateKey: 1}, "[{0 [1]}] 1"},
		{"different keys", Document{DuplicateKey: 1}, Document{DuplicateKey: 2}, "[{0 []} {1 []}] 2"},
		{"too short for a SimHash", Document{}, Document{}, "[{0 []} {1 []}] 2"},
		{"similar bodies", Document{Body: body}, Document{Body: body[:len(body)-16]}, "[{0 [1]}] 1"},
		{"SimHash disabled", Document{Body: body}, Document{Body: body, SkipSimHash: true}, "[{0 []} {1 []}] 2"},
	} {
		test.first.Name, test.second.Name = "walrus", "walrus"
		index, _ := buildTestIndex([]Document{test.first, test.second})
		if actual := fmt.Sprint(index.ScoreQuery("walrus").SelectTopHits(10)); actual != test.expected {
			t.Errorf("%s: the hits and total are %s, expected %s", test.name, actual, test.expected)
		}
	}
}

func TestIterationByScoreEqualsStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, documentCount := range []int{0, 100, 10_000} {
		scores := &Scores{ByDocument: make([]float32, documentCount)}
		var expected []int
		for i := range scores.ByDocument {
			scores.ByDocument[i] = float32(random.IntN(50))
			if scores.ByDocument[i] > 0 {
				expected = append(expected, i)
			}
		}
		slices.SortStableFunc(expected, func(a, b int) int { return int(scores.ByDocument[b] - scores.ByDocument[a]) })
		if !slices.Equal(slices.Collect(scores.iterateByScore), expected) {
			t.Errorf("the order of %d documents differs from a stable sort", documentCount)
		}
	}
}
