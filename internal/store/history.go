package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"skillmcp/internal/review"
	"skillmcp/internal/store/fetch"
	"skillmcp/internal/store/lockfile"
)

// completeReview adds the lint findings, the facts and the commits to c. It fetches the previous version if the store lacks it. A failed fetch
// becomes a note, because the review of the new content is still valid.
func (s *Store) completeReview(ctx context.Context, lockPath string, c *Change, histories historyCache) {
	if c.uncomparedPreview != nil && c.Previous != nil {
		old, err := s.fetchPinnedSource(ctx, lockPath, *c.Previous)
		if err == nil {
			c.compareWith(newSourcePreview(old.dir, old.files, *c.Previous))
		} else {
			c.Notes = append(c.Notes, "The pinned version is missing or modified in the store, so the changes cannot be listed.")
		}
	}
	if preview := c.uncomparedPreview; preview != nil {
		c.Findings = preview.listFindings(preview.Entries)
	}
	c.Facts = review.Compare(ctx, c.oldVersion, c.newVersion)
	if c.Previous != nil && c.NeedsApproval && c.Previous.Commit != "" && c.content.Commit != "" && c.Previous.Commit != c.content.Commit {
		s.addCommits(ctx, c, histories)
	}
	c.Notes = slices.Concat(c.Notes, s.describeProvenance(c.content))
}

// historyCache maps a previous and a new commit to the temporary directory with their history, or to "" if listing it failed.
// The changes of several pinned skills often have the same commits.
type historyCache map[[2]string]string

// addCommits sets c.Commits, or adds a note with the reason why it cannot, unless an earlier change has that note.
func (s *Store) addCommits(ctx context.Context, c *Change, histories historyCache) {
	key := [2]string{c.Previous.Commit, c.content.Commit}
	tempDir, isCached := histories[key]
	if isCached && tempDir == "" {
		return
	}
	s.OnProgress("fetching the history of " + c.Source.Name)
	defer s.OnProgress("")
	var err error
	if !isCached {
		tempDir, err = s.createTempDir()
	}
	if err == nil {
		spec := lockfile.SourceSpec{Source: c.content.Source, Credentials: c.content.credentials}
		c.Commits, err = fetch.ListCommits(ctx, s.settings.Env, spec, tempDir, c.Previous.Commit, c.listHistoryPaths())
	}
	for i := range c.Commits {
		c.Commits[i].Subject = review.Redact(c.Commits[i].Subject)
	}
	histories[key] = ""
	switch {
	case err == nil:
		histories[key] = tempDir
	case errors.Is(err, fetch.ErrUnrelatedCommit):
		c.Notes = append(c.Notes, fmt.Sprintf("No commits are listed because %v. The history may have been rewritten.", err))
	default:
		c.Notes = append(c.Notes, fmt.Sprintf("No commits are listed because the history cannot be fetched: %v", err))
	}
}

// listHistoryPaths returns the paths in the repository whose commits concern c. It returns nil for the whole repository.
func (c *Change) listHistoryPaths() (paths []string) {
	const maxPaths = 25 // keeps the command line within the limit of Windows
	if len(c.content.Skills) > 0 {
		for _, file := range c.Files {
			if !c.IsOutside(file.Path) {
				paths = append(paths, path.Join(c.content.Path, file.Path))
			}
		}
	}
	switch {
	case len(paths) > 0 && len(paths) <= maxPaths:
		return paths
	case c.content.Path != "":
		return []string{c.content.Path}
	}
	return nil
}
