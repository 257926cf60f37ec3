package search

import (
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
)

const (
	// minCoverage is the fraction of a query's highest possible score that a close match reaches.
	minCoverage = 0.2
	// minCoverageWithoutKana applies to Chinese and Korean, where many bigrams of a query span two words and match no document.
	minCoverageWithoutKana = 0.08
	// AssessedHitCount is the number of leading hits that are tested for a close match.
	AssessedHitCount = 5
	// maxCoverageWords limits the highest possible score of a query's words to that of this many words with the maximum IDF.
	// No document contains most words of a long request.
	maxCoverageWords = 4
)

// Assessment describes how well the hits of a query match it. It depends only on the documents in the corpus.
type Assessment struct {
	// IsWeakMatch is true if there are hits, but none of the leading ones is a close match for the query's words or its CJK terms.
	IsWeakMatch bool
	// IsFragmentMatch is true for a weak match of a query with CJK text. Such a query matches most CJK documents through grammar
	// and single characters, so its hits are mostly unrelated.
	IsFragmentMatch bool
	// UnmatchedWords contains the words of the query that no document contains, in query order.
	UnmatchedWords []string
}

// AssessHits returns the assessment of hits, which are the top hits of s for query.
func (s *Scores) AssessHits(query string, hits []Hit) Assessment {
	if s.hasNameMatch {
		return Assessment{}
	}
	layout := parseQueryLayout(query)
	words, cjkTerms := layout.weighContentTerms()
	threshold := minCoverage
	if len(cjkTerms) > 0 && !strings.ContainsFunc(layout.text, func(r rune) bool { return isHiragana(r) || detectScript(r) == katakana }) {
		threshold = minCoverageWithoutKana
	}
	maxWordScore := min(s.computeMaxScore(words), maxCoverageWords*computeIDF(0, len(s.ByDocument)))
	maxCJKScore := s.computeMaxScore(cjkTerms)
	isClose := func(hit Hit) bool {
		document := s.index.locateDocument(hit.DocumentIndex)
		wordScore, hasAllWords := s.scoreDocument(document, words)
		if wordScore > threshold*maxWordScore || hasAllWords && len(cjkTerms) == 0 {
			return true
		}
		cjkScore, _ := s.scoreDocument(document, cjkTerms)
		return cjkScore > threshold*maxCJKScore
	}
	isWeak := len(hits) > 0 && !slices.ContainsFunc(hits[:min(len(hits), AssessedHitCount)], isClose)
	return Assessment{IsWeakMatch: isWeak, IsFragmentMatch: isWeak && len(cjkTerms) > 0, UnmatchedWords: s.listUnmatchedWords(layout)}
}

func isHiragana(r rune) bool { return detectScript(r) == hiragana }

// weighContentTerms returns the weights of the words and of the CJK terms in the query. It omits stop words, and omits the terms
// that contain hiragana unless the query has no other CJK term.
func (l *queryLayout) weighContentTerms() (words, cjkTerms map[term]float64) {
	words = map[term]float64{}
	cjkTerms = map[term]float64{}
	hiraganaTerms := map[term]float64{}
	for _, word := range l.words {
		if word.kind == wordToken {
			words[word.term] = kindWeights[wordToken]
		}
	}
	for _, span := range l.spans {
		if strings.ContainsFunc(l.text[span.start:span.end], isHiragana) {
			hiraganaTerms[span.term] = kindWeights[span.kind]
		} else {
			cjkTerms[span.term] = kindWeights[span.kind]
		}
	}
	if len(cjkTerms) == 0 {
		return words, hiraganaTerms
	}
	return words, cjkTerms
}

// computeMaxScore returns the score of a document in which each term in weights has the highest impact.
func (s *Scores) computeMaxScore(weights map[term]float64) (maxScore float64) {
	for _, t := range slices.Sorted(maps.Keys(weights)) { // a fixed order makes the rounding reproducible
		maxScore += weights[t] * computeIDF(s.matchCounts[t], len(s.ByDocument))
	}
	return maxScore
}

// scoreDocument returns the score of document for the terms in weights or their corrections, and whether it contains all the terms.
func (s *Scores) scoreDocument(document documentLocation, weights map[term]float64) (score float64, hasAllTerms bool) {
	hasAllTerms = true
	for _, t := range slices.Sorted(maps.Keys(weights)) {
		impact := 0.0
		if s.matchCounts[t] > 0 {
			impact = document.readImpact(t)
		}
		hasAllTerms = hasAllTerms && impact > 0
		for _, correction := range s.corrections[t] {
			impact = max(impact, correctionWeight*document.readImpact(correction))
		}
		score += weights[t] * computeIDF(s.matchCounts[t], len(s.ByDocument)) * impact
	}
	return score, hasAllTerms
}

// documentLocation is the position of a document in a segment.
type documentLocation struct {
	segment  *segment
	position int
}

// locateDocument returns the location of the document at corpusIndex. The segment is nil if the document is not indexed.
func (x *Index) locateDocument(corpusIndex int) documentLocation {
	for _, p := range x.segments {
		if position := slices.Index(p.corpusIndexes, int32(corpusIndex)); position >= 0 {
			return documentLocation{p.segment, position}
		}
	}
	return documentLocation{}
}

// readImpact returns the impact of t in the document, from 0 to 1. If the segment is unreadable, it returns 1.
func (d documentLocation) readImpact(t term) float64 {
	if d.segment == nil {
		return 0
	}
	postings, err := d.segment.readPostings(nil, t)
	if err != nil {
		return 1
	}
	i, isFound := sort.Find(len(postings)/postingSize, func(i int) int { return d.position - int(littleEndian.Uint16(postings[i*postingSize:])) })
	if !isFound {
		return 0
	}
	return float64(postings[i*postingSize+2]) / math.MaxUint8
}
