package vectors

import (
	"math/bits"
	"slices"
	"sync"

	"skillmcp/internal/parallel"
)

// distancesPool avoids an allocation for each query. Garbage collection is slow when the catalog is large.
var distancesPool = sync.Pool{New: func() any { return new([]uint16) }}

// SelectCandidates returns the indexes of the count elements of rows that are probably the nearest to query, in ascending order.
// It estimates the distance as the number of dimensions with different signs. It skips NoRow.
func (s *Store) SelectCandidates(query Vector, rows []Row, count int) []int {
	buffer := distancesPool.Get().(*[]uint16)
	defer distancesPool.Put(buffer)
	*buffer = s.computeDistances(query, *buffer)
	distanceByRow := *buffer
	maxDistance := wordBits * s.wordCount
	histogram := make([]int, maxDistance+1)
	for _, row := range rows {
		if row != NoRow {
			histogram[distanceByRow[row]]++
		}
	}
	candidates := make([]int, 0, count)
	threshold := 0
	for ; threshold < maxDistance && histogram[threshold] < count; threshold++ {
		count -= histogram[threshold]
	}
	for i, row := range rows { // count is now the number of candidates at the threshold.
		switch {
		case row == NoRow:
		case int(distanceByRow[row]) < threshold:
			candidates = append(candidates, i)
		case int(distanceByRow[row]) == threshold && count > 0:
			candidates = append(candidates, i)
			count--
		}
	}
	return candidates
}

// computeDistances returns the distance from query to each row of s, and reuses the memory of buffer. It includes the rows that the
// caller does not need, because reading all signs in order is several times as fast as reading them in the order of a corpus.
func (s *Store) computeDistances(query Vector, buffer []uint16) []uint16 {
	const rowsPerJob = 8192
	s.mu.RLock()
	signs := s.signs // Loaded rows are immutable.
	s.mu.RUnlock()
	querySigns := query.appendSigns(nil)
	rowCount := len(signs) / s.wordCount
	distances := slices.Grow(buffer[:0], rowCount)[:rowCount]
	var starts []int
	for start := 0; start < rowCount; start += rowsPerJob {
		starts = append(starts, start)
	}
	parallel.Map(starts, func(start int) struct{} {
		for row := start; row < min(start+rowsPerJob, rowCount); row++ {
			distances[row] = uint16(countDifferentBits(querySigns, signs[row*s.wordCount:]))
		}
		return struct{}{}
	})
	return distances
}

// countDifferentBits returns the Hamming distance between a and the start of b.
func countDifferentBits(a, b []uint64) (count int) {
	b = b[:len(a)]
	for i, word := range a {
		count += bits.OnesCount64(word ^ b[i])
	}
	return count
}
