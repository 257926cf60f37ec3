package watch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const (
	// maxInputSize is the maximum file size in bytes. It far exceeds the typical size of a settings file, manifest or ignore file.
	maxInputSize = 8 << 20
	// maxLenientJSONSize restricts comments and trailing commas to files that are small enough to be edited manually.
	maxLenientJSONSize = 1 << 20
)

var errDanglingSymlink = errors.New("the file or one of its parent directories is a dangling symlink")

// Inputs reads files that may not exist, and records a [Target] for each path that it accesses.
type Inputs struct {
	Targets []*Target
	// NonEmptyFiles, if not nil, maps each path to whether the file was non-empty. If the map is reused from an earlier read, a
	// file that is truncated during a save is not treated as empty.
	NonEmptyFiles map[string]bool
	// Contents, if not nil, receives the bytes of each file that is read.
	Contents map[string][]byte
	// TransientErr is set if a read failed with a transient error such as EMFILE, even if the caller ignored the error.
	TransientErr error
}

// PathExists reports whether path exists, or may exist below an ancestor that is inaccessible or a dangling symlink.
func (in *Inputs) PathExists(path string) bool {
	in.Targets = append(in.Targets, NewPathTarget(path))
	for current := path; current != filepath.Dir(current); current = filepath.Dir(current) {
		if _, err := os.Lstat(current); !safefs.IsNotExist(err) {
			_, err := os.Stat(current)
			return current == path || err != nil
		}
	}
	return false
}

// ReadText returns the content of the file at path as UTF-8, or nil if the file does not exist.
func (in *Inputs) ReadText(path string) ([]byte, error) {
	if !in.PathExists(path) {
		return nil, nil
	}
	if safefs.IsSecretPath(safefs.ResolveSymlinks(path)) && !safefs.IsSecretPath(path) {
		return nil, safefs.ErrSecret
	}
	data, _, err := safefs.ReadStableFile(safefs.OpenFile, path, maxInputSize, in.NonEmptyFiles[path])
	in.recordTransientError(path, err)
	if safefs.IsNotExist(err) {
		return nil, errDanglingSymlink
	}
	if err != nil {
		return nil, err
	}
	if in.NonEmptyFiles != nil {
		in.NonEmptyFiles[path] = len(data) > 0
	}
	if in.Contents != nil {
		in.Contents[path] = data
	}
	return text.Decode(data)
}

// ReadJSON decodes the file at path into value. The file may contain comments and trailing commas. It returns false and no error if
// the file is missing or blank.
func (in *Inputs) ReadJSON(path string, value any) (bool, error) {
	data, err := in.ReadText(path)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return false, err
	}
	if !json.Valid(data) && len(data) < maxLenientJSONSize {
		document, err := text.ParseJSON(append(data, '\n'))
		if err != nil {
			return false, err
		}
		document.Standardize()
		data = document.Pack()
	}
	err = json.Unmarshal(data, value)
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		cause := fmt.Sprintf("%s cannot be a JSON %s", text.Quote(typeErr.Field), typeErr.Value)
		return false, &text.LineError{Line: text.FindLineNumber(data, int(typeErr.Offset)), Cause: cause}
	}
	return err == nil, err
}

// ListDir returns the sorted names of the entries of dir, or nil if dir does not exist.
func (in *Inputs) ListDir(dir string) (names []string, err error) {
	if !in.PathExists(dir) {
		return nil, nil
	}
	dir = safefs.ResolveSymlinks(dir)
	if info, err := os.Stat(dir); err == nil {
		in.Targets = append(in.Targets, NewDirTarget(dir, info))
	}
	entries, err := os.ReadDir(dir)
	in.recordTransientError(dir, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, safefs.UnwrapPathError(err)
}

// recordTransientError sets in.TransientErr if err, the result of reading path, is transient.
func (in *Inputs) recordTransientError(path string, err error) {
	if errclass.IsTransient(err) {
		in.TransientErr = fmt.Errorf("%s: %w", text.FormatPath(path), safefs.UnwrapPathError(err))
	}
}
