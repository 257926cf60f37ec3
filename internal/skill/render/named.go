package render

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// assignmentTemplate matches shell or PHP code that assigns to a variable. NAME is replaced with the variable names.
const assignmentTemplate = `(?m)\b(for|read( -\w+)*|as) \$?(NAME)\b( in\b|[;)]|$)|(^|[\s;(])((NAME)=|\$(NAME) *=[^=])`

// filterNamedPlaceholders removes from r.tokens each $name that is a variable in example code.
// A token in code is such a variable if no argument was passed for it, or if its region assigns to any of r.ArgumentNames.
func (r *renderer) filterNamedPlaceholders() {
	if len(r.ArgumentNames) == 0 {
		return
	}
	names := make([]string, len(r.ArgumentNames))
	for i, name := range r.ArgumentNames {
		names[i] = regexp.QuoteMeta(name)
	}
	// The regular expression is compiled lazily, because most bodies contain no $name in code.
	getAssignmentPattern := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(assignmentTemplate, "NAME", strings.Join(names, "|")))
	})
	hasAssignment := map[region]bool{}
	r.tokens = slices.DeleteFunc(r.tokens, func(t token) bool {
		region := r.regions.findRegion(t.start)
		if t.kind != named || region.kind != codeBlock && region.kind != codeSpan {
			return false
		}
		if _, isCached := hasAssignment[region]; !isCached {
			hasAssignment[region] = getAssignmentPattern().Match(r.body[region.start:region.end])
		}
		return hasAssignment[region] || !t.isEscaped && t.position >= len(r.Args.Words)
	})
}
