// Package search ranks documents by keywords with BM25F, and finds similar names by edit distance. Start at [Store] and
// [NameIndex].
package search

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/cache"
	"skillmcp/internal/parallel"
)

const (
	segmentExtension = ".segment"
	// minCachedDocuments is the minimum number of documents in a segment that is written to the cache.
	minCachedDocuments = 200
	// maxSmallSegments is the number of segments smaller than minCachedDocuments that can accumulate before they are merged.
	maxSmallSegments = 8
)

// Store builds indexes incrementally. It reuses the segments of the previous index and of the cache, and builds new
// segments for the remaining documents.
type Store struct {
	Cache *cache.Dir // may be nil

	indexedCount, totalCount atomic.Int64 // document counts of the build in progress

	mu       sync.Mutex // mu guards segments and serializes builds.
	segments []*segment
}

// Corpus is the list of documents to index.
type Corpus struct {
	// Keys contains one key for each document. A key must change whenever its document changes.
	Keys []uint64
	// ReadDocument returns document i. It is called concurrently, and only for documents that are not in a segment. The result may
	// reference the memory of buffer until the next call with the same buffer.
	ReadDocument func(i int, buffer *[]byte) Document
}

// Index is the search index of one corpus. It is safe for concurrent use.
type Index struct {
	store      *Store
	corpus     Corpus
	segments   []mappedSegment
	identities []*documentIdentity // by corpus index
}

// mappedSegment is a segment with a mapping from its documents to the corpus.
type mappedSegment struct {
	*segment
	corpusIndexes []int32 // by position in the segment; -1 if the document is not in the corpus
	isFullyLive   bool    // whether no corpus index is -1
}

// GetProgress returns the numbers of indexed and total documents in the current build.
func (s *Store) GetProgress() (done, total int) {
	return int(s.indexedCount.Load()), int(s.totalCount.Load())
}

// BuildIndex returns an index of all documents in corpus.
func (s *Store) BuildIndex(corpus Corpus) *Index {
	s.mu.Lock()
	defer s.mu.Unlock()
	x := &Index{store: s, corpus: corpus, identities: make([]*documentIdentity, len(corpus.Keys))}
	pending := make(map[uint64]int32, len(corpus.Keys))
	for i, key := range corpus.Keys {
		pending[key] = int32(i)
	}
	smallCount := 0
	for _, seg := range s.segments {
		if len(seg.documents) < minCachedDocuments {
			smallCount++
		}
	}
	for _, seg := range s.segments {
		if len(seg.documents) >= minCachedDocuments || smallCount <= maxSmallSegments {
			x.addSegment(seg, pending)
		}
	}
	if len(pending) >= minCachedDocuments {
		x.addCachedSegments(pending)
	}
	var missing []int32
	for i, key := range corpus.Keys {
		if index, ok := pending[key]; ok && int(index) == i {
			missing = append(missing, index)
		}
	}
	s.totalCount.Store(int64(len(corpus.Keys)))
	s.indexedCount.Store(int64(len(corpus.Keys) - len(missing)))
	for _, seg := range parallel.Map(splitIntoSegments(missing), x.buildSegment) {
		x.addSegment(seg, pending)
		for _, position := range seg.unstablePositions {
			seg.documents[position].key = 0 // The next build cannot match this key, so it reads the document again.
		}
	}
	s.segments = nil
	for _, p := range x.segments {
		s.segments = append(s.segments, p.segment)
	}
	return x
}

// splitIntoSegments divides corpusIndexes into parts of equal size, each of which is large enough to be cached if possible.
// The memory usage of a build is proportional to the size of a part, and the time of a query to their number.
func splitIntoSegments(corpusIndexes []int32) (parts [][]int32) {
	const preferredSegmentCount = 40
	total := len(corpusIndexes)
	count := max(min(total/minCachedDocuments, preferredSegmentCount), (total+maxSegmentDocuments-1)/maxSegmentDocuments)
	for i := range count {
		parts = append(parts, corpusIndexes[i*total/count:(i+1)*total/count])
	}
	return parts
}

