package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/plugin"
	"skillmcp/internal/store/fetch"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// AddRequest contains the unparsed arguments of "skillmcp add".
type AddRequest struct {
	Spec, Ref, Path string
	// Encoding is the encoding of the file names in a zip archive, or empty for UTF-8.
	Encoding string
	// Skills lists the skills or plugins to add, by name or by pattern. If it is empty, all skills and plugins are added.
	Skills []string
}

// AddSource fetches the source in request and pins it in the lock file at lockPath. If the lock already contains the source, its
// name is preserved, its ref is the default, and request.Skills is merged with the previously selected skills. With another ref,
// request.Skills are pinned to that ref and the other skills do not change.
func (s *Store) AddSource(ctx context.Context, lockPath string, request AddRequest, approve ApproveFunc) error {
	input := config.ExpandHome(request.Spec, s.settings.Home)
	spec, err := lockfile.ParseSourceSpec(input, request.Ref, request.Path, s.settings.Env.WorkingDir)
	if err != nil {
		return err
	}
	spec.BaseDir = lockfile.GetBaseDir(lockPath)
	spec.Skills = append(spec.Skills, request.Skills...)
	spec.Encoding = request.Encoding
	if _, _, err := text.SelectEncoding(nil, spec.Encoding); err != nil {
		return err
	}
	if spec.Encoding != "" && spec.Kind != lockfile.Archive {
		return errors.New("--encoding applies only to the file names in a zip archive")
	}
	notes := s.makePathPortable(&spec.Source, lockPath, filepath.IsAbs(input) || strings.HasPrefix(input, "file:"))
	return s.applyPlan(ctx, lockPath, approve, func(lock lockfile.Lock) ([]Change, error) {
		changes, err := s.planAdd(ctx, lockPath, &lock, spec, true)
		if err == nil {
			changes[0].Notes = slices.Concat(changes[0].Notes, notes, s.describeIgnoredFiles(changes[0].content, lockPath))
		}
		return changes, err
	})
}

// planAdd fetches spec, returns the resulting changes, and applies them to *lock, which was read from lockPath. If
// followsMarketplace is set, each selected plugin that the source's marketplace lists in another repository becomes a separate source.
func (s *Store) planAdd(
	ctx context.Context, lockPath string, lock *lockfile.Lock, spec lockfile.SourceSpec, followsMarketplace bool,
) ([]Change, error) {
	spec, err := s.resolveAmbiguousRef(ctx, spec)
	if err != nil {
		return nil, err
	}
	var previous *lockfile.Source
	if index := slices.IndexFunc(lock.Sources, spec.IsSameSource); index >= 0 {
		previous = new(lock.Sources[index])
	}
	f, err := s.fetchSource(ctx, completeSpec(*lock, spec, previous))
	if err != nil && previous == nil && spec.MayBeSite() && ctx.Err() == nil {
		site, siteErr := fetch.FindSiteIndex(ctx, spec)
		if siteErr == nil {
			return s.planAdd(ctx, lockPath, lock, site, followsMarketplace)
		}
		err = fmt.Errorf("%w; the URL is also not a site with a readable %s: %w", err, lockfile.IndexPath, siteErr)
	}
	if err != nil {
		return nil, err
	}
	names, err := f.expandPatterns(spec.Skills)
	if err != nil {
		return nil, err
	}
	if previous != nil && s.isPinRequest(*previous, f, names) {
		return s.planPins(lock, *previous, names, f)
	}
	var pluginChanges []Change
	remotePlugins := plugin.ListRemotePlugins(f.dir)
	selected := f.previewSkills(names)
	f.Skills = nil
	for _, name := range names {
		index := slices.IndexFunc(remotePlugins, func(p plugin.Remote) bool { return p.Name == name })
		switch {
		case selected.hasSkill(name):
			f.Skills = append(f.Skills, name)
		case index < 0 || !followsMarketplace:
			return nil, newUnknownSkillError(f, spec, name, remotePlugins)
		default:
			changes, err := s.planPlugin(ctx, lockPath, lock, remotePlugins[index])
			if err != nil {
				return nil, err
			}
			pluginChanges = append(pluginChanges, changes...)
		}
	}
	switch {
	case len(names) > 0 && f.Skills == nil:
		return pluginChanges, nil
	case len(selected.Entries) == 0:
		return nil, fmt.Errorf("%s has no skill; %s", text.FormatPath(spec.GetLocation()), describeOtherSkills(selected, remotePlugins))
	case len(names) == 0 && len(remotePlugins) > 0:
		f.notes = append(f.notes, "Not included: "+describeOtherSkills(selected, remotePlugins)+".")
	}
	f.notes = append(f.notes, f.describeRepeatedNames(selected)...)
	f.Skills = sortUnique(f.Skills)
	changes, err := s.planFetchedSource(ctx, lockPath, lock, f, previous)
	return append(changes, pluginChanges...), err
}

