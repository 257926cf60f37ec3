package search

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// findLinesWithPrefix returns the substring of lines in which each line starts with prefix.
// lines must be sorted and newline-separated.
func findLinesWithPrefix(lines, prefix string) string {
	findFirstLine := func(lowerBound string) int {
		findLineStart := func(at int) int { return strings.LastIndexByte(lines[:at], '\n') + 1 }
		return sort.Search(len(lines), func(at int) bool { return lines[findLineStart(at):] >= lowerBound })
	}
	return lines[findFirstLine(prefix):findFirstLine(prefix+"\xff")]
}

// addCorrectionScores adds to scores the scores of the likely corrections of the rare word w. A correction is a word from a name
// or description that starts with w or is within a small edit distance of w, and that matches far more documents than
// originalMatchCount. Only the maxCorrections most frequent corrections are scored, and returned.
func (r *postingReader) addCorrectionScores(scores []float32, w queryTerm, originalMatchCount int) (scored []term, err error) {
	type correction struct {
		term       term
		matchCount int
	}
	candidates, err := r.findSimilarWords(w.spelling)
	if err != nil {
		return nil, err
	}
	var corrections []correction
	for _, candidate := range candidates[:min(len(candidates), 4*maxCorrections)] {
		candidateTerm, _ := computeTerm([]byte(candidate), hashToken(candidate), wordToken)
		matchCount, err := r.loadPostings(candidateTerm)
		if err != nil {
			return nil, err
		}
		if c := (correction{candidateTerm, matchCount}); matchCount > 4*originalMatchCount && !slices.Contains(corrections, c) {
			corrections = append(corrections, c)
		}
	}
	slices.SortStableFunc(corrections, func(a, b correction) int { return b.matchCount - a.matchCount })
	w.weight *= correctionWeight
	for _, c := range corrections[:min(len(corrections), maxCorrections)] {
		if _, err := r.loadPostings(c.term); err != nil {
			return nil, err
		}
		if scored == nil {
			w.weight *= r.computeTopicality(c.matchCount)
		}
		// All corrections use the weight and the IDF of the most frequent one, so that a rare correction does not outrank the likely one.
		r.addScores(scores, w, corrections[0].matchCount)
		scored = append(scored, c.term)
	}
	return scored, nil
}

// findSimilarWords returns the words in names and descriptions that start with spelling or are within a small
// edit distance of it, shortest first. spelling must have at least two characters.
func (x *Index) findSimilarWords(spelling string) ([]string, error) {
	matcher := newFuzzyMatcher(spelling, min(2, utf8.RuneCountInString(spelling)/4))
	similar := map[string]bool{}
	for _, p := range x.segments {
		words, err := p.loadWords()
		if err != nil {
			return nil, err
		}
		// A typo rarely changes the first character, except by swapping it with the second.
		for _, first := range slices.Compact([]rune(spelling)[:2]) {
			for word := range strings.SplitSeq(findLinesWithPrefix(words, string(first)), "\n") {
				if strings.HasPrefix(word, spelling) || matcher.computeEditDistance(word) <= matcher.maxDistance {
					similar[word] = true
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(similar), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }), nil
}
