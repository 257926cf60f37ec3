package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
)

// Status is the state of a source's content.
type Status string

// The values of Status. [Store.SyncLocks] changes Missing to Fetched, and Tampered to Restored.
const (
	Intact   Status = "ok"
	Missing  Status = "missing"
	Tampered Status = "tampered"
	Fetched  Status = "fetched"
	Restored Status = "restored"
)

// Report is the result of checking or syncing one source.
type Report struct {
	Lock   string          `json:"lock"`
	Source lockfile.Source `json:"source"`
	// PinnedSkill is set if Source is the version that serves one pinned skill.
	PinnedSkill string                `json:"pinnedSkill,omitempty"`
	Status      Status                `json:"status"`
	Files       []manifest.FileChange `json:"files,omitempty"` // the files that differ from the manifest
	Error       string                `json:"error,omitempty"` // the reason that the content could not be fetched or restored
	Notes       []string              `json:"notes,omitempty"`
}

// IsIntact reports whether the content now matches the lock.
func (r Report) IsIntact() bool { return r.Status != Missing && r.Status != Tampered }

func (r Report) hasSameContent(other Report) bool {
	return r.Source.Hash == other.Source.Hash && r.Source.Commit == other.Source.Commit && r.Lock == other.Lock && r.Source.Name == other.Source.Name
}

// CheckLocks compares the store with the lock files at paths, without fetching or writing anything. readErr joins the
// errors of the lock files that cannot be read.
func (s *Store) CheckLocks(paths []string) (_ []Report, readErr error) {
	defer s.OnProgress("")
	reports := []Report{}
	for _, path := range paths {
		lock, err := s.readLock(path)
		readErr = errors.Join(readErr, err)
		for _, source := range lock.ListVersions() {
			s.OnProgress("checking " + source.Name)
			r := Report{Lock: path, Source: source, Status: Intact}
			if source.SelectedPin != nil {
				r.PinnedSkill = source.SelectedPin.Skill
			}
			if s.isContentMissing(source) {
				r.Status = Missing
			} else {
				r.Files = manifest.VerifyContent(source.GetContentDir(s.dir), source.Hash)
			}
			if len(r.Files) > 0 {
				r.Status = Tampered
			}
			reports = append(reports, r)
		}
	}
	return reports, readErr
}

func (s *Store) isContentMissing(source lockfile.Source) bool {
	_, err := os.Lstat(source.GetContentDir(s.dir))
	return safefs.IsNotExist(err)
}

// SyncLocks fetches the missing or modified content that the lock files at paths pin. It never modifies a lock file. A failure of
// one source or lock file does not abort the remaining sources.
func (s *Store) SyncLocks(ctx context.Context, paths []string) (reports []Report, err error) {
	err = s.runWithStoreLock(ctx, paths, func() error {
		var readErr error
		reports, readErr = s.CheckLocks(paths)
		// All sources are fetched before any is installed, so that a running server loads them together.
		contents := make([]*fetchedSource, len(reports))
		for i, r := range reports {
			if ctx.Err() != nil {
				break
			}
			if r.IsIntact() {
				reports[i].Notes = s.refreshProvenance(ctx, r)
				continue
			}
			// The pins of a source often share one commit, which is fetched once.
			if index := slices.IndexFunc(reports[:i], r.hasSameContent); index >= 0 && contents[index] != nil {
				contents[i] = new(*contents[index])
				contents[i].SelectedPin = r.Source.SelectedPin
				continue
			}
			contents[i], err = s.fetchPinnedSource(ctx, r.Lock, r.Source)
			if err != nil {
				reports[i].Error = err.Error()
			}
		}
		for i, f := range contents {
			if f == nil {
				continue
			}
			r := &reports[i]
			err := s.installContent(ctx, f)
			if err != nil {
				r.Error = err.Error()
			} else {
				r.Status = map[Status]Status{Missing: Fetched, Tampered: Restored}[r.Status]
				r.Notes = s.describeProvenance(f)
			}
		}
		return errors.Join(readErr, context.Cause(ctx))
	})
	return reports, err
}

// fetchPinnedSource fetches source from the lock file at lockPath, and returns an error if the content hash
// differs from source.Hash.
func (s *Store) fetchPinnedSource(ctx context.Context, lockPath string, source lockfile.Source) (*fetchedSource, error) {
	f, err := s.fetchLockedSource(ctx, lockPath, lockfile.SourceSpec{Source: source, IsHashExpected: true})
	if err == nil && f.Hash != source.Hash {
		return nil, fmt.Errorf("the fetched content does not match the hash in the lock file, so the source or the lock file has changed; "+
			"run skillmcp update %s to review the current content", source.Name)
	}
	return f, err
}
