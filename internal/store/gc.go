package store

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// The retention periods of a version that no lock references.
const (
	// replacedRetention applies to a version that a command replaced. Running loads and scripts may still use it.
	replacedRetention = time.Hour
	// orphanedRetention applies to a version that no command removed. Its lock file may be on another branch or may have moved,
	// and the store may contain the only copy.
	orphanedRetention = 90 * 24 * time.Hour
)

// expiryFileName is the name of the file, in an unreferenced version's directory, that contains the version's expiry time.
const expiryFileName = ".expires"

// Only entries whose names match these patterns are deleted, because the store's directory may contain unrelated files.
var (
	getSourceDirPattern = text.NewLazyRegexp(`-[0-9a-f]{24}$`)
	getHashNamePattern  = text.NewLazyRegexp(`^[0-9a-f]{64}$`)
)

func (s *Store) getRegistryDir() string { return filepath.Join(s.dir, "locks") }

// registerLocks records paths and all active lock files in the registry, so that a command that runs in another project
// does not delete their content.
func (s *Store) registerLocks(paths []string) error {
	if userLockPath, err := s.settings.GetUserLockPath(); err == nil {
		paths = append([]string{userLockPath}, paths...)
	}
	for _, lock := range s.settings.ListLocks() {
		if _, err := os.Stat(lock.Path); err == nil {
			paths = append([]string{lock.Path}, paths...)
		}
	}
	for _, path := range paths {
		record := filepath.Join(s.getRegistryDir(), fmt.Sprintf("%x", sha256.Sum256([]byte(path))))
		if safefs.Exists(record) {
			continue
		}
		if err := s.writeFile(record, []byte(path)); err != nil {
			return err
		}
	}
	return nil
}

// listReferencedDirs returns the version directories and source directories that the registered lock files reference. It
// unregisters the lock files that no longer exist.
func (s *Store) listReferencedDirs() (map[string]bool, error) {
	records, err := os.ReadDir(s.getRegistryDir())
	if err != nil {
		return nil, err
	}
	isReferenced := map[string]bool{}
	for _, record := range records {
		if !getHashNamePattern().MatchString(record.Name()) {
			continue
		}
		file := filepath.Join(s.getRegistryDir(), record.Name())
		path, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if _, err := os.Lstat(string(path)); safefs.IsNotExist(err) {
			_ = os.Remove(file)
			continue
		}
		lock, err := lockfile.Read(string(path), &watch.Inputs{})
		if err != nil {
			return nil, err
		}
		for _, source := range lock.ListVersions() {
			version := filepath.Dir(source.GetContentDir(s.dir))
			isReferenced[version] = true
			isReferenced[filepath.Dir(version)] = true
		}
	}
	return isReferenced, nil
}

// collectGarbage deletes or expires the content that no registered lock file references. If a deletion
// fails, the next command retries it.
func (s *Store) collectGarbage() {
	defer s.removeStagingDir()
	isReferenced, err := s.listReferencedDirs()
	if err != nil { // an unreadable lock file may reference any content
		slog.Debug("store garbage collection skipped", "path", s.dir, "error", err)
		return
	}
	sources, _ := os.ReadDir(lockfile.GetSourcesDir(s.dir))
	for _, source := range sources {
		if !getSourceDirPattern().MatchString(source.Name()) {
			continue
		}
		dir := filepath.Join(lockfile.GetSourcesDir(s.dir), source.Name())
		if !isReferenced[dir] && s.unusedDirs[dir] {
			s.discardDir(dir)
			continue
		}
		versions, _ := os.ReadDir(dir)
		for _, version := range versions {
			if path := filepath.Join(dir, version.Name()); isReferenced[path] {
				_ = os.Remove(filepath.Join(path, expiryFileName))
				createVersionLink(path) // an older release may have stored this version
			} else if getHashNamePattern().MatchString(version.Name()) {
				s.expireVersion(path)
			}
		}
		_ = os.Remove(dir) // succeeds only if dir is empty
	}
	s.removeDanglingLinks()
}

// expireVersion records an expiry time for the unreferenced versionDir, or discards it if the recorded time has passed.
func (s *Store) expireVersion(versionDir string) {
	expiryPath := filepath.Join(versionDir, expiryFileName)
	retention := orphanedRetention
	if s.unusedDirs[versionDir] {
		retention = replacedRetention
	}
	data, _ := os.ReadFile(expiryPath)
	if expiry, err := time.Parse(time.RFC3339, string(data)); err != nil {
		_ = os.WriteFile(expiryPath, []byte(time.Now().Add(retention).Format(time.RFC3339)), 0o644)
	} else if time.Now().After(expiry) {
		s.discardDir(versionDir)
	}
}

// markUnused records in s.unusedDirs the directory of the source that c removed, or of the versions that c replaced.
func (s *Store) markUnused(c Change) {
	if c.Action == Removed {
		s.unusedDirs[filepath.Dir(filepath.Dir(c.Source.GetContentDir(s.dir)))] = true
	} else if c.Previous != nil && lockfile.IsRemote(c.Previous.From) { // only a remote version can be fetched again
		for _, version := range c.Previous.ListVersions() {
			s.unusedDirs[filepath.Dir(version.GetContentDir(s.dir))] = true
		}
	}
}

// discardDir moves dir to the staging directory, which is deleted later. Because the rename is atomic,
// a killed process cannot leave dir partially deleted.
func (s *Store) discardDir(dir string) {
	tempDir, err := s.createTempDir()
	if err == nil {
		err = safefs.RenamePath(dir, filepath.Join(tempDir, "old"))
	}
	if err != nil {
		slog.Debug("deleting unused content failed", "path", dir, "error", err)
	}
}
