package lockfile

import (
	"path/filepath"

	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// Provenance records whether stored content was published by the owner of its source location. It is recorded in the store at
// fetch time, because a value in the lock file could be forged.
type Provenance string

// The values of Provenance.
const (
	// Unrecorded is git content that was stored by a release that did not record provenance.
	Unrecorded Provenance = ""
	// Published is an archive, a directory, or a commit on a branch or tag of its repository.
	Published Provenance = "published"
	// Unverified is a commit that was not found on any branch or tag, such as a commit of a pull request.
	Unverified Provenance = "unverified"
)

// GetProvenancePath returns the path of the provenance file for the content in contentDir.
func GetProvenancePath(contentDir string) string {
	return filepath.Join(filepath.Dir(contentDir), ".provenance")
}

// ReadProvenance returns the provenance of the source's content in storeDir.
func (s Source) ReadProvenance(storeDir string, inputs *watch.Inputs) Provenance {
	record, err := inputs.ReadText(GetProvenancePath(s.GetContentDir(storeDir)))
	switch {
	case Provenance(record) == Published:
		return Published
	case err != nil, len(record) > 0:
		return Unverified
	case s.mayBeGit(storeDir):
		return Unrecorded
	}
	return Published
}

// mayBeGit reports whether the stored content may have been fetched with git. It checks the location as well as s.Kind, because a
// lock with another Kind resolves to the same directory.
func (s Source) mayBeGit(storeDir string) bool {
	if IsRemote(s.From) {
		return s.Kind == Git || !isArchive(s.From)
	}
	if safefs.IsNetworkPath(s.GetLocation()) && !safefs.Exists(s.GetContentDir(storeDir)) {
		return true // The lock file may be untrusted, so a share is accessed only if the user has fetched from it.
	}
	return s.Kind == Git || isRepository(s.GetLocation())
}
