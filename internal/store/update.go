package store

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// UpdateSources updates the sources that names identifies in the lock file at lockPath to the latest content
// at their locations. If names is empty, it updates all sources. Pinned skills do not change.
func (s *Store) UpdateSources(ctx context.Context, lockPath string, names []string, approve ApproveFunc) error {
	return s.applyPlan(ctx, lockPath, approve, func(lock lockfile.Lock) (changes []Change, err error) {
		isRequested := map[string]bool{}
		for _, name := range names {
			sources := s.findSources(lock, name)
			if sources == nil {
				return nil, s.newNotSourceError(lockPath, lock, name)
			}
			for _, source := range sources {
				isRequested[source.Name] = true
			}
		}
		for _, previous := range lock.Sources {
			if len(names) > 0 && !isRequested[previous.Name] {
				continue
			}
			if len(names) == 0 && !s.isOnUntrustedShare(lockPath, previous) && isSourceMissing(previous) { // users often delete a download after adding it
				note := text.FormatPath(previous.GetLocation()) + " no longer exists."
				changes = append(changes, Change{Action: Unchanged, Source: previous, Notes: []string{note}})
				continue
			}
			change, err := s.planUpdate(ctx, lockPath, &lock, previous, previous.Ref)
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
		return changes, nil
	})
}

// planUpdate returns the change that moves previous to the latest content at ref. It applies the change to *lock, which was read
// from lockPath.
func (s *Store) planUpdate(ctx context.Context, lockPath string, lock *lockfile.Lock, previous lockfile.Source, ref string) (Change, error) {
	f, err := s.fetchLatestSource(ctx, lockPath, previous, ref)
	if err != nil {
		return Change{}, err
	}
	s.inheritSelection(ctx, lockPath, f, previous)
	preview := s.omitInternalSkills(ctx, lockPath, f, &previous, f.Skills)
	if err := f.checkServesSkill(preview); err != nil {
		return Change{}, err
	}
	change := s.reviewContent(f, preview, &previous)
	change.Notes = slices.Concat(describePins(f.Pins), change.Notes)
	recordChange(lock, &change, previous)
	return change, nil
}

// recordChange applies change to *lock. If that modifies the lock although the content is unchanged, as a new pin does, it makes
// change an update from previous.
func recordChange(lock *lockfile.Lock, change *Change, previous lockfile.Source) {
	next := change.applyToLock(*lock)
	if change.Action == Unchanged && !bytes.Equal(next.Encode(), lock.Encode()) {
		change.Action = Updated
		change.Previous = &previous
	}
	*lock = next
}

// isSourceMissing reports whether source is local and its path does not exist.
func isSourceMissing(source lockfile.Source) bool {
	_, err := os.Stat(source.GetLocation())
	return !lockfile.IsRemote(source.From) && safefs.IsNotExist(err)
}

// UnpinSkills ends the pins of the skills called names in the lock file at lockPath. An element of names may also identify a source,
// whose pins all end.
func (s *Store) UnpinSkills(ctx context.Context, lockPath string, names []string, approve ApproveFunc) error {
	return s.applyPlan(ctx, lockPath, approve, func(lock lockfile.Lock) (changes []Change, err error) {
		original := lock
		for _, name := range names {
			count := len(changes)
			for i := range lock.Sources {
				pins := findPins(lock.Sources[i], name)
				if pins == nil && slices.ContainsFunc(s.findSources(lock, name), lock.Sources[i].IsSameSource) {
					pins = lock.Sources[i].Pins
				}
				for _, pin := range pins {
					change, err := s.planUnpin(ctx, lockPath, &lock, lock.Sources[i], pin)
					if err != nil {
						return nil, err
					}
					changes = append(changes, change)
				}
			}
			if len(changes) == count {
				return nil, fmt.Errorf("%s is not pinned in %s; %s", text.Quote(lockfile.RedactSpec(name)), text.FormatPath(lockPath),
					suggestName(name, listPinnedNames(original), "no skill is pinned"))
			}
		}
		return changes, nil
	})
}

func listPinnedNames(lock lockfile.Lock) (names []string) {
	for _, source := range lock.Sources {
		for _, pin := range source.Pins {
			names = append(names, pin.Skill)
		}
	}
	return names
}
