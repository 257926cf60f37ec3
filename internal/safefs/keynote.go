package safefs

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// keyExtension is used by both private keys and Keynote presentations, so the content determines whether a file is
// secret.
const keyExtension = ".key"

// HasKeyExtension reports whether path names a *.key file or a copy of one.
func HasKeyExtension(path string) bool {
	_, name := splitLastName(path)
	if !strings.Contains(strings.ToLower(name), keyExtension) { // fast path: HasKeyExtension is called for every file
		return false
	}
	for name := range IterateOriginalNames(name) {
		if filepath.Ext(name) == keyExtension {
			return true
		}
	}
	return false
}

// IsPrivateKeyFile reports whether path has the extension .key and is not known to be a presentation.
// A missing or unreadable file is treated as a private key, so that an error does not reveal whether one exists.
func IsPrivateKeyFile(path string) bool {
	if !HasKeyExtension(path) {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) {
		return true
	}
	if !info.Mode().IsRegular() {
		return !info.IsDir() // Keynote can also save a presentation as a directory.
	}
	file, err := OpenFile(path)
	if err != nil {
		return true
	}
	defer file.Close()
	header, err := io.ReadAll(io.LimitReader(file, presentationHeaderSize))
	return err != nil || !IsPresentation(header)
}

const presentationHeaderSize = 4096

// IsPresentation reports whether data may be a Keynote file: data starts with the header of a zip archive, that header contains no
// private key, and the first entry does not have a secret name.
func IsPresentation(data []byte) bool {
	const nameLengthOffset, nameOffset = 26, 30
	header := data[:min(len(data), presentationHeaderSize)]
	if !bytes.HasPrefix(header, []byte("PK\x03\x04")) || bytes.Contains(header, []byte("PRIVATE KEY")) {
		return false
	}
	if len(header) < nameOffset {
		return true
	}
	nameEnd := min(len(header), nameOffset+int(binary.LittleEndian.Uint16(header[nameLengthOffset:])))
	firstName := filepath.FromSlash(string(header[nameOffset:nameEnd]))
	return !hasSecretName(firstName) && !HasKeyExtension(firstName)
}