// ReplaceDocument returns an index in which document is at corpusIndex, as [Store.BuildIndex] would after that change.
// It shares the segments of x, and changes neither x nor the cache.
func (x *Index) ReplaceDocument(corpusIndex int, document Document) *Index {
	store := &Store{}
	for _, p := range x.segments {
		store.segments = append(store.segments, p.segment)
	}
	keys := slices.Clone(x.corpus.Keys)
	keys[corpusIndex] = mixHash(keys[corpusIndex])
	return store.BuildIndex(Corpus{Keys: keys, ReadDocument: func(i int, buffer *[]byte) Document {
		if i == corpusIndex {
			return document
		}
		return x.corpus.ReadDocument(i, buffer)
	}})
}

// addSegment adds seg to x and deletes its documents from pending, which maps keys to corpus indexes. It returns false and
// changes nothing if seg is corrupt or if fewer than half of its documents are pending.
func (x *Index) addSegment(seg *segment, pending map[uint64]int32) bool {
	p := mappedSegment{segment: seg, corpusIndexes: make([]int32, len(seg.documents))}
	liveCount := 0
	for i, d := range seg.documents {
		index, ok := pending[d.key]
		p.corpusIndexes[i] = -1
		if ok {
			p.corpusIndexes[i] = index
			liveCount++
		}
	}
	if liveCount*2 < len(seg.documents) || seg.isCorrupt.Load() {
		return false
	}
	for i, d := range seg.documents {
		delete(pending, d.key)
		if p.corpusIndexes[i] >= 0 {
			x.identities[p.corpusIndexes[i]] = &seg.documents[i]
		}
	}
	p.isFullyLive = liveCount == len(seg.documents)
	x.segments = append(x.segments, p)
	return true
}

// addCachedSegments adds the cached segments that contain pending documents to x, and removes corrupt segment files.
func (x *Index) addCachedSegments(pending map[uint64]int32) {
	dir := x.store.Cache
	for _, name := range dir.ListNames(segmentExtension) {
		file := dir.OpenFile(name)
		if file == nil {
			continue
		}
		seg, err := openSegment(file)
		if err != nil {
			slog.Debug("removing a corrupt search index segment", "file", name)
			dir.RemoveFile(name)
		} else if x.addSegment(seg, pending) {
			seg.fileName = name
			dir.TouchFile(name)
			continue // The garbage collector closes the file when no index uses the segment.
		}
		_ = file.Close()
	}
}

// buildSegment reads and indexes the documents at corpusIndexes.
// It writes the segment to the cache if the segment contains at least minCachedDocuments documents and none is unstable.
func (x *Index) buildSegment(corpusIndexes []int32) *segment {
	b := builderPool.Get().(*segmentBuilder)
	defer builderPool.Put(b)
	documents := make([]documentIdentity, len(corpusIndexes))
	nameHash := xxhash.New()
	var unstablePositions []int
	var buffer []byte
	for position, index := range corpusIndexes {
		d := x.corpus.ReadDocument(int(index), &buffer)
		documents[position] = documentIdentity{x.corpus.Keys[index], d.DuplicateKey, b.addDocument(position, d)}
		if d.IsUnstable {
			unstablePositions = append(unstablePositions, position)
		}
		_, _ = nameHash.Write(littleEndian.AppendUint64(nil, documents[position].key))
		x.store.indexedCount.Add(1)
	}
	data := b.finishSegment(documents)
	// The name depends only on the keys, so servers that index the same documents concurrently write the same file.
	fileName := fmt.Sprintf("%016x%s", nameHash.Sum64(), segmentExtension)
	if len(corpusIndexes) >= minCachedDocuments && unstablePositions == nil && x.store.Cache.WriteFile(fileName, data) {
		// OpenFile returns a nil *os.File on failure, whose ReadAt returns an error.
		if seg, err := openSegment(x.store.Cache.OpenFile(fileName)); err == nil {
			seg.fileName = fileName
			return seg
		}
	}
	seg, _ := openSegment(bytes.NewReader(slices.Clone(data))) // The data was just built, so it is valid.
	seg.unstablePositions = unstablePositions
	return seg
}
