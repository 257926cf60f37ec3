package policy

import (
	"strings"

	"skillmcp/internal/text"
)

// Pattern matches normalized skill names. A * matches any sequence of characters.
type Pattern string

// ParsePattern parses s as a name, or as a prefix in any of Claude Code's forms: "x:*", "x *" or "x*".
func ParsePattern(s string) Pattern {
	s = text.NormalizeName(s)
	if prefix, ok := strings.CutSuffix(s, " *"); ok {
		return Pattern(prefix + ":*")
	}
	return Pattern(s)
}

// ParseSkillRule returns the pattern of rule, a Claude Code permission rule, and reports whether rule applies to skills. Any skill
// arguments in rule are ignored.
func ParseSkillRule(rule string) (Pattern, bool) {
	tool, specifier, _ := strings.Cut(strings.TrimSpace(rule), "(")
	if tool != "Skill" && tool != "*" {
		return "", false
	}
	fields := strings.Fields(strings.TrimSuffix(specifier, ")"))
	switch {
	case len(fields) == 0:
		return "*", true
	case len(fields) == 2 && fields[1] == "*":
		return ParsePattern(fields[0] + "*"), true
	}
	return ParsePattern(fields[0]), true
}

// MatchesNameStrictly reports whether p matches name, which must be normalized. It is used for allow rules and pins. A prefix must end
// at a word boundary, so "kit:*" matches "kit-lint" but not "kitchen".
func (p Pattern) MatchesNameStrictly(name string) bool {
	prefix, isPrefix := strings.CutSuffix(string(p), ":*")
	if !isPrefix {
		return p.matchesName(name)
	}
	rest, hasPrefix := strings.CutPrefix(name, prefix)
	return hasPrefix && (rest == "" || strings.ContainsAny(rest[:1], ":-_."))
}

// matchesName reports whether p matches name, which must be normalized. It is used for ask and deny rules. As in Claude Code, the
// colon of a final ":*" is not part of the prefix, so "kit:*" matches "kitchen".
func (p Pattern) matchesName(name string) bool {
	if prefix, isPrefix := strings.CutSuffix(string(p), ":*"); isPrefix {
		p = Pattern(prefix + "*")
	}
	return text.MatchWildcard(string(p), name)
}

// isQualified reports whether p contains a colon other than that of a final ":*".
func (p Pattern) isQualified() bool {
	return strings.Contains(strings.TrimSuffix(string(p), ":*"), ":")
}
