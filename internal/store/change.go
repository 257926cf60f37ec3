package store

import (
	"context"
	"fmt"
	"slices"

	"skillmcp/internal/lint"
	"skillmcp/internal/review"
	"skillmcp/internal/store/fetch"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
)

// Action is the type of a [Change] to a source.
type Action string

// The values of Action.
const (
	Added     Action = "added"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Removed   Action = "removed"
)

// Change is the planned change to one source.
type Change struct {
	Action   Action           `json:"action"`
	Source   lockfile.Source  `json:"source"`
	Previous *lockfile.Source `json:"was,omitempty"`
	// Skills lists the skills that are served after the change. AddedSkills and RemovedSkills are the
	// differences from the previous version.
	Skills        []string `json:"skills,omitempty"`
	AddedSkills   []string `json:"new,omitempty"`
	RemovedSkills []string `json:"gone,omitempty"`
	// SkillCount is the number of served skills. It exceeds len(Skills) if several have the same name.
	SkillCount int                   `json:"-"`
	Files      []manifest.FileChange `json:"files,omitempty"`
	// Runnables lists the executable content of the source. For an update, it lists only new or modified runnables.
	Runnables []Runnable     `json:"runs,omitempty"`
	Findings  []lint.Finding `json:"findings,omitempty"`
	// Facts lists the facts about the files, the most unusual first. For an update, Facts and Findings list only new ones.
	Facts    []review.Fact   `json:"facts,omitempty"`
	Commits  []fetch.Commit  `json:"commits,omitempty"`
	Versions []VersionChange `json:"versions,omitempty"`
	Notes    []string        `json:"notes,omitempty"`
	// NeedsApproval is set if the user must approve the change.
	NeedsApproval bool `json:"asks"`

	content *fetchedSource
	// oldVersion has no files if the source is new, or if its previous version is unavailable.
	oldVersion, newVersion review.Version
	// uncomparedPreview is the preview of content until it is compared with a previous version.
	uncomparedPreview *sourcePreview
	// editLock, if set, applies the change to a lock. It is necessary if Source is not the new lock entry, as for a pinned skill.
	editLock func(lockfile.Lock) lockfile.Lock
}

func (c Change) applyToLock(lock lockfile.Lock) lockfile.Lock {
	if c.editLock != nil {
		return c.editLock(lock)
	}
	if c.Action == Removed {
		return lock.RemoveSource(c.Source.Name)
	}
	return lock.PutSource(c.Source)
}

// ApproveFunc receives the planned changes before any is applied. If it returns an error, no change is applied.
type ApproveFunc func([]Change) error

// planFunc returns the changes that a command makes to a lock.
type planFunc func(lockfile.Lock) ([]Change, error)

