package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/config"
	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// addLockedSources adds the sources that each lock file pins. The lock files and the content directories
// are watched inputs, so both an edited lock file and a completed sync trigger a new discovery.
func (f *finder) addLockedSources() {
	order := len(f.settings.Skills)
	for _, file := range f.settings.ListLocks() {
		order = f.addLockFile(file, order)
	}
}

// addLockFile adds the sources that file pins, with order values greater than lastOrder. It returns the highest order value in use.
func (f *finder) addLockFile(file config.Lock, lastOrder int) int {
	origin := OriginAdded
	kind := diagnostic.Unsynced
	syncCommand := "skillmcp sync"
	if file.Origin <= config.ExplicitLock {
		origin = OriginNamed
		kind = diagnostic.Unreachable
		syncCommand += " --lock " + text.QuoteCommandArg(file.Path)
	}
	if file.Origin == config.ManagedLock {
		origin = OriginManaged
	}
	reportError := func(kind diagnostic.Kind, err text.LineError) {
		f.Diagnostics = append(f.Diagnostics, diagnostic.New(kind, "", text.FileError{Path: file.Path, LineError: err}))
	}
	isUntrusted := file.Origin == config.ProjectLock && !f.settings.Trusted
	storeDir := f.settings.GetStoreDir()

	lock, err := lockfile.Read(file.Path, f.inputs)
	versions := lock.ListVersions()
	provenances, provenanceErr := readProvenances(versions, storeDir, f.inputs)
	err = cmp.Or(err, provenanceErr)
	lineages := make([]lockfile.Lineage, len(versions))
	for i, version := range versions {
		var lineageErr error
		if lineages[i], lineageErr = version.ReadLineage(storeDir, f.inputs); errclass.IsTransient(lineageErr) {
			err = text.NewFileError(file.Path, lineageErr)
		}
	}
	if errclass.IsTransient(err) {
		recovered := f.recoverSources(func(s *Source) bool { return s.LockPath == file.Path })
		for _, source := range recovered {
			lastOrder = max(lastOrder, source.order)
			source.IsUntrusted = isUntrusted
			f.addSource(source, nil)
		}
		if recovered != nil {
			return lastOrder
		}
		versions = nil
	}
	if fileErr, isFileError := errors.AsType[text.FileError](err); isFileError {
		reportError(kind, fileErr.LineError)
	} else if origin != OriginAdded && !f.inputs.PathExists(file.Path) {
		reportError(kind, text.LineError{Line: 1, Cause: "the lock file does not exist", Fix: "create it with skillmcp add --lock"})
	}

	for i, version := range versions {
		dir := version.GetContentDir(storeDir)
		if storeDir == "" || !f.inputs.PathExists(dir) {
			cause := fmt.Sprintf("the skills of %s are not on this machine yet", version.Name)
			if version.SelectedPin != nil {
				cause = fmt.Sprintf("the pinned skill %s is not on this machine yet", version.SelectedPin.Skill)
			}
			reportError(kind, text.LineError{Line: 1, Cause: cause, Fix: "run " + syncCommand})
			continue
		}
		lastOrder++
		source := NewAddedSource(dir, version)
		source.Origin = origin
		source.Label += "." + version.Name
		source.order = lastOrder
		source.IsUntrusted = isUntrusted
		source.LockPath = file.Path
		source.Provenance = provenances[i]
		source.Lineage = lineages[i]
		if source.Provenance == lockfile.Published {
			source.PublishedFrom = version.GetIdentity()
		} else if f.hasGrant(version.GetIdentity()) {
			note := explainInactiveGrants(version, source.Provenance, syncCommand)
			source.GrantNote = note.FormatMessage()
			reportError(diagnostic.Ignored, note)
		}
		f.addSource(source, nil)
	}
	return lastOrder
}

// readProvenances returns the provenance of each of versions. It fails only with a transient error.
func readProvenances(versions []lockfile.Source, storeDir string, in *watch.Inputs) ([]lockfile.Provenance, error) {
	provenances := make([]lockfile.Provenance, len(versions))
	for i, version := range versions {
		provenances[i] = version.ReadProvenance(storeDir, in)
		if provenances[i] != lockfile.Unverified {
			continue
		}
		// ReadProvenance also returns Unverified for an unreadable record, so read the record again to obtain the error.
		path := lockfile.GetProvenancePath(version.GetContentDir(storeDir))
		record, err := in.ReadText(path)
		if errclass.IsTransient(err) {
			return nil, text.NewFileError(path, err)
		}
		if lockfile.Provenance(record) == lockfile.Published {
			provenances[i] = lockfile.Published
		}
	}
	return provenances, nil
}

// hasGrant reports whether any grant has a Source that equals identity, or that is an ancestor directory of identity.
func (f *finder) hasGrant(identity string) bool {
	return slices.ContainsFunc(f.settings.Grants, func(g config.Grant) bool {
		return g.Source == identity || filepath.IsAbs(g.Source) && safefs.IsWithinDir(g.Source, identity)
	})
}

// explainInactiveGrants returns an error that explains why grants do not apply to version, given its provenance. The error's Fix
// suggests running syncCommand.
func explainInactiveGrants(version lockfile.Source, provenance lockfile.Provenance, syncCommand string) text.LineError {
	reason := "until its commit is verified to be on a branch or tag"
	fix := "run " + syncCommand + " once"
	if provenance == lockfile.Unverified {
		reason = "because its commit was not found on a branch or tag"
		fix = "add the source with a branch or tag as --ref, or run " + syncCommand + " to check again"
	}
	subject := version.Name
	if version.SelectedPin != nil {
		subject = "the pinned skill " + version.SelectedPin.Skill
		fix = "pin it to a branch or tag, or run " + syncCommand + " to check again"
	}
	if version.Kind == lockfile.Index {
		reason = "because the site's index does not list the locked digests"
		fix = "run skillmcp update " + version.Name
	}
	cause := fmt.Sprintf("the grants for %s do not apply to %s %s", version.GetIdentity(), subject, reason)
	return text.LineError{Line: 1, Cause: cause, Fix: fix}
}
