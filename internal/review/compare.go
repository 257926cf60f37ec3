package review

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"skillmcp/internal/parallel"
	"skillmcp/internal/safefs"
)

// Version is the content of a source at one point in its history. The zero Version has no files.
type Version struct {
	Dir string
	// Files contains the files in Dir by slash-separated relative path.
	Files map[string]File
}

// File describes a file of a [Version].
type File struct {
	// Hash differs between files with different content.
	Hash                    string
	IsSymlink, IsExecutable bool
	// IsOutside is true if the file is not part of a served skill.
	IsOutside bool
}

const symlinkPrefix = "symlink to "

// readFile returns the first MaxFileSize+1 bytes of the file at name, or the target of a symlink. It returns nil if v has no such file.
func (v Version) readFile(name string) ([]byte, error) {
	file, exists := v.Files[name]
	filePath := filepath.Join(v.Dir, filepath.FromSlash(name))
	if !exists {
		return nil, nil
	}
	if file.IsSymlink {
		target, err := os.Readlink(filePath)
		return []byte(symlinkPrefix + filepath.ToSlash(target) + "\n"), err
	}
	opened, err := safefs.OpenFile(filePath)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	data := make([]byte, min(opened.Info.Size(), MaxFileSize+1))
	_, err = io.ReadFull(opened, data)
	return data, err
}

// listDifferentFiles returns the sorted paths of the files in v that other lacks, or that differ in other.
func (v Version) listDifferentFiles(other Version) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.Files)), func(name string) bool { return v.Files[name] == other.Files[name] })
}

// maxFactCount is the number of facts at which the scan of a version stops. It bounds the memory and the time of [Rank].
const maxFactCount = 200_000

// scanDifferentFiles returns the facts about the files of v that differ from other. Served files and small files are scanned first,
// so that large files cannot use up the limits of the scan.
func (v Version) scanDifferentFiles(ctx context.Context, other Version) []Fact {
	ctx, stopTimer := WithScanTimeout(ctx)
	defer stopTimer()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	names := sortByKey(v.listDifferentFiles(other), func(name string) sortKey {
		const sizeStep = 64 << 10 // most files have the same key, so they stay sorted by name
		key := sortKey{convertToInt(v.Files[name].IsOutside)}
		if info, err := os.Lstat(filepath.Join(v.Dir, name)); err == nil {
			key[1] = int(info.Size() / sizeStep)
		}
		return key
	})
	var factCount atomic.Int64
	return slices.Concat(parallel.Map(names, func(name string) []Fact {
		data, err := v.readFile(name)
		facts := append(ScanFile(ctx, name, data), compareProperties(other, v, name, data)...)
		if err != nil {
			facts = []Fact{NewReadErrorFact(name, safefs.UnwrapPathError(err))}
		}
		if factCount.Add(int64(len(facts))) > maxFactCount {
			cancel(fmt.Errorf("the scan reached its limit of %d facts", maxFactCount))
		}
		for i := range facts {
			facts[i].IsOutside = v.Files[name].IsOutside
			if facts[i].Line == 0 {
				facts[i].evidence = v.Files[name].Hash
			}
		}
		return facts
	})...)
}

// Compare returns the facts of current that previous does not have, in the order of [Rank]. A line that moved within its file, or to
// another file of the same type, is not new. A line that was copied to another file is new.
func Compare(ctx context.Context, previous, current Version) []Fact {
	type identity struct {
		factKey
		extension string
		isOutside bool
		path      string // empty in the counts of the whole version
	}
	getIdentity := func(f Fact, filePath string) identity {
		return identity{factKey{f.rule, f.evidence}, strings.ToLower(path.Ext(f.Path)), f.IsOutside, filePath}
	}
	unmatchedCounts := map[identity]int{}
	for _, f := range previous.scanDifferentFiles(ctx, current) {
		if f.Kind != Change && f.rule != scanLimitRule {
			unmatchedCounts[getIdentity(f, f.Path)]++
			unmatchedCounts[getIdentity(f, "")]++
		}
	}
	// Facts are matched within their file first, so that the copy is reported and not the original.
	facts := slices.DeleteFunc(current.scanDifferentFiles(ctx, previous), func(f Fact) bool {
		isInSameFile := unmatchedCounts[getIdentity(f, f.Path)] > 0
		unmatchedCounts[getIdentity(f, "")] -= convertToInt(isInSameFile)
		return isInSameFile
	})
	return Rank(slices.DeleteFunc(facts, func(f Fact) bool {
		unmatchedCounts[getIdentity(f, "")]--
		return unmatchedCounts[getIdentity(f, "")] >= 0
	}))
}