// completeSpec returns spec with a name that is unique in lock, or with the defaults from previous, its entry in lock.
func completeSpec(lock lockfile.Lock, spec lockfile.SourceSpec, previous *lockfile.Source) lockfile.SourceSpec {
	spec.CopiesLinks = true
	if previous == nil {
		spec.Name = lock.ChooseUniqueName(spec.Source)
		return spec
	}
	spec.Name = previous.Name
	spec.Hash = previous.Hash
	if previous.Kind == spec.Kind {
		spec.Ref = cmp.Or(spec.Ref, previous.Ref)
		spec.Encoding = cmp.Or(spec.Encoding, previous.Encoding)
	}
	// Only the selected skills of a site are downloaded, so the selection must include those that are already served.
	if len(spec.Skills) > 0 && len(previous.Skills) > 0 {
		spec.Skills = slices.Concat(spec.Skills, previous.Skills)
	} else {
		spec.Skills = nil
	}
	return spec
}

// isPinRequest reports whether adding the skills called names from f must pin them, because f has another ref than previous, and
// previous also serves other skills.
func (s *Store) isPinRequest(previous lockfile.Source, f *fetchedSource, names []string) bool {
	switch {
	case len(names) == 0 || f.Ref == previous.Ref || previous.Kind != lockfile.Git || f.Kind != lockfile.Git:
		return false
	case len(previous.Pins) > 0:
		return true
	case s.isContentMissing(previous):
		return len(previous.Skills) == 0 || len(subtractSlice(previous.Skills, names)) > 0
	}
	filter := catalog.NewSkillFilter(names...)
	return slices.ContainsFunc(s.listServedSkills(previous), func(e *catalog.Entry) bool { return !filter.Matches(e) })
}

// planFetchedSource returns the changes that put f in *lock, and applies them. previous is the entry for its location, or nil.
func (s *Store) planFetchedSource(
	ctx context.Context, lockPath string, lock *lockfile.Lock, f *fetchedSource, previous *lockfile.Source,
) ([]Change, error) {
	names := f.Skills
	if previous == nil {
		if older := s.findOlderArchives(*lock, f); older != nil {
			return s.planUpgrade(ctx, lockPath, lock, f, older)
		}
		f.Name = lock.ChooseUniqueName(f.Source) // a plugin of the same command may already use f.Name
	} else {
		f.Skills = extendSelection(previous.Skills, names)
		s.inheritSelection(ctx, lockPath, f, *previous)
	}
	preview := s.omitInternalSkills(ctx, lockPath, f, previous, names)
	if err := f.checkServesSkill(preview); err != nil {
		return nil, err
	}
	change := s.reviewContent(f, preview, previous)
	change.Notes = slices.Concat(describePins(f.Pins), change.Notes)
	change.NeedsApproval = change.NeedsApproval || len(change.AddedSkills)+len(change.RemovedSkills) > 0
	recordChange(lock, &change, *cmp.Or(previous, &f.Source))
	if change.NeedsApproval {
		change.Notes = append(change.Notes, s.describeNameConflicts(*lock, change)...)
	}
	return []Change{change}, nil
}

// newUnknownSkillError returns the error for name, which spec selects and which is neither in f nor in remotePlugins.
func newUnknownSkillError(f *fetchedSource, spec lockfile.SourceSpec, name string, remotePlugins []plugin.Remote) error {
	subject := "skill"
	if name == spec.RefOrSkill {
		subject = "branch, tag or skill"
	}
	for _, note := range f.notes {
		if f.Kind == lockfile.Index && strings.Contains(note, text.Quote(name)) { // the index entry is invalid
			return fmt.Errorf("%s has no usable skill %s. %s", spec.From, text.Quote(name), note)
		}
	}
	all := f.previewSkills(nil)
	return fmt.Errorf("%s has no %s %s; %s", text.FormatPath(spec.GetLocation()), subject, text.Quote(name),
		suggestName(name, all.listSkillNames(), describeOtherSkills(all, remotePlugins)))
}

// describeNameConflicts returns a note for each other source in lock that contains a skill name in change.Skills. The note warns
// that an older copy of a skill can shadow the newly added copy.
func (s *Store) describeNameConflicts(lock lockfile.Lock, change Change) (notes []string) {
	for _, other := range lock.RemoveSource(change.Source.Name).Sources {
		conflicts := subtractSlice(change.Skills, subtractSlice(change.Skills, listPreferredNames(s.listServedSkills(other))))
		if len(conflicts) > 0 {
			notes = append(notes, fmt.Sprintf("The source %s also has %s. Only one skill can use a name; skillmcp list shows which.",
				other.Name, formatNames(conflicts)))
		}
	}
	return notes
}
