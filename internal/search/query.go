package search

import (
	"math"
	"slices"
	"strings"
)

const (
	// MaxQueryBytes limits the query length to a few pages of text. A longer query is truncated.
	MaxQueryBytes = 16 << 10
	// maxFuzzyQueryWords is the maximum word count of a query to which typo correction is applied.
	// A longer query contains enough other words to match.
	maxFuzzyQueryWords = 6
	// maxCorrections is the maximum number of corrected spellings that are scored for one query word.
	maxCorrections = 4
)

// kindWeights is the weight of each token kind in a query, relative to a word.
var kindWeights = [...]float64{wordToken: 1, bigramToken: 1, unigramToken: 0.3, hiraganaToken: 0.2, stopWordToken: 0}

const (
	phraseWeight, correctionWeight = 0.5, 0.7
	// A long request usually starts with its subject, so the first word counts as leadingBoost extra occurrences. The boost is
	// halved after leadingBoostHalfLength words.
	leadingBoost, leadingBoostHalfLength = 3, 20
	// idfExponent dampens the IDF, so that a rare name in a request does not outweigh the subject of the request.
	idfExponent = 0.85
)

// queryTerm is a distinct term of a query.
type queryTerm struct {
	term     term
	weight   float64
	spelling string // in lowercase; set only for a wordToken
	kind     tokenKind
	isCJK    bool // whether the term's script is indexed by bigrams, which includes Thai
}

// parseQuery returns the distinct terms of query with their weights, including a phrase term for each two adjacent words.
func parseQuery(query string) (terms []queryTerm) {
	indexByTerm := map[term]int{}
	var counts []float64
	wordCount := 0.0
	addTerm := func(w queryTerm) {
		if _, seen := indexByTerm[w.term]; !seen {
			indexByTerm[w.term] = len(terms)
			terms = append(terms, w)
			counts = append(counts, 0)
		}
		position := wordCount
		if w.isCJK { // English keywords before a request must not lower the request's weight.
			position = 0
		}
		counts[indexByTerm[w.term]] += 1 + leadingBoost*leadingBoostHalfLength/(leadingBoostHalfLength+position)
	}
	var previous term
	t := tokenizer{onToken: func(token []byte, hash uint64, k tokenKind) {
		current, k := computeTerm(token, hash, k)
		w := queryTerm{term: current, weight: kindWeights[k], kind: k, isCJK: k != wordToken && k != stopWordToken}
		if k == wordToken {
			w.spelling = strings.ToLower(string(token))
			if previous != 0 {
				addTerm(queryTerm{term: computePhraseTerm(previous, current), weight: phraseWeight, kind: bigramToken})
			}
			previous = current
			wordCount++
		}
		addTerm(w)
	}}
	t.tokenizeText([]byte(query[:min(len(query), MaxQueryBytes)]))
	// Stop words are scored only if the query contains no other terms.
	hasOnlyStopWords := !slices.ContainsFunc(terms, func(w queryTerm) bool { return w.weight > 0 })
	for i := range terms {
		if hasOnlyStopWords {
			terms[i].weight = 1
		}
		terms[i].weight *= math.Sqrt(counts[i])
	}
	return slices.DeleteFunc(terms, func(w queryTerm) bool { return w.weight == 0 })
}
