package scan

import (
	"path"
	"path/filepath"
	"strings"

	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/config"
	"skillmcp/internal/skill"
)

// findLoadingClient returns the excluded client that loads e natively, or "". target is the scan target of e, logicalPath is the
// unresolved path of its Markdown file, and hasDescription is set if its frontmatter contains a description.
func (s *Scanner) findLoadingClient(e *entry.Entry, target Target, logicalPath string, hasDescription bool) string {
	for _, client := range s.Source.ExcludedClients {
		if s.isLoadedByClient(client, e, target, logicalPath, hasDescription) {
			return client
		}
	}
	return ""
}

// isLoadedByClient reports whether client loads e natively. The other parameters are the same as in findLoadingClient.
func (s *Scanner) isLoadedByClient(client string, e *entry.Entry, target Target, logicalPath string, hasDescription bool) bool {
	rules := config.ClientLayouts[client]
	isMainFile := layout.NormalizePath(filepath.Base(logicalPath)) == layout.NormalizePath(skill.MainFile)
	relativeDir := "/" + path.Join(target.Parent.relativePath, target.Name)
	isInClaudePlugin := client == config.ClaudeCode && e.Plugin != nil && e.Plugin.ID != ""
	switch {
	case isInClaudePlugin && e.Plugin.IsLoaded(logicalPath, e.IsCommand):
		return e.IsCommand || isMainFile
	case s.Source.Plugin != nil:
		return false
	case s.Source.IsCommandsDir:
		return true
	case e.IsCommand, !isMainFile, rules.NeedsName && e.DeclaredName == "", rules.NeedsDescription && !hasDescription:
		return false
	case rules.BuiltInDir != "" && strings.HasPrefix(relativeDir, "/"+rules.BuiltInDir+"/"):
		return true
	case !target.isSourceRoot() && !rules.LoadsHidden && strings.Contains(relativeDir, "/."):
		return false
	}
	return rules.MinDepth <= target.Parent.depth && target.Parent.depth <= rules.MaxDepth
}
