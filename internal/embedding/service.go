// Package embedding adds search by meaning to a search by words, with vectors from the user's embeddings endpoint.
// Start at [Service.FuseScores].
package embedding

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/config/embeddingconfig"
	"skillmcp/internal/embedding/endpoint"
	"skillmcp/internal/embedding/vectors"
)

// After a failure, no request is sent for minBackoff. Each further failure doubles that delay, up to maxBackoff.
const minBackoff, maxBackoff = 500 * time.Millisecond, 30 * time.Second

// Service embeds texts with one endpoint, and caches the vectors. It is safe for concurrent use.
type Service struct {
	Config embeddingconfig.Endpoint

	lifetime   context.Context
	client     *endpoint.Client
	cacheDir   string
	hidesHost  bool
	batchMu    sync.Mutex // is held during each indexing request, so that concurrent jobs do not embed a text twice
	runningJob atomic.Pointer[job]

	modelMu sync.Mutex
	model   *model // nil before the first response

	failureMu sync.Mutex // guards the fields below
	failure   error      // the error of the last request, or nil
	backoff   time.Duration
	retryTime time.Time
}

// model contains the state that is valid while the endpoint serves the same model.
type model struct {
	store           *vectors.Store
	rejectedKeys    sync.Map // the vectors.Key of each text for which the endpoint returns no vector
	languageSupport sync.Map // maps the name of a language to whether the model supports it
}

// NewService returns a service for endpointConfig, which does no work until it is used. Its requests end when lifetime is done.
func NewService(lifetime context.Context, endpointConfig embeddingconfig.Endpoint, startup *config.StartupConfig) *Service {
	return &Service{
		Config: endpointConfig, lifetime: lifetime, client: endpoint.NewClient(endpointConfig, startup.Env),
		cacheDir: startup.GetCacheDir(), hidesHost: startup.Mode.HidesHost,
	}
}

// requestVectors returns the vectors of [endpoint.ProbeText] and of each of texts; see [endpoint.Client.EmbedTexts].
// The first vector shows whether the endpoint still serves the same model.
// During the backoff after a failure, it returns that failure without a request.
func (s *Service) requestVectors(texts []string) ([][]float32, error) {
	if delay, err := s.getBackoff(); delay > 0 {
		return nil, err
	}
	values, err := s.client.EmbedTexts(s.lifetime, append([]string{endpoint.ProbeText}, texts...))
	if err == nil && values[0] == nil {
		err = &endpoint.Error{Cause: "rejected a short English text", Fix: "check model"}
	}
	s.recordResult(err)
	return values, err
}

// getBackoff returns the time until the next request is allowed, and the error of the last request.
func (s *Service) getBackoff() (time.Duration, error) {
	s.failureMu.Lock()
	defer s.failureMu.Unlock()
	return time.Until(s.retryTime), s.failure
}

// waitForBackoff blocks until a request is allowed, or the server stops. It polls, because a late response can end the backoff.
func (s *Service) waitForBackoff() error {
	for s.lifetime.Err() == nil {
		delay, _ := s.getBackoff()
		if delay <= 0 {
			break
		}
		time.Sleep(min(delay, minBackoff))
	}
	return s.lifetime.Err()
}

// recordResult starts or extends the backoff if err is an [endpoint.Error], and otherwise ends it.
func (s *Service) recordResult(err error) {
	s.failureMu.Lock()
	defer s.failureMu.Unlock()
	requestErr, isFailure := errors.AsType[*endpoint.Error](err)
	if isFailure && s.hidesHost && s.failure == nil && s.lifetime.Err() == nil { // Otherwise the result of a search has the detail.
		slog.Warn("embeddings request failed", "url", s.client.FormatURL(), "error", err)
	}
	s.failure = err
	if !isFailure {
		s.backoff = 0
		s.retryTime = time.Time{}
		return
	}
	s.backoff = min(max(2*s.backoff, minBackoff), maxBackoff)
	s.retryTime = time.Now().Add(max(s.backoff, requestErr.RetryAfter))
}

// selectModel returns the model whose vector of [endpoint.ProbeText] is probeValues, and loads its cache if it is not the current model.
func (s *Service) selectModel(probeValues []float32) *model {
	probe := vectors.Quantize(0, probeValues)
	s.modelMu.Lock()
	defer s.modelMu.Unlock()
	if s.model == nil || s.model.store.IsDamaged() || !s.model.store.MatchesModel(probe) {
		s.model = &model{store: vectors.Open(s.cacheDir, s.Config.URL+"\n"+s.Config.Model, probe)}
	}
	return s.model
}

// embedQueries returns the result of [Service.requestVectors], or an error after timeout. The request continues
// after a timeout, because an endpoint may be loading the model, and its success ends the backoff.
func (s *Service) embedQueries(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	var values [][]float32
	done := make(chan error, 1)
	go func() {
		var err error
		values, err = s.requestVectors(texts)
		done <- err
	}()
	select {
	case err := <-done:
		return values, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(timeout):
		err := &endpoint.Error{
			Cause: fmt.Sprintf("did not answer within %.0f s", timeout.Seconds()), Fix: "try again when it has loaded the model",
			IsTransient: true, RetryAfter: maxBackoff,
		}
		s.recordResult(err)
		return nil, err
	}
}

// DescribeProgress returns the progress of the most recently active indexing job, or "" if none is running. s may be nil.
func (s *Service) DescribeProgress() string {
	if s == nil {
		return ""
	}
	if job := s.runningJob.Load(); job != nil {
		return job.describeProgress()
	}
	return ""
}

// Diagnosis describes an endpoint that works.
type Diagnosis struct {
	Dimension int
	Latency   time.Duration
	// UnsupportedLanguages lists the tested languages whose queries are searched only by words.
	UnsupportedLanguages []string
}

// FormatURL returns the endpoint's URL without secrets.
func (s *Service) FormatURL() string { return s.client.FormatURL() }

// CheckEndpoint tests the endpoint with fixed texts.
func (s *Service) CheckEndpoint(ctx context.Context) (Diagnosis, error) {
	startTime := time.Now()
	values, err := s.embedQueries(ctx, nil, commandQueryTimeout)
	if err != nil {
		return Diagnosis{}, err
	}
	diagnosis := Diagnosis{Dimension: len(values[0]), Latency: time.Since(startTime)}
	for _, language := range languages {
		isSupported, err := s.testLanguage(ctx, language, commandQueryTimeout)
		if err != nil {
			return Diagnosis{}, err
		}
		if !isSupported {
			diagnosis.UnsupportedLanguages = append(diagnosis.UnsupportedLanguages, language.name)
		}
	}
	return diagnosis, nil
}
