package gitview

import (
	"bytes"
	"compress/zlib"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"skillmcp/internal/safefs"
)

// maxUpdateCount is the number of incremental packs after which a store is rebuilt as a single pack.
const maxUpdateCount = 100

const stateFileName = "state"

// store is a cached bare repository that contains only the objects at the visible paths of a repository.
// Unreachable objects have no known path, so they are never copied. No sandboxed process can read a store.
type store struct {
	dir    string
	format objectFormat
	filter *pathFilter
	// storeGit can read only the store's objects. repositoryGit can also read the source repository's objects.
	storeGit, repositoryGit gitRunner
	storeState
}

// storeState contains the input for an incremental update. It is stored as JSON, so its field names must not change.
type storeState struct {
	Tips          []string
	Withheld      hiddenObjects
	WithheldPaths map[string]bool
	PackFiles     []string
	UpdateCount   int
}

func (s *store) getStatePath() string { return filepath.Join(s.dir, stateFileName) }

func (s *store) getPackDir() string { return filepath.Join(s.dir, "objects", "pack") }

// listPackFiles returns the file names in the store's pack directory. A cache cleaner may have deleted some of the files.
func (s *store) listPackFiles() []string {
	names, _ := fs.Glob(os.DirFS(s.getPackDir()), "pack-*") // The pattern is valid.
	return names
}

// loadState decodes the state file into s.storeState. It deletes the store's contents if the state is missing, corrupt or outdated.
func (s *store) loadState() error {
	s.Withheld = newHiddenObjects()
	data, err := os.ReadFile(s.getStatePath())
	if err == nil {
		err = json.Unmarshal(data, &s.storeState, json.WithUnmarshalers(json.UnmarshalFromFunc(decodeQuotedString)))
	}
	if err != nil || s.UpdateCount > maxUpdateCount || !slices.Equal(s.PackFiles, s.listPackFiles()) {
		return s.deleteContents()
	}
	maps.Copy(s.filter.hiddenPaths, s.WithheldPaths)
	return nil
}

func (s *store) deleteContents() error {
	s.storeState = storeState{Withheld: newHiddenObjects()}
	return errors.Join(os.RemoveAll(s.getStatePath()), os.RemoveAll(filepath.Join(s.dir, "objects")), os.MkdirAll(s.getPackDir(), 0o700))
}

// updateObjects copies the visible objects that are reachable from state into the store, and records the hidden objects in
// s.Withheld. It adds only the new commits, unless the set of hidden objects in older commits changes, which requires a rebuild.
func (s *store) updateObjects(state *repositoryState) error {
	knownTips := map[string]bool{}
	for _, tip := range s.Tips {
		knownTips[tip] = true
	}
	isKnown := func(tip string) bool { return knownTips[tip] }
	newTips := slices.DeleteFunc(slices.Clone(state.tips), isKnown)
	newHistory, err := s.readNewHistory(state, newTips)
	if err != nil {
		return err
	}
	index := make([]entry, len(state.index))
	for i, e := range state.index {
		index[i] = e.entry
	}
	entries := slices.Concat(newHistory.entries, index)
	indexedPaths := collectPaths(index)
	hasNewPaths, err := s.filter.hidePathsByContent(s.repositoryGit, entries)
	if err != nil {
		return err
	}
	changedIDs := s.Withheld.markEntries(entries, s.filter, s.format)
	if s.UpdateCount == 0 {
		s.Withheld.resolveOverlaps(entries, s.filter, s.format, indexedPaths)
		changedIDs = slices.Collect(maps.Keys(s.Withheld.Kinds))
	} else {
		alreadyCopied, _, err := s.storeGit.splitObjectsByPresence(changedIDs)
		if err != nil {
			return err
		}
		if hasNewPaths || alreadyCopied != nil || s.Withheld.findOverlaps(entries, s.filter) != nil || !s.Withheld.matchesIndex(indexedPaths) {
			if err := s.deleteContents(); err != nil {
				return err
			}
			return s.updateObjects(state)
		}
		if len(newTips)+len(changedIDs) == 0 {
			return nil
		}
	}
	// If the update is interrupted, the state file is missing, so the next loadState deletes the store's contents.
	if err := os.RemoveAll(s.getStatePath()); err != nil {
		return err
	}
	newTags := slices.DeleteFunc(slices.Clone(state.tags), isKnown)
	if err := s.copyObjects(slices.Concat(newTags, newHistory.commits), newHistory.entries, changedIDs); err != nil {
		return err
	}
	if s.filter.transientErr != nil {
		return s.filter.transientErr
	}
	s.Tips = append(s.Tips, newTips...)
	s.UpdateCount++
	return s.saveState()
}

