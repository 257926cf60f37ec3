package safefs

import (
	"regexp"
	"strings"
	"sync"

	"skillmcp/internal/text"
)

type redaction struct {
	pattern     *regexp.Regexp
	replacement string
}

var getRedactions = sync.OnceValue(func() []redaction {
	return []redaction{
		// The ext transport is followed by a command line.
		{regexp.MustCompile(`\bext::.*`), "ext::"},
		// The password in user:password@ may contain "/" or "@".
		{regexp.MustCompile(`://[^\s/]*:(\S*[^\s/])?@`), "://"},
		// A username may be a token, except in an ssh URL.
		{regexp.MustCompile(`(?i)(\bssh://\w+@)|(://)[^\s/]*@`), "${1}${2}"},
		// A query or fragment may contain a token.
		{regexp.MustCompile(`(://[^\s?#]*)[?#]\S*`), "${1}"},
		// The scp-like syntax is user:password@host:path.
		{regexp.MustCompile(`(^|\s)([^\s/:@]+):[^\s/]+@([\w.-]+[:/])`), "$1$2@$3"},
	}
})

// RedactURLs removes every possible credential from the git URLs in s.
func RedactURLs(s string) string {
	if !strings.Contains(s, "//") && !strings.Contains(s, "::") && strings.LastIndexByte(s, '@') < strings.IndexByte(s, ':') {
		return s
	}
	for _, r := range getRedactions() {
		s = r.pattern.ReplaceAllString(s, r.replacement)
	}
	return s
}

var getCredentialPattern = text.NewLazyRegexp(`://([^\s/@]*:[^\s/]+|[^\s/]{20,})@`)

// HasCredentialURL reports whether data contains a URL with a password, or with a username of at least 20 characters, which may be a
// token. Short usernames are ignored, because they are common in ordinary URLs.
func HasCredentialURL(data []byte) bool { return getCredentialPattern().Match(data) }
