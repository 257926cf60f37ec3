package withhold

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"skillmcp/internal/catalog"
	"skillmcp/internal/errclass"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

// errNeedsApproval is the error for a skill's Markdown file that may be listed but not read without approval.
var errNeedsApproval = errors.New("the user must approve each load of the skill")

// hasSkillRules reports whether any skill could be denied or need approval.
func (r *Rule) hasSkillRules() bool { return r.hasNameRules() || len(r.settings.Policy.Paths) > 0 }

// hasNameRules reports whether the policy contains rules that can restrict a skill by name.
func (r *Rule) hasNameRules() bool {
	p := &r.settings.Policy
	return len(p.Layers)+len(p.Clients) > 0 || p.PluginsOnly != ""
}

// checkSkillFile returns an error if the file at path defines a skill that is denied or requires approval.
// isInCatalog is true if the catalog contains that skill.
func (r *Rule) checkSkillFile(path string) (isInCatalog bool, err error) {
	if !r.hasSkillRules() {
		return false, nil
	}
	decision, isInCatalog, err := r.evaluateFile(path)
	if err != nil {
		return false, err
	}
	if decision.Access == policy.Ask && path != r.approvedPath {
		return isInCatalog, fmt.Errorf("%w (%s); call load_skill or use the skill's prompt to request approval",
			errNeedsApproval, decision.Location)
	}
	return isInCatalog, r.explainDenial(decision)
}

// checkSkillDir returns an error if dir belongs to a denied skill. isInCatalog is true if the catalog contains that skill.
// getMainFile returns the path of the SKILL.md in dir, or "".
func (r *Rule) checkSkillDir(dir string, getMainFile func() string) (isInCatalog bool, err error) {
	if !r.hasSkillRules() {
		return false, nil
	}
	if r.getDeniedDirs().Contains(dir) {
		return false, syscall.ENOENT
	}
	if entry := r.snapshot.FindByDir(dir); entry != nil {
		return true, r.explainDenial(entry.Decision)
	}
	if !filepath.IsAbs(dir) {
		return false, nil
	}
	mainFile := getMainFile()
	if mainFile == "" {
		return false, r.explainDenial(r.evaluateDirName(dir))
	}
	if candidate := r.findCandidate(mainFile); candidate == nil || candidate.Root != dir {
		return false, nil
	}
	decision, _, err := r.evaluateFile(mainFile)
	return false, cmp.Or(err, r.explainDenial(decision))
}

// findMainFile returns the path of the SKILL.md or skill.md in dir, or "" if neither exists.
func findMainFile(dir string) string {
	for _, name := range []string{skill.MainFile, strings.ToLower(skill.MainFile)} {
		path := filepath.Join(dir, name)
		if safefs.MayExist(path) {
			return path
		}
	}
	return ""
}

// evaluateFile returns the policy decision for the skill that the file at path defines, if any. err is either nil or transient.
func (r *Rule) evaluateFile(path string) (decision policy.Decision, isInCatalog bool, err error) {
	if entry := r.snapshot.FindByFile(path); entry != nil {
		return entry.Decision, true, nil
	}
	for _, command := range r.snapshot.FindInlineCommands(path) {
		if command.Decision.Access > decision.Access {
			decision = command.Decision
		}
	}
	candidate := r.findCandidate(path)
	if candidate == nil {
		return decision, false, nil
	}
	if entry := r.snapshot.FindByFile(safefs.ResolveSymlinks(path)); entry != nil {
		return entry.Decision, false, nil
	}
	data, _, err := safefs.ReadStableFile(safefs.OpenFile, path, skill.MaxFileSize, false)
	if safefs.IsNotExist(err) && !safefs.MayExist(path) {
		return decision, false, nil
	}
	if errclass.IsTransient(err) {
		return decision, false, wrapTransientError(err)
	}
	decision, err = r.evaluateCandidate(candidate, data)
	return decision, false, err
}

// findCandidate returns the skill that a Markdown file at path would define, if name rules could apply to that skill and it is not
// in the catalog. Otherwise it returns nil.
func (r *Rule) findCandidate(path string) *catalog.Candidate {
	if !r.hasNameRules() || !filepath.IsAbs(path) || r.isModelOutput(path) || r.snapshot.FindByFile(path) != nil {
		return nil
	}
	candidate := r.snapshot.FindCandidate(path)
	// If the project is the repository of one skill, only the Markdown file is hidden, not the whole project.
	if candidate != nil && !candidate.IsInSkillsDir && safefs.IsWithinDir(candidate.Root, r.settings.Project) {
		candidate.Root = path
	}
	return candidate
}

// evaluateCandidate returns the policy decision for candidate, where data is the content of its Markdown file.
func (r *Rule) evaluateCandidate(candidate *catalog.Candidate, data []byte) (policy.Decision, error) {
	subject, _, err := candidate.IdentifySkill(data)
	if errclass.IsTransient(err) {
		return policy.Decision{}, wrapTransientError(err)
	}
	decision := r.settings.Policy.EvaluateSkill(subject)
	if candidate.MayBeDocument {
		decision = r.evaluateExplicitRules(subject)
	}
	if err != nil && candidate.IsInSkillsDir && decision.Access != policy.Deny {
		// The file may declare any name, so the check fails closed.
		decision.Access = policy.Deny
		decision.Location = fmt.Sprintf(
			"default until its Markdown file is fixed, because its name cannot be checked against the rules (%v)", err)
	}
	return decision, nil
}

// evaluateDirName returns the policy decision for dir, a directory without a SKILL.md.
// It denies dir if an explicit rule matches its base name, because an editor may temporarily remove SKILL.md during a save.
func (r *Rule) evaluateDirName(dir string) policy.Decision {
	if !r.hasNameRules() || r.isModelOutput(dir) || !r.snapshot.IsSkillsDir(filepath.Dir(dir)) {
		return policy.Decision{}
	}
	decision := r.evaluateExplicitRules(policy.Subject{Name: filepath.Base(dir), Path: filepath.Join(dir, skill.MainFile)})
	// A rule applies to a skill's name, not to the directories that group skills.
	isInDir := func(entry *catalog.Entry) bool { return safefs.IsWithinDir(dir, entry.Path) }
	if decision.Access != policy.Deny || slices.ContainsFunc(r.snapshot.Entries, isInDir) {
		return policy.Decision{}
	}
	return decision
}

// evaluateExplicitRules returns the policy decision for subject, ignoring the defaults and the "*" rules.
// It is used for files that might not define a skill.
func (r *Rule) evaluateExplicitRules(subject policy.Subject) policy.Decision {
	var explicitLayer policy.Layer
	for _, layer := range r.settings.Policy.Layers {
		for _, rule := range layer.Rules {
			if rule.Pattern != "*" {
				explicitLayer.Rules = append(explicitLayer.Rules, rule)
			}
		}
	}
	return (&policy.Policy{Layers: []policy.Layer{explicitLayer}, Clients: r.settings.Policy.Clients}).EvaluateSkill(subject)
}

// explainDenial returns an error if decision denies the skill. On a shared server the error is ENOENT, so that a caller
// cannot detect a denied skill.
func (r *Rule) explainDenial(decision policy.Decision) error {
	switch {
	case decision.Access != policy.Deny:
		return nil
	case r.settings.Mode.HidesHost:
		return syscall.ENOENT
	}
	return fmt.Errorf("the path belongs to a skill that is not allowed by %s", decision.Location)
}
