package store

import (
	"context"
	"fmt"
	"path/filepath"

	"skillmcp/internal/store/fetch"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
	"skillmcp/internal/watch"
)

// getCommitRecordPath returns the path of the file that names the commit from which the content directory dir was fetched.
// The lock file cannot provide that, because it could pair a commit with the hash of other content.
func getCommitRecordPath(dir string) string { return filepath.Join(filepath.Dir(dir), ".commit") }

func formatCommitRecord(source lockfile.Source) string {
	return fmt.Sprintf("%s copiesLinks=%t\n", source.Commit, source.CopiesLinks)
}

// recordCommit writes the commit record of contentDir, if an update to the commit of f would fetch the same content.
func (s *Store) recordCommit(f *fetchedSource, contentDir string) error {
	if !f.isFetchedLikeUpdate {
		return nil
	}
	return s.writeFile(getCommitRecordPath(contentDir), []byte(formatCommitRecord(f.Source)))
}

// openCurrentSource returns the stored content of source if it is intact and source.Ref still names source.Commit, and otherwise
// nil. That avoids a download in an update that changes nothing.
func (s *Store) openCurrentSource(ctx context.Context, lockPath string, source lockfile.Source) (*fetchedSource, error) {
	dir := source.GetContentDir(s.dir)
	record, _ := new(watch.Inputs).ReadText(getCommitRecordPath(dir))
	isRestricted := s.isUntrustedLock(lockPath) && !lockfile.IsRemote(source.From) // fetchLockedSource reports the error
	if source.Kind != lockfile.Git || isRestricted || string(record) != formatCommitRecord(source) || !s.isPublished(source) {
		return nil, nil
	}
	tempDir, err := s.createTempDir()
	if err != nil {
		return nil, err
	}
	s.OnProgress("checking " + source.Name)
	defer s.OnProgress("")
	isCurrent, err := fetch.IsRefAtCommit(ctx, s.settings.Env, lockfile.SourceSpec{Source: source}, tempDir)
	if !isCurrent || len(manifest.VerifyContent(dir, source.Hash)) > 0 {
		return nil, err
	}
	return &fetchedSource{Source: source, dir: dir, files: manifest.Read(dir, source.Hash), notes: readFetchNotes(dir)}, nil
}