func (s *store) readNewHistory(state *repositoryState, newTips []string) (history, error) {
	if state.isTreeless {
		return readTreelessHistory(s.repositoryGit, newTips, s.Tips, state.resolveHEAD())
	}
	return readHistory(s.repositoryGit, newTips, s.Tips)
}

// copyObjects packs into the store the objects in ids, the visible objects in entries, and the replacements for hiddenIDs.
func (s *store) copyObjects(ids []string, entries []entry, hiddenIDs []string) error {
	for _, e := range entries {
		if !s.Withheld.isHidden(e.id) && s.filter.getEntryVisibility(e) != invisible {
			ids = append(ids, e.id)
		}
	}
	looseDirs := map[string]bool{}
	for _, hiddenID := range hiddenIDs {
		if !s.Withheld.isReplaced(hiddenID) {
			continue
		}
		id, object := s.getReplacement(hiddenID)
		dir := filepath.Join(s.dir, "objects", id[:2])
		if err := writeLooseObject(filepath.Join(dir, id[2:]), object); err != nil {
			return err
		}
		ids = append(ids, id)
		looseDirs[dir] = true
	}
	err := s.repositoryGit.packObjects(ids, s.getPackDir())
	for dir := range looseDirs {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// getReplacement returns the ID and the encoded form of the placeholder that replaces the hidden object hiddenID.
func (s *store) getReplacement(hiddenID string) (id string, object []byte) {
	if s.Withheld.Kinds[hiddenID] == replacedTree {
		return s.format.encodeObject("tree", "")
	}
	// hiddenID makes each version distinct, and the NUL character causes git to treat the file as binary in a diff.
	return s.format.encodeObject("blob", fmt.Sprintf("[skillmcp hides this file: %.12s]\n\x00", hiddenID))
}

func (s *store) saveState() error {
	s.PackFiles = s.listPackFiles()
	s.WithheldPaths = s.filter.hiddenPaths
	data, err := json.Marshal(s.storeState, json.WithMarshalers(json.MarshalToFunc(encodeQuotedString)))
	if err != nil {
		return err
	}
	return safefs.WritePathAtomic(s.getStatePath(), data, 0o700, safefs.WriteOptions{Mode: 0o600, Overwrite: true, SkipSync: true})
}

// encodeQuotedString encodes value as a Go string literal, because a JSON string cannot contain a path that is not UTF-8.
func encodeQuotedString(encoder *jsontext.Encoder, value string) error {
	return encoder.WriteToken(jsontext.String(strconv.Quote(value)))
}

func decodeQuotedString(decoder *jsontext.Decoder, value *string) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	*value, err = strconv.Unquote(token.String())
	return err
}

// encodeObject returns the ID and the uncompressed form of the git object with objectType and content.
func (f objectFormat) encodeObject(objectType, content string) (id string, object []byte) {
	object = fmt.Appendf(nil, "%s %d\x00%s", objectType, len(content), content)
	digest := f.newHash()
	digest.Write(object)
	return fmt.Sprintf("%x", digest.Sum(nil)), object
}

func writeLooseObject(path string, object []byte) error {
	var compressed bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&compressed, zlib.NoCompression) // The level is valid.
	_, err := writer.Write(object)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return writePrivateFile(path, compressed.Bytes())
}

// writePrivateFile writes data to path with mode 0600, and creates the parent directories.
func writePrivateFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
