package search

import (
	"log/slog"
	"math"
	"slices"
	"sync"
	"unicode/utf8"
)

// Scores is the result of one query.
type Scores struct {
	// ByDocument contains the score of each document, by corpus index. The score of a non-matching document is 0.
	ByDocument []float32
	// HasRareWord is true if a query word occurs in so few documents that it may be a typo.
	HasRareWord bool

	index        *Index
	matchCounts  map[term]int    // the number of documents that contain each term of the query
	corrections  map[term][]term // the corrections that were scored for each rare word
	hasNameMatch bool            // whether a document was boosted for its name, or promoted
	topScore     float32         // the highest score before any boost, and at least 1
	// The remaining fields are buffers that later queries reuse.
	queue  maxHeap
	buffer []byte
	cjk    []float32 // the CJK scores of a query that mixes scripts
}

// scoresPool avoids allocating megabytes for each query. Garbage collection is slow when the catalog is large.
var scoresPool = sync.Pool{New: func() any { return &Scores{} }}

// Release returns the memory of s to the pool. The caller must not use s afterward.
func (s *Scores) Release() {
	s.index = nil
	scoresPool.Put(s)
}

// ScoreQuery scores every document for query. If a segment is corrupt, it rebuilds the segment and retries.
func (x *Index) ScoreQuery(query string) *Scores { return x.scoreQuery(parseQuery(query), nil) }

// scoreQuery implements [Index.ScoreQuery]. If trace is not nil, it records the contribution of each term in trace.
func (x *Index) scoreQuery(terms []queryTerm, trace *Trace) *Scores {
	for {
		if scores, err := x.scoreTerms(terms, trace); err == nil {
			return scores
		}
		for _, p := range x.segments {
			if p.isCorrupt.Load() && p.fileName != "" {
				slog.Debug("removing a corrupt search index segment", "file", p.fileName)
				x.store.Cache.RemoveFile(p.fileName)
			}
		}
		x = x.store.BuildIndex(x.corpus)
	}
}

// postingList is the encoded postings of one term in one segment.
type postingList struct {
	segment *mappedSegment
	data    []byte
}

// postingReader loads and buffers the posting lists of one term at a time.
type postingReader struct {
	*Index
	lists  []postingList
	buffer []byte
	trace  *Trace // may be nil
}

// loadPostings loads the posting lists of t from all segments, and returns the number of corpus documents that contain t.
func (r *postingReader) loadPostings(t term) (matchCount int, err error) {
	r.lists = r.lists[:0]
	if r.trace == nil { // A trace references the postings of all terms.
		r.buffer = r.buffer[:0]
	}
	for i := range r.segments {
		p := &r.segments[i]
		start := len(r.buffer)
		if r.buffer, err = p.readPostings(r.buffer, t); err != nil {
			return 0, err
		}
		data := r.buffer[start:]
		if len(data) == 0 {
			continue
		}
		r.lists = append(r.lists, postingList{p, data})
		matchCount += len(data) / postingSize
		for ; !p.isFullyLive && len(data) > 0; data = data[postingSize:] {
			if p.corpusIndexes[littleEndian.Uint16(data)] < 0 {
				matchCount--
			}
		}
	}
	return matchCount, nil
}

// computeIDF returns the damped inverse document frequency of a term that occurs in matchCount of documentCount documents.
func computeIDF(matchCount, documentCount int) float64 {
	return math.Pow(math.Log(1+(float64(documentCount-matchCount)+0.5)/(float64(matchCount)+0.5)), idfExponent)
}

// usualImpact is about the mean impact of a posting.
const usualImpact = 64

// computeTopicality returns the factor for the weight of the loaded term, which is in matchCount documents. It grows with the term's
// mean impact. IDF cannot distinguish a subject, which documents repeat or name in their header, from an incidental rare word.
func (r *postingReader) computeTopicality(matchCount int) float64 {
	impactSum := 0
	for _, list := range r.lists {
		for data := list.data; len(data) >= postingSize; data = data[postingSize:] {
			if list.segment.isFullyLive || list.segment.corpusIndexes[littleEndian.Uint16(data)] >= 0 {
				impactSum += int(data[2])
			}
		}
	}
	return math.Sqrt(float64(impactSum) / float64(matchCount) / usualImpact)
}

// addScores adds the loaded term's contribution to scores, scaled by the weight of w and by the IDF for matchCount.
func (r *postingReader) addScores(scores []float32, w queryTerm, matchCount int) {
	scale := float32(w.weight * computeIDF(matchCount, len(scores)))
	if r.trace != nil {
		r.trace.terms = append(r.trace.terms, tracedTerm{w, scale, slices.Clone(r.lists)})
	}
	for _, list := range r.lists {
		corpusIndexes := list.segment.corpusIndexes
		for data := list.data; len(data) >= postingSize; data = data[postingSize:] {
			if index := corpusIndexes[littleEndian.Uint16(data)]; index >= 0 {
				scores[index] += scale * float32(data[2])
			}
		}
	}
}

// scoreTerms scores every document for terms. It returns errCorrupt if a segment cannot be read.
func (x *Index) scoreTerms(terms []queryTerm, trace *Trace) (*Scores, error) {
	if trace != nil {
		trace.terms = make([]tracedTerm, 0, len(terms)) // An attempt that failed may have recorded terms.
	}
	s := scoresPool.Get().(*Scores)
	s.ByDocument = resetScores(s.ByDocument, len(x.identities))
	s.index = x
	s.matchCounts = make(map[term]int, len(terms))
	s.corrections = map[term][]term{}
	s.hasNameMatch = false
	s.HasRareWord = false
	wordScores, cjkScores := scriptScores{scores: s.ByDocument}, scriptScores{scores: s.ByDocument}
	mixesScripts := slices.ContainsFunc(terms, func(w queryTerm) bool { return w.isCJK != terms[0].isCJK })
	if mixesScripts {
		s.cjk = resetScores(s.cjk, len(s.ByDocument))
		cjkScores.scores = s.cjk
	}
	r := &postingReader{Index: x, buffer: s.buffer[:0], trace: trace}
	defer func() { s.buffer = r.buffer }()
	wordCount := 0
	for _, w := range terms {
		if w.kind == wordToken {
			wordCount++
		}
	}
	for _, w := range terms {
		matchCount, err := r.loadPostings(w.term)
		if err != nil {
			return nil, err
		}
		s.matchCounts[w.term] = matchCount
		target := &wordScores
		if w.isCJK {
			target = &cjkScores
		}
		if matchCount > 0 {
			if !w.isCJK && !mixesScripts { // mergeScripts needs the same scale for both scripts.
				w.weight *= r.computeTopicality(matchCount)
			}
			r.addScores(target.scores, w, matchCount)
			target.weight += w.weight * computeIDF(matchCount, len(s.ByDocument))
		}
		isRare := matchCount <= len(s.ByDocument)/2000
		if w.kind != wordToken || wordCount > maxFuzzyQueryWords || !isRare || utf8.RuneCountInString(w.spelling) < 3 {
			continue
		}
		s.HasRareWord = true
		s.corrections[w.term], err = r.addCorrectionScores(target.scores, w, matchCount)
		if err != nil {
			return nil, err
		}
	}
	if mixesScripts {
		ratios := mergeScripts(wordScores, cjkScores)
		if trace != nil {
			trace.ratios = ratios
		}
	}
	return s, nil
}

// resetScores returns count zeros. It reuses the memory of scores if the capacity is sufficient.
func resetScores(scores []float32, count int) []float32 {
	scores = slices.Grow(scores[:0], count)[:count]
	clear(scores)
	return scores
}
