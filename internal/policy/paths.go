package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/glob"
)

// PathRule denies reading the paths below one directory that match gitignore patterns.
// Case is ignored, as in Claude Code.
type PathRule struct {
	// Source contains the rule's text and the path of its settings file, for error messages.
	Source string

	prefix   string // the normalized directory, with a trailing slash
	patterns glob.List
	// literalPaths contains the part of each pattern before its first wildcard, joined to prefix.
	literalPaths []string
}

// NewPathRule returns a rule whose patterns are relative to the absolute path dir. source identifies the rule in error messages.
func NewPathRule(source, dir string, patterns []string) PathRule {
	rule := PathRule{Source: source, prefix: strings.TrimSuffix(normalizePath(dir), "/") + "/"}
	lowered := make([]string, len(patterns))
	for i, pattern := range patterns {
		lowered[i] = strings.ToLower(pattern)
		literal := lowered[i][:strings.IndexAny(lowered[i]+"*", "*?[")]
		rule.literalPaths = append(rule.literalPaths, rule.prefix+strings.TrimPrefix(literal, "/"))
	}
	rule.patterns = glob.Parse(lowered)
	return rule
}

// PathRules is the set of Read rules in effect.
type PathRules []PathRule

// MatchEntry returns the rule that matches absolutePath itself, or nil. It is intended for directory
// traversals, which have already checked the ancestors.
func (rules PathRules) MatchEntry(absolutePath string, isDir bool) *PathRule {
	if len(rules) == 0 {
		return nil
	}
	return rules.matchNormalizedPath(normalizePath(absolutePath), isDir)
}

// Match returns the rule that matches absolutePath or one of its ancestors, or nil.
func (rules PathRules) Match(absolutePath string, isDir bool) *PathRule {
	if len(rules) == 0 {
		return nil
	}
	for name := normalizePath(absolutePath); name != path.Dir(name); name = path.Dir(name) {
		if rule := rules.matchNormalizedPath(name, isDir); rule != nil {
			return rule
		}
		isDir = true
	}
	return nil
}

// NamesPathInDir reports whether a rule starts with a literal path inside the absolute directory dir.
func (rules PathRules) NamesPathInDir(dir string) bool {
	return slices.ContainsFunc(rules, func(rule PathRule) bool {
		return slices.ContainsFunc(rule.literalPaths, func(literal string) bool { return strings.HasPrefix(literal, normalizePath(dir)+"/") })
	})
}

// matchNormalizedPath returns the first rule that matches name, which is a result of normalizePath, or nil.
func (rules PathRules) matchNormalizedPath(name string, isDir bool) *PathRule {
	for i, rule := range rules {
		relativePath, isInside := strings.CutPrefix(name, rule.prefix)
		if !isInside {
			continue
		}
		if isSelected, _ := rule.patterns.MatchEntry(relativePath, isDir); isSelected {
			return &rules[i]
		}
	}
	return nil
}

// normalizePath converts the path name to the lower-case POSIX form that Claude Code matches: C:\Users becomes /c/users.
// \\host\share becomes /host/share, because [path.Dir] would remove the second slash from its ancestors.
func normalizePath(name string) string {
	if drive, hasDrive := strings.CutSuffix(filepath.VolumeName(name), ":"); hasDrive {
		name = "/" + drive + name[len(drive)+1:]
	} else if drive != "" {
		name = name[1:]
	}
	return glob.Normalize(strings.ToLower(filepath.ToSlash(name)))
}
