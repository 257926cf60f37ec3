// Package vectors caches embeddings on disk, and finds the nearest ones to a query. Start at [Open].
//
// A cache file is a sequence of fixed-size records with checksums. Processes append to it under a lock, and read it without one.
// Only the sign bits of the vectors are in memory.
package vectors

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"skillmcp/internal/safefs"

	"github.com/gofrs/flock"
)

const (
	// DirName is the name of this package's directory inside the program's cache directory.
	DirName   = "embeddings"
	extension = ".v1"

	// A file is deleted if it is unused for maxIdleTime, or if it is larger than maxFileSize when a store is opened.
	maxIdleTime = 90 * 24 * time.Hour
	maxFileSize = 4 << 30
	lockTimeout = 5 * time.Second
	readSize    = 256 << 10
	// maxVariants is the maximum number of files for one model ID and dimension.
	maxVariants = 16
	// minProbeSimilarity allows for rounding, which differs between requests and between machines.
	minProbeSimilarity = 0.95
)

// Row is the index of a vector in a [Store].
type Row int32

// NoRow represents a text without a vector.
const NoRow Row = -1

// Store contains the vectors of one model. If its file is not writable, it keeps new vectors in memory. It is safe for concurrent use.
type Store struct {
	file                  *os.File // nil if the file cannot be opened; closed by the garbage collector
	probe                 Vector
	wordCount, recordSize int
	isDamaged             atomic.Bool

	mu         sync.RWMutex // guards the fields below
	loadedSize int64        // the number of bytes of file that have been read
	rows       map[Key]Row
	entries    []entry  // by row
	signs      []uint64 // wordCount words for each row
	unsaved    []Vector
}

// entry locates the vector of a row.
type entry struct {
	key Key
	// index is the index of the record in the file, or the bitwise complement of its index in Store.unsaved.
	index int32
}

// Open returns the store of a model inside cacheDir, which may be empty. probe is the model's vector of a fixed text.
// It is the first record of the file, and distinguishes the models that an endpoint has served under one modelID.
func Open(cacheDir, modelID string, probe Vector) *Store {
	s := &Store{probe: probe, wordCount: (len(probe) - valuesOffset) / wordBits, recordSize: len(probe), rows: map[Key]Row{}}
	if cacheDir != "" {
		if err := s.openFile(filepath.Join(cacheDir, DirName), modelID); err != nil {
			slog.Warn("cannot open the embeddings cache, so vectors are kept only in memory", "error", err)
		}
	}
	s.LoadNewRecords()
	return s
}

// openFile sets s.file to the first file for modelID in dir that starts with s.probe, or else to a new file.
func (s *Store) openFile(dir, modelID string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	removeExpiredFiles(dir)
	for variant := range maxVariants {
		path := filepath.Join(dir, fmt.Sprintf("%016x-%d-%d%s", ComputeKey("", modelID), s.recordSize, variant, extension))
		file, err := safefs.OpenShared(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		first := make(Vector, s.recordSize)
		if _, err = file.ReadAt(first, 0); errors.Is(err, io.EOF) {
			first = s.probe
			_, err = file.WriteAt(first, 0)
		}
		if err == nil && s.MatchesModel(first) {
			s.file = file
			return os.Chtimes(path, time.Time{}, time.Now())
		}
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("%s has %d files for other versions of the model; delete that directory", dir, maxVariants)
}

func removeExpiredFiles(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == extension && (time.Since(info.ModTime()) > maxIdleTime || info.Size() > maxFileSize) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // The next call tries again.
		}
	}
}

// MatchesModel reports whether probe is from the model of s; see [Open].
func (s *Store) MatchesModel(probe Vector) bool {
	return len(probe) == s.recordSize && probe.isValid() && probe.ComputeSimilarity(s.probe) > minProbeSimilarity
}

// IsDamaged reports whether a record changed after it was loaded. The caller must then open a new store, which skips that record.
func (s *Store) IsDamaged() bool { return s.isDamaged.Load() }

// LoadNewRecords loads the valid records that any process has appended since the previous call.
func (s *Store) LoadNewRecords() {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := s.file.Stat() // A nil file returns an error.
	if err != nil {
		return
	}
	newSize := info.Size() - s.loadedSize
	if newSize < 0 {
		s.isDamaged.Store(true)
	}
	newCount := int(newSize) / s.recordSize
	if newCount <= 0 {
		return
	}
	if len(s.rows) == 0 {
		s.rows = make(map[Key]Row, newCount)
	}
	s.entries = slices.Grow(s.entries, newCount)
	s.signs = slices.Grow(s.signs, newCount*s.wordCount)
	reader := bufio.NewReaderSize(io.NewSectionReader(s.file, s.loadedSize, newSize), int(min(newSize, readSize)))
	record := make(Vector, s.recordSize)
	for range newCount {
		if _, err := io.ReadFull(reader, record); err != nil {
			return
		}
		if record.isValid() {
			s.addRow(record, int32(s.loadedSize/int64(s.recordSize)))
		}
		s.loadedSize += int64(s.recordSize)
	}
}

// addRow adds a row for v, unless its key has one. The caller must hold s.mu.
func (s *Store) addRow(v Vector, index int32) {
	if _, exists := s.rows[v.getKey()]; !exists {
		s.rows[v.getKey()] = Row(len(s.entries))
		s.entries = append(s.entries, entry{v.getKey(), index})
		s.signs = v.appendSigns(s.signs)
	}
}

// AddVectors stores vectors, which must have the dimension of s.
func (s *Store) AddVectors(vectors []Vector) {
	if err := s.appendRecords(slices.Concat(vectors...)); err != nil {
		slog.Debug("embeddings cache write failed", "error", err)
	}
	s.LoadNewRecords()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range vectors {
		if _, isSaved := s.rows[v.getKey()]; !isSaved {
			s.addRow(v, ^int32(len(s.unsaved)))
			s.unsaved = append(s.unsaved, v)
		}
	}
}

// appendRecords writes data after the last complete record of the file, which overwrites the remainder of an interrupted write.
func (s *Store) appendRecords(data []byte) error {
	if s.file == nil {
		return errors.New("the cache has no file")
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(filepath.Dir(s.file.Name()), "lock"))
	// Without the lock, a concurrent write can only replace records, which readers detect by their keys.
	if isLocked, _ := lock.TryLockContext(ctx, time.Millisecond); isLocked {
		defer func() { _ = lock.Close() }()
	}
	info, err := s.file.Stat()
	if err == nil {
		_, err = s.file.WriteAt(data, info.Size()-info.Size()%int64(s.recordSize))
	}
	return err
}

// FindRow returns the row of key, or NoRow.
func (s *Store) FindRow(key Key) Row {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if row, exists := s.rows[key]; exists {
		return row
	}
	return NoRow
}

// ReadVector returns the vector of row, or nil if its record is damaged. The result may use the memory of buffer, which may be nil.
func (s *Store) ReadVector(row Row, buffer Vector) Vector {
	s.mu.RLock()
	defer s.mu.RUnlock()
	location := s.entries[row]
	if location.index < 0 {
		return append(buffer[:0], s.unsaved[^location.index]...)
	}
	v := slices.Grow(buffer[:0], s.recordSize)[:s.recordSize]
	if _, err := s.file.ReadAt(v, int64(location.index)*int64(s.recordSize)); err != nil || !v.isValid() || v.getKey() != location.key {
		s.isDamaged.Store(true)
		return nil
	}
	return v
}
