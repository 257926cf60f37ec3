package embedding

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/config/embeddingconfig"
	"skillmcp/internal/embedding/embeddingtest"
	"skillmcp/internal/embedding/endpoint"
	"skillmcp/internal/embedding/vectors"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
)

// fixture is a service and a corpus in which only the document "automobile" is similar to the query "car". It is document 1.
type fixture struct {
	*testing.T
	server     *embeddingtest.Server
	model      embeddingtest.Model
	service    *Service
	request    Request
	isOutdated atomic.Bool
}

func newFixture(t *testing.T, documentCount int) *fixture {
	t.Parallel()
	f := &fixture{T: t, model: embeddingtest.Model{Dimension: 64, Synonyms: map[string]string{"automobile": "car", "自動車です": "car"}}}
	f.server = embeddingtest.NewServer(t, f.model)
	startup := &config.StartupConfig{Env: &environ.Env{CacheDir: platformtest.CreateCacheDir(t)}}
	f.service = NewService(t.Context(), embeddingconfig.Endpoint{URL: f.server.URL + "/v1/embeddings"}, startup)
	f.request = Request{Index: &Index{}, Name: "documents", Count: documentCount, Query: "car", WaitsForAll: true}
	f.request.IsCurrent = func() bool { return !f.isOutdated.Load() }
	f.request.GetText = func(i int) string {
		if i < 2 {
			return []string{"", "automobile"}[i]
		}
		return fmt.Sprint("word", i)
	}
	f.request.WaitUntil = func(ctx context.Context, done <-chan struct{}, _ func() string) error {
		select {
		case <-done:
		case <-ctx.Done():
		}
		return nil
	}
	return f
}

// assertSearch checks that a search has a note that contains expectedNote, and finds document 1 if and only if expectsHybrid is set.
func (f *fixture) assertSearch(expectsHybrid bool, expectedNote string) {
	f.Helper()
	scores := make([]float32, f.request.Count)
	f.request.Scores = scores
	outcome := f.service.FuseScores(f.Context(), f.request)
	bestIndex := slices.Index(scores, slices.Max(scores))
	if outcome.IsHybrid != expectsHybrid || (bestIndex == 1) != expectsHybrid || !strings.Contains(outcome.Note, expectedNote) ||
		expectedNote == "" && outcome.Note != "" {
		f.Fatalf("the outcome is %+v with document %d first; expected %v and %q", outcome, bestIndex, expectsHybrid, expectedNote)
	}
}

func (f *fixture) countSentDocuments() int {
	return len(slices.DeleteFunc(f.server.TakeInputs(), func(input string) bool { return input == endpoint.ProbeText || input == "car" }))
}

func TestSearchEmbedsEachTextOnceForEachModel(t *testing.T) {
	f := newFixture(t, 50)
	for i, expectedCount := range []int{49, 0, 49, 49, 0} {
		f.server.SetModel(embeddingtest.Model{Dimension: []int{64, 64, 64, 96, 64}[i], Seed: []uint64{0, 0, 1, 0, 0}[i], Synonyms: f.model.Synonyms})
		f.assertSearch(true, "")
		if count := f.countSentDocuments(); count != expectedCount {
			t.Errorf("search %d sent %d documents; expected %d", i, count, expectedCount)
		}
	}
}

func TestSearchFindsNearestDocumentAmongCandidates(t *testing.T) {
	newFixture(t, maxExactCount+100).assertSearch(true, "")
}

func TestIndexingRetriesAfterRequestedDelay(t *testing.T) {
	f := newFixture(t, 10)
	var requestCount atomic.Int32
	f.server.SetInterceptor(func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		isLimited := requestCount.Add(1) == 3
		if isLimited {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return isLimited
	})
	startTime := time.Now()
	f.assertSearch(true, "")
	if elapsed := time.Since(startTime); elapsed < time.Second {
		t.Errorf("indexing ended after %v, before the delay in Retry-After", elapsed)
	}
}

