package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// RemoveSources removes the sources that names identifies from the lock file at lockPath.
// An element of names may also be the name of a skill, which is then no longer served.
func (s *Store) RemoveSources(ctx context.Context, lockPath string, names []string, approve ApproveFunc) error {
	return s.applyPlan(ctx, lockPath, approve, func(lock lockfile.Lock) (changes []Change, err error) {
		for _, name := range names {
			candidates := s.planRemoval(lock, name)
			switch {
			case len(candidates) == 0 && slices.ContainsFunc(lock.ListVersions(), s.isContentMissing):
				return nil, fmt.Errorf("%w. To remove one skill, run skillmcp sync first", s.newUnknownSourceError(lockPath, lock, name))
			case len(candidates) == 0:
				return nil, s.newUnknownSourceError(lockPath, lock, name)
			case len(candidates) > 1:
				return nil, fmt.Errorf("%s is in both %s and %s; remove a source by its name",
					text.Quote(lockfile.RedactSpec(name)), candidates[0].Source.Name, candidates[1].Source.Name)
			}
			change := candidates[0]
			if change.Action != Removed && s.previewStoredSource(change.Source).hasSkill(name) {
				return nil, fmt.Errorf("%s cannot be removed alone because another skill of %s shares one of its names; "+
					"deny the skill in config.yaml", text.Quote(name), change.Source.Name)
			}
			lock = change.applyToLock(lock)
			changes = append(changes, change)
		}
		return changes, nil
	})
}

// planRemoval returns one change for each source or skill in lock that matches name. If name matches both a source and one of its
// skills, only the skill is removed.
func (s *Store) planRemoval(lock lockfile.Lock, name string) []Change {
	sources := s.findSources(lock, name)
	if sources == nil {
		return s.planSkillRemoval(lock.Sources, name)
	}
	// The spec of one skill, such as owner/repo@skill, never removes the other skills.
	spec, _ := lockfile.ParseSourceSpec(name, "", "", s.settings.Env.WorkingDir) // an invalid spec names no skill
	if skillName := cmp.Or(append(spec.Skills, spec.RefOrSkill)...); skillName != "" && skillName != sources[0].Ref {
		return s.planSkillRemoval(sources, skillName)
	}
	changes := s.planSkillRemoval(sources, name)
	if changes != nil {
		if change := &changes[0]; change.Action != Removed {
			change.Notes = append(change.Notes, "The source has the same name as the skill; run the command again to remove the whole source.")
		}
		return changes
	}
	for _, source := range sources {
		changes = append(changes, Change{Action: Removed, Source: source, RemovedSkills: listPreferredNames(s.listServedSkills(source))})
	}
	return changes
}

// planSkillRemoval returns a change that removes the skill called name, for each of sources that serves it.
// A source with no remaining skills is removed.
func (s *Store) planSkillRemoval(sources []lockfile.Source, name string) (changes []Change) {
	filter := catalog.NewSkillFilter(name)
	for _, previous := range sources {
		served := s.listServedSkills(previous)
		removed := listPreferredNames(slices.DeleteFunc(slices.Clone(served), func(e *catalog.Entry) bool { return !filter.Matches(e) }))
		if removed == nil || s.checkSynced(previous) != nil {
			continue
		}
		change := Change{Action: Updated, Source: previous, Previous: &previous, RemovedSkills: removed}
		change.Skills = subtractSlice(listPreferredNames(served), removed)
		for _, name := range removed {
			change.Source = change.Source.RemovePin(name)
		}
		if len(change.Skills) == 0 {
			changes = append(changes, Change{Action: Removed, Source: previous, RemovedSkills: removed})
			continue
		}
		switch {
		case previous.Skills != nil:
			change.Source.Skills = slices.Clone(change.Skills)
		case !slices.Equal(listPreferredNames(s.listServedSkills(change.Source)), change.Skills): // unless only a pin served it
			change.Source.Skills = slices.Clone(change.Skills)
			change.Notes = []string{"The lock file now lists the skills by name, so skillmcp update will not add new skills."}
		}
		change.Source.Omitted = s.previewStoredSource(change.Source).listOmittedNames()
		changes = append(changes, change)
	}
	return changes
}
