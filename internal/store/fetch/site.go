package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"skillmcp/internal/skill"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

const maxConcurrentDownloads = 8

// unpackSite downloads the artifacts of the site in spec, verifies their digests, and writes each to its own directory in f.dir.
// The artifacts are spec.Artifacts if that is set, and otherwise those that the site's index lists now.
func unpackSite(ctx context.Context, spec lockfile.SourceSpec, tempDir string, f *Content) error {
	d := newDownloader(spec)
	index, err := d.downloadIndex(ctx)
	if err != nil {
		return err
	}
	artifacts := slices.Clone(spec.Artifacts)
	if artifacts == nil {
		artifacts = index.selectArtifacts(spec.Skills)
		f.Notes = index.notes
	}
	f.Artifacts = nil
	f.CopiesLinks = false
	for i, artifact := range artifacts {
		// A lock file can contain any URL and digest, so only the index shows that the site publishes the content.
		switch listed := index.findArtifact(artifact.Name); {
		case listed.Digest == artifact.Digest && listed.Type == artifact.Type:
			artifacts[i].URL = listed.URL
		case artifact.URL == "":
			return fmt.Errorf("the index no longer lists the locked version of %s; run skillmcp update %s", artifact.Name, spec.Name)
		default:
			f.ProvenanceErr = fmt.Errorf("the site's index no longer lists the locked version of %s", artifact.Name)
		}
		if strings.Contains(artifact.URL, "?") { // a query may contain a secret
			artifact.URL = ""
		}
		f.Artifacts = append(f.Artifacts, artifact)
	}
	getPath := func(index int) string { return filepath.Join(tempDir, fmt.Sprint("artifact-", index)) }
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentDownloads)
	for i, artifact := range artifacts {
		group.Go(func() error { return d.saveArtifact(groupCtx, artifact, spec, getPath(i)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var usage unpack.Usage
	for i, artifact := range artifacts {
		if err := f.unpackArtifact(ctx, artifact, getPath(i), &usage); err != nil {
			return fmt.Errorf("the skill %s: %w", artifact.Name, err)
		}
	}
	return nil
}

// saveArtifact downloads artifact, which belongs to spec, to path and verifies its digest.
func (d *downloader) saveArtifact(ctx context.Context, artifact lockfile.Artifact, spec lockfile.SourceSpec, path string) error {
	hash, err := d.saveFile(ctx, artifact.URL, path)
	if err == nil && lockfile.HashPrefix+hash != artifact.Digest {
		err = errors.New("the download does not match its digest")
	}
	switch {
	case err == nil:
		return nil
	case spec.Artifacts != nil:
		return fmt.Errorf("the skill %s: %w; run skillmcp update %s to review the site's current version", artifact.Name, err, spec.Name)
	}
	return fmt.Errorf("the skill %s: %w; try again later, or add only other skills with --skill", artifact.Name, err)
}

// unpackArtifact writes artifact, which is saved at path, to a directory in f.dir. It adds the size of the files to usage.
func (f *Content) unpackArtifact(ctx context.Context, artifact lockfile.Artifact, path string, usage *unpack.Usage) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	openFile := func() (io.ReadCloser, error) { return os.Open(path) }
	entries := []unpack.Entry{{Name: skill.MainFile, Kind: unpack.Regular, Size: info.Size(), OpenContent: openFile}}
	if artifact.Type == lockfile.ArchiveArtifact {
		archive, err := unpack.OpenArchive(ctx, path, unpack.ArchiveOptions{TempDir: filepath.Dir(path)})
		if err != nil {
			return err
		}
		defer archive.Close()
		entries = archive.Entries
	}
	written, err := usage.WriteEntries(ctx, filepath.Join(f.dir, artifact.Name), entries)
	if err != nil {
		return err
	}
	if link := cmp.Or(written.SkippedLinks...); link != "" { // the specification requires this rejection
		return fmt.Errorf("the symlink %s resolves outside the skill", text.Quote(link))
	}
	if !slices.ContainsFunc(entries, func(e unpack.Entry) bool { return strings.EqualFold(filepath.Base(e.Name), skill.MainFile) }) {
		f.Notes = append(f.Notes, fmt.Sprintf("The archive of the index entry %s has no %s.", text.Quote(artifact.Name), skill.MainFile))
	}
	f.addTree(artifact.Name, written)
	return nil
}
