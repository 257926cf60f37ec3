package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/text"
)

// maxNameBytes exceeds the length of any skill name. A longer query matches no name.
const maxNameBytes = 200

// NameIndex finds names by prefix or by similarity. It ignores case and character width.
type NameIndex struct {
	names []string
	// folded is the concatenation of the folded names, because scanning contiguous memory is much faster.
	folded string
	ends   []uint32 // the end offset of each name in folded
}

// NewNameIndex returns an index of names. The caller must not modify names afterward.
func NewNameIndex(names []string) *NameIndex {
	n := &NameIndex{names: names, ends: make([]uint32, len(names))}
	var folded strings.Builder
	for i, name := range names {
		folded.WriteString(text.Fold(name))
		n.ends[i] = uint32(folded.Len())
	}
	n.folded = folded.String()
	return n
}

func (n *NameIndex) iterateNames(yield func(index int, folded string) bool) {
	start := uint32(0)
	for index, end := range n.ends {
		if !yield(index, n.folded[start:end]) {
			return
		}
		start = end
	}
}

// FindNamesByPrefix returns the indexes of the names that start with prefix.
func (n *NameIndex) FindNamesByPrefix(prefix string) (indexes []int) {
	prefix = text.Fold(prefix)
	for index, name := range n.iterateNames {
		if strings.HasPrefix(name, prefix) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// nameMatch is a name that is similar to a query. similarity is 4 for an exact match, and at most 2 otherwise.
type nameMatch struct {
	index      int
	similarity float32
}

// matchNames returns the names that equal query, start with it or, if allowTypos is true, are within a small edit distance
// of it. It also compares each name without its "plugin:" prefix.
func (n *NameIndex) matchNames(query string, allowTypos bool) (matches []nameMatch) {
	query = strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimSpace(text.Fold(query)), "/")), "-")
	if len(query) > maxNameBytes || query == "" {
		return nil
	}
	matcher := newFuzzyMatcher(query, min(3, 1+utf8.RuneCountInString(query)/5))
	for index, name := range n.iterateNames {
		if len(name) < len(query)-utf8.UTFMax*matcher.maxDistance || !allowTypos && len(name) < len(query) {
			continue
		}
		similarity := float32(0)
		unqualified := name[strings.LastIndexByte(name, ':')+1:]
		switch {
		case name == query:
			similarity = 4
		case unqualified == query:
			similarity = 2
		case len(query) >= 3 && (strings.HasPrefix(name, query) || strings.HasPrefix(unqualified, query)):
			similarity = min(1, float32(len(query))/float32(len(unqualified))) / 2
		}
		if allowTypos && similarity < 1 {
			d := matcher.computeEditDistance(name)
			if len(unqualified) < len(name) {
				d = min(d, matcher.computeEditDistance(unqualified))
			}
			if d <= matcher.maxDistance {
				similarity = max(similarity, 1.5/float32(2*d-1))
			}
		}
		if similarity > 0 {
			matches = append(matches, nameMatch{index, similarity})
		}
	}
	return matches
}

// FindSimilarNames returns at most limit names that are similar to query, most similar first.
// Names that match only because they contain query or are a suffix of query are ranked last.
func (n *NameIndex) FindSimilarNames(query string, limit int) (similar []string) {
	matches := n.matchNames(query, true)
	slices.SortStableFunc(matches, func(a, b nameMatch) int { return cmp.Compare(b.similarity, a.similarity) })
	for _, m := range matches[:min(len(matches), limit)] {
		similar = append(similar, n.names[m.index])
	}
	query = text.Fold(query)
	for index, name := range n.iterateNames {
		if len(similar) == limit || len(query) < 3 || len(query) > maxNameBytes {
			break
		}
		overlaps := len(name) >= 3 && (strings.Contains(name, query) || strings.HasSuffix(query, name))
		if overlaps && !slices.Contains(similar, n.names[index]) {
			similar = append(similar, n.names[index])
		}
	}
	return similar
}

// FindSimilarNames calls [NameIndex.FindSimilarNames] on a temporary index of names.
func FindSimilarNames(query string, names []string, limit int) []string {
	return NewNameIndex(names).FindSimilarNames(query, limit)
}

// FindClosestName returns the first element of names with the smallest edit distance from query, or "" if every distance exceeds
// the limit. The limit is one edit for every four characters of query, up to two edits.
func FindClosestName(query string, names []string) (closest string) {
	query = text.Fold(query)
	matcher := newFuzzyMatcher(query, min(2, utf8.RuneCountInString(query)/4))
	for _, name := range names {
		if d := matcher.computeEditDistance(text.Fold(name)); d <= matcher.maxDistance {
			closest = name
			matcher.maxDistance = d - 1
		}
	}
	return closest
}

// SuggestKey returns a hint for the unknown key that names the most similar element of known.
// If none is similar, the hint lists all of known.
func SuggestKey(key string, known []string) string {
	if similar := FindSimilarNames(key, known, 1); len(similar) > 0 {
		return "did you mean " + similar[0] + "?"
	}
	return "the keys are " + strings.Join(known, ", ")
}
