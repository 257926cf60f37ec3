package entry

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/skills"
)

// A skill that exceeds one of these limits is not compared, and is therefore never treated as a duplicate.
const (
	maxComparedFiles = 2000
	maxComparedBytes = 64 << 20
)

// groupDuplicates partitions entries into sets with the same preferred name and identical files. It preserves their order.
// It reads the files of a skill only if another skill has the same name and the same Markdown file.
func groupDuplicates(entries []*Entry) (sets [][]*Entry) {
	type duplicateKey struct {
		name        string
		contentHash uint64
		fingerprint string
	}
	counts := map[duplicateKey]int{}
	for _, e := range entries {
		counts[duplicateKey{name: e.GetPreferredName(), contentHash: e.ContentHash}]++
	}
	setIndexes := map[duplicateKey]int{}
	for _, e := range entries {
		key := duplicateKey{name: e.GetPreferredName(), contentHash: e.ContentHash}
		if counts[key] > 1 {
			key.fingerprint = e.getFingerprint()
		}
		if i, exists := setIndexes[key]; exists && key.fingerprint != "" {
			sets[i] = append(sets[i], e)
			continue
		}
		setIndexes[key] = len(sets)
		sets = append(sets, []*Entry{e})
	}
	return sets
}

// fingerprint caches the hash of all files of a skill.
type fingerprint struct {
	hash  string // hash is empty if the files cannot be compared.
	state fingerprintState
}

type fingerprintState uint8

const (
	fingerprintOutdated fingerprintState = iota
	fingerprintCurrent
	// fingerprintFailed indicates that the last read failed with a transient error, so hash retains its previous value.
	fingerprintFailed
)

// InvalidateFingerprint marks the cached hash as outdated, so that the next comparison reads the skill's files again.
func (e *Entry) InvalidateFingerprint() { e.fingerprint.state = fingerprintOutdated }

// InheritFingerprint copies the cached hash from previous, an earlier scan of the same skill, as the fallback
// for a transient read error.
func (e *Entry) InheritFingerprint(previous *Entry) { e.fingerprint.hash = previous.fingerprint.hash }

// NeedsFingerprintRetry reports whether the last comparison of the skill's files failed with a transient error.
func (e *Entry) NeedsFingerprintRetry() bool { return e.fingerprint.state == fingerprintFailed }

// getFingerprint returns the hash of the skill's files, or "" if they cannot be compared.
func (e *Entry) getFingerprint() string {
	if e.fingerprint.state == fingerprintCurrent && e.fingerprint.hash != "" {
		return e.fingerprint.hash
	}
	// The recorder is necessary because [skill.Skill.ListFiles] does not return its errors.
	recorder := &safefs.TransientRecorder{FS: e.FS}
	recorded := *e
	recorded.FS = recorder
	hash, err := recorded.hashFiles()
	if recorder.Err != nil || errclass.IsTransient(err) {
		e.fingerprint.state = fingerprintFailed
	} else {
		*e.fingerprint = fingerprint{hash, fingerprintCurrent}
	}
	return e.fingerprint.hash
}

// hashFiles returns the SHA-256 of the names and contents of the skill's files, or "" if it cannot read all of them.
func (e *Entry) hashFiles() (string, error) {
	files, isComplete := e.ListFiles(maxComparedFiles)
	if !isComplete {
		return "", nil
	}
	hash := sha256.New()
	remainingBytes := int64(maxComparedBytes)
	for _, file := range files {
		if e.MayBeBundledTest(file.Name) {
			continue
		}
		data, err := e.ReadFile(file.Name, remainingBytes)
		if err != nil {
			return "", err
		}
		remainingBytes -= int64(len(data))
		fmt.Fprintf(hash, "%q %d\n", file.Name, len(data))
		hash.Write(data)
	}
	return string(hash.Sum(nil)), nil
}

// MayBeBundledTest reports whether fileName is in tests/ or evals/, and e has the name of a bundled skill.
// The binary contains no such files, so a checkout of the bundled skills is compared without them.
func (e *Entry) MayBeBundledTest(fileName string) bool {
	if !strings.HasPrefix(fileName, "tests/") && !strings.HasPrefix(fileName, "evals/") {
		return false
	}
	_, err := fs.Stat(skills.Bundled, e.Base)
	return err == nil
}
