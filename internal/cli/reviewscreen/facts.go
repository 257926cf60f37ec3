package reviewscreen

import (
	"fmt"
	"slices"

	"skillmcp/internal/review"
	"skillmcp/internal/store"
)

// addFacts appends the warnings and the other facts of c.
func (s *screen) addFacts(c store.Change) {
	outside, served := partition(c.Facts, func(f review.Fact) bool { return f.IsOutside })
	isWarning := func(f review.Fact) bool { return f.IsWarning }
	warnings, facts := partition(served, isWarning)
	outsideWarnings, outsideFacts := partition(outside, isWarning)
	rankWarning := func(f review.Fact) int { return (100 - f.Priority) / 25 }
	// Routine facts are quoted only in a short list.
	const shortListLength = 4
	factLimit := max(shortListLength, countFacts(facts, func(f review.Fact) bool { return !f.IsRoutine() }))
	if c.IsCompared() {
		s.addFactSection(section{heading: "  New warnings:", noun: "warning"}, warnings, maxHeight, rankWarning)
		s.addFactSection(section{heading: "  New facts:", noun: "fact"}, facts, factLimit, func(f review.Fact) int { return (80 - f.Priority) / 15 })
	} else {
		const maxFactCount = 8 // every large source has hundreds
		s.addFactSection(section{heading: "  Warnings:", noun: "warning"}, warnings, maxHeight, rankWarning)
		s.addFactSection(section{heading: "  Facts:", noun: "fact"}, facts, min(factLimit, maxFactCount),
			func(f review.Fact) int { return (70 - f.Priority) / 6 })
	}
	s.addSubjects("Hosts", served, review.Host)
	s.addSubjects("Credentials", served, review.Credential)
	rankOutside := func(f review.Fact) int { return 8 + rankWarning(f) }
	s.addFactSection(section{heading: "  Warnings outside the served skills:", isOutside: true}, outsideWarnings, 3, rankOutside)
	s.addFactSection(section{heading: "  Facts outside the served skills:", isOutside: true}, outsideFacts, 0, rankOutside)
}

// countFacts returns the number of facts that are not repeats, and for which isMatch is true.
func countFacts(facts []review.Fact, isMatch func(review.Fact) bool) (count int) {
	for _, f := range facts {
		if !f.IsRepeat && isMatch(f) {
			count++
		}
	}
	return count
}

// addFactSection appends a section with at most limit facts. It omits repeats, unless s.showsAll is true.
func (s *screen) addFactSection(properties section, facts []review.Fact, limit int, getRank func(review.Fact) int) {
	if !s.showsAll {
		facts = slices.DeleteFunc(slices.Clone(facts), func(f review.Fact) bool { return f.IsRepeat })
	}
	properties.getRank = func(index int) int { return getRank(facts[index]) }
	addSection(s, properties, facts, min(limit, maxHeight), s.formatFact)
}

func (s *screen) formatFact(f review.Fact) []string {
	location := s.shortenLine(f.Path, maxPathWidth)
	if f.Line > 0 {
		location += fmt.Sprint(":", f.Line)
	}
	line := "    " + location + ": " + escapeLine(f.Message)
	if f.RepeatCount > 0 && !s.showsAll {
		line += fmt.Sprintf(" (and %d more)", f.RepeatCount)
	}
	if f.Quote == "" {
		return []string{line}
	}
	quoteWidth := s.width
	if f.IsWarning { // on a narrow terminal, the quote wraps instead of losing its middle
		quoteWidth = max(quoteWidth, defaultWidth)
	}
	return []string{line, s.shortenLine("      | "+f.Quote, quoteWidth)}
}

// addSubjects appends a line with the subjects of the facts of kind, if there are too many to quote each.
func (s *screen) addSubjects(label string, facts []review.Fact, kind review.Kind) {
	const minSubjectCount = 4
	var subjects []string
	isListed := map[string]bool{}
	for _, f := range facts {
		if f.Kind == kind && !isListed[f.Subject] {
			isListed[f.Subject] = true
			subjects = append(subjects, f.Subject)
		}
	}
	if len(subjects) >= minSubjectCount {
		s.addNames(7, label, subjects)
	}
}
