package unpack

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// Archive is an open zip or tar.gz archive.
type Archive struct {
	// Entries can be read until the archive is closed.
	Entries []Entry
	// HasEncodedNames is set if the names were decoded with [ArchiveOptions.Encoding].
	HasEncodedNames bool
	file            io.Closer
}

// Close releases the files of a. It returns no error, because a is only read.
func (a *Archive) Close() { _ = a.file.Close() }

// ArchiveOptions contains the options of [OpenArchive].
type ArchiveOptions struct {
	// Encoding is the label of the encoding of a zip archive's names. It has no effect if all names are valid UTF-8.
	Encoding string
	// TempDir is the directory for a decompressed tar archive. If it is empty, the system's directory is used.
	TempDir string
}

// ExtractArchive writes the files of the archive at path to dir, as "skillmcp add" stores them.
func ExtractArchive(ctx context.Context, path, dir string) (*Tree, error) {
	archive, err := OpenArchive(ctx, path, ArchiveOptions{})
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	return WriteEntries(ctx, dir, archive.Entries)
}

// OpenArchive lists the archive at path. It detects the format from the content.
func OpenArchive(ctx context.Context, path string, options ArchiveOptions) (*Archive, error) {
	file, err := safefs.OpenFile(path)
	if err != nil {
		return nil, err
	}
	content := io.NewSectionReader(file.File.(io.ReaderAt), 0, file.Info.Size())
	signature := make([]byte, len(gzipSignature))
	_, _ = content.ReadAt(signature, 0) // the zip reader reports a file that is too short
	archive := &Archive{file: file}
	switch {
	case content.Size() > MaxSourceBytes:
		err = errors.New("the archive is over the limit of " + text.FormatSize(MaxSourceBytes))
	case string(signature) == gzipSignature:
		defer file.Close()
		return openTar(ctx, content, options.TempDir)
	default:
		err = archive.listZipEntries(content, options.Encoding)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return archive, nil
}

// addEntry normalizes the name of entry and appends entry to a.Entries, unless it is a directory or has an ignored name.
func (a *Archive) addEntry(entry Entry) {
	// The catalog scan ignores "..", but this segment must be preserved so that validateName rejects the archive.
	isIgnored := func(segment string) bool { return segment != ".." && skill.IsIgnoredName(segment) }
	entry.Name = norm.NFC.String(strings.TrimPrefix(entry.Name, "./"))
	if entry.Name != "" && !strings.HasSuffix(entry.Name, "/") && !slices.ContainsFunc(strings.Split(entry.Name, "/"), isIgnored) {
		a.Entries = append(a.Entries, entry)
	}
}