// applyPlan calls plan with the lock at path, passes the changes to approve, and then applies them atomically.
func (s *Store) applyPlan(ctx context.Context, path string, approve ApproveFunc, plan planFunc) error {
	return s.runWithStoreLock(ctx, []string{path}, func() error {
		old, err := s.readLock(path)
		if err != nil {
			return err
		}
		changes, err := plan(old)
		if err != nil {
			return err
		}
		histories := historyCache{}
		for i, c := range changes {
			if c.content != nil {
				s.completeReview(ctx, path, &changes[i], histories)
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err = approve(changes)
		if err != nil || s.IsDryRun {
			return err
		}
		next := old
		for _, c := range changes {
			next = c.applyToLock(next)
			if c.content != nil {
				err = s.installContent(ctx, c.content)
			}
			if err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, err := lockfile.Parse(next.Encode(), lockfile.GetBaseDir(path)); err != nil {
			return fmt.Errorf("the new lock file would be invalid, so nothing has changed: %w", err)
		}
		if err := s.replaceLock(path, old, next); err != nil {
			return err
		}
		for _, c := range changes {
			s.markUnused(c)
		}
		return nil
	})
}

// reviewContent returns the change that pins f. preview is the catalog of the content of f. If previous is not nil, the change is
// an update from that pinned version.
func (s *Store) reviewContent(f *fetchedSource, preview *sourcePreview, previous *lockfile.Source) Change {
	change := Change{Action: Added, Source: f.Source, Skills: preview.listSkillNames(), SkillCount: len(preview.Entries), content: f}
	if previous != nil {
		isSameContent := previous.Hash == f.Hash && slices.Equal(previous.Skills, f.Skills) && slices.Equal(previous.Omitted, f.Omitted)
		if isSameContent && previous.Commit == f.Commit && previous.Ref == f.Ref && previous.From == f.From {
			change.Action = Unchanged
			return change
		}
		change.Action = Updated
		change.Previous = previous
		if isSameContent {
			return change
		}
	}
	change.Notes = f.notes
	change.NeedsApproval = true
	change.Runnables = preview.listRunnables()
	change.newVersion = preview.buildVersion(change.Runnables)
	change.uncomparedPreview = preview
	if previous == nil {
		return change
	}
	if dir := previous.GetContentDir(s.dir); len(manifest.VerifyContent(dir, previous.Hash)) == 0 {
		change.compareWith(newSourcePreview(dir, manifest.Read(dir, previous.Hash), *previous))
	}
	return change
}

// compareWith reduces the review in c to the differences between old and c.uncomparedPreview.
func (c *Change) compareWith(old *sourcePreview) {
	preview := c.uncomparedPreview
	c.uncomparedPreview = nil
	oldRunnables := old.listRunnables()
	c.oldVersion = old.buildVersion(oldRunnables)
	c.Notes = subtractSlice(c.Notes, readFetchNotes(old.dir))
	c.Files = preview.files.ListChanges(old.files)
	c.AddedSkills = subtractSlice(c.Skills, old.listSkillNames())
	c.RemovedSkills = subtractSlice(old.listSkillNames(), c.Skills)
	c.Versions = preview.listVersionChanges(old)
	c.Runnables = listChangedRunnables(oldRunnables, c.Runnables, c.Files)
	changedFiles := review.ListChangedFiles(c.oldVersion, c.newVersion)
	c.Findings = subtractFindings(preview.listFindings(preview.selectAffectedSkills(changedFiles)),
		old.listFindings(old.selectAffectedSkills(changedFiles)))
}

// subtractFindings returns the elements of findings that are not in old, regardless of their line numbers.
func subtractFindings(findings, old []lint.Finding) []lint.Finding {
	oldCounts := map[lint.Finding]int{}
	for _, f := range old {
		f.Line = 0
		oldCounts[f]++
	}
	return slices.DeleteFunc(findings, func(f lint.Finding) bool {
		f.Line = 0
		oldCounts[f]--
		return oldCounts[f] >= 0
	})
}

// listChangedRunnables returns the elements of current that are not in old, followed by a runnable for each added or modified file
// in files for which [affectsRunnables] returns true.
func listChangedRunnables(old, current []Runnable, files []manifest.FileChange) []Runnable {
	changed := subtractSlice(current, old)
	isListed := map[string]bool{}
	for _, runnable := range changed {
		isListed[runnable.Detail] = true
	}
	for _, file := range files {
		if file.Kind == "removed" || isListed[file.Path] || !affectsRunnables(file.Path, current) {
			continue
		}
		if index := slices.IndexFunc(current, func(r Runnable) bool { return r.Detail == file.Path }); index >= 0 {
			changed = append(changed, current[index])
		} else {
			changed = append(changed, Runnable{Kind: "file", Detail: file.Path})
		}
	}
	return changed
}

// subtractSlice returns the elements of list that are not in excluded, in their original order.
func subtractSlice[T comparable](list, excluded []T) []T {
	isExcluded := map[T]bool{}
	for _, element := range excluded {
		isExcluded[element] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(element T) bool { return isExcluded[element] })
}
