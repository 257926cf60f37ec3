// Package cache stores files that can be regenerated, such as skill headers and search index segments. Each file is written
// atomically, and its reader must validate the content. A failed operation is logged but is not an error. Start at [Open].
package cache

import (
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/safefs"
)

const (
	// DirName is the name of this package's directory inside the program's cache directory.
	DirName = "index-cache"

	maxTotalBytes = 2 << 30
	// A file is evicted if it is unused for maxIdleTime, or for maxOtherBuildIdleTime if another build of the program wrote it.
	maxIdleTime           = 30 * 24 * time.Hour
	maxOtherBuildIdleTime = 24 * time.Hour
)

// Dir provides access to the cache files of one build of the program. A nil *Dir is empty and discards writes.
type Dir struct {
	path        string
	buildPrefix string // the prefix of each file name on disk
}

// Open returns the cache inside parentDir, the program's cache directory.
// It returns nil if parentDir is empty or the build ID is unknown.
func Open(parentDir string) *Dir {
	buildID := GetBuildID()
	if parentDir == "" || buildID == "" {
		return nil
	}
	return &Dir{filepath.Join(parentDir, DirName), buildID + "-"}
}

// GetBuildID returns an identifier of the running executable file, or "" if it cannot be determined.
// The version number is not sufficient, because two builds of one version can derive cached data differently.
var GetBuildID = sync.OnceValue(func() string {
	executable, err := os.Executable()
	if err != nil {
		return ""
	}
	info, err := os.Stat(executable)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", safefs.GetVersion(info).Hash(""))
})

func (d *Dir) getFilePath(name string) string { return filepath.Join(d.path, d.buildPrefix+name) }

// ListNames returns the sorted names of the cached files that end in extension.
func (d *Dir) ListNames(extension string) (names []string) {
	if d == nil {
		return nil
	}
	entries, _ := os.ReadDir(d.path)
	for _, entry := range entries {
		name, isCurrentBuild := strings.CutPrefix(entry.Name(), d.buildPrefix)
		if isCurrentBuild && entry.Type().IsRegular() && strings.HasSuffix(name, extension) {
			names = append(names, name)
		}
	}
	return names
}

// OpenFile opens the cached file called name, or returns nil if that fails.
func (d *Dir) OpenFile(name string) *os.File {
	if d == nil {
		return nil
	}
	file, _ := safefs.OpenShared(d.getFilePath(name), os.O_RDONLY, 0)
	return file
}

// TouchFile updates the modification time of the file called name, which delays its eviction. d must not be nil.
func (d *Dir) TouchFile(name string) {
	if err := os.Chtimes(d.getFilePath(name), time.Time{}, time.Now()); err != nil {
		slog.Debug("cache file time update failed", "path", d.getFilePath(name), "error", err)
	}
}

// RemoveFile deletes the file called name, for example because it is corrupt. d must not be nil.
func (d *Dir) RemoveFile(name string) {
	if err := os.Remove(d.getFilePath(name)); err != nil {
		slog.Debug("cache file removal failed", "path", d.getFilePath(name), "error", err)
	}
}

// WriteFile evicts old files, stores data under name, and reports whether the write succeeded.
func (d *Dir) WriteFile(name string, data []byte) bool {
	if d == nil {
		return false
	}
	err := d.storeFile(name, data)
	if err != nil {
		slog.Debug("cache write failed", "path", d.getFilePath(name), "error", err)
	}
	return err == nil
}

// storeFile implements [Dir.WriteFile] and returns its error.
func (d *Dir) storeFile(name string, data []byte) error {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(d.path)
	if err != nil {
		return err
	}
	defer root.Close()
	d.evictFiles(root)
	return safefs.WriteAtomic(root, d.buildPrefix+name, data, safefs.WriteOptions{Mode: 0o600, Overwrite: true, SkipSync: true})
}

// evictFiles deletes the files in root that exceed their maximum idle time, and the least recently used files beyond maxTotalBytes.
func (d *Dir) evictFiles(root *os.Root) {
	entries, _ := fs.ReadDir(root.FS(), ".")
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var totalBytes int64
	for _, file := range files {
		totalBytes += file.Size()
		idleTime := time.Since(file.ModTime())
		isOtherBuild := !strings.HasPrefix(file.Name(), d.buildPrefix)
		if totalBytes > maxTotalBytes || idleTime > maxIdleTime || isOtherBuild && idleTime > maxOtherBuildIdleTime {
			if err := root.Remove(file.Name()); err != nil {
				slog.Debug("cache eviction failed", "path", filepath.Join(d.path, file.Name()), "error", err)
			}
		}
	}
}
