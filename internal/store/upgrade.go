package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// findOlderArchives returns the archives in lock of which f is another version: their file names differ only in a version, and they
// share a skill with f. Those from the same directory as f come first, by decreasing precedence, because the first had the skill's
// name and therefore its data.
func (s *Store) findOlderArchives(lock lockfile.Lock, f *fetchedSource) (older []lockfile.Source) {
	// A skill at the top of an archive can have its name from the archive, with the version.
	listNames := func(preview *sourcePreview) (names []string) {
		for _, e := range preview.Entries {
			names = append(names, e.Base, lockfile.TrimVersion(e.Base))
		}
		return names
	}
	var fromOtherOrigin []lockfile.Source
	for _, source := range lock.Sources {
		hasSameStem, hasSameOrigin := f.CompareArchives(source)
		if !hasSameStem || source.Path != f.Path {
			continue
		}
		names := listNames(f.previewSkills(nil))
		sharesSkill := len(subtractSlice(names, listNames(s.previewStoredSource(source)))) < len(names)
		switch {
		case hasSameOrigin && (sharesSkill || s.isContentMissing(source)):
			older = append(older, source)
		case sharesSkill:
			fromOtherOrigin = append(fromOtherOrigin, source)
		}
	}
	return append(older, fromOtherOrigin...)
}

// planUpgrade returns the changes that replace older, a result of [Store.findOlderArchives], with f. It applies them to *lock.
// Only an archive from the same directory inherits grants, because anyone can publish an archive with any name.
func (s *Store) planUpgrade(
	ctx context.Context, lockPath string, lock *lockfile.Lock, f *fetchedSource, older []lockfile.Source,
) (changes []Change, err error) {
	previous := older[0]
	for _, source := range older {
		*lock = lock.RemoveSource(source.Name)
	}
	f.Name = lock.ChooseUniqueName(lockfile.Source{Kind: f.Kind, From: f.From, Path: f.Path, BaseDir: f.BaseDir})
	names := f.Skills
	f.Skills = previous.Skills
	s.inheritSelection(ctx, lockPath, f, previous)
	if names != nil || len(f.previewSkills(f.Skills).Entries) == 0 {
		f.Skills = extendSelection(f.Skills, names)
	}
	preview := s.omitInternalSkills(ctx, lockPath, f, &previous, names)
	if err := f.checkServesSkill(preview); err != nil {
		return nil, err
	}
	note := "This archive replaces %s. It is from another location, so it does not inherit that archive's grants, packages or data."
	if _, hasSameOrigin := f.CompareArchives(previous); hasSameOrigin {
		note = "This archive replaces %s, and inherits its grants, packages and data."
		if f.lineage, err = s.extendLineage(previous); err != nil {
			return nil, err
		}
	}
	change := s.reviewContent(f, preview, &previous)
	change.NeedsApproval = true
	change.Notes = slices.Insert(change.Notes, 0, fmt.Sprintf(note, text.FormatPath(previous.GetLocation())))
	change.editLock = func(lock lockfile.Lock) lockfile.Lock { return lock.RemoveSource(previous.Name).PutSource(f.Source) }
	*lock = change.applyToLock(*lock)
	for _, source := range older[1:] {
		changes = append(changes, Change{Action: Removed, Source: source, RemovedSkills: s.previewStoredSource(source).listSkillNames()})
	}
	return append(changes, change), nil
}

// extendLineage returns the lineage of an archive that replaces previous.
func (s *Store) extendLineage(previous lockfile.Source) (lockfile.Lineage, error) {
	inherited, err := previous.ReadLineage(s.dir, &watch.Inputs{})
	sourceDir := filepath.Dir(filepath.Dir(previous.GetContentDir(s.dir)))
	lineage := lockfile.Lineage{
		Identities:    sortUnique(append(inherited.Identities, previous.GetIdentity())),
		SourceDirName: cmp.Or(inherited.SourceDirName, filepath.Base(sourceDir)),
		FormerPaths:   map[string]string{},
	}
	for _, e := range s.previewStoredSource(previous).Entries {
		name := e.GetPreferredName()
		lineage.FormerPaths[name] = cmp.Or(lineage.FormerPaths[name], inherited.FormerPaths[name], getSourcePath(e))
	}
	return lineage, err
}

// recordLineage writes the lineage of f, if it has one, to the lineage file of contentDir.
func (s *Store) recordLineage(f *fetchedSource, contentDir string) error {
	if f.lineage.Identities == nil {
		return nil
	}
	data, _ := json.Marshal(f.lineage) // encoding strings cannot fail
	return s.writeFile(lockfile.GetLineagePath(contentDir), data)
}
