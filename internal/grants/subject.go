package grants

import (
	"maps"
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// subject identifies the skill whose grants a command selects. Its zero value stands for all commands.
type subject struct {
	name     string
	source   string           // if not empty, the only source that is selected
	entry    *catalog.Entry   // nil unless a skill is served under name
	settings *config.Settings // nil if entry is nil
}

// listNames returns the normalized names by which a grant can refer to s.
func (s subject) listNames() []string {
	if s.entry == nil {
		return []string{string(policy.ParsePattern(s.name))}
	}
	return []string{text.NormalizeName(s.entry.Name), text.NormalizeName(s.entry.Base)}
}

// isOwnName reports whether pattern is a name of s, and not a wildcard that also matches it.
func (s subject) isOwnName(pattern string) bool { return slices.Contains(s.listNames(), pattern) }

// matchesName reports whether grant names s, in any source.
func (s subject) matchesName(grant config.Grant) bool {
	if s.name == "" {
		return grant.Skills == nil
	}
	return slices.ContainsFunc(grant.Skills, func(pattern policy.Pattern) bool {
		return s.isOwnName(string(pattern)) || slices.ContainsFunc(s.listNames(), pattern.MatchesNameStrictly)
	})
}

// matchesGrant reports whether grant is for s. That includes a grant that is inactive now, but can apply to s later.
func (s subject) matchesGrant(grant config.Grant) bool {
	if !s.matchesName(grant) {
		return false
	}
	if s.entry == nil {
		return s.source == "" || s.source == grant.Source
	}
	return engine.MatchesGrant(s.settings, s.entry, grant) || safefs.IsWithinDir(grant.Source, s.entry.Path) || s.entry.Source.GrantNote != ""
}

// narrowEntry adds to e the changes that replace the rights of s in the entry at index with kept. If the entry also names other skills,
// they keep it, and s gets an entry of its own. It returns false and changes nothing if a wildcard in the entry matches s.
func (s subject) narrowEntry(f *userFile, e *edit, index int, kept fields) bool {
	others := f.parsed.ListGrants()[index]
	others.Skills = slices.DeleteFunc(slices.Clone(others.Skills), func(pattern policy.Pattern) bool { return s.isOwnName(string(pattern)) })
	isKept := kept.hasRights()
	switch {
	case len(others.Skills) == 0 && isKept:
		e.updates[index] = f.buildUpdate(index, kept)
	case len(others.Skills) == 0:
		e.updates[index] = nil
	case s.matchesName(others):
		return false
	default:
		e.updates[index] = f.buildUpdate(index, convertToFields(others))
		if isKept {
			e.additions = append(e.additions, f.buildUpdate(index, s.omitOtherSkills(kept)))
		}
	}
	return true
}

// omitOtherSkills returns grant with only those skills that are names of s.
func (s subject) omitOtherSkills(grant fields) fields {
	own := maps.Clone(grant)
	own[skillKey] = slices.DeleteFunc(slices.Clone(grant[skillKey]), func(pattern string) bool { return !s.isOwnName(pattern) })
	return own
}

// findWildcard returns the wildcard through which grant matches s, or "".
func (s subject) findWildcard(grant fields) string {
	for _, pattern := range grant[skillKey] {
		if !s.isOwnName(pattern) && s.matchesName(config.Grant{Skills: []policy.Pattern{policy.Pattern(pattern)}}) {
			return pattern
		}
	}
	return ""
}

// formatRevocation returns the command that removes selected, a part of a grant that matches s, from that grant.
func (s subject) formatRevocation(selected fields) string {
	summary := selected.summarize()
	summary.Commands = s.name == "" || !selected.hasRights()
	if wildcard := s.findWildcard(selected); wildcard != "" {
		return formatCommand(wildcard, "--revoke --source", text.QuoteCommandArg(summary.Source), summary.FormatFlags())
	}
	return formatCommand(s.name, "--revoke", summary.FormatFlags())
}
