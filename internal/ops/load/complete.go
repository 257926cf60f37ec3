package load

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/text"
)

var (
	getHintPattern     = text.NewLazyRegexp(`\[[^\]]*\]|<[^>]*>|\S+`)
	getPathHintPattern = text.NewLazyRegexp(`(?i)path|file|dir|folder|pdf|パス|ファイル|フォルダ`)
)

// splitArgumentHint splits a hint such as "[add|remove] <file name>" into one item for each argument.
func splitArgumentHint(hint string) []string { return getHintPattern().FindAllString(hint, -1) }

// CompleteArgument returns the completions of input for field in the prompt called name.
// The candidates are the choices in the skill's argument hint, or file paths if field accepts a path.
func CompleteArgument(view *engine.View, name, field, input string) (values []string) {
	entry := view.FindByName(name)
	if entry == nil || entry.ModelOnly {
		return nil
	}
	position := slices.Index(entry.Arguments, field)
	precedingWords := ""
	if position < 0 { // field contains all arguments, so only the last word of input is completed
		precedingWords = input[:strings.LastIndexByte(input, ' ')+1]
		position = len(strings.Fields(precedingWords))
		input = input[len(precedingWords):]
		field = ""
	}
	hint := ""
	if hints := splitArgumentHint(entry.ArgumentHint); position < len(hints) {
		hint = strings.Trim(hints[position], "[]<>")
	}
	var candidates []string
	if strings.Contains(hint, "|") {
		for choice := range strings.SplitSeq(hint, "|") {
			candidates = append(candidates, strings.TrimSpace(choice))
		}
	} else if getPathHintPattern().MatchString(field + " " + hint) {
		candidates = listSiblingPaths(view, input)
	}
	for _, candidate := range ops.FilterCandidatesByPrefix(candidates, input) {
		values = append(values, precedingWords+candidate)
	}
	return values
}

// listSiblingPaths lists the parent directory of the partial path input. A relative input is resolved against the project.
func listSiblingPaths(view *engine.View, input string) []string {
	prefix, _ := path.Split(input)
	dir := filepath.Join(view.Settings.Project, prefix)
	if filepath.IsAbs(prefix) || strings.HasPrefix(prefix, "~") || view.Settings.Project == "" {
		var err error
		dir, err = view.Files.FindPath(prefix)
		if err != nil {
			return nil
		}
	}
	children, _ := view.Files.ReadDir(dir) // an unreadable directory has no completions
	return ops.FormatChildPaths(prefix, children)
}
