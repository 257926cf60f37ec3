package text

import (
	"bytes"
	"errors"
)

// MaxLFSPointerSize is the maximum size in bytes of a Git LFS pointer.
const MaxLFSPointerSize = 1024

// IsLFSPointer reports whether data, the content of a file, is the placeholder that Git LFS commits instead of a large file.
func IsLFSPointer(data []byte) bool {
	return len(data) <= MaxLFSPointerSize && bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")) &&
		bytes.Contains(data, []byte("\noid sha256:"))
}

// CheckNotLFSPointer returns an error if [IsLFSPointer] reports true for data.
func CheckNotLFSPointer(data []byte) error {
	if !IsLFSPointer(data) {
		return nil
	}
	return WithFix(errors.New("the file is a Git LFS pointer, so its content is missing"),
		"ask the user to run git lfs pull in a clone of its repository, and to serve or copy the file from that clone")
}
