package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillmcp/internal/catalog"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// expandPatterns returns names, the values of --skill, with each pattern replaced by the names of the skills in f that it matches.
// A pattern matches no internal skill.
func (f *fetchedSource) expandPatterns(names []string) (expanded []string, err error) {
	for _, name := range names {
		if !strings.ContainsAny(name, "*?[") {
			expanded = append(expanded, name)
			continue
		}
		preview := f.previewSkills(nil)
		count := len(expanded)
		for _, e := range preview.Entries {
			if !e.IsInternal && (lockfile.MatchSkillName(name, e.GetPreferredName()) || lockfile.MatchSkillName(name, e.Base)) {
				expanded = append(expanded, e.GetPreferredName())
			}
		}
		if len(expanded) == count {
			return nil, fmt.Errorf("%s has no skill that matches %s; %s", text.FormatPath(f.GetLocation()), text.Quote(name),
				suggestName("", preview.listSkillNames(), "it has no skills"))
		}
	}
	return expanded, nil
}

// previewSkills returns the preview of the skills and plugins called names in f, without its pins. If names is empty, it includes
// every skill.
func (f *fetchedSource) previewSkills(names []string) *sourcePreview {
	return newSourcePreview(f.dir, f.files, lockfile.Source{Skills: names})
}

// extendSelection returns the value of Skills that serves the skills of selected, a former value, and also those called names.
// An empty value selects all skills.
func extendSelection(selected, names []string) []string {
	if len(selected) == 0 || len(names) == 0 {
		return nil
	}
	return sortUnique(slices.Concat(selected, names))
}

func sortUnique(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// describeRepeatedNames returns a note if several skills in preview have the same name, as translations do. The review counts names.
func (f *fetchedSource) describeRepeatedNames(preview *sourcePreview) []string {
	count := len(preview.Entries) - len(preview.listSkillNames())
	if count == 0 {
		return nil
	}
	note := fmt.Sprintf("Also served, under qualified names: %s with the name of another skill.", text.FormatCount(count, "skill"))
	if f.Kind != lockfile.Index {
		note += " To omit them, add only one directory with --path."
	}
	return []string{note}
}

// selectEntries returns one element of entries for each skill to which name refers: the skill with that name, or else those that
// have it as an alias or as the name of their plugin.
func selectEntries(entries []*catalog.Entry, name string) (selected []*catalog.Entry) {
	filter := catalog.NewSkillFilter(name)
	isSelected := map[string]bool{}
	for _, e := range entries {
		if filter.HasName(e.GetPreferredName()) {
			return []*catalog.Entry{e}
		}
		if filter.Matches(e) && !isSelected[e.GetPreferredName()] {
			isSelected[e.GetPreferredName()] = true
			selected = append(selected, e)
		}
	}
	return selected
}

// inheritSelection gives f, a new version of previous, the pins of previous. It then finds each pinned or selected skill that has moved
// into or out of a plugin, so that the skill is neither served twice nor dropped. previous is an entry of the lock file at lockPath.
func (s *Store) inheritSelection(ctx context.Context, lockPath string, f *fetchedSource, previous lockfile.Source) {
	f.Pins = slices.Clone(previous.Pins)
	f.Skills = slices.Clone(f.Skills)
	listOtherNames := sync.OnceValue(func() []string {
		dir, _ := s.findContentDir(ctx, lockPath, previous) // unavailable content has no names
		return newSourcePreview(dir, nil, lockfile.Source{Pins: previous.Pins}).listSkillNames()
	})
	for i, pin := range f.Pins {
		if counterpart := f.findCounterpart(pin.Skill, listOtherNames()); counterpart != nil {
			f.Pins[i].NameInSource = omitIfEqual(counterpart.GetPreferredName(), pin.Skill)
		}
	}
	getSelected := sync.OnceValue(func() *sourcePreview { return f.previewSkills(f.Skills) })
	for i, name := range f.Skills {
		// A name without a prefix matches its skill in any plugin.
		if !strings.Contains(name, ":") || getSelected().hasSkill(name) || !slices.Contains(listOtherNames(), name) {
			continue
		}
		if counterpart := f.findCounterpart(name, listOtherNames()); counterpart != nil {
			f.Skills[i] = counterpart.GetPreferredName()
		}
	}
	if !slices.Equal(f.Skills, previous.Skills) {
		f.Skills = sortUnique(f.Skills)
	}
}

// findCounterpart returns the skill in f that is a version of the skill called name, or nil. Its name can differ, for example in
// the prefix of a plugin. otherNames are the names of other skills, which are never returned.
func (f *fetchedSource) findCounterpart(name string, otherNames []string) *catalog.Entry {
	baseName := name[strings.LastIndexByte(name, ':')+1:]
	candidates := slices.DeleteFunc(slices.Clone(f.previewSkills([]string{baseName}).Entries), func(e *catalog.Entry) bool {
		isOtherSkill := e.GetPreferredName() != name && slices.Contains(otherNames, e.GetPreferredName())
		return isOtherSkill || !slices.ContainsFunc(e.ListAliases(), catalog.NewSkillFilter(baseName).HasName)
	})
	for _, candidateName := range []string{name, baseName} {
		if matches := selectEntries(candidates, candidateName); len(matches) == 1 {
			return matches[0]
		}
	}
	return nil
}
