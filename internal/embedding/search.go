package embedding

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillmcp/internal/embedding/endpoint"
	"skillmcp/internal/embedding/vectors"
)

const (
	// QueryTimeout is the time that a tool call waits for the vector of its query.
	QueryTimeout = 3 * time.Second
	// commandQueryTimeout is that time for a command. It allows a local endpoint to load its model.
	commandQueryTimeout = 30 * time.Second
	// indexingTimeout is the time after the start of a job during which a tool call waits for it.
	indexingTimeout = 5 * time.Second
	// maxPendingPercent is the percentage of pending documents above which a search uses only words. The nearest of a few
	// embedded documents is usually unrelated.
	maxPendingPercent = 10
)

// Request is a search whose word scores are known.
type Request struct {
	Corpus
	Query string
	// Scores contains the word score of each document, or 0 if it does not match.
	Scores []float32
	// IsWeakMatch is true if no document matches the words closely.
	IsWeakMatch bool
	// WaitUntil blocks until done is closed or ctx is done, and reports the progress.
	WaitUntil func(ctx context.Context, done <-chan struct{}, describeProgress func() string) error
	// WaitsForAll disables indexingTimeout. It is set by a command, whose process would end the indexing.
	WaitsForAll bool
}

// Outcome describes how a search used embeddings. The zero value represents a search with embeddings off.
type Outcome struct {
	// IsHybrid is true if the scores include the similarity to the query.
	IsHybrid bool
	// Note says why some or all documents were searched only by words, or is "".
	Note string
}

// FuseScores adds the similarity of each document to request.Scores. If that is not possible, it leaves the scores unchanged, and
// returns the reason. It starts to embed the documents without a vector in the background.
func (s *Service) FuseScores(ctx context.Context, request Request) Outcome {
	if request.Count == 0 {
		return Outcome{}
	}
	outcome, err := s.fuseScores(ctx, request)
	if err == nil {
		return outcome
	}
	message := err.Error()
	if requestErr, ok := errors.AsType[*endpoint.Error](err); ok && s.hidesHost {
		message = (&endpoint.Error{Cause: requestErr.Cause}).Error() // The detail may have a host, or another caller's text.
	} else if ok {
		message += ". The user can run skillmcp doctor"
	}
	return Outcome{Note: "Searched by words only, not by meaning: " + message + "."}
}

func (s *Service) fuseScores(ctx context.Context, request Request) (Outcome, error) {
	queryTimeout := QueryTimeout
	if request.WaitsForAll {
		queryTimeout = commandQueryTimeout
	} else if j := request.Index.getRunningJob(); j != nil && time.Since(j.startTime) > indexingTimeout {
		if err := j.checkCoverage(); err != nil { // This saves a request, which would wait behind a batch.
			return Outcome{}, err
		}
	}
	query := endpoint.PrepareInput(request.Query)
	values, err := s.embedQueries(ctx, []string{query}, queryTimeout)
	if err != nil {
		return Outcome{}, err
	}
	if values[1] == nil {
		return Outcome{}, errors.New("the embeddings endpoint rejected the query")
	}
	m := s.selectModel(values[0])
	switch language, err := s.findUnsupportedLanguage(ctx, m, query, queryTimeout); {
	case err != nil:
		return Outcome{}, err
	case language != "":
		return Outcome{}, fmt.Errorf("the embedding model does not understand %s", language)
	}
	j := s.startJob(request.Corpus, m)
	if !request.WaitsForAll {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, j.startTime.Add(indexingTimeout))
		defer cancel()
	}
	_ = request.WaitUntil(ctx, j.done, j.describeProgress) // checkCoverage handles an incomplete index.
	if err := j.checkCoverage(); err != nil {
		return Outcome{}, err
	}
	j.mu.RLock()
	defer j.mu.RUnlock()
	similarities := computeSimilarities(m.store, j.rows, vectors.Quantize(0, values[1]), request.Scores)
	if m.store.IsDamaged() {
		return Outcome{}, errors.New("the cache of vectors was damaged, and the next search repairs it")
	}
	similarities.fuseInto(request.Scores, j.rows, request.IsWeakMatch)
	return Outcome{IsHybrid: true, Note: j.describeOmissions()}, nil
}

// checkCoverage returns an error if too many documents are pending for a search by meaning.
func (j *job) checkCoverage() error {
	progress := j.describeCounts()
	j.mu.RLock()
	defer j.mu.RUnlock()
	if 100*j.pendingCount <= maxPendingPercent*j.textCount {
		return nil
	}
	if err := j.getError(); err != nil {
		return err
	}
	if _, err := j.service.getBackoff(); err != nil {
		return fmt.Errorf("the server is still %s, and %w", progress, err)
	}
	return errors.New("the server is still " + progress + "; search again later")
}

// describeOmissions returns a sentence that counts the documents without a vector, or "". The caller must hold j.mu.
func (j *job) describeOmissions() string {
	var causes []string
	if j.pendingCount > 0 {
		causes = append(causes, fmt.Sprintf("%d not embedded yet", j.pendingCount))
	}
	if j.rejectedCount > 0 {
		causes = append(causes, fmt.Sprintf("%d rejected by the embeddings endpoint", j.rejectedCount))
	}
	if causes == nil {
		return ""
	}
	return fmt.Sprintf("Some of the %d %s were searched by words only: %s.", j.textCount, j.Name, strings.Join(causes, ", "))
}
