package entry

import (
	"fmt"
	"slices"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/discovery"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/policy"
	"skillmcp/internal/text"
)

// ResolveNameConflicts assigns a unique name to each distinct skill in originals, which all have the same GroupKey,
// and applies rules. It returns one entry for each of originals, served or not, by decreasing precedence.
// It reorders originals, but sets the names and decisions only in copies of the entries.
func ResolveNameConflicts(originals []*Entry, rules *policy.Policy) (group []*Entry) {
	if len(originals) == 1 && rules.IsEmpty() {
		if e := originals[0]; !e.IsDelegatedToClient() && e.Omission == nil && findPathRule(e, rules) == nil {
			return originals
		}
	}
	slices.SortFunc(originals, comparePrecedence)
	copiedSkills := findCopiedSkills(originals)
	duplicateSets := groupDuplicates(originals)
	names := nameRegistry{preferred: map[string]bool{}, assigned: map[string]*Entry{}}
	for _, duplicates := range duplicateSets {
		names.preferred[text.NormalizeName(duplicates[0].GetPreferredName())] = true
	}
	isAnyServed := false
	for _, duplicates := range duplicateSets {
		e := new(*slices.MinFunc(duplicates, compareDuplicates))
		clientRule := findClientRule(duplicates, rules)
		copied := copiedSkills[e.Original]
		switch {
		case e.Omission != nil:
			e.Outcome = new(e.Omission.NewDiagnostic(e.GetPreferredName(), e.Path))
		case copied != nil:
			e.setOutcome(diagnostic.Duplicate, "the skill is another client's copy of "+copied.Path)
		case e.IsDelegatedToClient():
			e.setOutcome(diagnostic.Excluded, e.LoadingClient+" loads it by itself")
		case clientRule.Access != policy.Deny:
			// A skill that is disabled in a client's settings does not reserve its name, so that the name
			// remains available to another skill.
			names.assignUniqueName(e)
		}
		e.applyRules(duplicates, clientRule, rules)
		e.IsSecondary = isAnyServed
		isAnyServed = isAnyServed || e.IsServed()
		group = append(group, e)
		for _, duplicate := range duplicates {
			if duplicate != e.Original {
				group = append(group, newDuplicate(duplicate, e))
			}
		}
	}
	return group
}

// nameRegistry tracks the normalized names in one group of entries.
type nameRegistry struct {
	preferred map[string]bool
	assigned  map[string]*Entry
}

// assignUniqueName registers e.Name in r. If that name is already assigned, it first changes e.Name to a qualified name.
func (r nameRegistry) assignUniqueName(e *Entry) {
	if existing := r.assigned[text.NormalizeName(e.Name)]; existing != nil {
		shortName, hashedName := e.FormatQualifiedNames()
		e.Name = shortName
		if key := text.NormalizeName(shortName); r.assigned[key] != nil || r.preferred[key] {
			e.Name = hashedName
		}
		e.setOutcome(diagnostic.Shadowed, fmt.Sprintf("%s has the name %s, so this skill is served as %s", existing.Path, existing.Name, e.Name))
	}
	r.assigned[text.NormalizeName(e.Name)] = e
}

// newDuplicate returns a copy of original that is marked as a duplicate of primary.
func newDuplicate(original, primary *Entry) *Entry {
	duplicate := new(*original)
	duplicate.DuplicateOf = primary
	duplicate.Decision = primary.Decision
	duplicate.UserOnly = primary.UserOnly
	if duplicate.Omission != nil {
		duplicate.Outcome = new(duplicate.Omission.NewDiagnostic(duplicate.GetPreferredName(), duplicate.Path))
	} else {
		duplicate.setOutcome(diagnostic.Duplicate, "the skill's files are identical to those of "+primary.Path)
	}
	return duplicate
}

func (e *Entry) setOutcome(kind diagnostic.Kind, cause string) {
	e.Outcome = &diagnostic.Diagnostic{Kind: kind, Name: e.GetPreferredName(), Path: e.Path, Line: 1, Cause: cause}
}

// applyRules sets e.Decision to the strictest result of clientRule and rules. duplicates contains the entries that e represents.
func (e *Entry) applyRules(duplicates []*Entry, clientRule policy.Rule, rules *policy.Policy) {
	if !rules.IsEmpty() {
		decision := rules.EvaluateSkill(e.NewPolicySubject(duplicates))
		decision.UserOnly = decision.UserOnly || e.Decision.UserOnly
		decision.UserOnlyCause = e.Decision.UserOnlyCause
		e.Decision = decision
		e.UserOnly = e.UserOnly || decision.UserOnly
	}
	e.Decision.ApplyRule(clientRule)
	if rule := findPathRule(e, rules); rule != nil {
		e.Decision.Access = policy.Deny
		e.Decision.Location = rule.Source
	}
	if e.Decision.Access == policy.Deny {
		e.setOutcome(diagnostic.Denied, "the skill is not allowed by "+e.Decision.Location)
	}
}

// NewPolicySubject returns the policy subject for e, with the aliases of each entry in duplicates. duplicates
// must include e or e.Original.
func (e *Entry) NewPolicySubject(duplicates []*Entry) policy.Subject {
	subject := policy.Subject{Name: e.Name, IsUserOrProject: e.IsUserOrProjectSkill(), IsPlugin: e.Source.Origin == discovery.OriginPlugin}
	for _, duplicate := range duplicates {
		subject.Aliases = append(subject.Aliases, duplicate.ListAliases()...)
		subject.Aliases = append(subject.Aliases, omission.ListOriginalNames(duplicate.PathName)...)
		if duplicate.Omission != nil {
			subject.Aliases = append(subject.Aliases, duplicate.Omission.OriginalName)
		}
		subject.QualifiedNames = append(subject.QualifiedNames, duplicate.formatLocation()+":"+duplicate.GetPreferredName())
	}
	return subject
}

// findClientRule returns the strictest rule in rules.Clients that matches any of duplicates.
func findClientRule(duplicates []*Entry, rules *policy.Policy) (strictest policy.Rule) {
	for _, e := range duplicates {
		if rule := rules.Clients.Match(e.GetTitle(), e.Path, e.SymlinkPath); rule.Access > strictest.Access {
			strictest = rule
		}
	}
	return strictest
}

// findPathRule returns the rule in rules.Paths that denies the Markdown file of e, or nil.
func findPathRule(e *Entry, rules *policy.Policy) *policy.PathRule {
	if e.IsBundled() {
		return nil
	}
	if rule := rules.Paths.Match(e.Path, false); rule != nil || e.SymlinkPath == "" {
		return rule
	}
	return rules.Paths.Match(e.SymlinkPath, false)
}
