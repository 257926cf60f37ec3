package scan

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"skillmcp/internal/record"
	"skillmcp/internal/safefs"
)

// The header cache stores directory listings and parsed headers, each keyed by the version of its file.
// Names, the policy and everything else that is derived from them are computed again by each process.

// getCachedRecord returns a decoder for the record of path, and the current info of path, if path has not changed.
func (s *Scanner) getCachedRecord(path string) (decoder record.Codec, info fs.FileInfo, isCached bool) {
	if s.HeaderCache.IsEmpty() {
		return decoder, nil, false
	}
	info, err := os.Lstat(path)
	if err != nil {
		return decoder, nil, false
	}
	data, isCached := s.HeaderCache.GetRecord(safefs.GetCacheKey(path, info))
	return record.NewDecoder(data), info, isCached
}

// cacheRecord stores the fields that transferFields encodes as the record of path. It skips a file that has no stable version.
func (s *Scanner) cacheRecord(path string, info fs.FileInfo, transferFields func(*record.Codec)) {
	if s.HeaderCache == nil || info.Sys() == nil { // a file that is not on disk has no system info
		return
	}
	key := safefs.GetCacheKey(path, info)
	if key == 0 {
		return
	}
	buffer := bufferPool.Get().(*[]byte)
	defer bufferPool.Put(buffer)
	encoder := record.Codec{Output: (*buffer)[:0]}
	transferFields(&encoder)
	*buffer = encoder.Output
	s.HeaderCache.AddRecord(key, encoder.Output)
}

// parseFileWithCache is [parseFile], but does not open path if the header cache contains its current version.
func (s *Scanner) parseFileWithCache(path string, openFile func(string) (*safefs.File, error)) (parsed parsedFile, info fs.FileInfo, err error) {
	if decoder, info, isCached := s.getCachedRecord(path); isCached {
		parsed.transferFields(&decoder)
		return parsed, info, nil
	}
	parsed, info, err = parseFile(path, openFile)
	if err == nil {
		s.cacheRecord(path, info, parsed.transferFields)
	}
	return parsed, info, err
}

// transferFields encodes or decodes p. TestHeaderCacheStoresEveryField fails if a field is missing here.
func (p *parsedFile) transferFields(codec *record.Codec) {
	codec.TransferText(&p.header.DeclaredName)
	codec.TransferText(&p.header.Description)
	codec.TransferText(&p.header.WhenToUse)
	codec.TransferText(&p.header.ArgumentHint)
	codec.TransferTexts(&p.header.Arguments)
	codec.TransferTexts(&p.header.Paths)
	codec.TransferFlag(&p.header.UserOnly)
	codec.TransferFlag(&p.header.ModelOnly)
	codec.TransferFlag(&p.hasDescription)
	codec.TransferFlag(&p.isInternal)
	codec.TransferNumber(&p.hash)
	for i := range codec.TransferLength(&p.repairs) {
		codec.TransferNumber(&p.repairs[i].Line)
		codec.TransferText(&p.repairs[i].Cause)
		codec.TransferText(&p.repairs[i].Fix)
	}
}

// dirEntry is an entry of a directory listing.
type dirEntry struct {
	name     string
	fileType fs.FileMode
}

type dirListing []dirEntry

func (l *dirListing) transferFields(codec *record.Codec) {
	for i := range codec.TransferLength((*[]dirEntry)(l)) {
		codec.TransferText(&(*l)[i].name)
		codec.TransferNumber(&(*l)[i].fileType)
	}
}

// listDir returns the entries of the directory path, sorted by name. info is the state of the directory before it was read.
func (s *Scanner) listDir(path string) (children dirListing, info fs.FileInfo, err error) {
	if decoder, info, isCached := s.getCachedRecord(path); isCached {
		children.transferFields(&decoder)
		return children, info, nil
	}
	entries, info, err := safefs.ListDir(path)
	if err != nil {
		return nil, info, err
	}
	children = make(dirListing, len(entries))
	for i, entry := range entries {
		children[i] = dirEntry{entry.Name(), entry.Type()}
	}
	slices.SortFunc(children, func(a, b dirEntry) int { return strings.Compare(a.name, b.name) })
	s.cacheRecord(path, info, children.transferFields)
	return children, info, nil
}
