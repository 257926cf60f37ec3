package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/environ"
	"skillmcp/internal/proctree"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// maxGitDownloadBytes limits the size of a git download, which includes more than the selected subdirectory.
const maxGitDownloadBytes = 2 << 30

// These refspecs fetch all branches and all tags.
const (
	branchRefspec = "refs/heads/*:refs/heads/*"
	tagRefspec    = "refs/tags/*:refs/tags/*"
)

// repository is a temporary bare repository for one fetch. It has no work tree, so hooks, filters, attributes and submodules have
// no effect, and line endings are not converted.
type repository struct {
	lockfile.SourceSpec
	env *environ.Env
	dir string
	url string // includes the credentials
}

// newRepository returns a repository in tempDir for fetching spec. git runs with the environment env.
func newRepository(env *environ.Env, tempDir string, spec lockfile.SourceSpec) *repository {
	r := &repository{SourceSpec: spec, env: env, dir: filepath.Join(tempDir, "git"), url: spec.GetLocation()}
	if parsedURL, err := url.Parse(r.url); err == nil && spec.Credentials != nil {
		parsedURL.User = spec.Credentials
		r.url = parsedURL.String()
	}
	return r
}

// repositoryVariables are the environment variables that refer to another repository when skillmcp runs in a git hook.
var repositoryVariables = strings.Fields(`GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY
	GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_QUARANTINE_PATH GIT_PREFIX`)

// buildCommand returns the git command with args for r.
func (r *repository) buildCommand(ctx context.Context, args ...string) *exec.Cmd {
	globalArgs := []string{"--git-dir", r.dir}
	// A credential helper would store the password from the URL, and so replace the user's saved password.
	if _, hasPassword := r.Credentials.Password(); hasPassword {
		globalArgs = append(globalArgs, "-c", "credential.helper=")
	}
	return buildGitCommand(ctx, r.env, filepath.Dir(r.dir), append(globalArgs, args...)...)
}

// buildGitCommand returns the git command with args, which runs in dir. The user's git configuration still applies, because it
// provides credentials and proxies, but the settings that start other programs are overridden.
func buildGitCommand(ctx context.Context, env *environ.Env, dir string, args ...string) *exec.Cmd {
	globalArgs := []string{
		"--no-replace-objects", "--literal-pathspecs",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "protocol.ext.allow=never",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.unpackLimit=1", "-c", "core.longpaths=true",
	}
	gitPath, err := env.LookPath("git")
	cmd := exec.CommandContext(ctx, gitPath, append(globalArgs, args...)...)
	cmd.Err = cmp.Or(err, cmd.Err)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second // ssh may leave a child process that keeps the pipes open
	variables := env.ListVariables("PWD="+cmd.Dir, "GIT_DEFAULT_HASH=sha1", "GIT_NO_LAZY_FETCH=1")
	cmd.Env = slices.DeleteFunc(variables, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	return cmd
}

// gitError is the failure of a git subcommand. output is the redacted standard error, or else the exit status.
type gitError struct{ subcommand, output string }

func (e *gitError) Error() string { return "git " + e.subcommand + ": " + e.output }

// runGit runs git with args, and returns its standard output without surrounding whitespace.
func (r *repository) runGit(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.buildCommand(ctx, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	switch err := proctree.Run(cmd); {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed; install git, or add an archive")
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		output := text.Truncate(text.CollapseWhitespace(redactCredentials(stderr.String(), r.SourceSpec)), 1000)
		return "", &gitError{args[0], cmp.Or(output, err.Error())}
	}
	return strings.TrimSpace(stdout.String()), nil
}

// fetchContent fetches the requested commit, records its ID and provenance in f, and unpacks its files into f.
func (r *repository) fetchContent(ctx context.Context, f *Content) (err error) {
	if _, err := r.runGit(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	f.Commit, err = r.fetchCommit(ctx)
	if err != nil {
		return err
	}
	f.ProvenanceErr = r.verifyPublished(ctx, f.Commit)
	return r.unpackTree(ctx, f)
}

var getCommitPrefixPattern = text.NewLazyRegexp(`^[0-9a-f]{7,40}$`)

// fetchCommit fetches r.Commit, or else r.Ref, or else HEAD, and returns the full commit ID.
func (r *repository) fetchCommit(ctx context.Context) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go r.enforceSizeLimit(ctx, cancel)
	runFetch := func(args ...string) error {
		_, err := r.runGit(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, args...)...)
		return err
	}
	requested := cmp.Or(r.Commit, r.Ref, "HEAD")
	localRevision := "FETCH_HEAD"
	err := runFetch("--depth=1", "--", r.url, requested)
	gitErr, isGitError := errors.AsType[*gitError](err)
	switch {
	case err != nil && getCommitPrefixPattern().MatchString(requested):
		// Some servers reject a fetch by commit ID, and all servers reject an abbreviated ID.
		localRevision = requested
		err = runFetch("--", r.url, branchRefspec, tagRefspec)
	case isGitError && strings.Contains(gitErr.output, "shallow"):
		// The dumb HTTP protocol does not support shallow fetches. git reports this only in its output.
		err = runFetch("--", r.url, requested)
	}
	if err != nil {
		return "", err
	}
	commit, err := r.runGit(ctx, "rev-parse", "--verify", "--quiet", localRevision+"^{commit}")
	if err != nil || r.Commit != "" && commit != r.Commit {
		return "", fmt.Errorf("the repository has no commit %s; if its history was rewritten, run skillmcp update", requested)
	}
	return commit, nil
}

// enforceSizeLimit polls the size of the repository until ctx is done, and calls cancel if the size exceeds maxGitDownloadBytes.
// git has no setting that limits a download.
func (r *repository) enforceSizeLimit(ctx context.Context, cancel context.CancelCauseFunc) {
	for size := int64(0); size <= maxGitDownloadBytes; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
		size = 0
		_ = filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Lstat(path); err == nil {
				size += info.Size()
			}
			return nil
		})
	}
	cancel(errors.New("the download is over the limit of " + text.FormatSize(maxGitDownloadBytes)))
}
