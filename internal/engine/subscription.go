package engine

import (
	"crypto/sha256"
	"slices"
	"time"

	"skillmcp/internal/errclass"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/watch"
)

// MaxResourceSize is the maximum size in bytes of a skill's file served as a resource. It equals the Skills extension's limit for a skill.
const MaxResourceSize = 16 << 20

// subscription stores the last observed state of a subscribed resource. [Engine.mu] guards its fields.
type subscription struct {
	clientCount int
	path        string // empty if the URI does not resolve to an accessible path
	targets     []*watch.Target
	isStale     bool
	digest      [sha256.Size]byte
}

// Subscribe adds uri to [Change.UpdatedURIs] whenever its file is created, modified or deleted, until cancel is called.
// On a shared server, cancel is nil if uri does not resolve to a skill that is visible to v.Caller.
func (v *View) Subscribe(uri string) (cancel func()) {
	if v.Caller != nil {
		name, _, err := skilluri.Parse(uri)
		if err == nil {
			_, _, err = v.FindSkill(name, Model)
		}
		if err != nil {
			return nil
		}
	}
	e := v.engine
	unrestricted := e.GetView(nil) // all callers share one subscription
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.subscriptions[uri]
	if s == nil {
		s = &subscription{}
		e.subscriptions[uri] = s
		s.updateDigest(unrestricted, uri)
	}
	s.clientCount++
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		s.clientCount--
		if s.clientCount == 0 {
			delete(e.subscriptions, uri)
			s.replaceTargets(e.options.Watcher, nil)
		}
	}
}

func (s *subscription) replaceTargets(watcher *watch.Watcher, targets []*watch.Target) {
	watcher.ReplaceTargets(watch.ChangeHandlerFunc(func() { s.isStale = true }), s.targets, targets)
	watcher.CommitTargets()
	s.targets = targets
}

// updateDigest recomputes s.digest from the content at uri, and reports whether the digest changed.
// It reads the file only after a file event, or if uri resolves to a path other than s.path.
func (s *subscription) updateDigest(v *View, uri string) (hasChanged bool) {
	watcher := v.engine.options.Watcher
	path := ""
	name, pathInSkill, err := skilluri.Parse(uri)
	matches := v.FindMatches(name)
	if err == nil && len(matches) == 1 && !matches[0].IsBundled() {
		path = matches[0].ResolvePath(pathInSkill)
		if v.Rule.CheckResolvedPath(path) != nil {
			path = ""
		}
	}
	if path == s.path && !s.isStale {
		return false
	}
	var targets []*watch.Target
	var digest [sha256.Size]byte
	if path != "" {
		targets = append(targets, watch.NewPathTarget(path))
		data, err := v.GuardEntry(matches[0]).ReadFile(pathInSkill, MaxResourceSize)
		if errclass.IsTransient(err) { // s is unchanged, so the next reload reads the file again
			time.AfterFunc(minRetryDelay, watcher.SignalChange)
			return false
		}
		if err == nil {
			digest = sha256.Sum256(data)
		}
	}
	s.replaceTargets(watcher, targets)
	hasChanged = digest != s.digest
	s.path = path
	s.isStale = false
	s.digest = digest
	return hasChanged
}

// listUpdatedURIs returns the sorted subscribed URIs whose content in view has changed since the previous call.
func (e *Engine) listUpdatedURIs(view *View) (uris []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for uri, s := range e.subscriptions {
		if s.updateDigest(view, uri) {
			uris = append(uris, uri)
		}
	}
	slices.Sort(uris)
	return uris
}
