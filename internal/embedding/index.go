package embedding

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"skillmcp/internal/embedding/endpoint"
	"skillmcp/internal/embedding/vectors"
	"skillmcp/internal/parallel"
)

const (
	// A batch starts at initialBatchSize texts, and then adapts to targetBatchTime. A local endpoint answers requests in order,
	// so a slow batch would delay queries.
	initialBatchSize, targetBatchTime = 4, time.Second
	// maxAttempts is the number of consecutive transient failures after which a job ends. The next search starts a new job.
	maxAttempts = 8
	// maxRetryDelay is the longest Retry-After for which a job waits. A command blocks until its job ends.
	maxRetryDelay = time.Minute
	keyChunkSize  = 4096
)

// errOutdated ends a job whose corpus or model has changed.
var errOutdated = errors.New("the files, the settings or the model changed during indexing; search again to resume it")

// Corpus is the list of documents that a search ranks.
type Corpus struct {
	// Index must always be used with the same documents.
	Index *Index
	// Name is a plural noun for the documents.
	Name string
	// Scope separates the cached vectors of callers, so that none can detect another's texts.
	Scope string
	Count int
	// GetText returns the text of document i, or "" if nothing of it may be sent. It is called concurrently.
	GetText func(i int) string
	// IsCurrent reports whether the documents, and the permission to send them, are unchanged.
	IsCurrent func() bool
}

// Index maps the documents of a corpus to their vectors. The zero value is ready to use. It is safe for concurrent use.
type Index struct {
	mu  sync.Mutex
	job *job // the latest job, or nil
}

// job finds or requests the vectors of one corpus with one model.
type job struct {
	Corpus
	service   *Service
	model     *model
	startTime time.Time
	done      chan struct{}
	err       error // is set before done is closed

	mu   sync.RWMutex  // guards the fields below, which only the job's goroutine writes
	rows []vectors.Row // by document
	// textCount is the number of documents with a text. Each has a vector, is pending, or was rejected by the endpoint.
	textCount, pendingCount, rejectedCount int
}

// pendingText is a document that needs a vector.
type pendingText struct {
	documentIndex int
	key           vectors.Key
}

// getRunningJob returns the job that is still embedding the current documents, or nil.
func (x *Index) getRunningJob() *job {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.job == nil || x.job.isDone() || !x.job.IsCurrent() {
		return nil
	}
	return x.job
}

// startJob returns the running or successful job for corpus and m. If neither is current, it starts a new job.
func (s *Service) startJob(corpus Corpus, m *model) *job {
	x := corpus.Index
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.job != nil && x.job.model == m && x.job.getError() == nil && x.job.IsCurrent() {
		return x.job
	}
	j := &job{Corpus: corpus, service: s, model: m, done: make(chan struct{}), rows: make([]vectors.Row, corpus.Count)}
	x.job = j
	pending := j.findCachedRows()
	j.startTime = time.Now()
	if len(pending) == 0 {
		close(j.done)
		return j
	}
	go func() {
		defer close(j.done)
		defer s.runningJob.CompareAndSwap(j, nil)
		j.err = j.embedPending(pending)
		slog.Debug("embedding ended", "progress", j.describeCounts(), "error", j.err)
	}()
	return j
}

