package engine

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/catalog"
	"skillmcp/internal/errclass"
	"skillmcp/internal/policy"
	"skillmcp/internal/search"
	"skillmcp/internal/skill"
	"skillmcp/internal/skillindex"
)

const (
	// eagerIndexingSize is the skill count above which the search index is built before the first search.
	// An index of this size takes about a second to build.
	eagerIndexingSize = 5000
	// minDistinctiveLength is the minimum description length, in bytes, at which identical descriptions indicate duplicate skills.
	minDistinctiveLength = 60
)

// searchIndexer builds and caches the search index of a view's ModelSkills.
type searchIndexer struct {
	store *search.Store

	mu    sync.Mutex
	build *IndexBuild // nil before the first build and after a failed build
}

// IndexBuild represents one attempt to build a view's search index.
type IndexBuild struct {
	// Done is closed when the build succeeds or fails.
	Done  chan struct{}
	index *search.Index
	// transientErr is set if a transient error prevented indexing a skill's body, so that index could omit the best match.
	transientErr atomic.Pointer[error]
}

// GetIndex returns the search index, whose documents are the view's ModelSkills. b.Done must already be closed.
func (b *IndexBuild) GetIndex() (*search.Index, error) {
	if err := b.transientErr.Load(); err != nil {
		return nil, fmt.Errorf("cannot index the skills: %w; try again", *err)
	}
	return b.index, nil
}

// StartIndexing returns the running or successful build of v's search index. If neither exists, it starts a new build.
func (v *View) StartIndexing() *IndexBuild {
	indexer := &v.searchIndexer
	indexer.mu.Lock()
	defer indexer.mu.Unlock()
	if indexer.build == nil {
		indexer.build = &IndexBuild{Done: make(chan struct{})}
		go indexer.runBuild(indexer.build, v.ModelSkills)
		go v.GetNameIndex() // Every search also needs the names.
	}
	return indexer.build
}

func (s *searchIndexer) runBuild(build *IndexBuild, entries []*catalog.Entry) {
	defer close(build.Done)
	keys := make([]uint64, len(entries))
	for i, entry := range entries {
		keys[i] = xxhash.Sum64String(entry.Name) ^ entry.ContentHash + uint64(getVisibility(entry))
	}
	readEntry := func(i int, buffer *[]byte) search.Document {
		document, err := ReadSearchDocument(entries[i], buffer)
		if errclass.IsTransient(err) {
			build.transientErr.Store(new(err))
		}
		return document
	}
	build.index = s.store.BuildIndex(search.Corpus{Keys: keys, ReadDocument: readEntry})
	if build.transientErr.Load() != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.build = nil
	}
}

// visibility specifies which fields of a skill the policy exposes to search.
type visibility int

const (
	allVisible visibility = iota
	headerVisible
	nameVisible
)

func getVisibility(entry *catalog.Entry) visibility {
	switch {
	case entry.Decision.NameOnly:
		return nameVisible
	case entry.Decision.Access == policy.Ask:
		return headerVisible
	}
	return allVisible
}

// ReadSearchDocument returns the searchable text of entry. If the error is non-nil, the document omits the body.
func ReadSearchDocument(entry *catalog.Entry, buffer *[]byte) (search.Document, error) {
	document := search.Document{Name: entry.Name}
	if getVisibility(entry) == nameVisible {
		return document, nil
	}
	document.Description = entry.Description + "\n" + entry.WhenToUse
	if skillindex.FormatTitle(entry) != "" {
		document.Name += "\n" + entry.GetTitle()
	}
	// The model cannot distinguish skills with identical descriptions, so they are treated as duplicates.
	if len(document.Description) >= minDistinctiveLength {
		document.DuplicateKey = xxhash.Sum64String(document.Description)
	}
	if getVisibility(entry) == headerVisible {
		return document, nil
	}
	data, isUnchanged, err := entry.RereadFile(buffer)
	document.IsUnstable = !isUnchanged
	if isUnchanged { // the next reload creates a new entry for a changed file
		document.Body = skill.ExtractBody(data)
		document.Usage = search.ExtractUsageSections(document.Body)
	}
	return document, err
}
