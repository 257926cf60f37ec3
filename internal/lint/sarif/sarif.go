// Package sarif converts lint findings to SARIF 2.1.0, with the properties that GitHub code scanning requires. Start at [BuildLog].
package sarif

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"skillmcp/internal/lint"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

type object = map[string]any

// BuildLog returns the SARIF log of findings for JSON encoding. Relative paths in findings start at workingDir. In the log, the paths
// below rootDir, the root of the repository, are relative to it. The log has no fingerprints, which GitHub's upload action computes.
func BuildLog(findings []lint.Finding, version, workingDir, rootDir string) map[string]any {
	rules := []object{}
	for _, rule := range ruleTexts {
		rules = append(rules, object{
			"id":               rule.id,
			"shortDescription": object{"text": rule.title},
			"fullDescription":  object{"text": rule.description},
			"help":             object{"text": rule.description + " To disable this rule, pass --ignore " + rule.id + " to skillmcp lint."},
		})
	}
	results := []object{}
	for _, f := range findings {
		if !filepath.IsAbs(f.Path) {
			f.Path = filepath.Join(workingDir, f.Path)
		}
		results = append(results, buildResult(f, rootDir))
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{{"tool": object{"driver": object{"name": "skillmcp", "version": version, "rules": rules}}, "results": results}},
	}
}

// buildResult returns the SARIF result for f, whose path is absolute.
func buildResult(f lint.Finding, rootDir string) object {
	// The backslash prevents a skill's text from becoming a link.
	message := strings.ReplaceAll(text.CollapseWhitespace(text.JoinFix(f.Message, f.Fix)), "](", `\](`)
	// A viewer can open only the archive, so the message gives the location in it.
	if archivePath, name, isInArchive := strings.Cut(filepath.ToSlash(f.Path), lint.ArchiveSeparator); isInArchive {
		message = fmt.Sprintf("%s:%d: %s", name, f.Line, message)
		f.Path, f.Line = filepath.FromSlash(archivePath), 1
	}
	uri := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(f.Path))}
	if f.Path != rootDir && safefs.IsWithinDir(rootDir, f.Path) {
		uri = url.URL{Path: filepath.ToSlash(safefs.TrimDirPrefix(rootDir, f.Path))}
	}
	return object{
		"ruleId":  f.Rule,
		"level":   f.Level,
		"message": object{"text": message},
		"locations": []object{{"physicalLocation": object{
			"artifactLocation": object{"uri": uri.String()},
			"region":           object{"startLine": max(1, f.Line)},
		}}},
	}
}
