package fetch

import (
	"bytes"
	"cmp"
	"io"

	"skillmcp/internal/store/unpack"
)

// conversion changes a file of a directory source into the form that it has on another system. The zero value changes nothing.
type conversion struct {
	// kind, if not empty, replaces the kind of the file.
	kind unpack.Kind
	// marksScripts makes a file executable if it starts with "#!".
	marksScripts bool
	// lineEnding, if not empty, replaces each line ending of a text file.
	lineEnding string
}

// fallbackConversions reproduce the hashes that other systems compute for the same directory. A conversion is used only if
// its result has the hash in the lock file.
var fallbackConversions = []conversion{
	// The lock file is from Windows, which has no executable bit.
	{kind: unpack.Regular},
	{kind: unpack.Regular, lineEnding: "\r\n"},
	// The lock file is from another system, and this copy has lost its executable bits or has CRLF.
	{marksScripts: true},
	{marksScripts: true, lineEnding: "\n"},
	{lineEnding: "\n"},
}

// convertEntry returns entry, a regular or executable file, with c applied.
func (c conversion) convertEntry(entry unpack.Entry) (unpack.Entry, error) {
	entry.Kind = cmp.Or(c.kind, entry.Kind)
	if c.marksScripts && entry.HasShebang() {
		entry.Kind = unpack.Executable
	}
	if c.lineEnding == "" || entry.Size > unpack.MaxSourceBytes {
		return entry, nil
	}
	// The file is read again when it is written, so that only one file is in memory.
	openOriginal := entry.OpenContent
	data, err := c.readConverted(openOriginal)
	entry.Size = int64(len(data))
	entry.OpenContent = func() (io.ReadCloser, error) {
		data, err := c.readConverted(openOriginal)
		return io.NopCloser(bytes.NewReader(data)), err
	}
	return entry, err
}

// readConverted returns the content from openContent with c.lineEnding. Like git, it treats a file with a NUL byte as binary.
func (c conversion) readConverted(openContent func() (io.ReadCloser, error)) ([]byte, error) {
	content, err := openContent()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if bytes.IndexByte(data, 0) < 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte(c.lineEnding))
	}
	return data, err
}
