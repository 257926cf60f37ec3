// Package policy decides whether a skill may be loaded. Start at [Policy.EvaluateSkill].
package policy

import (
	"slices"

	"skillmcp/internal/text"
)

// Access is the permission level of a skill. A greater value is stricter.
type Access uint8

// The access levels, from the least to the most strict.
const (
	Allow Access = iota
	Ask
	Deny
)

// Rule assigns an access level to the skills whose names match Pattern.
type Rule struct {
	Access   Access
	Pattern  Pattern
	Location string // the file that defines the rule, and the line if it is known
	// ExemptsPlugins is set for Claude Code's skillOverrides, which do not apply to the skills of plugins.
	ExemptsPlugins bool
}

// Layer contains the rules of one settings file. A layer cannot relax a rule of another layer.
type Layer struct {
	Rules   []Rule
	Default Rule // applies to a skill that no rule matches
	// HasOverridableDefault marks the user's layer, and OverridesDefault marks the layer of a trusted project.
	// The user's Default does not apply to a skill that a trusted project allows.
	HasOverridableDefault, OverridesDefault bool
}

// Policy contains the combined rules of the user, the project and the organization.
type Policy struct {
	Layers  []Layer
	Paths   PathRules // Claude Code's Read(...) rules
	Clients ClientRules
	Pinned  []Pattern
	// UserOnly and NameOnly do not apply to the skills of plugins.
	UserOnly, NameOnly []Pattern
	// PluginsOnly, if set, is the path of the file that denies all user and project skills.
	PluginsOnly string
	// NoShell and NoHooks apply to all skills except managed skills.
	NoShell, NoHooks bool
	// NoPreapproval disables allowed-tools in user and project skills.
	NoPreapproval bool
}

// Subject contains the skill properties against which rules are matched.
type Subject struct {
	Name string
	// Path is the path of the skill's Markdown file. If it is set, [Policy.Clients] is matched against Path and Name.
	Path string
	// Aliases are the other names by which the skill can be requested. A restriction matches any of them, but
	// an allow rule matches only Name, so that a different skill with the same alias does not inherit the permission.
	Aliases []string
	// QualifiedNames are the names that can be assigned to the skill if it is shadowed in a name conflict. Only
	// a qualified pattern matches them.
	QualifiedNames []string
	// IsUserOrProject is false for managed, bundled and plugin skills.
	IsUserOrProject bool
	IsPlugin        bool
}

// Decision is the result of evaluating the policy for one skill.
type Decision struct {
	Location                   string // the location of the rule that restricts the skill
	Access                     Access
	Pinned, UserOnly, NameOnly bool
	// UserOnlyCause, if set, is a message that identifies the file in the skill that sets UserOnly.
	UserOnlyCause string
}

// ApplyRule copies the Access and Location of rule to d if rule.Access is stricter than d.Access.
func (d *Decision) ApplyRule(rule Rule) {
	if rule.Access > d.Access {
		d.Access = rule.Access
		d.Location = rule.Location
	}
}

// IsEmpty reports whether p contains no rules for skill names, in which case [Policy.EvaluateSkill] always returns the zero Decision.
func (p *Policy) IsEmpty() bool {
	return len(p.Layers)+len(p.Clients)+len(p.Pinned)+len(p.UserOnly)+len(p.NameOnly) == 0 && p.PluginsOnly == ""
}

// MentionsName reports whether a pin or a rule of any layer matches name.
func (p *Policy) MentionsName(name string) bool {
	if len(p.Layers)+len(p.Pinned) == 0 {
		return false
	}
	name = text.NormalizeName(name)
	return p.isPinned(name) || slices.ContainsFunc(p.Layers, func(layer Layer) bool {
		return slices.ContainsFunc(layer.Rules, func(rule Rule) bool { return rule.Pattern.matchesName(name) })
	})
}

func (p *Policy) isPinned(normalizedName string) bool {
	return slices.ContainsFunc(p.Pinned, func(pattern Pattern) bool { return pattern.MatchesNameStrictly(normalizedName) })
}

// EvaluateSkill returns the decision for subject. Its access level is the strictest that any layer or client rule assigns.
func (p *Policy) EvaluateSkill(subject Subject) (decision Decision) {
	names := []string{text.NormalizeName(subject.Name)}
	for _, alias := range subject.Aliases {
		if alias != "" && alias != subject.Name {
			names = append(names, text.NormalizeName(alias))
		}
	}
	isAllowedByProject := slices.ContainsFunc(p.Layers, func(layer Layer) bool {
		return layer.OverridesDefault && slices.ContainsFunc(layer.Rules, func(rule Rule) bool {
			return rule.Access == Allow && rule.matchesSubject(&subject, names)
		})
	})
	for _, layer := range p.Layers {
		skipsDefault := layer.HasOverridableDefault && isAllowedByProject
		for _, rule := range layer.Rules {
			if rule.matchesSubject(&subject, names) {
				decision.ApplyRule(rule)
				// An ask rule that matches only an alias must not override a default of deny.
				skipsDefault = skipsDefault || rule.Pattern.MatchesNameStrictly(names[0])
			}
		}
		if !skipsDefault {
			decision.ApplyRule(layer.Default)
		}
	}
	decision.ApplyRule(p.Clients.Match(subject.Name, subject.Path))
	if subject.IsUserOrProject && p.PluginsOnly != "" {
		decision.ApplyRule(Rule{Access: Deny, Location: p.PluginsOnly})
	}
	matchesAnyName := func(pattern Pattern) bool { return slices.ContainsFunc(names, pattern.matchesName) }
	decision.Pinned = p.isPinned(names[0])
	decision.UserOnly = !subject.IsPlugin && slices.ContainsFunc(p.UserOnly, matchesAnyName)
	decision.NameOnly = !subject.IsPlugin && slices.ContainsFunc(p.NameOnly, matchesAnyName)
	return decision
}

// matchesSubject reports whether r applies to subject. names contains the normalized name of subject, followed by its aliases.
func (r Rule) matchesSubject(subject *Subject, names []string) bool {
	if r.ExemptsPlugins && subject.IsPlugin {
		return false
	}
	if r.Access == Allow {
		return r.Pattern.MatchesNameStrictly(names[0])
	}
	matchesQualifiedName := func(name string) bool { return r.Pattern.matchesName(text.NormalizeName(name)) }
	return slices.ContainsFunc(names, r.Pattern.matchesName) ||
		r.Pattern.isQualified() && slices.ContainsFunc(subject.QualifiedNames, matchesQualifiedName)
}
