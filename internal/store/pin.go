package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// listServedSkills returns the skills that source serves from the store, including its pinned skills.
func (s *Store) listServedSkills(source lockfile.Source) (entries []*catalog.Entry) {
	for _, version := range source.ListVersions() {
		entries = append(entries, s.previewStoredSource(version).Entries...)
	}
	return entries
}

func listPreferredNames(entries []*catalog.Entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.GetPreferredName())
	}
	return sortUnique(names)
}

// checkSynced returns an error if the store lacks a version of source, because the names of its skills are then unknown.
func (s *Store) checkSynced(source lockfile.Source) error {
	if slices.ContainsFunc(source.ListVersions(), s.isContentMissing) {
		return fmt.Errorf("the skills of %s are not on this machine yet; run skillmcp sync first", source.Name)
	}
	return nil
}

// newPin returns the pin of the skill called name at version.
func newPin(name string, version lockfile.Source) lockfile.Pin {
	return lockfile.Pin{Skill: name, Ref: version.Ref, Commit: version.Commit, Hash: version.Hash, CopiesLinks: version.CopiesLinks}
}

func omitIfEqual(value, defaultValue string) string {
	if value == defaultValue {
		return ""
	}
	return value
}

// getSourcePath returns the slash-separated path of the Markdown file of e in its source.
func getSourcePath(e *catalog.Entry) string {
	return filepath.ToSlash(safefs.TrimDirPrefix(safefs.ResolveSymlinks(e.Source.Path), e.Path))
}

// planPins returns the changes that pin the skills called names to f, which is another version of source. It applies them to *lock.
func (s *Store) planPins(lock *lockfile.Lock, source lockfile.Source, names []string, f *fetchedSource) (changes []Change, err error) {
	if err := s.checkSynced(source); err != nil {
		return nil, err
	}
	served := s.listServedSkills(source)
	servedNames := listPreferredNames(served)
	isPlanned := map[string]bool{}
	for _, name := range names {
		targets := selectEntries(served, name)
		isServed := targets != nil
		if !isServed {
			targets = selectEntries(f.previewSkills([]string{name}).Entries, name)
		}
		if targets == nil {
			return nil, newMissingSkillError(f, name)
		}
		isInOtherPlugin := func(e *catalog.Entry) bool { return e.Plugin == nil || !strings.EqualFold(e.Plugin.Name, name) }
		if len(targets) > 1 && slices.ContainsFunc(targets, isInOtherPlugin) {
			return nil, fmt.Errorf("%s matches several skills; pass one of %s", text.Quote(name), strings.Join(listPreferredNames(targets), ", "))
		}
		for _, target := range targets {
			pin := newPin(target.GetPreferredName(), f.Source)
			if isPlanned[pin.Skill] {
				continue
			}
			isPlanned[pin.Skill] = true
			pinned := f.findCounterpart(pin.Skill, servedNames)
			if pinned == nil {
				return nil, newMissingSkillError(f, pin.Skill)
			}
			previous := source.SelectPin(newPin(pin.Skill, source))
			formerPath := getSourcePath(target)
			if old := target.Source.Pin; old != nil {
				previous = source.SelectPin(*old)
				pin.NameInSource = old.NameInSource
				formerPath = cmp.Or(old.FormerPath, formerPath)
			}
			if !isServed { // the source may contain the skill under another name, without serving it
				stored := &fetchedSource{dir: source.GetContentDir(s.dir)}
				if counterpart := stored.findCounterpart(pin.Skill, servedNames); counterpart != nil {
					pin.NameInSource = omitIfEqual(counterpart.GetPreferredName(), pin.Skill)
				}
			}
			pin.NameAtCommit = omitIfEqual(pinned.GetPreferredName(), pin.Skill)
			pin.FormerPath = omitIfEqual(formerPath, getSourcePath(pinned))
			change := s.planSkillChange(lock, source.PutPin(pin), f.selectPin(pin), previous, isServed)
			change.NeedsApproval = change.NeedsApproval || !isServed
			changes = append(changes, change)
			source = source.PutPin(pin)
		}
	}
	if index := slices.IndexFunc(changes, func(c Change) bool { return c.Action != Unchanged }); index >= 0 {
		pinnedNames := slices.Sorted(maps.Keys(isPlanned))
		changes[index].Notes = append(changes[index].Notes, fmt.Sprintf("This pins %s at %s. The other skills of %s do not change. %s",
			strings.Join(pinnedNames, ", "), f.Ref, source.Name, formatUnpinHint(pinnedNames)))
	}
	return changes, nil
}

