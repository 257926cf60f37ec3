package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// omitInternalSkills sets f.Omitted to the selected internal skills of f that are not called one of names, and that previous does
// not serve. previous is the entry that f replaces in the lock file at lockPath, or nil. It returns the resulting preview of f.
func (s *Store) omitInternalSkills(ctx context.Context, lockPath string, f *fetchedSource, previous *lockfile.Source, names []string) *sourcePreview {
	f.Omitted = nil
	preview := newSourcePreview(f.dir, f.files, f.Source)
	filter := catalog.NewSkillFilter(names...)
	candidates := slices.DeleteFunc(slices.Clone(preview.Entries), func(e *catalog.Entry) bool {
		isWholeSource := preview.getRelativePath(e.Dir) == "" && !e.Flat // the user named its directory
		return !e.IsInternal || isWholeSource || slices.ContainsFunc(e.ListAliases(), filter.HasName)
	})
	var previousNames []string
	if previous != nil {
		previousNames = previous.Omitted
	}
	isNew := func(e *catalog.Entry) bool { return !slices.Contains(previousNames, e.GetPreferredName()) }
	if previous != nil && slices.ContainsFunc(candidates, isNew) {
		wasServed := s.newServedPredicate(ctx, lockPath, *previous, preview)
		candidates = slices.DeleteFunc(candidates, func(e *catalog.Entry) bool { return isNew(e) && wasServed(e) })
	}
	if len(candidates) == 0 {
		return preview
	}
	f.Omitted = listPreferredNames(candidates)
	if newNames := subtractSlice(f.Omitted, previousNames); len(newNames) > 0 {
		f.notes = append(f.notes, "Internal skills are not included unless you name them with --skill: "+formatNames(newNames))
	}
	return newSourcePreview(f.dir, f.files, f.Source)
}

// newServedPredicate returns a function that reports whether previous served a version of a skill in current, the preview of a newer
// version. If the content of previous is unavailable, the function returns true, so that an update never drops a served skill.
func (s *Store) newServedPredicate(ctx context.Context, lockPath string, previous lockfile.Source, current *sourcePreview) func(*catalog.Entry) bool {
	dir, exists := s.findContentDir(ctx, lockPath, previous)
	if !exists {
		return func(*catalog.Entry) bool { return true }
	}
	currentNames := catalog.NewSkillFilter(current.listSkillNames()...)
	isServed, hasMoved := map[string]bool{}, map[string]bool{} // a skill that moves into a plugin keeps only its Base
	for _, e := range newSourcePreview(dir, nil, previous).Entries {
		isServed[e.GetPreferredName()] = true
		hasMoved[e.Base] = hasMoved[e.Base] || !currentNames.HasName(e.GetPreferredName())
	}
	return func(e *catalog.Entry) bool { return isServed[e.GetPreferredName()] || hasMoved[e.Base] }
}

// listOmittedNames returns the sorted names of the internal skills that preview selects and omits.
func (preview *sourcePreview) listOmittedNames() (names []string) {
	for _, d := range preview.ListDiagnostics() {
		if d.Kind == catalog.Internal {
			names = append(names, d.Name)
		}
	}
	return sortUnique(names)
}

// checkServesSkill returns an error if f, whose preview is preview, would serve no skill.
func (f *fetchedSource) checkServesSkill(preview *sourcePreview) error {
	switch {
	case len(preview.Entries)+len(f.Pins) > 0:
		return nil
	case f.Omitted != nil:
		return fmt.Errorf("%s has only internal skills, so nothing has changed; to serve one, run skillmcp add with --skill and one of: %s",
			text.FormatPath(f.GetLocation()), formatNames(f.Omitted))
	}
	return fmt.Errorf("%s would serve no skill after the update, so nothing has changed; "+
		"remove the source, or update the other sources by name", f.Name)
}

func formatNames(names []string) string { return text.Truncate(strings.Join(names, ", "), 300) }
