package search

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// segment is an immutable inverted index of some documents, in a file or in memory. Only its header is loaded when it
// is opened. Queries read the other blocks on demand, and each block has a checksum. The format is:
//
//	ref:     the offset, size and checksum of a block, 4 bytes each
//	file:    the ref of the header, then all blocks
//	header:  the document count, the identity of each document, the ref of the word list, and the ref of each bucket
//	bucket:  for each term, 8 bytes with the term and its posting count, then the postings or, above maxInlinePostings, their ref
//	posting: the document's position in the segment (2 bytes), and the term's impact in the document (1 byte)
type segment struct {
	io.ReaderAt
	fileName          string // the name in the cache, or "" if the segment is in memory
	documents         []documentIdentity
	unstablePositions []int  // the positions of the documents for which IsUnstable was true
	buckets           []byte // the ref of each bucket
	isCorrupt         atomic.Bool
	preloaded         atomic.Pointer[preloadedSegment] // nil unless [Index.PreloadSegments] has read the file
	// loadWords returns the words in names and descriptions, sorted and separated by newlines.
	loadWords func() (string, error)
}

// documentIdentity contains a document's corpus key and the hashes that are used to detect its duplicates.
type documentIdentity struct {
	key, duplicateKey uint64
	simHash           simHash
}

const (
	blockRefSize, postingSize, identitySize = 12, 3, 24
	// maxSegmentDocuments is the number of positions that fit in a term's payload next to the 8-bit impact.
	maxSegmentDocuments = 1 << (termShift - 8)
	postingsPerBucket   = 512
	maxInlinePostings   = 6
	maxBlockBytes       = 256 << 20
)

var (
	littleEndian = binary.LittleEndian
	errCorrupt   = errors.New("the search index is corrupt")
	getCRCTable  = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })
)

// getBucketIndex maps t to one of bucketCount buckets. The mapping preserves the order of terms.
func getBucketIndex(t term, bucketCount int) int {
	index, _ := bits.Mul64(uint64(t), uint64(bucketCount))
	return int(index)
}

// segmentWriter encodes a segment from postings that are sorted by term.
type segmentWriter struct {
	out, header, bucket, list    []byte
	finishedBuckets, bucketCount int
}

// newSegmentWriter returns a writer for a segment that contains documents and words.
// It reuses the memory of out, and uses postings only to compute the buffer size and bucket count.
func newSegmentWriter(out []byte, documents []documentIdentity, words []string, postings [][]uint64) *segmentWriter {
	total := 0
	for _, partition := range postings {
		total += len(partition)
	}
	w := &segmentWriter{
		out:         slices.Grow(out, 5*total+blockRefSize)[:blockRefSize],
		header:      littleEndian.AppendUint32(nil, uint32(len(documents))),
		bucketCount: total/postingsPerBucket + 1,
	}
	for _, d := range documents {
		w.header = littleEndian.AppendUint64(w.header, d.key)
		w.header = littleEndian.AppendUint64(w.header, d.duplicateKey)
		w.header = littleEndian.AppendUint64(w.header, uint64(d.simHash))
	}
	w.header = w.writeBlock(w.header, []byte(strings.Join(words, "\n")))
	return w
}

// writeBlock appends data to w.out, and returns refs with the ref of the new block appended.
func (w *segmentWriter) writeBlock(refs, data []byte) []byte {
	refs = littleEndian.AppendUint32(refs, uint32(len(w.out)))
	refs = littleEndian.AppendUint32(refs, uint32(len(data)))
	refs = littleEndian.AppendUint32(refs, crc32.Checksum(data, getCRCTable()))
	w.out = append(w.out, data...)
	return refs
}

func (w *segmentWriter) finishBucketsBefore(n int) {
	for ; w.finishedBuckets < n; w.finishedBuckets++ {
		w.header = w.writeBlock(w.header, w.bucket)
		w.bucket = w.bucket[:0]
	}
}

