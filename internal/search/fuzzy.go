package search

import (
	"math/bits"
	"slices"
)

// fuzzyMatcher computes the edit distance from source to other strings. It is not safe for concurrent use.
type fuzzyMatcher struct {
	source       []rune
	runeMask     uint64 // bit r&63 is set for each rune r in source
	maxDistance  int
	targetBuffer []rune
	rows         []int
}

func newFuzzyMatcher(source string, maxDistance int) *fuzzyMatcher {
	m := &fuzzyMatcher{source: []rune(source), maxDistance: maxDistance}
	for _, r := range source {
		m.runeMask |= 1 << (r & 63)
	}
	return m
}

// computeEditDistance returns the number of insertions, deletions, substitutions and adjacent transpositions that transform
// m.source into target. If the distance exceeds m.maxDistance, it returns an unspecified number greater than m.maxDistance.
func (m *fuzzyMatcher) computeEditDistance(target string) int {
	a := m.source
	overLimit := m.maxDistance + 1
	if len(target) < len(a)-m.maxDistance {
		return overLimit
	}
	// Each character that occurs in only one of the strings requires an edit. This fast check rejects most targets.
	var runeMask uint64
	length := 0
	for _, r := range target {
		runeMask |= 1 << (r & 63)
		length++
		if length > len(a)+m.maxDistance {
			return overLimit
		}
	}
	if bits.OnesCount64(runeMask&^m.runeMask) > m.maxDistance || bits.OnesCount64(m.runeMask&^runeMask) > m.maxDistance ||
		length < len(a)-m.maxDistance {
		return overLimit
	}
	b := m.targetBuffer[:0]
	for _, r := range target {
		b = append(b, r)
	}
	m.targetBuffer = b
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	n := len(b) + 1
	m.rows = slices.Grow(m.rows[:0], 3*n)[:3*n]
	older, previous, row := m.rows[:n], m.rows[n:2*n], m.rows[2*n:]
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			substitutionCost := previous[j]
			if a[i] != b[j] {
				substitutionCost++
			}
			row[j+1] = min(substitutionCost, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		if slices.Min(row) > m.maxDistance {
			return overLimit
		}
	}
	return row[len(b)]
}
