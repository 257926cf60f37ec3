package grants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillmcp/internal/config"
	"skillmcp/internal/grants/yamledit"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

// revocation removes rights from the grants of one subject.
type revocation struct {
	subject
	// selected contains the rights to remove, unless selectsAll is true.
	selected   fields
	selectsAll bool
	result     Result
	// unrevoked has an error for each grant that still gives a selected right.
	unrevoked []error
}

// Revoke removes rights, a result of [Request.ParseRights], from the grants of request.Skill, or from those for all commands.
// If rights is empty, it removes the whole grants. The skill need not exist.
//
// If a grant that it cannot narrow still gives one of the rights, it makes the other changes, and returns both a result and an error.
func Revoke(ctx context.Context, startup *config.StartupConfig, request Request, rights config.Grant) (*Result, error) {
	rights.Commands = rights.Commands && request.Skill != "" // Without a skill, --commands selects the subject.
	r := &revocation{name: request.Skill, selected: convertToFields(rights), selectsAll: !rights.Commands && !convertToFields(rights).hasRights()}
	var err error
	if r.source, err = normalizeSource(startup, request.Source); err != nil {
		return nil, err
	}
	// A grant that exceeds a managed limit makes the settings invalid. It is then selected by its name alone.
	if service, err := tools.NewService(ctx, startup, nil); err == nil {
		defer service.Close()
		view := service.GetView(nil).DiscoverNestedSkills()
		if r.source == "" {
			r.subject = findSubject(view, request.Skill)
		}
		r.checkManagedGrants(view.Settings)
	}
	release, err := startup.AcquireEditMutex()
	if err != nil {
		return nil, err
	}
	defer release()
	f, err := readUserFile(startup)
	if err != nil {
		return nil, err
	}
	r.result.Path = f.path
	r.result.Action = "absent"
	if e := r.buildEdit(f); len(e.updates) > 0 {
		r.result.Action = "removed"
		data, parsed, err := f.applyEdit(e)
		if err == nil {
			if err := r.checkSecretsStayHidden(f.parsed.ListGrants(), parsed.ListGrants()); err != nil {
				return nil, err
			}
			err = f.replaceData(data, false)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot edit %s: %w; remove %s from the grants for %s yourself",
				text.FormatPath(f.path), err, cmp.Or(r.selected.summarize().FormatFlags(), "all rights"), r.result.Removed[0].FormatSubject())
		}
	}
	return &r.result, errors.Join(r.unrevoked...)
}

// normalizeSource returns source, the value of --source, in the form of [config.Grant.Source].
func normalizeSource(startup *config.StartupConfig, source string) (string, error) {
	if source == "" || source == config.BundledSource {
		return source, nil
	}
	if lockfile.IsRemote(source) {
		return lockfile.Source{From: source}.GetIdentity(), nil
	}
	paths, err := resolvePaths(startup, "--source", []string{source})
	return cmp.Or(paths...), err
}

func (r *revocation) isSelected(key, value string) bool {
	return r.selectsAll || r.selected.includesValue(key, value)
}

// findAllowedRights returns the selected rights that grant gives.
func (r *revocation) findAllowedRights(grant fields) (allowed fields, isFound bool) {
	if r.selectsAll {
		return grant, true
	}
	_, allowed = grant.splitRights(func(key, value string) bool {
		single := fields{key: {value}}
		for selectedKey, values := range r.selected {
			if slices.ContainsFunc(values, func(selected string) bool { return single.allowsValue(selectedKey, selected) }) {
				return true
			}
		}
		return r.isSelected(key, value)
	})
	return allowed, allowed.hasRights() || allowed.hasKey(commandsKey)
}

// checkSecretsStayHidden returns an error if a run gets the value of a variable under the grants in after, but not under those in before.
// That happens if a secret is removed, and another grant has the same variable in env.
func (r *revocation) checkSecretsStayHidden(before, after []config.Grant) error {
	isSecret := map[string]bool{}
	for _, grant := range before {
		for _, item := range grant.Secrets {
			isSecret[getVariableName(item)] = true
		}
	}
	subjects := []subject{r.subject}
	for _, grant := range after {
		// Without an entry, the subject can stand for many skills.
		if r.entry == nil && slices.ContainsFunc(grant.Env, func(item string) bool { return isSecret[getVariableName(item)] }) {
			for _, pattern := range grant.Skills {
				subjects = appendUnique(subjects, subject{name: string(pattern)})
			}
		}
	}
	for _, s := range subjects {
		for _, isCommand := range []bool{false, true} {
			wasVisible := s.mapVisibleVariables(before, isCommand)
			for name, grant := range s.mapVisibleVariables(after, isCommand) {
				if _, isPresent := wasVisible[name]; !isPresent {
					return fmt.Errorf("nothing has changed, because a run would get the value of the secret %s, which is also in env for %s; first run %s",
						name, Summarize(grant).FormatSubject(), formatEnvRevocation(grant, name))
				}
			}
		}
	}
	return nil
}

// checkManagedGrants records an error for each managed grant in settings that gives a selected right.
func (r *revocation) checkManagedGrants(settings *config.Settings) {
	for _, grant := range settings.Grants {
		if allowed, isFound := r.findAllowedRights(convertToFields(grant)); isFound && settings.ManagedGrantsPath != "" && r.matchesGrant(grant) {
			r.unrevoked = append(r.unrevoked, fmt.Errorf("the managed file %s still grants %s; ask its administrator",
				text.FormatPath(settings.ManagedGrantsPath), allowed.summarize().FormatFlags()))
		}
	}
}

// buildEdit returns the edit of f that removes the selected rights, and records its effect in r.
func (r *revocation) buildEdit(f *userFile) edit {
	e := edit{updates: map[int]yamledit.Item{}}
	for i, grant := range f.parsed.ListGrants() {
		if !r.matchesGrant(grant) {
			r.noteOtherSource(grant)
			continue
		}
		kept, removed := convertToFields(grant).splitRights(r.isSelected)
		if r.selectsAll || removed.hasRights() || removed.hasKey(commandsKey) {
			if r.narrowEntry(f, &e, i, kept) {
				r.result.Removed = append(r.result.Removed, r.omitOtherSkills(removed).summarize())
				if kept = r.omitOtherSkills(kept); !kept.hasRights() {
					continue
				}
			} else {
				kept = convertToFields(grant)
			}
		}
		r.result.Remaining = append(r.result.Remaining, kept.summarize())
		r.checkRemainingGrant(kept)
	}
	return e
}

// checkRemainingGrant records an error if grant, which remains in the file, gives a selected right.
func (r *revocation) checkRemainingGrant(grant fields) {
	if allowed, isFound := r.findAllowedRights(grant); isFound {
		r.unrevoked = append(r.unrevoked, fmt.Errorf("a wider grant for %s still allows this; to revoke that grant, run %s",
			allowed.summarize().FormatSubject(), r.formatRevocation(allowed)))
	}
}

// noteOtherSource adds a note if grant, which is not for the subject, names a skill with the same name.
func (r *revocation) noteOtherSource(grant config.Grant) {
	if index := slices.IndexFunc(Summarize(grant).Skills, r.isOwnName); index >= 0 {
		command := formatCommand(string(grant.Skills[index]), "--revoke --source", text.QuoteCommandArg(grant.Source))
		r.result.Notes = appendUnique(r.result.Notes, "a grant for this name in another source remains; to remove it, run "+command)
	}
}