// limitBatches makes the endpoint answer each indexing request with status 429 and the header Retry-After.
func (f *fixture) limitBatches(retryAfter string) {
	f.server.SetInterceptor(func(w http.ResponseWriter, _ *http.Request, inputs []string) bool {
		isBatch := !slices.Contains(inputs, f.request.Query)
		if isBatch {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return isBatch
	})
}

func TestCommandDoesNotWaitForLongRetryAfter(t *testing.T) {
	f := newFixture(t, 10)
	f.limitBatches("3000")
	f.assertSearch(false, "status 429")
}

func TestOutdatedJobDoesNotBlockNewEndpoint(t *testing.T) {
	f := newFixture(t, 10)
	f.limitBatches("60")
	waitUntil := f.request.WaitUntil
	f.request.WaitUntil = func(_ context.Context, _ <-chan struct{}, describeProgress func() string) error {
		for !strings.HasSuffix(describeProgress(), "0 of 9; retrying, because the endpoint returned status 429") {
			time.Sleep(time.Millisecond)
		}
		return nil
	}
	f.assertSearch(false, "status 429")
	f.request.Index.job.startTime = time.Now().Add(-2 * indexingTimeout)
	f.isOutdated.Store(true)

	f.server.SetInterceptor(nil)
	f.service = NewService(t.Context(), f.service.Config, &config.StartupConfig{Env: &environ.Env{CacheDir: platformtest.CreateCacheDir(t)}})
	f.request.IsCurrent = func() bool { return true }
	f.request.WaitUntil = waitUntil
	f.request.WaitsForAll = false
	f.assertSearch(true, "")
}

func TestSearchFindsOnlyDocument(t *testing.T) {
	newFixture(t, 2).assertSearch(true, "") // Document 0 has no text.
}

func TestSearchRecoversAfterBackoff(t *testing.T) {
	f := newFixture(t, 10)
	f.server.SetInterceptor(func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	f.assertSearch(false, "status 503")
	f.server.SetInterceptor(nil)
	f.assertSearch(false, "status 503")
	f.service.retryTime = time.Now()
	f.assertSearch(true, "")
}

func TestSearchDoesNotWaitForSlowEndpoint(t *testing.T) {
	f := newFixture(t, 10)
	f.request.WaitsForAll = false
	f.server.SetInterceptor(func(_ http.ResponseWriter, r *http.Request, _ []string) bool {
		<-r.Context().Done()
		return true
	})
	f.assertSearch(false, "did not answer within 3 s")
	f.assertSearch(false, "did not answer within 3 s")
	if inputs := f.server.TakeInputs(); len(inputs) != 2 {
		t.Errorf("the endpoint received %q; expected one request", inputs)
	}
}

func TestSearchCountsRejectedDocuments(t *testing.T) {
	f := newFixture(t, 10)
	f.server.SetInterceptor(func(w http.ResponseWriter, _ *http.Request, inputs []string) bool {
		isRejected := slices.Contains(inputs, "word5")
		if isRejected {
			w.WriteHeader(http.StatusBadRequest)
		}
		return isRejected
	})
	f.assertSearch(true, "Some of the 9 documents were searched by words only: 1 rejected")
}

func TestIndexingStopsWhenCorpusIsOutdated(t *testing.T) {
	f := newFixture(t, 50)
	f.server.SetInterceptor(func(_ http.ResponseWriter, _ *http.Request, inputs []string) bool {
		f.isOutdated.Store(len(inputs) > 2)
		return false
	})
	f.assertSearch(false, "changed during indexing")
	if count := f.countSentDocuments(); count != initialBatchSize {
		t.Errorf("%d documents were sent; expected %d", count, initialBatchSize)
	}
}

func TestJapaneseQueryNeedsJapaneseModel(t *testing.T) {
	f := newFixture(t, 10)
	f.request.Query = "自動車です"
	f.assertSearch(false, "does not understand Japanese")
	f.model = embeddingtest.Model{Dimension: 64, Seed: 1, Synonyms: map[string]string{"automobile": "自動車です"}}
	for pair := range slices.Chunk(strings.Fields(languages[0].phrases), 2) {
		f.model.Synonyms[pair[0]] = pair[1]
	}
	f.server.SetModel(f.model)
	f.assertSearch(true, "")
}

func TestLanguagePairsShareNoCharacter(t *testing.T) {
	for _, language := range languages {
		for pair := range slices.Chunk(strings.Fields(language.phrases), 2) {
			if strings.ContainsAny(pair[0], pair[1]) {
				t.Errorf("the phrases %q share a character", pair)
			}
		}
	}
}

func TestSelectTopIndexes(t *testing.T) {
	if actual := selectTopIndexes([]float32{1, 0, 5, 2, 7, 3, 5, 9, 0}, 3); !slices.Equal(actual, []int{7, 4, 2}) {
		t.Errorf("the indexes are %v; expected 7, 4, 2", actual)
	}
}

func TestFusionLetsOnlyCloseWordMatchesLead(t *testing.T) {
	for isWeakMatch, expected := range map[bool][]int{false: {0, 1}, true: {1, 0}} {
		scores := make([]float32, 1000)
		scores[0] = 7
		similarities{{index: 1, score: 4}}.fuseInto(scores, make([]vectors.Row, len(scores)), isWeakMatch)
		if actual := selectTopIndexes(scores, 5); !slices.Equal(actual, expected) {
			t.Errorf("with isWeakMatch %v, the order is %v; expected %v", isWeakMatch, actual, expected)
		}
	}
}
