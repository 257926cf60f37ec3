package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// SetRef pins the skills called names to ref in the lock file at lockPath. If an element of names identifies a source and no skill,
// that source follows ref instead.
func (s *Store) SetRef(ctx context.Context, lockPath string, names []string, ref string, approve ApproveFunc) error {
	return s.applyPlan(ctx, lockPath, approve, func(lock lockfile.Lock) (changes []Change, err error) {
		// All names are resolved before lock changes, because the store does not yet contain the planned content.
		resolver := refResolver{store: s, lockPath: lockPath, lock: lock, ref: ref, contents: map[string]*fetchedSource{}}
		skillNames := map[string][]string{} // by the name of the source
		followsRef := map[string]bool{}
		for _, name := range names {
			owners := s.findSkillOwners(lock, name)
			if sources := s.findSources(lock, name); owners == nil && sources != nil {
				for _, source := range sources {
					followsRef[source.Name] = true
				}
				continue
			}
			owner, err := resolver.selectOwner(ctx, name, owners)
			if err != nil {
				return nil, err
			}
			skillNames[owner] = append(skillNames[owner], name)
		}
		for i, source := range lock.Sources {
			if skillNames[source.Name] != nil {
				pinChanges, err := s.planPins(&lock, source, skillNames[source.Name], resolver.contents[source.Name])
				if err != nil {
					return nil, err
				}
				changes = append(changes, pinChanges...)
			}
			if followsRef[source.Name] {
				change, err := s.planUpdate(ctx, lockPath, &lock, lock.Sources[i], ref)
				if err != nil {
					return nil, err
				}
				changes = append(changes, change)
			}
		}
		return changes, nil
	})
}

// refResolver finds the sources of the skills that are pinned to ref.
type refResolver struct {
	store         *Store
	lockPath, ref string
	lock          lockfile.Lock
	// contents maps the name of each fetched source to its content at ref.
	contents map[string]*fetchedSource
}

// selectOwner returns the name of the source of the skill called name, and adds that source to r.contents.
// owners are the sources that serve the skill now.
func (r refResolver) selectOwner(ctx context.Context, name string, owners []lockfile.Source) (owner string, err error) {
	if len(owners) > 1 {
		return "", r.newAmbiguousError(name, owners[0].Name, owners[1].Name)
	}
	candidates := owners
	if owners == nil { // the skill may have been deleted from its repository
		candidates = slices.DeleteFunc(slices.Clone(r.lock.Sources), func(source lockfile.Source) bool { return source.Kind != lockfile.Git })
	}
	var firstErr error
	for _, source := range candidates {
		f, err := r.fetchContent(ctx, source)
		if err == nil && owners == nil && !f.previewSkills([]string{name}).hasSkill(name) {
			err = newMissingSkillError(f, name)
		}
		switch {
		case err != nil:
			firstErr = cmp.Or(firstErr, err)
		case owner != "":
			return "", r.newAmbiguousError(name, owner, source.Name)
		default:
			owner = source.Name
		}
	}
	switch {
	case owner != "":
		return owner, nil
	case len(candidates) == 1, ctx.Err() != nil && firstErr != nil:
		return "", firstErr
	case len(candidates) > 1:
		return "", fmt.Errorf("the skill %s was not found at %s in any source; to select its source, run %s",
			text.Quote(name), text.Quote(r.ref), r.formatAddCommand(name))
	}
	return "", r.store.newUnknownSourceError(r.lockPath, r.lock, name)
}

// fetchContent returns the content of source at r.ref. It fetches each source once, so that all pins have the same commit.
func (r refResolver) fetchContent(ctx context.Context, source lockfile.Source) (_ *fetchedSource, err error) {
	if r.contents[source.Name] == nil {
		r.contents[source.Name], err = r.store.fetchLatestSource(ctx, r.lockPath, source, r.ref)
	}
	return r.contents[source.Name], err
}

func (r refResolver) newAmbiguousError(name, firstSource, secondSource string) error {
	return fmt.Errorf("%s is in both %s and %s; to select one, run %s", text.Quote(name), firstSource, secondSource, r.formatAddCommand(name))
}

func (r refResolver) formatAddCommand(name string) string {
	return "skillmcp add SOURCE " + text.FormatShellCommand("--ref", r.ref, "--skill", name)
}
