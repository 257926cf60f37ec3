// Package glob matches paths against lists of patterns, by the rules of .gitignore.
package glob

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// List is a sequence of patterns, in which the last match takes precedence.
type List []pattern

type pattern struct {
	glob                 string
	isNegated, isDirOnly bool
	matchesBaseName      bool // glob contains no slash, so it matches at any depth
}

// IsValidPattern reports whether glob is well formed and within the complexity limits.
// The limits are needed because doublestar tries every combination of alternatives.
func IsValidPattern(glob string) bool {
	groupCount := strings.Count(glob, "{") - strings.Count(glob, `\{`)
	return len(glob) <= 1024 && groupCount <= 3 && strings.Count(glob, ",") <= 40 && strings.Count(glob, "**") <= 4 &&
		doublestar.ValidatePattern(glob)
}

// Normalize returns name in Unicode NFC, the form in which patterns and paths are compared.
func Normalize(name string) string { return norm.NFC.String(name) }

// Parse parses each of lines as a pattern, which may contain {a,b}. It skips the lines that fail [IsValidPattern].
func Parse(lines []string) (list List) {
	for _, line := range lines {
		var p pattern
		line, p.isNegated = strings.CutPrefix(Normalize(line), "!")
		line, p.isDirOnly = strings.CutSuffix(line, "/")
		if line == "" || !IsValidPattern(line) {
			continue
		}
		p.matchesBaseName = !strings.Contains(line, "/")
		// In gitignore syntax, "dir/**" matches the contents of dir but not dir itself.
		if strings.HasSuffix(line, "/**") {
			line += "/*"
		}
		p.glob = strings.TrimPrefix(strings.TrimPrefix(line, "./"), "/")
		list = append(list, p)
	}
	return list
}

// ParseIgnore parses the content of an ignore file, in which braces are literal characters.
func ParseIgnore(content string) List {
	var lines []string
	for line := range strings.Lines(strings.NewReplacer("{", `\{`, "}", `\}`).Replace(content)) {
		if line[0] != '#' {
			lines = append(lines, strings.TrimRight(line, " \r\n"))
		}
	}
	return Parse(lines)
}

// MatchEntry matches name, a slash-separated relative path, against l without checking its ancestors. hasMatch reports whether any
// pattern matches name, and isSelected reports whether the last such pattern is not negated.
func (l List) MatchEntry(name string, isDir bool) (isSelected, hasMatch bool) {
	name = Normalize(name)
	for _, p := range slices.Backward(l) {
		subject := name
		if p.matchesBaseName {
			subject = path.Base(name)
		}
		if (isDir || !p.isDirOnly) && doublestar.MatchUnvalidated(p.glob, subject) {
			return !p.isNegated, true
		}
	}
	return false, false
}

// Match reports whether l selects name, a slash-separated relative path. If no pattern matches name, the result is that of the
// nearest ancestor directory that a pattern matches.
func (l List) Match(name string, isDir bool) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if isSelected, hasMatch := l.MatchEntry(name, isDir); hasMatch {
			return isSelected
		}
		isDir = true
	}
	return false
}
