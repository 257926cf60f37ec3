package fetch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"skillmcp/internal/environ"
	"skillmcp/internal/store/lockfile"
)

// ResolveAmbiguousRef resolves spec.IsRefAmbiguous and spec.RefOrSkill with the list of the repository's branches and tags.
func ResolveAmbiguousRef(ctx context.Context, env *environ.Env, spec lockfile.SourceSpec, tempDir string) (lockfile.SourceSpec, error) {
	r := newRepository(env, tempDir, spec)
	listing, err := r.runGit(ctx, "ls-remote", "--heads", "--tags", "--", r.url)
	if err != nil {
		return spec, newFetchError(spec, err)
	}
	var refs []string
	for field := range strings.FieldsSeq(listing) {
		if segments := strings.SplitN(field, "/", 3); len(segments) == 3 { // "refs", "heads" or "tags", and the name
			refs = append(refs, segments[2])
		}
	}
	if spec.IsRefAmbiguous {
		selectLongestRef(&spec, refs)
	}
	if name := spec.RefOrSkill; slices.Contains(refs, name) || name == "HEAD" || getCommitPrefixPattern().MatchString(name) {
		spec.Ref = cmp.Or(spec.Ref, name)
	} else if name != "" {
		spec.Skills = append(slices.Clip(spec.Skills), name)
	}
	return spec, nil
}

// selectLongestRef sets spec.Ref to the longest element of refs that is a prefix of Ref/Path, and spec.Path to the remainder.
// The URL of a repository's page is ambiguous, because a branch name can contain slashes.
func selectLongestRef(spec *lockfile.SourceSpec, refs []string) {
	refAndPath := spec.Ref + "/" + spec.Path + "/"
	for _, ref := range refs {
		if subdir, isPrefix := strings.CutPrefix(refAndPath, ref+"/"); isPrefix && len(ref) > len(spec.Ref) {
			spec.Ref = ref
			spec.Path = strings.TrimSuffix(subdir, "/")
		}
	}
}

// IsRefAtCommit reports whether spec.Ref, or else HEAD, names spec.Commit in the remote repository. It downloads no objects.
// It returns false if spec.Ref can be a commit ID.
func IsRefAtCommit(ctx context.Context, env *environ.Env, spec lockfile.SourceSpec, tempDir string) (bool, error) {
	ref := cmp.Or(spec.Ref, "HEAD")
	if getCommitPrefixPattern().MatchString(ref) {
		return false, nil
	}
	r := newRepository(env, tempDir, spec)
	listing, err := r.runGit(ctx, "ls-remote", "--", r.url, ref, ref+"^{}")
	if err != nil {
		return false, newFetchError(spec, err)
	}
	commitByName := map[string]string{}
	for line := range strings.Lines(listing) { // The commit of an annotated tag follows the tag object, and has the suffix ^{}.
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commitByName[strings.TrimSuffix(name, "^{}")] = id
	}
	// These are the rules of git rev-parse, in order of precedence.
	for _, name := range []string{ref, "refs/" + ref, "refs/tags/" + ref, "refs/heads/" + ref} {
		if commit, exists := commitByName[name]; exists {
			return commit == spec.Commit, nil
		}
	}
	return false, nil
}
