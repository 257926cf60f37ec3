// Package unpack validates the untrusted files of a source and writes them to a directory.
// Start at [WriteEntries] and [ExtractArchive].
package unpack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// These limits apply to each source.
const (
	MaxEntryCount  = 50_000
	MaxSourceBytes = 512 << 20
	MaxPathLength  = 1024
	maxPathDepth   = 32
)

var (
	// ErrTooManyEntries is the error for a source that exceeds MaxEntryCount.
	ErrTooManyEntries = fmt.Errorf("the source has over %d files and directories; select a subdirectory with --path", MaxEntryCount)
	// ErrNameNotUTF8 is the error for a name in a legacy encoding.
	ErrNameNotUTF8 = errors.New("is not UTF-8")
	// ErrSourceTooLarge is the error for a source that exceeds MaxSourceBytes.
	ErrSourceTooLarge = fmt.Errorf("the source is over the limit of %s; select a subdirectory with --path", text.FormatSize(MaxSourceBytes))
)

// Tree is a directory that [WriteEntries] has written.
type Tree struct {
	// Files maps the slash-separated path of each file and symlink to its state.
	Files map[string]File
	// SkippedLinks lists the symlinks that were not written because they resolve outside the directory.
	SkippedLinks []string
	// LFSPointers lists the files that contain a Git LFS pointer instead of their content.
	LFSPointers []string
	// SystemNotes describes the elements of Files that this system cannot store as they are.
	SystemNotes []string
}

// Usage counts the files and bytes of one source, which may be written in several parts.
type Usage struct {
	entryCount int
	byteCount  int64
}

// WriteEntries validates entries and writes them to dir, which it creates. All source kinds are unpacked by this function.
func WriteEntries(ctx context.Context, dir string, entries []Entry) (*Tree, error) {
	return new(Usage).WriteEntries(ctx, dir, entries)
}

// WriteEntries is [WriteEntries] for one part of a source. It adds entries to u, and applies the limits to the total.
func (u *Usage) WriteEntries(ctx context.Context, dir string, entries []Entry) (*Tree, error) {
	if err := u.validateEntries(entries); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	w := &treeWriter{Tree: &Tree{Files: map[string]File{}}, root: root, linkTargets: map[string]string{}}
	w.unstorable = findUnstorableNames(entries)
	// All directories are created first, so that no parent can be a symlink, even if the file system treats
	// different names as equal.
	for _, runStep := range []func(Entry) error{w.createParentDir, w.writeEntry} {
		for _, entry := range entries {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			if err := runStep(entry); err != nil {
				return nil, wrapEntryError(entry.Name, err)
			}
		}
	}
	if err := w.writeSymlinks(ctx, u); err != nil {
		return nil, err
	}
	return w.Tree, nil
}

// wrapEntryError returns the error for the entry called name, whose write failed with err.
func wrapEntryError(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the name %s conflicts with another name in the source", text.Quote(name))
	}
	return fmt.Errorf("cannot extract %s: %w", text.Quote(name), safefs.UnwrapPathError(err))
}

// validateEntries checks the names and sizes of entries before anything is written.
// It also normalizes the names to NFC, because macOS produces names in NFD.
func (u *Usage) validateEntries(entries []Entry) error {
	dirs := map[string]bool{}
	for i := range entries {
		entry := &entries[i]
		if err := validateName(entry.Name); err != nil {
			return fmt.Errorf("the name %s %w", text.Quote(entry.Name), err)
		}
		if entry.Kind == Special {
			return fmt.Errorf("%s is a device or a pipe", text.Quote(entry.Name))
		}
		if entry.Size < 0 || entry.Size > MaxSourceBytes-u.byteCount {
			return ErrSourceTooLarge
		}
		u.byteCount += entry.Size
		entry.Name = norm.NFC.String(entry.Name)
		for dir := path.Dir(entry.Name); dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
		if u.entryCount+len(entries)+len(dirs) > MaxEntryCount {
			return ErrTooManyEntries
		}
	}
	u.entryCount += len(entries) + len(dirs)
	return nil
}

// validateName returns an error if the slash-separated path name is unsafe or exceeds a limit. The caller prefixes the error
// message with "the name NAME". The result is the same on every system, because it affects the hash of a source.
func validateName(name string) error {
	segments := strings.Split(name, "/")
	switch {
	case !utf8.ValidString(name):
		return ErrNameNotUTF8
	case name == "." || !fs.ValidPath(name) || strings.Contains(name, `\`) || len(segments[0]) == 2 && segments[0][1] == ':':
		return errors.New("could resolve outside the source")
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("has a control character")
	case slices.ContainsFunc(segments, func(segment string) bool { return strings.EqualFold(segment, ".git") }):
		return errors.New("contains .git, which git would read as a repository")
	case len(name) > MaxPathLength || len(segments) > maxPathDepth:
		return fmt.Errorf("is over %d bytes or %d directories deep", MaxPathLength, maxPathDepth)
	}
	return nil
}

// IsLocalSymlink reports whether a symlink at name with the clean path target resolves to a valid name inside the
// source.
func IsLocalSymlink(name, target string) bool {
	resolved := path.Join(path.Dir(name), target)
	return len(target) <= MaxPathLength && !path.IsAbs(target) && (resolved == "." || validateName(resolved) == nil)
}
