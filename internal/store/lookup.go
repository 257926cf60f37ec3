package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/search"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// findSources returns the source in lock that is called name. If no source has that name, it parses name as a source spec and
// returns all sources with that location.
func (s *Store) findSources(lock lockfile.Lock, name string) (sources []lockfile.Source) {
	if index := slices.IndexFunc(lock.Sources, func(source lockfile.Source) bool { return source.Name == name }); index >= 0 {
		return lock.Sources[index : index+1]
	}
	spec, err := lockfile.ParseSourceSpec(name, "", "", s.settings.Env.WorkingDir)
	// A deleted path is not a valid source spec, so name is also compared as a path.
	localPath := name
	if !filepath.IsAbs(name) {
		localPath = filepath.Join(s.settings.Env.WorkingDir, name)
	}
	localPath = safefs.ResolveSymlinks(localPath)
	for _, source := range lock.Sources {
		matchesSpec := err == nil && (source.IsSameSource(spec.Source) || spec.Path == "" && source.GetIdentity() == spec.GetIdentity())
		isSite := err == nil && source.Kind == lockfile.Index && source.From == spec.GetIdentity()+lockfile.IndexPath
		if matchesSpec || isSite || source.GetLocation() == localPath {
			sources = append(sources, source)
		}
	}
	return sources
}

// findSkillOwners returns the sources in lock that serve a skill or a plugin called name.
func (s *Store) findSkillOwners(lock lockfile.Lock, name string) (owners []lockfile.Source) {
	for _, source := range lock.Sources {
		if selectEntries(s.listServedSkills(source), name) != nil {
			owners = append(owners, source)
		}
	}
	return owners
}

// newNotSourceError is [Store.newUnknownSourceError] for "skillmcp update", which explains the options if name is a skill.
func (s *Store) newNotSourceError(lockPath string, lock lockfile.Lock, name string) error {
	owners := s.findSkillOwners(lock, name)
	if owners == nil {
		return s.newUnknownSourceError(lockPath, lock, name)
	}
	if pins := findPins(owners[0], name); pins != nil {
		return fmt.Errorf("%s is held back at %s; pass --unpin to end the pin, or --ref REF to move it", pins[0].Skill, pins[0].Ref)
	}
	return fmt.Errorf("%s is a skill of the source %s; run skillmcp update %[2]s, or pass --ref REF to pin only this skill",
		text.Quote(name), owners[0].Name)
}

// newUnknownSourceError returns the error for a name that matches no source in lock, which was read from lockPath. The error
// suggests another lock file that contains the source, or a similar name.
func (s *Store) newUnknownSourceError(lockPath string, lock lockfile.Lock, name string) error {
	message := fmt.Sprintf("%s has no source %s", text.FormatPath(lockPath), text.Quote(lockfile.RedactSpec(name)))
	for _, other := range s.settings.ListLocks() {
		if otherLock, _ := lockfile.Read(other.Path, &watch.Inputs{}); s.findSources(otherLock, name) != nil {
			return fmt.Errorf("%s; the source is in another lock file, so add --lock %s", message, text.QuoteCommandArg(other.Path))
		}
	}
	var names []string
	for _, source := range lock.Sources {
		names = append(names, source.Name)
	}
	return errors.New(message + "; " + suggestName(name, names, "the lock file is empty"))
}

// suggestName returns a hint for the unknown name: the closest element of names, or else all of names. If
// names is empty, it returns emptyHint.
func suggestName(name string, names []string, emptyHint string) string {
	if closest := search.FindClosestName(name, names); closest != "" {
		return "did you mean " + closest + "?"
	}
	if len(names) == 0 {
		return emptyHint
	}
	return "available: " + text.Truncate(strings.Join(names, ", "), 1000)
}
