package search

import (
	"math"
	"slices"
)

// MaxHits is the maximum number of hits for one query.
const MaxHits = 2000

// Hit contains the corpus indexes of a matching document and of its matching duplicates.
type Hit struct {
	DocumentIndex int
	Duplicates    []int
}

// SelectTopHits returns at most limit hits, highest score first, and the total number of hits. Ties are broken by ascending
// corpus index. Duplicates that rank below the first omitted hit are not detected, so total includes them.
func (s *Scores) SelectTopHits(limit int) (hits []Hit, total int) {
	for _, score := range s.ByDocument {
		if score > 0 {
			total++
		}
	}
	var selected []documentIdentity
	for index := range s.iterateByScore {
		d := *s.index.identities[index]
		hitIndex := slices.IndexFunc(selected, func(other documentIdentity) bool {
			return d.duplicateKey != 0 && d.duplicateKey == other.duplicateKey || d.simHash.isNearDuplicate(other.simHash)
		})
		switch {
		case hitIndex >= 0:
			hits[hitIndex].Duplicates = append(hits[hitIndex].Duplicates, index)
			total--
		case len(hits) == min(limit, MaxHits):
			return hits, max(len(hits), min(total, MaxHits))
		default:
			hits = append(hits, Hit{DocumentIndex: index})
			selected = append(selected, d)
		}
	}
	return hits, total
}

// iterateByScore yields the indexes of the matching documents, highest score first. In a large corpus, it orders the lower
// scores only if the caller reaches them.
func (s *Scores) iterateByScore(yield func(index int) bool) {
	const sampleStride, sampleRank = 128, 16 // About 2,000 documents exceed the threshold.
	var sample []float32
	for i := 0; i < len(s.ByDocument); i += sampleStride {
		sample = append(sample, s.ByDocument[i])
	}
	slices.Sort(sample)
	var threshold float32
	if len(sample) > sampleRank {
		threshold = max(0, sample[len(sample)-sampleRank])
	}
	for _, bounds := range [][2]float32{{threshold, float32(math.Inf(1))}, {0, threshold}} {
		// Positive floats sort like their bit patterns, so each element packs the score's bits and the bitwise complement of index.
		queue := s.queue[:0]
		for index, score := range s.ByDocument {
			if score > bounds[0] && score <= bounds[1] {
				queue = append(queue, uint64(math.Float32bits(score))<<32|uint64(^uint32(index)))
			}
		}
		s.queue = queue
		for i := len(queue)/2 - 1; i >= 0; i-- {
			queue.siftDown(i)
		}
		for len(queue) > 0 {
			if !yield(int(^uint32(queue.popMax()))) {
				return
			}
		}
	}
}

// maxHeap is a binary max-heap. With container/heap, interface calls would take half the time of a large search.
type maxHeap []uint64

func (h maxHeap) siftDown(parent int) {
	for child := 2*parent + 1; child < len(h); parent, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1] > h[child] {
			child++
		}
		if h[parent] >= h[child] {
			return
		}
		h[parent], h[child] = h[child], h[parent]
	}
}

func (h *maxHeap) popMax() uint64 {
	top := (*h)[0]
	last := len(*h) - 1
	(*h)[0] = (*h)[last]
	*h = (*h)[:last]
	h.siftDown(0)
	return top
}

// BoostNameMatches increases the score of each document whose name equals query or starts with it. If s.HasRareWord is true, it
// also boosts the names within a small edit distance of query. names must be in corpus order.
func (s *Scores) BoostNameMatches(names *NameIndex, query string) {
	s.topScore = 1
	for _, score := range s.ByDocument {
		if score > s.topScore {
			s.topScore = score
		}
	}
	for _, m := range names.matchNames(query, s.HasRareWord) {
		s.ByDocument[m.index] += s.topScore * m.similarity
		s.hasNameMatch = true
	}
}

// PromoteDocument ranks the document at index above all documents that are not promoted. Call [Scores.BoostNameMatches]
// first.
func (s *Scores) PromoteDocument(index int) {
	s.ByDocument[index] += 8 * s.topScore
	s.hasNameMatch = true
}
