package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/policy"
	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

// Invoker identifies the origin of a skill request.
type Invoker int

// The values of [Invoker].
const (
	Model  Invoker = iota // a tool call
	User                  // a prompt request
	Author                // the command line or the authoring page
)

const (
	// MaxHints is the maximum number of names or diagnostics listed in a message.
	MaxHints            = 5
	maxDiagnosticLength = 700
)

// FindSkill returns the skill that name resolves to, and the view that subsequent steps of the request must use.
// The returned view can be newer than v if v is partial, lacks the skill, or contains a stale path for it.
// The view is valid even if the error is non-nil.
func (v *View) FindSkill(name string, invoker Invoker) (*View, *catalog.Entry, error) {
	if partialView, entry := v.findSkillInPartialView(name); entry != nil {
		return partialView, entry, nil
	}
	v = v.WaitForScan()
	matches := v.FindMatches(name)
	switch {
	case len(matches) == 0:
		v = v.Refresh(nil)
		if len(v.FindMatches(name)) == 0 {
			v = v.DiscoverNestedSkills()
		}
	case matches[0].HasMoved():
		v = v.Refresh(matches[0])
	}
	entry, err := v.ResolveName(name, invoker)
	return v, entry, err
}

// ResolveName returns the skill that name resolves to in v, without reloading. The error suggests a next step for invoker.
func (v *View) ResolveName(name string, invoker Invoker) (*catalog.Entry, error) {
	if v.Err != nil {
		return nil, v.Err
	}
	matches := v.FindMatches(name)
	if invoker == Model && len(matches) > 1 {
		invocable := excludeEntries(matches, func(entry *catalog.Entry) bool { return entry.UserOnly })
		if len(invocable) == 0 {
			return matches[0], nil
		}
		matches = invocable
	}
	switch len(matches) {
	case 0:
		return nil, v.newNotFoundError(name, invoker)
	case 1:
		return matches[0], nil
	}
	examples := strings.Join(listNames(matches[:min(len(matches), MaxHints)]), ", ")
	return nil, fmt.Errorf("%s matches %d skills; use the full name of one, such as %s", text.Quote(name), len(matches), examples)
}

func (v *View) newNotFoundError(name string, invoker Invoker) error {
	if problems := v.ListNameProblems(name, invoker); problems != nil {
		return fmt.Errorf("the skill %s is not served; only the user can change that:\n%s", text.Quote(name), strings.Join(problems, "\n"))
	}
	message := "skill " + text.Quote(name) + " not found."
	if similar := v.buildNameIndex(invoker).FindSimilarNames(name, MaxHints); len(similar) > 0 {
		message += " Did you mean " + strings.Join(similar, ", ") + "?"
	}
	if lockErrors := v.ListLockErrors(); len(lockErrors) > 0 && !v.Settings.Mode.HidesHost {
		message += " It may be in a lock file that the user must fix or sync: " + text.Truncate(lockErrors[0].String(), maxDiagnosticLength) + "."
	}
	if invoker == Author {
		return errors.New(message + " Run skillmcp list to see all skills.")
	}
	return errors.New(message + " search_skills finds skills by what they do.")
}

// FindClosestName returns the name of a skill that name may be a misspelling of, or "".
func (v *View) FindClosestName(name string) string {
	return search.FindClosestName(name, v.ListSkillNames())
}

// ListSkillNames returns the names of all served skills.
func (v *View) ListSkillNames() []string { return listNames(v.Entries) }

// buildNameIndex returns the index of the names of the skills that invoker can invoke.
func (v *View) buildNameIndex(invoker Invoker) *search.NameIndex {
	switch invoker {
	case User:
		return search.NewNameIndex(listNames(v.UserSkills))
	case Author:
		return search.NewNameIndex(v.ListSkillNames())
	}
	return v.GetNameIndex()
}

// ListNameProblems returns diagnostics for the skill files that declare name but are not served under that name.
// On a shared server it returns nil, so that a denied skill is indistinguishable from a nonexistent skill.
func (v *View) ListNameProblems(name string, invoker Invoker) (problems []string) {
	if v.Settings.Mode.HidesHost {
		return nil
	}
	isServed := v.FindByName(name) != nil
	for _, diagnostic := range v.FindDiagnostics(name) {
		entry := v.FindByFile(diagnostic.Path)
		isRelevant := entry == nil || !isServed
		switch diagnostic.Kind {
		case catalog.Repaired, catalog.Duplicate, catalog.Ignored:
			isRelevant = false
		case catalog.Shadowed:
			isRelevant = entry == nil || invoker != Model || !entry.UserOnly
		}
		if !isRelevant {
			continue
		}
		if len(problems) == MaxHints {
			return append(problems, "skillmcp list shows more files with this name")
		}
		problems = append(problems, text.Truncate(diagnostic.String(), maxDiagnosticLength))
	}
	return problems
}

var errUserOnly = errors.New("only the user can start the skill")

// NewUserOnlyError returns the error for a model's request for the user-only skill called name. decision determines the reason.
func NewUserOnlyError(name string, decision policy.Decision) error {
	reason := "it sets disable-model-invocation"
	if decision.UserOnly {
		reason = cmp.Or(decision.UserOnlyCause, "skillOverrides restricts it")
	}
	return fmt.Errorf("%w %s, because %s; ask the user to run the prompt of that name", errUserOnly, name, reason)
}
