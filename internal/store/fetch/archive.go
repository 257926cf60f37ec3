package fetch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/unpack"
)

// unpackArchive unpacks the archive in spec into f. It downloads a remote archive to tempDir first.
func unpackArchive(ctx context.Context, spec lockfile.SourceSpec, tempDir string, f *Content) error {
	path := spec.GetLocation()
	if lockfile.IsRemote(spec.From) {
		path = filepath.Join(tempDir, "archive")
		if _, err := newDownloader(spec).saveFile(ctx, spec.From, path); err != nil {
			return err
		}
	}
	archive, err := unpack.OpenArchive(ctx, path, unpack.ArchiveOptions{Encoding: spec.Encoding, TempDir: tempDir})
	if err != nil {
		return err
	}
	defer archive.Close()
	if !archive.HasEncodedNames {
		f.Encoding = ""
	}
	err = f.unpackSubdir(ctx, unpack.NewEntryTree(archive.Entries), norm.NFC.String(spec.Path))
	if errors.Is(err, unpack.ErrNameNotUTF8) {
		return fmt.Errorf("%w; if the zip archive is from Japanese Windows, run skillmcp add again with --encoding shift_jis, "+
			"or else with its encoding, such as gbk or euc-kr", err)
	}
	return err
}
