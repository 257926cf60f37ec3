package search

import (
	"bytes"
	"hash/crc32"
	"os"

	"skillmcp/internal/parallel"
)

const (
	// maxPreloadedBytes is the size of the index of about 15,000 skills.
	maxPreloadedBytes = 64 << 20
	// slotsPerBucket leaves about five terms in a slot.
	slotsPerBucket = 32
)

// preloadedSegment is the content of a segment file whose buckets have valid checksums.
type preloadedSegment struct {
	*bytes.Reader
	// slots divides each bucket into slotsPerBucket ranges of terms. An element contains the entries of the bucket from the first
	// term in its range, or is nil if the range has no term.
	slots [][]byte
}

// PreloadSegments reads the segment files of x into memory, up to maxPreloadedBytes in total. It is for a batch of queries, each of
// which otherwise reads, verifies and scans a bucket for each term and segment. The memory is retained as long as the segments.
func (x *Index) PreloadSegments() {
	remainingBytes := int64(maxPreloadedBytes)
	var loadFunctions []func()
	for _, p := range x.segments {
		file, isFile := p.ReaderAt.(*os.File)
		if !isFile {
			continue
		}
		info, err := file.Stat()
		if err != nil || info.Size() > remainingBytes {
			break
		}
		remainingBytes -= info.Size()
		if p.preloaded.Load() == nil {
			loadFunctions = append(loadFunctions, func() { p.preloaded.Store(p.preloadFile(info.Size())) })
		}
	}
	parallel.Map(loadFunctions, func(load func()) struct{} {
		load()
		return struct{}{}
	})
}

// preloadFile reads the size bytes of s. It returns nil if a bucket is corrupt, which a query then detects in the file.
func (s *segment) preloadFile(size int64) *preloadedSegment {
	data := make([]byte, size)
	if _, err := s.ReadAt(data, 0); err != nil {
		return nil
	}
	slots := make([][]byte, len(s.buckets)/blockRefSize*slotsPerBucket)
	for refs := s.buckets; len(refs) >= blockRefSize; refs = refs[blockRefSize:] {
		start := int64(littleEndian.Uint32(refs))
		end := start + int64(littleEndian.Uint32(refs[4:]))
		if end > size || crc32.Checksum(data[start:end], getCRCTable()) != littleEndian.Uint32(refs[8:]) {
			return nil
		}
		for entries := data[start:end]; len(entries) > 0; {
			t, _, remaining := parseEntry(entries)
			if slot := &slots[getBucketIndex(t, len(slots))]; *slot == nil {
				*slot = entries
			}
			entries = remaining
		}
	}
	return &preloadedSegment{bytes.NewReader(data), slots}
}
