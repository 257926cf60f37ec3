package clientrules

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"skillmcp/internal/glob"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// getDrivePattern matches Claude Code's //c/path, and also //c:/path and c:/path. It captures the drive letter and the remainder.
var getDrivePattern = text.NewLazyRegexp(`^(?://([A-Za-z]):?|([A-Za-z]):)(/.*)?$`)

// PathRuleParser converts Claude Code's Read(...) rules to path rules.
type PathRuleParser struct {
	Home      string
	ClaudeDir string
	// WorkingDirs lists each directory that can be Claude Code's working directory, which is the base of relative patterns.
	WorkingDirs []string
}

// ParseReadRules returns the path rules for the permission lists deny and ask of the file at settingsPath. An ask rule is treated
// as a deny rule, because a running script cannot request approval before it opens a file.
func (p PathRuleParser) ParseReadRules(deny, ask []string, settingsPath string) (pathRules policy.PathRules, err error) {
	patternLists := [][]string{listReadPatterns(deny), listReadPatterns(ask)}
	if slices.Contains(deny, "Read") {
		patternLists = append(patternLists, []string{"**"})
	}
	for _, patterns := range patternLists {
		for i, pattern := range patterns {
			source := fmt.Sprintf("Read(%s) in %s", pattern, settingsPath)
			for _, form := range listPatternForms(pattern) {
				rules, err := p.parsePattern(form, patterns[i+1:], settingsPath, source)
				if err != nil {
					return nil, err
				}
				pathRules = append(pathRules, rules...)
			}
		}
	}
	return pathRules, nil
}

// listReadPatterns returns the pattern of each Read(...) rule in rules.
func listReadPatterns(rules []string) (patterns []string) {
	for _, rule := range rules {
		if pattern, isReadRule := strings.CutPrefix(strings.TrimSpace(rule), "Read("); isReadRule {
			patterns = append(patterns, strings.TrimSpace(strings.TrimSuffix(pattern, ")")))
		}
	}
	return patterns
}

// listPatternForms returns pattern, and on Windows also its form with slashes. A backslash there is either an escape or a separator,
// and a rule that matched nothing would fail open. Before a closing bracket it is an escape.
func listPatternForms(pattern string) []string {
	if strings.Contains(pattern, `\]`) || strings.Contains(pattern, `\)`) {
		return []string{pattern}
	}
	return slices.Compact([]string{pattern, filepath.ToSlash(pattern)})
}

// parsePattern returns the path rules for Read(pattern), which source identifies in messages. If pattern is relative, the negations in
// laterPatterns apply to it.
func (p PathRuleParser) parsePattern(pattern string, laterPatterns []string, settingsPath, source string) (rules policy.PathRules, err error) {
	if pattern == "" || strings.HasPrefix(pattern, "!") {
		return nil, nil
	}
	baseDirs, relativePattern := p.findBaseDirs(pattern, settingsPath)
	var negations []string
	for _, later := range laterPatterns {
		if negated, isNegation := strings.CutPrefix(later, "!"); isNegation && pattern[0] != '/' && pattern[0] != '~' && !filepath.IsAbs(pattern) {
			negations = append(negations, "!"+trimPattern(negated))
		}
	}
	addRule := func(dir, pattern string) error {
		// Brackets and braces are common in file names, so they also match literally.
		literal := escapeBrackets(pattern)
		if !glob.IsValidPattern(pattern) && (doublestar.ValidatePattern(pattern) || !glob.IsValidPattern(literal)) {
			cause := fmt.Errorf("the pattern of Read(%s) is invalid or too complex", text.Truncate(pattern, 200))
			return text.WithFix(cause, "split it into simpler rules")
		}
		patterns := append(slices.Compact([]string{pattern, literal}), negations...)
		rules = append(rules, policy.NewPathRule(source, dir, patterns))
		return nil
	}
	for _, dir := range baseDirs {
		if err := addRule(dir, relativePattern); err != nil {
			return nil, err
		}
		// If the pattern's literal prefix contains a symlink or "..", the resolved path is also denied.
		prefix, rest := splitLiteralPrefix(relativePattern)
		target := safefs.ResolveSymlinks(filepath.Join(dir, prefix))
		if target == filepath.Join(dir, prefix) && !strings.Contains(prefix, "..") {
			continue
		}
		if err := addRule(filepath.Dir(target), path.Join("/", filepath.Base(target), rest)); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// findBaseDirs returns the directories that pattern is relative to, and the pattern in gitignore syntax.
func (p PathRuleParser) findBaseDirs(pattern, settingsPath string) (baseDirs []string, relativePattern string) {
	if runtime.GOOS == "windows" {
		if match := getDrivePattern().FindStringSubmatch(pattern); match != nil {
			return []string{strings.ToUpper(match[1]+match[2]) + `:\`}, trimPattern(match[3])
		}
	}
	switch {
	case strings.HasPrefix(pattern, "//"):
		return []string{string(filepath.Separator)}, trimPattern(pattern[1:])
	case strings.HasPrefix(pattern, "~/"):
		return []string{p.Home}, trimPattern(pattern[1:])
	case strings.HasPrefix(pattern, "/") && filepath.Dir(settingsPath) == p.ClaudeDir && filepath.Base(settingsPath) == "settings.json":
		return []string{p.ClaudeDir}, trimPattern(pattern)
	}
	return p.WorkingDirs, trimPattern(pattern)
}

// trimPattern removes a leading "./" and a trailing "/**", as Claude Code does.
// "./private/**" therefore matches a directory named private at any depth.
func trimPattern(pattern string) string {
	pattern = strings.TrimPrefix(pattern, "./")
	if trimmed := strings.TrimSuffix(pattern, "/**"); trimmed != "" {
		return trimmed
	}
	return "**"
}

// splitLiteralPrefix splits pattern before its first path segment that contains a wildcard.
func splitLiteralPrefix(pattern string) (prefix, rest string) {
	wildcardIndex := strings.IndexAny(pattern, `*?[{\`)
	if wildcardIndex < 0 {
		return pattern, ""
	}
	segmentIndex := strings.LastIndexByte(pattern[:wildcardIndex], '/') + 1
	return pattern[:segmentIndex], pattern[segmentIndex:]
}

func escapeBrackets(pattern string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(pattern)
}
