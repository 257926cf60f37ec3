package unpack

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/text"
)

// listZipEntries adds the files of the zip archive content to a. encodingLabel is [ArchiveOptions.Encoding].
func (a *Archive) listZipEntries(content *io.SectionReader, encodingLabel string) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return fmt.Errorf("the file is not a valid zip archive: %w", err)
	}
	_, encoding, err := text.SelectEncoding(nil, encodingLabel)
	if err != nil {
		return err
	}
	// macOS writes UTF-8 names without the flag that marks them, so the flag alone does not indicate another encoding.
	a.HasEncodedNames = encoding != nil && slices.ContainsFunc(archive.File, func(file *zip.File) bool { return !utf8.ValidString(file.Name) })
	for _, file := range archive.File {
		name := file.Name
		if a.HasEncodedNames && file.NonUTF8 {
			name, err = encoding.NewDecoder().String(name)
			if err != nil || strings.ContainsRune(name, utf8.RuneError) {
				return fmt.Errorf("the name %s is not valid %s; pass another --encoding", text.Quote(file.Name), encodingLabel)
			}
		}
		// PowerShell writes backslashes. They are replaced after decoding, because a Shift-JIS character can contain that byte.
		entry := Entry{strings.ReplaceAll(name, `\`, "/"), GetKind(file.Mode()), int64(file.UncompressedSize64), file.Open}
		const encryptedFlag = 1
		if file.Flags&encryptedFlag != 0 {
			entry.OpenContent = func() (io.ReadCloser, error) {
				return nil, errors.New("the archive is encrypted with a password; extract it and add the directory")
			}
		}
		if !file.Mode().IsDir() {
			a.addEntry(entry)
		}
	}
	return nil
}
