package catalog

import (
	"path/filepath"
	"slices"

	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/policy"
)

// DirSet is a set of resolved directory paths. Its keys are results of [layout.NormalizePath].
type DirSet map[string]bool

// Contains reports whether the resolved path dir is in the set.
func (d DirSet) Contains(dir string) bool { return len(d) > 0 && d[layout.NormalizePath(dir)] }

// ListDeniedDirs returns the directories of the plugins and sources in which every skill is denied.
func (s *Snapshot) ListDeniedDirs() DirSet {
	denied := DirSet{}
	for _, group := range s.groups.iterateItems() {
		for _, e := range group {
			if e.Decision.Access != policy.Deny {
				continue
			}
			if e.Plugin != nil {
				denied[layout.NormalizePath(e.Plugin.ResolvedRoot)] = true
			}
			for _, root := range e.ListScopeRoots() {
				denied[layout.NormalizePath(root)] = true
			}
		}
	}
	// A skill that does not parse is treated as denied.
	for _, diagnostics := range s.diagnostics.iterateItems() {
		for _, d := range diagnostics {
			if d.Kind != Skipped || !layout.IsMarkdown(d.Path) {
				continue
			}
			if dir := findPluginDir(d.Path); s.isInSource(dir) {
				denied[layout.NormalizePath(dir)] = true
			}
		}
	}
	// Remove each directory that contains a path of a served skill.
	for _, e := range s.Entries {
		if len(denied) == 0 {
			break
		}
		for _, path := range append([]string{e.Path, e.Dir}, e.ListScopeRoots()...) {
			for ; path != filepath.Dir(path); path = filepath.Dir(path) {
				delete(denied, layout.NormalizePath(path))
			}
		}
	}
	return denied
}

// MatchesRule reports whether rule, whose Access must be Ask or Deny, matches any served skill.
func (s *Snapshot) MatchesRule(rule policy.Rule) bool {
	singleRulePolicy := policy.Policy{Layers: []policy.Layer{{Rules: []policy.Rule{rule}}}}
	return slices.ContainsFunc(s.Entries, func(e *Entry) bool {
		return singleRulePolicy.EvaluateSkill(e.NewPolicySubject([]*Entry{e})).Access != policy.Allow
	})
}
