package script

import (
	"cmp"
	"regexp"
	"slices"

	"skillmcp/internal/text"
)

// lazyPattern is a regular expression that is compiled on first use.
type lazyPattern func() *regexp.Regexp

func newLazyPattern(expression string) lazyPattern { return text.NewLazyRegexp(expression) }

// MatchString reports whether input contains a match of p.
func (p lazyPattern) MatchString(input string) bool { return p().MatchString(input) }

// findCaptures returns the first non-empty capture group of each match of p in input.
// It returns at most maxSuggestionCount distinct values.
func (p lazyPattern) findCaptures(input string) (captures []string) {
	for _, match := range p().FindAllStringSubmatch(input, -1) {
		capture := cmp.Or(match[1:]...)
		if capture != "" && len(captures) < maxSuggestionCount && !slices.Contains(captures, capture) {
			captures = append(captures, capture)
		}
	}
	return captures
}