// selectPin returns a copy of f that serves only the skill of pin.
func (f *fetchedSource) selectPin(pin lockfile.Pin) *fetchedSource {
	selected := *f
	selected.Source = f.SelectPin(pin)
	return &selected
}

func newMissingSkillError(f *fetchedSource, name string) error {
	return fmt.Errorf("%s has no skill %s at %s; %s", f.Name, text.Quote(name), f.Ref,
		suggestName(name, f.previewSkills(nil).listSkillNames(), "it has no skills at that ref"))
}

// planSkillChange returns the change that moves one skill from the version previous to f, and that replaces its source's entry with
// entry. It applies the change to *lock. If isServed is false, the whole skill is reviewed, because the user has not seen it.
func (s *Store) planSkillChange(lock *lockfile.Lock, entry lockfile.Source, f *fetchedSource, previous lockfile.Source, isServed bool) Change {
	reviewed := &previous
	if !isServed {
		reviewed = nil
	}
	change := s.reviewContent(f, newSourcePreview(f.dir, f.files, f.Source), reviewed)
	if !isServed {
		change.Action = Updated
	}
	change.editLock = func(lock lockfile.Lock) lockfile.Lock { return lock.PutSource(entry) }
	recordChange(lock, &change, previous)
	return change
}

// planUnpin returns the change that serves the skill of pin at the commit of source again. It applies the change to *lock, which was
// read from lockPath.
func (s *Store) planUnpin(ctx context.Context, lockPath string, lock *lockfile.Lock, source lockfile.Source, pin lockfile.Pin) (Change, error) {
	f, err := s.openPinnedSource(ctx, lockPath, source)
	if err != nil {
		return Change{}, err
	}
	name := pin.GetNameInSource()
	entry := source.RemovePin(pin.Skill)
	entry.Omitted = subtractSlice(entry.Omitted, []string{name})
	note := fmt.Sprintf("%s is no longer pinned, and follows %s again.", pin.Skill, source.Name)
	switch remaining := newSourcePreview(f.dir, nil, entry); {
	case slices.Contains(remaining.listSkillNames(), name):
	case slices.Contains(f.previewSkills([]string{name}).listSkillNames(), name):
		entry.Skills = extendSelection(entry.Skills, []string{name})
	case len(remaining.Entries)+len(entry.Pins) == 0:
		return Change{}, fmt.Errorf("%s would serve no skill without the pin; run skillmcp remove %s", source.Name, pin.Skill)
	default:
		note = fmt.Sprintf("%s will no longer be served, because %s does not contain it at its own commit.", pin.Skill, source.Name)
	}
	change := s.planSkillChange(lock, entry, f.selectPin(newPin(name, source)), source.SelectPin(pin), true)
	change.NeedsApproval = change.NeedsApproval || len(change.Skills) == 0
	change.Notes = append(change.Notes, note)
	return change, nil
}

// describePins returns a note that names the skills that pins hold back, or nil if pins is empty.
func describePins(pins []lockfile.Pin) []string {
	var names, descriptions []string
	for _, pin := range pins {
		names = append(names, pin.Skill)
		descriptions = append(descriptions, pin.Skill+" at "+pin.Ref)
	}
	if len(pins) == 0 {
		return nil
	}
	if len(pins) == 1 {
		return []string{fmt.Sprintf("%s is held back at %s. %s", pins[0].Skill, pins[0].Ref, formatUnpinHint(names))}
	}
	return []string{fmt.Sprintf("%d skills are held back: %s. %s", len(pins), strings.Join(descriptions, ", "), formatUnpinHint(names))}
}

// formatUnpinHint returns the sentence that explains how to end the pins of the skills called names.
func formatUnpinHint(names []string) string {
	if len(names) == 1 {
		return "To end the pin, run skillmcp update " + names[0] + " --unpin."
	}
	return "To end a pin, run skillmcp update SKILL --unpin."
}

// findPins returns the pins of source for the skill or plugin called name.
func findPins(source lockfile.Source, name string) (pins []lockfile.Pin) {
	filter := catalog.NewSkillFilter(name)
	for _, pin := range source.Pins {
		if filter.HasName(pin.Skill) {
			return []lockfile.Pin{pin}
		}
		if slices.ContainsFunc(strings.Split(pin.Skill, ":"), filter.HasName) {
			pins = append(pins, pin)
		}
	}
	return pins
}
