// Package fetch copies a git repository, an archive, a site's skills or a directory to a new directory, and runs no code
// from it. Start at [Download].
package fetch

import (
	"context"
	"fmt"
	"path"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// Content is the result of [Download].
type Content struct {
	// Source identifies the fetched version. Its Hash is not updated.
	lockfile.Source
	// Files maps the slash-separated path of each file and symlink to its state.
	Files map[string]unpack.File
	// Notes describes the files that were skipped or replaced.
	Notes []string
	// ProvenanceErr explains why the content is not known to be on a branch or tag, or in the site's index.
	ProvenanceErr error

	dir string
}

// Download writes the files of spec to dir: those of spec.Commit or spec.Artifacts if either is set, and otherwise the latest content.
// It creates temporary files in tempDir, which the caller deletes.
func Download(ctx context.Context, settings *config.Settings, spec lockfile.SourceSpec, tempDir, dir string) (_ *Content, err error) {
	f := &Content{Source: spec.Source, Files: map[string]unpack.File{}, dir: dir}
	switch spec.Kind {
	case lockfile.Git:
		err = newRepository(settings.Env, tempDir, spec).fetchContent(ctx, f)
	case lockfile.Archive:
		err = unpackArchive(ctx, spec, tempDir, f)
	case lockfile.Index:
		err = unpackSite(ctx, spec, tempDir, f)
	case lockfile.Directory:
		err = copyDirectory(ctx, settings, f, spec.IsHashExpected)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, newFetchError(spec, err)
	}
	return f, nil
}

// unpackSubdir writes the directory subdir of tree to f.dir. If f.CopiesLinks is set, it replaces each symlink that leads elsewhere
// in tree with a copy of its target, and it clears that field if there is no such symlink.
func (f *Content) unpackSubdir(ctx context.Context, tree unpack.FileTree, subdir string) error {
	entries, err := tree.ListEntries(subdir)
	var notes []string
	hasCopies := false
	if err == nil && f.CopiesLinks && subdir != "" {
		entries, notes, hasCopies, err = unpack.ReplaceOutsideLinks(tree, subdir, entries)
	}
	if err != nil {
		return err
	}
	if len(entries) == 0 && f.Path != "" {
		return fmt.Errorf("the source has no directory %s", text.Quote(f.Path))
	}
	f.CopiesLinks = hasCopies
	written, err := unpack.WriteEntries(ctx, f.dir, entries)
	if err != nil {
		return err
	}
	f.Notes = append(f.Notes, notes...)
	f.addTree("", written)
	return nil
}

// addTree records the files of tree, which was written to the subdirectory dir of f.dir, and adds notes about missing content.
func (f *Content) addTree(dir string, tree *unpack.Tree) {
	for name, file := range tree.Files {
		f.Files[path.Join(dir, name)] = file
	}
	for _, name := range tree.SkippedLinks {
		f.Notes = append(f.Notes, fmt.Sprintf("The symlink %s was skipped because it resolves outside the source.", text.Quote(name)))
	}
	f.Notes = append(f.Notes, tree.SystemNotes...)
	var pointers []string
	for _, name := range tree.LFSPointers {
		pointers = append(pointers, text.Quote(path.Join(dir, name)))
	}
	if pointers != nil {
		f.Notes = append(f.Notes, fmt.Sprintf("The content of %s is missing, because the source has only Git LFS pointers: %s. "+
			"To get it, run git lfs pull in a clone, and add the skill's directory in that clone.",
			text.FormatCount(len(pointers), "file"), text.Truncate(strings.Join(pointers, ", "), 300)))
	}
}

// newFetchError returns the error for a failed fetch of spec. It includes only the redacted text of err, which may
// contain credentials.
func newFetchError(spec lockfile.SourceSpec, err error) error {
	return fmt.Errorf("cannot fetch %s: %s", text.FormatPath(spec.GetLocation()), redactCredentials(err.Error(), spec))
}

var getUserinfoPattern = text.NewLazyRegexp(`(://)[^/@\s]+@`)

// redactCredentials removes the credentials of spec from message, which may be the output of another program. It also
// removes the userinfo of every URL, because git's configuration can add credentials to a URL.
func redactCredentials(message string, spec lockfile.SourceSpec) string {
	message = getUserinfoPattern().ReplaceAllString(message, "$1")
	secret, hasPassword := spec.Credentials.Password()
	if !hasPassword { // a username without a password may be a token
		secret = spec.Credentials.Username()
	}
	if len(secret) > len("git") {
		message = strings.ReplaceAll(message, secret, "…")
	}
	return message
}
