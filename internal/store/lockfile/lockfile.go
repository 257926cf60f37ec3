// Package lockfile reads and writes skillmcp.lock, and parses source specs. Start at [Read] and [ParseSourceSpec].
package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// FileName is the file name of the user's lock and of a project's lock.
const FileName = "skillmcp.lock"

const (
	maxFormatVersion = 2
	// maxSources limits the number of sources and pins in a lock file, which bounds the startup time for an untrusted lock file.
	maxSources = 1000
)

// Lock is the content of a lock file. Sources is sorted by name.
type Lock struct {
	Version int      `json:"version"`
	Sources []Source `json:"sources"`
}

// Read parses the lock file at path and records it in inputs. It returns an empty lock if the file does not exist. Its
// error is a [text.FileError].
func Read(path string, inputs *watch.Inputs) (Lock, error) {
	data, err := inputs.ReadText(path)
	var lock Lock
	if err == nil {
		lock, err = Parse(data, GetBaseDir(path))
	}
	if err != nil {
		return Lock{}, text.NewFileError(path, err)
	}
	return lock, nil
}

// GetBaseDir returns the directory against which the relative paths in the lock file at path are resolved.
func GetBaseDir(path string) string { return safefs.ResolveSymlinks(filepath.Dir(path)) }

// ignoreKeyCase is the decoder option that matches keys case-insensitively, so "Sources" and "sources" are duplicate keys.
var ignoreKeyCase = jsonv2.MatchCaseInsensitiveNames(true)

// Parse decodes and validates the lock file content data. Relative source paths are resolved against baseDir. It rejects
// unknown and duplicate keys, because their values would be lost when the lock is rewritten.
func Parse(data []byte, baseDir string) (lock Lock, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return Lock{Version: 1}, nil
	}
	var head struct {
		Version int `json:"version"`
	}
	err = jsonv2.Unmarshal(data, &head, ignoreKeyCase)
	switch {
	case err != nil:
		return lock, wrapJSONError(data, err)
	case head.Version > maxFormatVersion:
		return lock, text.WithFix(
			fmt.Errorf("the lock file has format version %d, but this release supports at most version %d", head.Version, maxFormatVersion),
			"upgrade skillmcp")
	case head.Version < 1:
		return lock, text.WithFix(
			fmt.Errorf(`invalid lock file: "version" is %d, expected 1 to %d`, head.Version, maxFormatVersion),
			"check that the file was created by skillmcp")
	}
	err = jsonv2.Unmarshal(data, &lock, ignoreKeyCase, jsonv2.RejectUnknownMembers(true))
	if err != nil {
		return Lock{}, wrapJSONError(data, err)
	}
	if len(lock.Sources) > maxSources || len(lock.ListVersions()) > maxSources {
		return Lock{}, fmt.Errorf("the lock file has more than %d sources and pins", maxSources)
	}
	seen := map[string]bool{}
	for i := range lock.Sources {
		s := &lock.Sources[i]
		s.BaseDir = baseDir
		err := s.Validate()
		if err == nil && (seen[s.Name] || seen[s.getKey()]) {
			err = text.WithFix(errors.New("an earlier source has the same name or location"), "remove one of the two sources")
		}
		seen[s.Name] = true
		seen[s.getKey()] = true
		if err != nil {
			line := text.FindLineNumber(data, findSourceOffset(data, i))
			return Lock{}, text.NewLineError(line, fmt.Errorf("source %d: %w", i+1, err))
		}
	}
	slices.SortFunc(lock.Sources, compareNames)
	return lock, nil
}

// findSourceOffset returns the offset of the first key of the source at index, in data, which must be valid JSON.
// If that source is null, it returns the offset of the null.
func findSourceOffset(data []byte, index int) int {
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	const sourcesDepth = 2
	for err := error(nil); err == nil && decoder.StackDepth() < sourcesDepth; {
		_, err = decoder.ReadToken()
	}
	// Errors are ignored, because an offset near the source is sufficient for an error message.
	for range index {
		_ = decoder.SkipValue()
	}
	token, _ := decoder.ReadToken()
	if token.Kind() == '{' {
		_, _ = decoder.ReadToken()
	}
	return int(decoder.InputOffset())
}

func compareNames(a, b Source) int { return strings.Compare(a.Name, b.Name) }

// wrapJSONError converts err, an error from decoding data, to a [text.LineError].
func wrapJSONError(data []byte, err error) error {
	newError := func(offset int64, cause string) error {
		const fix = "correct the lock file, or resolve its merge conflict"
		return &text.LineError{Line: text.FindLineNumber(data, int(offset)), Cause: text.Truncate(cause, 200), Fix: fix}
	}
	syntax, isSyntactic := errors.AsType[*jsontext.SyntacticError](err)
	semantic, isSemantic := errors.AsType[*jsonv2.SemanticError](err)
	switch {
	case isSyntactic && errors.Is(err, jsontext.ErrDuplicateName):
		return newError(syntax.ByteOffset, "duplicate key "+text.Quote(syntax.JSONPointer.LastToken()))
	case isSyntactic:
		return newError(syntax.ByteOffset, fmt.Sprint("invalid JSON: ", syntax.Err))
	case isSemantic && errors.Is(err, jsonv2.ErrUnknownName):
		return newError(semantic.ByteOffset, "unknown key "+text.Quote(semantic.JSONPointer.LastToken()))
	case isSemantic:
		pointer := cmp.Or(string(semantic.JSONPointer), "/")
		return newError(semantic.ByteOffset, fmt.Sprintf("the value at %s has the wrong type or range", text.Quote(pointer)))
	}
	return newError(0, strings.TrimPrefix(err.Error(), "json: "))
}

// Encode returns the content of the lock file. The output is deterministic and contains one value per line.
// It has the lowest possible format version, so that older releases can read it.
func (l Lock) Encode() []byte {
	version := 1
	for _, source := range l.Sources {
		version = max(version, source.getFormatVersion())
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(Lock{version, append([]Source{}, l.Sources...)}) // encoding strings and integers cannot fail
	return out.Bytes()
}

// PutSource returns a copy of l with the source s, which replaces any source with the same name.
func (l Lock) PutSource(s Source) Lock {
	l = l.RemoveSource(s.Name)
	l.Sources = append(l.Sources, s)
	slices.SortFunc(l.Sources, compareNames)
	return l
}

// RemoveSource returns a copy of l without the source called name.
func (l Lock) RemoveSource(name string) Lock {
	l.Sources = slices.DeleteFunc(slices.Clone(l.Sources), func(s Source) bool { return s.Name == name })
	return l
}

// ChooseUniqueName returns a name for s that no source in l uses. It is derived from s.Name, or from the location of s
// if s.Name is empty.
func (l Lock) ChooseUniqueName(s Source) string {
	name := sanitizeName(cmp.Or(s.Name, s.getBaseName()))
	if name == "skills" { // this name is common, so prefix it with the owner
		name = sanitizeName(s.getOwnerName() + "-skills")
	}
	for suffix, baseName := 2, name; slices.ContainsFunc(l.Sources, func(other Source) bool { return other.Name == name }); suffix++ {
		name = fmt.Sprint(baseName, "-", suffix)
	}
	return name
}
