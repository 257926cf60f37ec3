// Package store fetches sources and stores their content in immutable directories. A command installs the content first
// and replaces the lock file last, so an interrupted command leaves either the old or the new state. Start at [New].
package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// Store contains the content that all lock files of a user reference.
type Store struct {
	dir      string
	settings *config.Settings
	// unusedDirs contains the source and version directories that this command removed from a lock.
	unusedDirs map[string]bool
	// IsDryRun makes a command that edits a lock file stop after its call of the [ApproveFunc]. It then writes only temporary files.
	IsDryRun bool
	// stagingParentDir, if set, contains the staging directory instead of dir.
	stagingParentDir string
	// OnProgress is called with a description when a slow step starts, and with "" when it ends.
	OnProgress func(description string)
}

// New returns the store that settings specify. Its directory need not exist yet.
func New(settings *config.Settings) (*Store, error) {
	dir := settings.GetStoreDir()
	if dir == "" {
		return nil, errors.New("cannot locate the store because the home directory is unknown; set " + config.StoreVariable)
	}
	return &Store{dir: dir, settings: settings, unusedDirs: map[string]bool{}, OnProgress: func(string) {}}, nil
}

func (s *Store) getStagingDir() string {
	return filepath.Join(cmp.Or(s.stagingParentDir, s.dir), "skillmcp-staging")
}

// runWithStoreLock registers lockPaths, calls fn while holding the store's file lock, and then deletes unused content.
func (s *Store) runWithStoreLock(ctx context.Context, lockPaths []string, fn func() error) error {
	if s.IsDryRun {
		return s.runWithoutStore(fn)
	}
	mode := fs.FileMode(0o700)
	if s.settings.Env.Get(config.StoreVariable) != "" { // a container image may be built and run by different users
		mode = 0o755
	}
	mutex := flock.New(filepath.Join(s.dir, "mutex"))
	err := safefs.MakeDirectories(s.dir, mode)
	if err == nil {
		s.OnProgress("waiting for another skillmcp command to finish")
		_, err = mutex.TryLockContext(ctx, 20*time.Millisecond)
		s.OnProgress("")
	}
	if err == nil {
		defer func() { _ = mutex.Unlock() }() // process exit also releases the lock
		for _, path := range lockPaths {
			safefs.RemoveAbandonedWrites(safefs.ResolveSymlinks(path))
		}
		s.removeStagingDir() // free the disk space that a killed command left allocated
		err = s.registerLocks(lockPaths)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot write to the store %s: %w; set %s to use another directory",
			text.FormatPath(s.dir), safefs.UnwrapPathError(err), config.StoreVariable)
	}
	defer s.collectGarbage()
	return fn()
}