func (j *job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// getError returns the error with which j ended, or nil.
func (j *job) getError() error {
	if j.isDone() {
		return j.err
	}
	return nil
}

// describeProgress returns the counts of j, and the cause of the failure that delays it. It omits the detail, which may have a host.
func (j *job) describeProgress() string {
	_, err := j.service.getBackoff()
	if requestErr, ok := errors.AsType[*endpoint.Error](err); ok {
		return j.describeCounts() + "; retrying, because the endpoint " + requestErr.Cause
	}
	return j.describeCounts()
}

func (j *job) describeCounts() string {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return fmt.Sprintf("embedding %s: %d of %d", j.Name, j.textCount-j.pendingCount, j.textCount)
}

// findCachedRows initializes j.rows and the counts, and returns the documents whose vectors are not cached.
func (j *job) findCachedRows() []pendingText {
	j.model.store.LoadNewRecords()
	var starts []int
	for start := 0; start < j.Count; start += keyChunkSize {
		starts = append(starts, start)
	}
	pending := slices.Concat(parallel.Map(starts, func(start int) (pending []pendingText) {
		textCount := 0
		for i := start; i < min(start+keyChunkSize, j.Count); i++ {
			j.rows[i] = vectors.NoRow
			if input := endpoint.PrepareInput(j.GetText(i)); input != "" {
				textCount++
				key := vectors.ComputeKey(j.Scope, input)
				j.rows[i] = j.model.store.FindRow(key)
				if j.rows[i] == vectors.NoRow {
					pending = append(pending, pendingText{i, key})
				}
			}
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		j.textCount += textCount
		return pending
	})...)
	j.pendingCount = len(pending)
	return pending
}

// embedPending obtains the vectors of pending. It retries a batch after a transient failure.
func (j *job) embedPending(pending []pendingText) error {
	// In a random order, processes that index one corpus at the same time share the work.
	rand.Shuffle(len(pending), func(a, b int) { pending[a], pending[b] = pending[b], pending[a] })
	batchSize, failureCount := initialBatchSize, 0
	for len(pending) > 0 {
		if err := j.service.waitForBackoff(); err != nil {
			return err
		}
		startTime := time.Now()
		doneCount, err := j.embedBatch(pending, batchSize)
		pending = pending[doneCount:]
		requestErr, _ := errors.AsType[*endpoint.Error](err)
		switch {
		case err == nil:
			failureCount = 0
			targetSize := time.Duration(batchSize) * targetBatchTime / max(1, time.Since(startTime))
			batchSize = max(1, min(int(targetSize), 2*batchSize, endpoint.MaxBatchSize-1)) // One input is the probe.
		case requestErr == nil || !requestErr.IsTransient || requestErr.RetryAfter > maxRetryDelay || failureCount == maxAttempts-1:
			return err
		default:
			failureCount++
		}
	}
	return nil
}

// embedBatch sends at most one batch of batchSize texts, and returns the number of leading elements of pending that are done.
func (j *job) embedBatch(pending []pendingText, batchSize int) (doneCount int, _ error) {
	s, store := j.service, j.model.store
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	if !j.IsCurrent() {
		return 0, errOutdated
	}
	s.runningJob.Store(j)
	store.LoadNewRecords()
	var keys []vectors.Key
	var inputs []string
	for ; doneCount < len(pending) && len(keys) < batchSize; doneCount++ {
		item := pending[doneCount]
		if _, isRejected := j.model.rejectedKeys.Load(item.key); !isRejected && store.FindRow(item.key) == vectors.NoRow && !slices.Contains(keys, item.key) {
			keys = append(keys, item.key)
			inputs = append(inputs, endpoint.PrepareInput(j.GetText(item.documentIndex)))
		}
	}
	if len(keys) > 0 {
		if err := j.storeVectors(keys, inputs); err != nil {
			return 0, err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pendingCount -= doneCount
	for _, item := range pending[:doneCount] {
		j.rows[item.documentIndex] = store.FindRow(item.key)
		if j.rows[item.documentIndex] == vectors.NoRow {
			j.rejectedCount++
		}
	}
	return doneCount, nil
}

// storeVectors requests the vector of each of inputs, and stores it under the corresponding element of keys.
func (j *job) storeVectors(keys []vectors.Key, inputs []string) error {
	values, err := j.service.requestVectors(inputs)
	if err != nil {
		return err
	}
	if j.service.selectModel(values[0]) != j.model {
		return errOutdated
	}
	var batch []vectors.Vector
	for i, key := range keys {
		if values[i+1] == nil {
			j.model.rejectedKeys.Store(key, true)
		} else {
			batch = append(batch, vectors.Quantize(key, values[i+1]))
		}
	}
	j.model.store.AddVectors(batch)
	return nil
}
