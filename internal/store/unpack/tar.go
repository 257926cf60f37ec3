package unpack

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"skillmcp/internal/text"
)

const gzipSignature = "\x1f\x8b"

// spoolFile is a temporary file that contains the content of a tar archive's files, because entries are read in any order.
type spoolFile struct {
	*os.File
	size int64
}

// Close closes and deletes the file.
func (f *spoolFile) Close() error { return errors.Join(f.File.Close(), os.Remove(f.Name())) }

// appendContent appends size bytes from content to f, and returns a function that opens those bytes.
func (f *spoolFile) appendContent(content io.Reader, size int64) (func() (io.ReadCloser, error), error) {
	offset := f.size
	if size > MaxSourceBytes-offset {
		return nil, ErrSourceTooLarge
	}
	f.size += size
	_, err := io.CopyN(f.File, content, size)
	return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(f, offset, size)), nil }, err
}

// openTar decompresses the tar.gz archive content to a file in tempDir.
func openTar(ctx context.Context, content io.Reader, tempDir string) (*Archive, error) {
	file, err := os.CreateTemp(tempDir, "skillmcp-tar-")
	if err != nil {
		return nil, err
	}
	spool := &spoolFile{File: file}
	archive := &Archive{file: spool}
	if err := archive.listTarEntries(ctx, content, spool); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return archive, nil
}

// listTarEntries adds the files of the tar.gz archive content to a, and copies their bytes to spool.
func (a *Archive) listTarEntries(ctx context.Context, content io.Reader, spool *spoolFile) error {
	const invalidFormat = "the file is not a valid tar.gz archive: %w"
	decompressed, err := gzip.NewReader(content)
	if err != nil {
		return fmt.Errorf(invalidFormat, err)
	}
	reader := tar.NewReader(decompressed)
	entriesByName := map[string]Entry{}
	for range MaxEntryCount + 1 {
		header, err := reader.Next()
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf(invalidFormat, err)
		}
		entry := Entry{Kind: GetKind(header.FileInfo().Mode()), Size: header.Size}
		switch header.Typeflag {
		case tar.TypeDir, tar.TypeXGlobalHeader:
			continue
		case tar.TypeSymlink:
			entry = NewTextEntry("", Symlink, header.Linkname)
		case tar.TypeLink:
			if entry = entriesByName[path.Clean(header.Linkname)]; entry.OpenContent == nil {
				return fmt.Errorf("the hard link %s does not refer to a file in the archive", text.Quote(header.Name))
			}
		default:
			if entry.OpenContent, err = spool.appendContent(reader, header.Size); err != nil {
				return fmt.Errorf("cannot extract %s: %w", text.Quote(header.Name), err)
			}
		}
		entry.Name = header.Name
		entriesByName[path.Clean(header.Name)] = entry
		a.addEntry(entry)
	}
	return ErrTooManyEntries
}