// writePostings adds postings to their buckets. The terms must be in ascending order across all calls.
func (w *segmentWriter) writePostings(postings []uint64) {
	for len(postings) > 0 {
		t := term(postings[0]) &^ payloadMask
		w.list = w.list[:0]
		for ; len(postings) > 0 && term(postings[0])&^payloadMask == t; postings = postings[1:] {
			p := postings[0] & payloadMask
			w.list = append(w.list, byte(p>>8), byte(p>>16), byte(p))
		}
		w.finishBucketsBefore(getBucketIndex(t, w.bucketCount))
		w.bucket = littleEndian.AppendUint64(w.bucket, uint64(t)|uint64(len(w.list)/postingSize))
		if len(w.list) <= maxInlinePostings*postingSize {
			w.bucket = append(w.bucket, w.list...)
		} else {
			w.bucket = w.writeBlock(w.bucket, w.list)
		}
	}
}

func (w *segmentWriter) finishFile() []byte {
	w.finishBucketsBefore(w.bucketCount)
	headerRef := w.writeBlock(nil, w.header)
	copy(w.out, headerRef)
	return w.out
}

// openSegment reads and validates the header of the segment in data.
func openSegment(data io.ReaderAt) (*segment, error) {
	s := &segment{ReaderAt: data}
	headerRef := make([]byte, blockRefSize)
	if _, err := data.ReadAt(headerRef, 0); err != nil {
		return nil, errCorrupt
	}
	header, err := s.readBlock(nil, headerRef)
	if err != nil || len(header) < 4 || len(header) < 4+identitySize*int(littleEndian.Uint32(header))+2*blockRefSize {
		return nil, errCorrupt
	}
	s.documents = make([]documentIdentity, littleEndian.Uint32(header))
	header = header[4:]
	for i := range s.documents {
		s.documents[i] = documentIdentity{
			key:          littleEndian.Uint64(header),
			duplicateKey: littleEndian.Uint64(header[8:]),
			simHash:      simHash(littleEndian.Uint64(header[16:])),
		}
		header = header[identitySize:]
	}
	refs := slices.Clone(header)
	s.buckets = refs[blockRefSize:]
	s.loadWords = sync.OnceValues(func() (string, error) {
		words, err := s.readBlock(nil, refs)
		return string(words), err
	})
	return s, nil
}

// readBlock appends the block at ref to buffer. It marks s as corrupt if the block is truncated or its checksum does not match.
func (s *segment) readBlock(buffer, ref []byte) ([]byte, error) {
	size := int(littleEndian.Uint32(ref[4:]))
	start := len(buffer)
	if size > maxBlockBytes {
		return buffer, errCorrupt
	}
	buffer = slices.Grow(buffer, size)[:start+size]
	reader := s.ReaderAt
	if preloaded := s.preloaded.Load(); preloaded != nil {
		reader = preloaded
	}
	n, _ := reader.ReadAt(buffer[start:], int64(littleEndian.Uint32(ref)))
	if n < size || crc32.Checksum(buffer[start:], getCRCTable()) != littleEndian.Uint32(ref[8:]) {
		s.isCorrupt.Store(true)
		return buffer[:start], errCorrupt
	}
	return buffer, nil
}

// readPostings appends the postings of t to buffer.
func (s *segment) readPostings(buffer []byte, t term) (_ []byte, err error) {
	start := len(buffer)
	var entries []byte
	if preloaded := s.preloaded.Load(); preloaded != nil {
		entries = preloaded.slots[getBucketIndex(t, len(preloaded.slots))]
	} else {
		buffer, err = s.readBlock(buffer, s.buckets[getBucketIndex(t, len(s.buckets)/blockRefSize)*blockRefSize:])
		entries = buffer[start:]
	}
	for len(entries) > 0 {
		entryTerm, isInline, remaining := parseEntry(entries)
		payload := entries[8 : len(entries)-len(remaining)]
		switch {
		case entryTerm < t:
			entries = remaining
		case entryTerm > t: // A bucket is sorted by term.
			return buffer[:start], nil
		case isInline:
			return append(buffer[:start], payload...), nil
		default:
			ref := [blockRefSize]byte(payload) // The read overwrites payload.
			return s.readBlock(buffer[:start], ref[:])
		}
	}
	return buffer[:start], err
}

// parseEntry returns the term of the first of a bucket's entries, whether it has postings instead of a ref, and the other entries.
func parseEntry(entries []byte) (t term, isInline bool, remaining []byte) {
	entry := littleEndian.Uint64(entries)
	size := blockRefSize
	if isInline = entry&payloadMask <= maxInlinePostings; isInline {
		size = int(entry&payloadMask) * postingSize
	}
	return term(entry) &^ payloadMask, isInline, entries[8+size:]
}
