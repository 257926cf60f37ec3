package ops

import (
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// MaxCompletions is the maximum number of values that MCP allows in a completion response.
const MaxCompletions = 100

// FormatChildPaths returns the name of each of children, prefixed with dir. Directory names have a trailing slash.
func FormatChildPaths(dir string, children []safefs.Entry) []string {
	paths := make([]string, len(children))
	for i, child := range children {
		paths[i] = dir + child.Name
		if child.IsDir {
			paths[i] += "/"
		}
	}
	return paths
}

// FilterCandidatesByPrefix filters candidates in place, and returns those that start with prefix, ignoring case and character width.
func FilterCandidatesByPrefix(candidates []string, prefix string) []string {
	prefix = text.Fold(prefix)
	return slices.DeleteFunc(candidates, func(candidate string) bool { return !strings.HasPrefix(text.Fold(candidate), prefix) })
}
