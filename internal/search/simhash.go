package search

import "math/bits"

// simHash is a SimHash of a document's terms: the more terms two documents share, the fewer bits differ.
// It is 0 for a document with fewer than minSimHashTerms terms, because hashes of so few terms can be similar by chance.
type simHash uint64

const (
	minSimHashTerms = 100
	// maxHammingDistance is the near-duplicate threshold.
	// It accepts most pairs of documents that share 90% of their terms, and almost no pair that shares 67%.
	maxHammingDistance = 9
)

func (s simHash) isNearDuplicate(other simHash) bool {
	return s != 0 && other != 0 && bits.OnesCount64(uint64(s^other)) <= maxHammingDistance
}

// simHasher counts, for each of the 64 hash bits, the terms that have the bit set. Each item of lanes packs four 16-bit
// counters.
type simHasher struct {
	lanes     [16]uint64
	termCount int
}

func (s *simHasher) addTerm(t term) {
	if s.termCount == 1<<16-1 {
		return
	}
	s.termCount++
	hash := mixHash(uint64(t))
	for i := range s.lanes {
		s.lanes[i] += hash & 0x0001_0001_0001_0001
		hash >>= 1
	}
}

func (s *simHasher) computeHash() (hash simHash) {
	for bit := 0; bit < 64 && s.termCount >= minSimHashTerms; bit++ {
		if count := uint16(s.lanes[bit%16] >> (bit / 16 * 16)); int(count)*2 > s.termCount {
			hash |= 1 << bit
		}
	}
	return hash
}
