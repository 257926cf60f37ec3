package config

import (
	"path/filepath"
	"slices"

	"skillmcp/internal/store/lockfile"
)

// LockOrigin identifies the setting that activates a lock file.
type LockOrigin int

// The origins of lock files, highest precedence first. An ExplicitLock is specified by --lock or in the user's config file.
const (
	ManagedLock LockOrigin = iota
	ExplicitLock
	UserLock
	ProjectLock
)

// Lock is an active lock file, which may not exist.
type Lock struct {
	Path   string
	Origin LockOrigin
}

// GetUserLockPath returns the path of the user's lock file.
func (c *StartupConfig) GetUserLockPath() (string, error) {
	dir, err := c.GetConfigDir()
	return filepath.Join(dir, lockfile.FileName), err
}

// ListProjectLockPaths returns the candidate lock file path in each of s.ProjectDirs, nearest first.
func (s *Settings) ListProjectLockPaths() (paths []string) {
	for _, dir := range s.ProjectDirs {
		paths = append(paths, filepath.Join(dir, lockfile.FileName))
	}
	return paths
}

// ListLocks returns the active lock files without duplicates, highest precedence first.
func (s *Settings) ListLocks() (locks []Lock) {
	addLocks := func(origin LockOrigin, paths ...string) {
		for _, path := range paths {
			if !slices.ContainsFunc(locks, func(lock Lock) bool { return lock.Path == path }) {
				locks = append(locks, Lock{path, origin})
			}
		}
	}
	addLocks(ManagedLock, s.managedLocks...)
	addLocks(ExplicitLock, s.explicitLocks...)
	if s.Bare || slices.Contains(s.Exclude, "added") {
		return locks
	}
	if path, err := s.GetUserLockPath(); err == nil {
		addLocks(UserLock, path)
	}
	addLocks(ProjectLock, slices.Concat(s.ListProjectLockPaths(), s.extraProjectLocks)...)
	return locks
}
