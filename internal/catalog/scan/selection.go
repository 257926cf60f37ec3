package scan

import (
	"slices"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/omission"
)

// applySelection removes from r the skills that the source does not select, and their diagnostics. It marks as omitted the skills
// that a pin replaces, and the internal skills that the lock file omits.
func (s *Scanner) applySelection(r *Result) {
	if len(s.filter)+len(s.replaced)+len(s.omitted) == 0 {
		return
	}
	hadEntries := len(r.Entries) > 0
	hasServedEntry := false
	r.Entries = slices.DeleteFunc(r.Entries, func(e *entry.Entry) bool { return !s.isSelected(e) })
	for _, e := range r.Entries {
		switch name := e.GetPreferredName(); {
		case s.Source.Pin != nil:
			e.KeepName(s.Source.Pin.Skill)
		case e.Omission != nil:
		case s.replaced.HasName(name):
			e.Omission = &omission.Omission{Kind: diagnostic.Replaced, Cause: "the skill is served from the commit of its pin"}
			continue
		case e.IsInternal && s.omitted.HasName(name):
			e.Omission = &omission.Omission{
				Kind:  diagnostic.Internal,
				Cause: "the skill's metadata marks it as internal",
				Fix:   "to serve it, add its source with --skill " + name,
			}
			continue
		}
		hasServedEntry = true
	}
	if !hasServedEntry {
		r.Diagnostics = slices.DeleteFunc(r.Diagnostics, func(d diagnostic.Diagnostic) bool {
			return hadEntries || s.replaced.HasName(d.Name) || len(s.filter) > 0 && !s.filter.HasName(d.Name)
		})
	}
}

func (s *Scanner) isSelected(e *entry.Entry) bool {
	if s.Source.Pin != nil {
		return s.filter.HasName(e.GetPreferredName())
	}
	return len(s.filter) == 0 || s.filter.Matches(e)
}
