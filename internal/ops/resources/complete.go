package resources

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/skill"
	"skillmcp/internal/skilluri"
)

// CompleteURI returns the skill names or file paths that complete input, a partial URI without the scheme.
// Elements of values after the first [ops.MaxCompletions] may be empty, and contribute only to the total count.
func CompleteURI(view *engine.View, input string) (values []string) {
	if decoded, err := url.PathUnescape(input); err == nil {
		input = decoded
	}
	name, pathInSkill := skilluri.SplitName(input)
	if entry := view.FindByName(name); entry != nil && strings.HasSuffix(strings.TrimSuffix(input, pathInSkill), "/") {
		return completeSkillPath(view.GuardEntry(entry), pathInSkill)
	}
	indexes := view.GetNameIndex().FindNamesByPrefix(strings.TrimSuffix(name, ":"))
	values = make([]string, len(indexes))
	for i, index := range indexes[:min(len(indexes), ops.MaxCompletions)] {
		values[i] = formatCompletion(view.ModelSkills[index], skill.MainFile)
	}
	if indexes == nil {
		for _, similar := range view.GetNameIndex().FindSimilarNames(name, engine.MaxHints) {
			values = append(values, formatCompletion(view.FindByName(similar), skill.MainFile))
		}
	}
	return values
}

func completeSkillPath(entry *catalog.Entry, prefix string) (values []string) {
	dir, _ := path.Split(prefix)
	if !filepath.IsLocal(dir + ".") {
		return nil
	}
	children, _ := entry.ReadDir(dir + ".") // an unreadable directory has no completions
	for _, childPath := range ops.FilterCandidatesByPrefix(ops.FormatChildPaths(dir, children), prefix) {
		value := formatCompletion(entry, childPath)
		if strings.HasSuffix(childPath, "/") {
			value += "/"
		}
		values = append(values, value)
	}
	return values
}

func formatCompletion(entry *catalog.Entry, path string) string {
	return strings.TrimPrefix(skilluri.Format(entry, path), skilluri.Scheme)
}
