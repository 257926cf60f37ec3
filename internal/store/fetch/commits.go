package fetch

import (
	"context"
	"fmt"
	"strings"

	"skillmcp/internal/environ"
	"skillmcp/internal/store/lockfile"
)

// maxHistoryDepth is the number of ancestors of a commit that [ListCommits] fetches.
const maxHistoryDepth = 500

// ErrUnrelatedCommit is the error of [ListCommits] if the two commits have no recent common ancestor.
var ErrUnrelatedCommit = fmt.Errorf("the two versions share none of their last %d commits", maxHistoryDepth)

// Commit is an entry of the history of a repository. Subject is untrusted.
type Commit struct {
	ID      string `json:"commit"`
	Subject string `json:"subject"`
	// IsUndone is true if the commit is in the previous version and not in the new one.
	IsUndone bool `json:"undone,omitempty"`
}

// ListCommits returns the commits that only one of previousCommit and spec.Commit contains, newest first and without merges. If paths
// is not empty, it returns only the commits that change one of them. It creates a repository in tempDir, which the caller deletes.
// A later call with the same tempDir and commits fetches nothing.
func ListCommits(
	ctx context.Context, env *environ.Env, spec lockfile.SourceSpec, tempDir, previousCommit string, paths []string,
) (commits []Commit, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := newRepository(env, tempDir, spec)
	go r.enforceSizeLimit(ctx, cancel)
	if _, err := r.runGit(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	areRelated := func() bool {
		_, err := r.runGit(ctx, "merge-base", previousCommit, spec.Commit)
		return err == nil
	}
	for _, commit := range []string{spec.Commit, previousCommit} {
		if areRelated() {
			break
		}
		if err := r.fetchAncestors(ctx, commit); err != nil {
			return nil, err
		}
	}
	if !areRelated() {
		return nil, ErrUnrelatedCommit
	}
	// rev-list is plumbing, so the user's configuration of git log does not apply. %m is "<" for an ancestor of previousCommit.
	args := []string{
		"rev-list", "--no-merges", "--left-right", "--encoding=UTF-8", "--format=%m%H %<(300,trunc)%s", previousCommit + "..." + spec.Commit, "--",
	}
	listing, err := r.runGit(ctx, append(args, paths...)...)
	for line := range strings.Lines(listing) {
		if id, subject, _ := strings.Cut(strings.TrimSpace(line[1:]), " "); lockfile.IsCommitID(id) {
			commits = append(commits, Commit{id, subject, line[0] == '<'})
		}
	}
	return commits, err
}

// fetchAncestors fetches the recent history of commit, without file contents if the server allows it.
func (r *repository) fetchAncestors(ctx context.Context, commit string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none"}
	_, err := r.runGit(ctx, append(args, fmt.Sprint("--depth=", maxHistoryDepth), "--", r.url, commit)...)
	if err != nil { // some servers reject a shallow fetch, or a fetch by commit ID
		_, err = r.runGit(ctx, append(args, "--", r.url, branchRefspec, tagRefspec)...)
	}
	return err
}
