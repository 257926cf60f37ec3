package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold returns s in lower case and in NFKC form, so that a comparison ignores case and character width.
func Fold(s string) string { return strings.ToLower(norm.NFKC.String(s)) }

// NormalizeName converts name, a skill name, to its lookup key. It applies [Fold], removes a leading slash and replaces other
// slashes with dots, because Claude Code writes apps/web:deploy for apps.web:deploy.
func NormalizeName(name string) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(Fold(name)), "/"), "/", ".")
}

// IsNameRune reports whether r is valid in a colon-separated segment of a skill name.
func IsNameRune(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || strings.ContainsRune("._-・", r)
}

// MatchWildcard reports whether name matches pattern, in which * matches any sequence of characters.
func MatchWildcard(pattern, name string) bool {
	literal, rest, hasWildcard := strings.Cut(pattern, "*")
	name, isMatch := strings.CutPrefix(name, literal)
	if !hasWildcard {
		return isMatch && name == ""
	}
	for isMatch {
		literal, rest, hasWildcard = strings.Cut(rest, "*")
		if !hasWildcard {
			return strings.HasSuffix(name, literal)
		}
		_, name, isMatch = strings.Cut(name, literal)
	}
	return false
}

// NewLazyRegexp returns a function that compiles expression on its first call, so that compilation does not delay startup.
func NewLazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
