package auth

import (
	"slices"
	"strings"

	"skillmcp/internal/config"
)

// expandGroups converts groups, the group values of a JWT, to [Identity.Names] entries. The Keycloak path
// "/a" also matches the group "a".
func expandGroups(groups []string) []string {
	var names []string
	for _, group := range groups {
		names = append(names, config.GroupKind+group)
		relativePath, isPath := strings.CutPrefix(group, "/")
		if isPath {
			names = append(names, config.GroupKind+relativePath)
		}
		for _, candidate := range listPossibleGroups(relativePath) {
			names = append(names, config.PossibleGroupKind+candidate, config.PossibleGroupKind+"/"+candidate)
		}
	}
	return names
}

// listPossibleGroups returns the candidate group names for the ambiguous string value: value itself, its elements if it is a
// delimited list, and its segments and ancestors if it is a path.
func listPossibleGroups(value string) []string {
	groups := append(strings.Fields(value), value)
	for _, item := range strings.FieldsFunc(value, isListDelimiter) {
		segments := strings.Split(strings.Trim(item, " /"), "/")
		for i, segment := range segments {
			groups = append(groups, segment, strings.Join(segments[:i+1], "/"))
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func isListDelimiter(character rune) bool { return strings.ContainsRune(`,;[]"`, character) }
