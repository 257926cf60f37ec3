package fetch

import (
	"context"
	"fmt"
	"strings"
)

// verifyPublished returns an error unless commit is on a branch or tag of the remote repository. A successful fetch is
// insufficient, because hosts also serve the commits of pull requests and forks.
func (r *repository) verifyPublished(ctx context.Context, commit string) error {
	tips, err := r.runGit(ctx, "ls-remote", "--heads", "--tags", "--", r.url)
	if err != nil {
		return fmt.Errorf("the repository's branches and tags cannot be listed (%w)", err)
	}
	for line := range strings.Lines(tips) {
		id, ref, _ := strings.Cut(line, "\t")
		if id == commit && (strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/tags/")) {
			return nil
		}
	}
	// A second repository is needed, because r is shallow and therefore does not contain the ancestors of its commit.
	history := *r
	history.dir += "-history"
	err = history.fetchHistory(ctx)
	if err != nil {
		return fmt.Errorf("the repository's history cannot be fetched (%w)", err)
	}
	refs, err := history.runGit(ctx, "for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/tags")
	if err != nil || refs == "" { // git fails if the history does not contain the commit
		return fmt.Errorf("commit %.12s is not on any branch or tag of the repository", commit)
	}
	return nil
}

// fetchHistory fetches the commits of all branches and tags, and omits their trees if the server supports partial clone filters.
func (r *repository) fetchHistory(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go r.enforceSizeLimit(ctx, cancel)
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", "--template="},
		{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=tree:0", "--", r.url, branchRefspec, tagRefspec},
	} {
		_, err := r.runGit(ctx, args...)
		if err != nil {
			return err
		}
	}
	return nil
}
