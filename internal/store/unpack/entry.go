package unpack

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Kind is the type of a file, as the manifest stores it.
type Kind string

// The values of Kind.
const (
	Regular    Kind = "file"
	Executable Kind = "exec"
	Symlink    Kind = "link"
	Special    Kind = "special"
)

// GetKind returns the kind of a file with the given mode.
func GetKind(mode fs.FileMode) Kind {
	switch {
	case mode&fs.ModeSymlink != 0:
		return Symlink
	case !mode.IsRegular():
		return Special
	case mode&0o100 != 0:
		return Executable
	}
	return Regular
}

// Entry is a file or symlink in a source. All fields are untrusted.
type Entry struct {
	Name        string // slash-separated path
	Kind        Kind
	Size        int64
	OpenContent func() (io.ReadCloser, error) // for a symlink, the content is the target path
}

// NewTextEntry returns an entry whose content is in memory.
func NewTextEntry(name string, kind Kind, content string) Entry {
	openContent := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	return Entry{name, kind, int64(len(content)), openContent}
}

// ReadLinkTarget returns the clean target of the symlink e. A clean path contains ".." only as leading segments, which traverse
// non-symlink directories, so a chain of symlinks that satisfy [IsLocalSymlink] cannot resolve outside the source.
func (e Entry) ReadLinkTarget() (string, error) {
	content, err := e.OpenContent()
	if err != nil {
		return "", err
	}
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, MaxPathLength+1))
	if len(target) > MaxPathLength { // the truncated target must remain too long
		return string(target), err
	}
	return path.Clean(norm.NFC.String(string(target))), err
}

// HasShebang reports whether the content of e can be read and starts with "#!".
func (e Entry) HasShebang() bool {
	content, err := e.OpenContent()
	if err != nil {
		return false
	}
	defer content.Close()
	start, _ := io.ReadAll(io.LimitReader(content, int64(len("#!"))))
	return string(start) == "#!"
}

// File is the state of a written entry. For a symlink, Hash is the hash of its target path.
type File struct {
	Kind Kind
	Hash string
	// CopiedTarget is the target path of a symlink that the system could not create, and that is stored as a copy of its target.
	CopiedTarget string
}

// HashContent reads r to the end, and returns its hexadecimal SHA-256 hash and its size.
func HashContent(r io.Reader) (sum string, size int64, err error) {
	hash := sha256.New()
	size, err = io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}
