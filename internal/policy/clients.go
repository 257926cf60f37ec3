package policy

import (
	"regexp"
	"slices"

	"skillmcp/internal/safefs"
)

// ClientRule is a client's own setting that disables, restricts or enables skills in the directories that it loads.
type ClientRule struct {
	Access   Access
	Name     *regexp.Regexp // matches the skill's declared name; nil matches all
	Dirs     []string       // absolute paths of directories, or of Markdown files of skills
	Location string         // identifies the setting and its file in messages
}

// ClientRules contains one list of rules for each client. Within a list, the last matching rule applies. Across lists, the
// strictest of those rules applies.
type ClientRules [][]ClientRule

// Match returns the rule that applies to the skill that declares name and whose Markdown file is at one of paths. It returns the
// zero Rule if no rule restricts the skill.
func (c ClientRules) Match(name string, paths ...string) (strictest Rule) {
	for _, rules := range c {
		for _, rule := range slices.Backward(rules) {
			if !rule.matchesSkill(name, paths) {
				continue
			}
			if rule.Access > strictest.Access {
				strictest = Rule{Access: rule.Access, Location: rule.Location}
			}
			break
		}
	}
	return strictest
}

func (r ClientRule) matchesSkill(name string, paths []string) bool {
	isInDirs := func(path string) bool { return path != "" && safefs.IsWithinAnyDir(r.Dirs, path) }
	return slices.ContainsFunc(paths, isInDirs) && (r.Name == nil || r.Name.MatchString(name))
}
