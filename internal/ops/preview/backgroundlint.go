package preview

import (
	"context"
	"sync"
	"time"

	"skillmcp/internal/cache"
	"skillmcp/internal/lint"
)

const maxCachedLintResults = 32

// BackgroundLinter lints skills without delaying a page, because lint reads every file of a skill and starts interpreters.
// It is safe for concurrent use.
type BackgroundLinter struct {
	lifetime context.Context
	linter   lint.Linter
	results  jobCache[lintKey, []lint.Finding]
	// lastFindings contains the findings that were last returned for each skill path.
	lastFindings cache.LRU[string, []lint.Finding]
	// lastKeys contains the key that was last requested for each skill path.
	lastKeys cache.LRU[string, lintKey]
	// jobMu lets one job run at a time, so that frequent edits leave a core for the page.
	jobMu sync.Mutex
}

type lintKey struct {
	name                 string
	viewID, filesVersion uint64
}

// NewBackgroundLinter returns a linter whose jobs end when lifetime is done. It calls notifyDone when pending findings are complete.
func NewBackgroundLinter(lifetime context.Context, notifyDone func()) *BackgroundLinter {
	return &BackgroundLinter{
		lifetime:     lifetime,
		results:      newJobCache[lintKey, []lint.Finding](maxCachedLintResults, notifyDone),
		lastFindings: cache.NewLRU[string, []lint.Finding](maxCachedLintResults),
		lastKeys:     cache.NewLRU[string, lintKey](maxCachedLintResults),
	}
}

// AwaitFindings returns the findings for s, which the caller must not modify. filesVersion must change when a file of s changes.
// If lint takes longer than timeout, isPending is true and the findings are the previous ones.
func (l *BackgroundLinter) AwaitFindings(ctx context.Context, s *Skill, filesVersion uint64, timeout time.Duration) (_ []lint.Finding, isPending bool) {
	key := lintKey{s.Name, s.view.ID, filesVersion}
	l.lastKeys.Add(s.Path, key)
	findings, isDone := l.results.awaitResult(ctx, key, timeout, func() []lint.Finding { return l.runJob(s, key) })
	if isDone {
		l.lastFindings.Add(s.Path, findings)
	} else {
		findings, _ = l.lastFindings.Get(s.Path)
	}
	return findings, !isDone
}

// runJob lints s. If another key has superseded key while the job waited, it returns the previous findings and does not cache them.
func (l *BackgroundLinter) runJob(s *Skill, key lintKey) []lint.Finding {
	l.jobMu.Lock()
	defer l.jobMu.Unlock()
	if lastKey, isKnown := l.lastKeys.Get(s.Path); isKnown && lastKey != key {
		l.results.jobs.Remove(key)
		findings, _ := l.lastFindings.Get(s.Path)
		return findings
	}
	return s.ListFindings(l.lifetime, &l.linter)
}
