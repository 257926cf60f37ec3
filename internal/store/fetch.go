package store

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
	"skillmcp/internal/store/fetch"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// fetchedSource is content in the staging directory, with the lock entry that pins it.
type fetchedSource struct {
	lockfile.Source
	dir   string
	files manifest.Manifest
	notes []string
	// provenanceErr is [fetch.Content.ProvenanceErr].
	provenanceErr error
	lineage       lockfile.Lineage
	credentials   *url.Userinfo
	// isFetchedLikeUpdate is true for git content that was fetched with the options of an update.
	isFetchedLikeUpdate bool
}

// fetchSource fetches spec into the staging directory: spec.Commit if it is set, and otherwise the latest content.
func (s *Store) fetchSource(ctx context.Context, spec lockfile.SourceSpec) (*fetchedSource, error) {
	s.OnProgress("fetching " + spec.Name)
	defer s.OnProgress("")
	tempDir, err := s.createTempDir()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(tempDir, "version", filepath.Base(spec.GetContentDir(s.dir)))
	content, err := fetch.Download(ctx, s.settings, spec, tempDir, dir)
	if err != nil {
		return nil, err
	}
	f := &fetchedSource{Source: content.Source, dir: dir, files: manifest.New(content.Files), notes: content.Notes}
	f.provenanceErr = content.ProvenanceErr
	// A new version at the same location, or a restored copy, keeps the lineage of the version with spec.Hash.
	if f.lineage, err = spec.ReadLineage(s.dir, &watch.Inputs{}); err != nil {
		return nil, err
	}
	f.credentials = spec.Credentials
	f.isFetchedLikeUpdate = spec.Kind == lockfile.Git && (spec.CopiesLinks || spec.Path == "")
	f.Hash = f.files.ComputeHash()
	if err := cmp.Or(manifest.Write(dir, content.Files), writeFetchNotes(dir, content.Notes)); err != nil {
		return nil, fmt.Errorf("cannot fetch %s: %w", text.FormatPath(spec.GetLocation()), err)
	}
	return f, nil
}

// resolveAmbiguousRef calls [fetch.ResolveAmbiguousRef] if spec is ambiguous.
func (s *Store) resolveAmbiguousRef(ctx context.Context, spec lockfile.SourceSpec) (lockfile.SourceSpec, error) {
	if !spec.IsRefAmbiguous && spec.RefOrSkill == "" {
		return spec, nil
	}
	tempDir, err := s.createTempDir()
	if err != nil {
		return spec, err
	}
	return fetch.ResolveAmbiguousRef(ctx, s.settings.Env, spec, tempDir)
}

// fetchLatestSource fetches the latest content at ref of source, an entry of the lock file at lockPath.
func (s *Store) fetchLatestSource(ctx context.Context, lockPath string, source lockfile.Source, ref string) (*fetchedSource, error) {
	isSameRef := source.Ref == ref
	source.Ref = ref
	if err := source.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	if isSameRef {
		if f, err := s.openCurrentSource(ctx, lockPath, source); f != nil || err != nil {
			return f, err
		}
	}
	latest := source
	latest.Commit = ""
	latest.Artifacts = nil
	latest.CopiesLinks = true
	if len(source.Skills) > 0 { // a site's skill that was removed from Skills stays stored, so that the content does not change
		latest.Skills = slices.Clone(source.Skills)
		for _, artifact := range source.Artifacts {
			latest.Skills = append(latest.Skills, artifact.Name)
		}
	}
	f, err := s.fetchLockedSource(ctx, lockPath, lockfile.SourceSpec{Source: latest})
	if err == nil {
		f.Skills = source.Skills
	}
	return f, err
}

// fetchLockedSource fetches spec, an entry of the lock file at lockPath. If the lock file is untrusted, a local source must be a
// directory or archive inside the project.
func (s *Store) fetchLockedSource(ctx context.Context, lockPath string, spec lockfile.SourceSpec) (*fetchedSource, error) {
	source := spec.Source
	// A local repository is rejected even inside the project, because git alternates can reference any other repository's objects.
	if s.isUntrustedLock(lockPath) && !lockfile.IsRemote(source.From) &&
		(source.Kind == lockfile.Git || s.isOnUntrustedShare(lockPath, source) ||
			!safefs.IsWithinDir(s.settings.GetProjectRoot(), safefs.ResolveSymlinks(source.GetLocation()))) {
		return nil, s.newUntrustedError(fmt.Sprintf("the lock file would copy %s from this machine", text.FormatPath(source.GetLocation())))
	}
	return s.fetchSource(ctx, spec)
}

// isOnUntrustedShare reports whether source is on another network share than the untrusted lock file at lockPath.
func (s *Store) isOnUntrustedShare(lockPath string, source lockfile.Source) bool {
	return safefs.CheckVolume(source.GetLocation(), source.BaseDir) != nil && s.isUntrustedLock(lockPath)
}

// openPinnedSource returns the content of source, a git source in the lock file at lockPath. It fetches the content unless the store
// has an intact copy that is recorded as published.
func (s *Store) openPinnedSource(ctx context.Context, lockPath string, source lockfile.Source) (*fetchedSource, error) {
	dir := source.GetContentDir(s.dir)
	if !s.isPublished(source) || len(manifest.VerifyContent(dir, source.Hash)) > 0 {
		return s.fetchPinnedSource(ctx, lockPath, source)
	}
	return &fetchedSource{Source: source, dir: dir, files: manifest.Read(dir, source.Hash)}, nil
}

// findContentDir returns the directory with the content of source, an entry of the lock file at lockPath. It fetches the content if
// the store lacks it. If that fails, it returns the missing directory and false.
func (s *Store) findContentDir(ctx context.Context, lockPath string, source lockfile.Source) (dir string, exists bool) {
	if !s.isContentMissing(source) {
		return source.GetContentDir(s.dir), true
	}
	f, err := s.fetchPinnedSource(ctx, lockPath, source)
	if err != nil {
		return source.GetContentDir(s.dir), false
	}
	return f.dir, true
}
