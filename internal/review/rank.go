package review

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Rank returns facts with the most unusual first: warnings, then other facts, then repeats. Facts outside the served skills follow
// the others. Each further fact of a rule ranks lower, so many facts of one rule cannot displace the first fact of another.
func Rank(facts []Fact) []Fact {
	ranked := sortByRarity(facts)
	markRepeats(ranked)
	type ruleGroup struct {
		rule      rule
		isOutside bool
	}
	const penaltyPerFact = 15
	countByRule := map[ruleGroup]int{}
	for i, f := range ranked {
		ranked[i].Priority = f.rule.score
		if group := (ruleGroup{f.rule, f.IsOutside}); !f.IsRepeat {
			countByRule[group]++
			if countByRule[group] > 1 { // the first fact of every rule precedes the second fact of any rule
				ranked[i].Priority -= warningScore + penaltyPerFact*countByRule[group]
			}
		}
	}
	return sortByKey(ranked, func(f Fact) sortKey {
		return sortKey{convertToInt(f.IsOutside), convertToInt(f.IsRepeat), convertToInt(!f.IsWarning), convertToInt(f.IsRoutine()), -f.Priority}
	})
}

// sortByRarity sorts facts by their score, and then by the number of facts of the same rule that have the same file, subject or
// wording. Generated padding shares at least one of them.
func sortByRarity(facts []Fact) []Fact {
	type feature struct {
		rule                   rule
		path, subject, wording string
	}
	listFeatures := func(f Fact) []feature {
		return []feature{
			{rule: f.rule, path: f.Path},
			{rule: f.rule, subject: removeDigits(f.Subject)},
			{rule: f.rule, wording: removeDigits(strings.ReplaceAll(f.Quote, f.Subject, ""))},
		}
	}
	counts := map[feature]int{}
	for _, f := range facts {
		for _, key := range listFeatures(f) {
			counts[key]++
		}
	}
	return sortByKey(facts, func(f Fact) sortKey {
		similarCount := 0
		for _, key := range listFeatures(f) {
			similarCount += counts[key]
		}
		return sortKey{convertToInt(f.IsOutside), -f.rule.score, similarCount}
	})
}

func removeDigits(s string) string {
	return strings.Map(func(r rune) rune { return selectValue(unicode.IsDigit(r), -1, r) }, s)
}

// location is a line of a file.
type location struct {
	path string
	line int
}

// markRepeats sets IsRepeat and RepeatCount in facts, which are sorted by score. A warning is repeated by one with the same quote,
// and another fact by one with the same message. A fact also repeats a higher fact that quotes its subject on the same line, unless
// it is a warning of another rule.
func markRepeats(facts []Fact) {
	type wording struct{ message, quote string }
	firstFacts := map[location]*Fact{}
	firstIndexes := map[wording]int{}
	for i := range facts {
		f := &facts[i]
		key := wording{message: f.Message}
		switch {
		case f.rule == scanLimitRule:
		case f.Line == 0 && !f.IsRoutine():
			key.quote = f.Path
		case f.IsWarning || f.Kind == Change || f.Subject == "" && !f.IsRoutine():
			key.quote = f.Quote
		}
		first, isRepeat := firstIndexes[key]
		higher := firstFacts[location{f.Path, f.Line}]
		isQuoted := higher != nil && f.Line > 0 && f.Kind != Change && (!f.IsWarning || f.rule == higher.rule && f.Quote == higher.Quote) &&
			strings.Contains(strings.ToLower(higher.Quote), strings.ToLower(f.Subject))
		f.IsRepeat = isRepeat || isQuoted
		if higher == nil {
			firstFacts[location{f.Path, f.Line}] = f
		}
		if isRepeat {
			facts[first].RepeatCount++
		} else if !f.IsRepeat {
			firstIndexes[key] = i
		}
	}
}

// sortKey is compared element by element.
type sortKey [5]int

// sortByKey returns list in the stable order of getKey, which it calls once for each element.
func sortByKey[T any](list []T, getKey func(T) sortKey) []T {
	keys := make([]sortKey, len(list))
	indexes := make([]int, len(list))
	for i, element := range list {
		keys[i] = getKey(element)
		indexes[i] = i
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Or(slices.Compare(keys[a][:], keys[b][:]), cmp.Compare(a, b)) })
	sorted := make([]T, len(list))
	for i, index := range indexes {
		sorted[i] = list[index]
	}
	return sorted
}

func convertToInt(condition bool) int { return selectValue(condition, 1, 0) }

func selectValue[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
