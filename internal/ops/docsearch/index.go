package docsearch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"skillmcp/internal/document"
	"skillmcp/internal/embedding"
	"skillmcp/internal/errclass"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/parallel"
	"skillmcp/internal/safefs"
	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

// maxIndexedText is the maximum number of bytes of text that one collection stores in memory.
const maxIndexedText = 256 << 20

// collectionIndex caches the passages of a collection between calls.
type collectionIndex struct {
	reader                *files.Reader
	doneCount, totalCount atomic.Int64
	store                 search.Store
	lastSearched          atomic.Pointer[passageIndex] // only its passages are embedded in the background

	mu       sync.Mutex // guards the fields below, and is held during an update
	files    []*indexedFile
	passages *passageIndex
}

// indexedFile contains the passages extracted from one version of a file.
type indexedFile struct {
	cacheKey  uint64 // 0 if the file must be read again
	path      string
	citedPath string
	passages  []passage
	problem   string // the reason that the file is unindexed or partially indexed
	textSize  int
	// encoding is the parameter with which the file was read. It affects the passages only if needsEncoding is true.
	encoding      string
	needsEncoding bool
}

// passageIndex is the immutable search index of a collection.
type passageIndex struct {
	index    *search.Index
	passages []*passage
	failures []omission
	vectors  embedding.Index
}

func (c *collectionIndex) describeProgress() string {
	return fmt.Sprintf("reading documents: %d of %d", c.doneCount.Load(), c.totalCount.Load())
}

// updatePassages updates and returns the passage index for documents. It rereads only changed files.
func (c *collectionIndex) updatePassages(ctx context.Context, documents *collection) *passageIndex {
	c.mu.Lock()
	defer c.mu.Unlock()
	indexedFiles := c.readChangedFiles(ctx, documents)
	if c.passages != nil && slices.Equal(indexedFiles, c.files) {
		return c.passages
	}
	result := &passageIndex{}
	var keys []uint64
	for _, file := range indexedFiles {
		for i := range file.passages {
			result.passages = append(result.passages, &file.passages[i])
			keys = append(keys, file.passages[i].key)
		}
		if file.problem != "" {
			result.failures = append(result.failures, omission{file.citedPath, file.problem})
		}
	}
	readDocument := func(i int, _ *[]byte) search.Document { return result.passages[i].buildDocument() }
	result.index = c.store.BuildIndex(search.Corpus{Keys: keys, ReadDocument: readDocument})
	c.files = indexedFiles
	c.passages = result
	return result
}

// readChangedFiles returns an indexedFile for each of documents.files. It reuses the unchanged elements of c.files.
func (c *collectionIndex) readChangedFiles(ctx context.Context, documents *collection) []*indexedFile {
	cachedFiles := make(map[uint64]*indexedFile, len(c.files))
	for _, file := range c.files {
		if !file.needsEncoding || file.encoding == documents.encoding {
			cachedFiles[file.cacheKey] = file
		}
	}
	c.doneCount.Store(0)
	c.totalCount.Store(int64(len(documents.files)))
	var textSize atomic.Int64
	return parallel.Map(documents.files, func(entry safefs.Entry) *indexedFile {
		defer c.doneCount.Add(1)
		file := &indexedFile{path: entry.Path, citedPath: entry.Name, encoding: documents.encoding}
		// A cached file is checked too, because the policy may have changed.
		if err := documents.checkReadable(entry.Path); err != nil {
			if errclass.IsTransient(err) {
				file.problem = err.Error()
			}
			return file
		}
		cacheKey := safefs.GetCacheKey(entry.Name, entry.Info)
		switch {
		case cacheKey != 0 && cachedFiles[cacheKey] != nil:
			file = cachedFiles[cacheKey]
		case textSize.Load() > maxIndexedText:
			file.problem = "the documents have over " + text.FormatSize(maxIndexedText) + " of text; give a subdirectory as dir_path"
		default:
			err := c.readPassages(ctx, documents, entry.Path, file)
			if err != nil {
				file.problem = err.Error()
			}
			if err == nil || ctx.Err() == nil && !errclass.IsTransient(err) {
				file.cacheKey = cacheKey
			}
		}
		textSize.Add(int64(file.textSize))
		return file
	})
}

// readPassages appends the passages of the document at path to file.passages. It reports a partial failure in file.problem.
func (c *collectionIndex) readPassages(ctx context.Context, documents *collection, path string, file *indexedFile) error {
	opened, err := c.reader.OpenFile(ctx, documents.view, documents.fsys, path)
	if err != nil {
		return err
	}
	defer opened.Close()
	if extracted := opened.Document; extracted != nil {
		file.textSize = len(extracted.Content)
		for _, section := range extracted.Sections {
			file.addPassages(section)
		}
		file.problem = strings.Join(extracted.Omissions, " ")
		return nil
	}
	content, notes, err := opened.ReadText("")
	_, file.needsEncoding = errors.AsType[*text.LineError](err)
	if file.needsEncoding && file.encoding != "" {
		content, notes, err = opened.ReadText(file.encoding)
	}
	file.problem = strings.Join(notes, " ")
	file.textSize = len(content)
	file.addPassages(document.Section{Text: content, FirstLine: 1})
	return err
}
