package gitview

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
)

const (
	// cacheDirName is a secret name in package safefs, so no tool can read the directory.
	cacheDirName = "git-cache"

	// maxStoresPerRepository limits disk usage.
	// A repository has one store for each set of rules, and each store can be as large as the repository's objects.
	maxStoresPerRepository = 3
	maxStoreIdleTime       = 14 * 24 * time.Hour
)

// createViewsDir creates s.StoresDir and s.ViewsDir on one file system, so that a view can hard-link a store's packs.
func (s *Session) createViewsDir() error {
	if s.CacheDir != "" {
		err := s.createViewsSubdir(filepath.Join(s.CacheDir, cacheDirName))
		if err == nil {
			return nil
		}
		slog.Debug("git cache is not writable", "path", s.CacheDir, "error", err)
	}
	storesDir, err := tempdir.Create(s.TempDir)
	if err != nil {
		return err
	}
	s.tempDirs = append(s.tempDirs, storesDir)
	return s.createViewsSubdir(storesDir.Path)
}

func (s *Session) createViewsSubdir(storesDir string) error {
	if err := os.MkdirAll(storesDir, 0o700); err != nil {
		return err
	}
	s.StoresDir = safefs.ResolveSymlinks(storesDir)
	viewsDir, err := tempdir.Create(s.StoresDir)
	if err != nil {
		return err
	}
	s.tempDirs = append(s.tempDirs, viewsDir)
	s.ViewsDir = viewsDir.Path
	return nil
}

func (s *Session) removeTempDirs() {
	for _, dir := range slices.Backward(s.tempDirs) {
		dir.Remove()
	}
}

// RemoveAbandonedViews deletes the views that a killed process has left in cacheDir, the program's cache directory.
func RemoveAbandonedViews(cacheDir string) {
	if cacheDir != "" {
		tempdir.RemoveAbandoned(filepath.Join(cacheDir, cacheDirName))
	}
}

// lockStore creates and locks the store directory for repository and key.
func (s *Session) lockStore(repository Repository, key string) (dir string, lock *flock.Flock, err error) {
	name := fmt.Sprintf("%.8x-%.16x", sha256.Sum256([]byte(repository.GitDir)), sha256.Sum256([]byte(key)))
	dir = filepath.Join(s.StoresDir, name)
	if os.Mkdir(dir, 0o700) == nil {
		pruneCache(s.StoresDir)
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // If Chtimes fails, the store may be pruned early.
	lock = flock.New(filepath.Join(dir, "lock"))
	return dir, lock, lock.Lock()
}

// pruneCache deletes the unlocked stores in storesDir that exceed maxStoreIdleTime or maxStoresPerRepository, retaining the most
// recently used stores. It ignores errors.
func pruneCache(storesDir string) {
	entries, _ := os.ReadDir(storesDir)
	var dirs []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !tempdir.IsTemporary(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			dirs = append(dirs, info)
		}
	}
	slices.SortFunc(dirs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	storeCounts := map[string]int{}
	for _, info := range dirs {
		repositoryHash, _, _ := strings.Cut(info.Name(), "-")
		storeCounts[repositoryHash]++
		if storeCounts[repositoryHash] > maxStoresPerRepository || time.Since(info.ModTime()) > maxStoreIdleTime {
			deleteUnlockedStore(filepath.Join(storesDir, info.Name()))
		}
	}
}

func deleteUnlockedStore(dir string) {
	lock := flock.New(filepath.Join(dir, "lock"))
	defer func() { _ = lock.Close() }()
	// The state file is deleted first, so that a partially deleted store is treated as empty.
	if isLocked, _ := lock.TryLock(); isLocked && os.RemoveAll(filepath.Join(dir, stateFileName)) == nil {
		_ = os.RemoveAll(dir)
	}
}