// createTempDir creates a directory in the staging directory, which runWithStoreLock deletes before it returns.
func (s *Store) createTempDir() (string, error) {
	if err := os.MkdirAll(s.getStagingDir(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.getStagingDir(), "")
}

// removeStagingDir deletes the staging directory and its contents. If the deletion fails, the next command retries it.
func (s *Store) removeStagingDir() {
	if err := os.RemoveAll(s.getStagingDir()); err != nil {
		slog.Debug("removing the staging directory failed", "path", s.getStagingDir(), "error", err)
	}
}

// isUntrustedLock reports whether the lock file at lockPath belongs to a project that the user has not trusted.
func (s *Store) isUntrustedLock(lockPath string) bool {
	lockPath = filepath.Join(lockfile.GetBaseDir(lockPath), filepath.Base(lockPath))
	return !s.settings.Trusted && slices.Contains(s.settings.ListProjectLockPaths(), lockPath)
}

func (s *Store) newUntrustedError(cause string) error {
	return fmt.Errorf("%s, and the project is not trusted; to allow this, run skillmcp trust in %s",
		cause, text.FormatPath(s.settings.GetProjectRoot()))
}

// readLock reads the lock file at path. In an untrusted project, it rejects a symlink that resolves outside the project.
func (s *Store) readLock(path string) (lockfile.Lock, error) {
	if s.isUntrustedLock(path) && !safefs.IsWithinDir(s.settings.GetProjectRoot(), safefs.ResolveSymlinks(path)) {
		return lockfile.Lock{}, s.newUntrustedError(text.FormatPath(path) + " is a symlink that resolves outside the project")
	}
	return lockfile.Read(path, &watch.Inputs{})
}

// replaceLock atomically replaces the lock file at path with next. It returns an error if the file's content differs from old.
// This write is the commit point of a change.
func (s *Store) replaceLock(path string, old, next lockfile.Lock) error {
	if bytes.Equal(old.Encode(), next.Encode()) {
		return nil
	}
	if current, err := s.readLock(path); err != nil || !bytes.Equal(current.Encode(), old.Encode()) {
		return fmt.Errorf("%s was modified by another process, so it was not overwritten; run the command again", text.FormatPath(path))
	}
	if err := s.writeFile(safefs.ResolveSymlinks(path), next.Encode()); err != nil {
		return fmt.Errorf("cannot write %s, so nothing has changed: %w", text.FormatPath(path), safefs.UnwrapPathError(err))
	}
	return nil
}

// writeFile atomically writes data to path, and preserves the permissions of an existing file. Directories that it
// creates in the settings directory are private to the user.
func (s *Store) writeFile(path string, data []byte) error {
	dirMode := fs.FileMode(0o755)
	if configDir, _ := s.settings.GetConfigDir(); safefs.IsWithinDir(safefs.ResolveSymlinks(configDir), path) {
		dirMode = 0o700
	}
	options := safefs.WriteOptions{Mode: 0o644, Overwrite: true}
	if info, err := os.Stat(path); err == nil {
		options.Mode = info.Mode().Perm()
	}
	return safefs.WritePathAtomic(path, data, dirMode, options)
}

// installContent moves the content of f into the store, unless an intact copy is already stored. If it returns nil, the content
// has been flushed to disk.
func (s *Store) installContent(ctx context.Context, f *fetchedSource) error {
	dir := f.GetContentDir(s.dir)
	from := filepath.Dir(f.dir)
	to := filepath.Dir(dir)
	moveDir := exchangeDirs
	switch {
	case !safefs.Exists(to):
		moveDir = safefs.RenamePath
	case len(manifest.VerifyContent(dir, f.Hash)) == 0:
		// Reuse the stored copy, but sync it, because the command that stored it may not have flushed it to disk.
		from = to
		moveDir = func(string, string) error { return nil }
	}
	// Each step completes before the next, so that stored content is never partial or without a provenance record.
	for _, runStep := range []func() error{
		func() error { return s.recordProvenance(f, filepath.Join(from, filepath.Base(dir))) },
		func() error { return s.recordLineage(f, filepath.Join(from, filepath.Base(dir))) },
		func() error { return s.recordCommit(f, filepath.Join(from, filepath.Base(dir))) },
		func() error { return safefs.SyncTree(ctx, from) },
		func() error { return os.MkdirAll(filepath.Dir(to), 0o755) },
		func() error { return moveDir(from, to) },
		func() error { return safefs.SyncDirectory(filepath.Dir(to)) },
		func() error { return safefs.SyncDirectory(lockfile.GetSourcesDir(s.dir)) },
		func() error { return safefs.SyncDirectory(s.dir) },
	} {
		if err := runStep(); err != nil {
			return fmt.Errorf("cannot move %s into the store: %w", f.Name, err)
		}
	}
	createVersionLink(to)
	return nil
}

// exchangeDirsNonAtomically replaces the directory at path to with the directory at path from, for systems without an atomic
// exchange. If the process is killed between the two renames, the content is missing, and "skillmcp sync" fetches it again.
func exchangeDirsNonAtomically(from, to string) error {
	if err := safefs.RenamePath(to, from+"-damaged"); err != nil {
		return err
	}
	return safefs.RenamePath(from, to)
}
