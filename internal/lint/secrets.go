package lint

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// maxSecretLength is the maximum number of bytes that are examined at each occurrence of a secret's prefix.
const maxSecretLength = 300

// secretFormats lists only the formats that are distinctive enough to avoid false positives.
var secretFormats = []struct {
	name, prefix  string
	suffixPattern func() *regexp.Regexp
}{
	{"a private key", "PRIVATE KEY-----", text.NewLazyRegexp(`^(\\n|\s)+[A-Za-z0-9+/]{60}`)},
	{"an AWS access key", "AKIA", text.NewLazyRegexp(`^[A-Z2-7]{16}\b`)},
	{"a GitHub token", "gh", text.NewLazyRegexp(`^[pousr]_[A-Za-z0-9]{36}\b`)},
	{"a GitHub token", "github_pat_", text.NewLazyRegexp(`^\w{80,}`)},
	{"a GitLab token", "glpat-", text.NewLazyRegexp(`^[\w-]{20,}`)},
	{"an Anthropic or OpenAI key", "sk-", text.NewLazyRegexp(`^((ant|proj|svcacct)-[\w-]{40,}|[A-Za-z0-9]{48}\b)`)},
	{"a Google API key", "AIza", text.NewLazyRegexp(`^[\w-]{35}`)},
	{"a Slack token", "xox", text.NewLazyRegexp(`^[abpr]-\d{9,}-[\w-]{20,}`)},
	{"a Slack webhook", "hooks.slack.com/services/", text.NewLazyRegexp(`^T\w{8,}/B\w{8,}/\w{24}`)},
	{"a Stripe key", "sk_live_", text.NewLazyRegexp(`^[A-Za-z0-9]{24,}`)},
	{"an npm token", "npm_", text.NewLazyRegexp(`^[A-Za-z0-9]{36}\b`)},
}

// exampleMarkers are lowercase substrings that identify a secret as a placeholder in documentation.
var exampleMarkers = strings.Fields("example xxxx your- your_ 12345 abcde 00000 dummy")

// checkSecrets reports the credentials in data, which is the content of the file at path.
func (c *checker) checkSecrets(path string, data []byte) {
	for _, format := range secretFormats {
		for offset := 0; !c.isRuleAtLimit("secret"); offset += len(format.prefix) {
			index := bytes.Index(data[offset:], []byte(format.prefix))
			if index < 0 {
				break
			}
			offset += index
			suffix := format.suffixPattern().Find(data[offset+len(format.prefix) : min(len(data), offset+maxSecretLength)])
			if suffix != nil && !isExampleSecret(string(suffix)) && (offset == 0 || !isBase64Byte(data[offset-1])) {
				c.addFileFinding(path, text.FindLineNumber(data, offset), Error, "secret", "the line seems to contain "+format.name,
					"revoke the secret, and read the new one from an environment variable that a grant passes")
			}
		}
	}
}

// isBase64Byte reports whether c is an ASCII letter, a digit or "+". A prefix after such a byte is part of other data.
func isBase64Byte(c byte) bool {
	return c == '+' || c < utf8.RuneSelf && unicode.In(rune(c), unicode.Letter, unicode.Digit)
}

// isExampleSecret reports whether secret has too few distinct characters to be random, or contains one of exampleMarkers.
func isExampleSecret(secret string) bool {
	const minDistinctBytes = 9
	secret = strings.ToLower(secret)
	sortedBytes := []byte(secret)
	slices.Sort(sortedBytes)
	return len(slices.Compact(sortedBytes)) < minDistinctBytes ||
		slices.ContainsFunc(exampleMarkers, func(marker string) bool { return strings.Contains(secret, marker) })
}

// checkSecretFiles reports the files in c.Dir for which [safefs.IsSecretPath] is true.
// It walks c.Dir directly, because such files are never served and are therefore not in c.files.
func (c *checker) checkSecretFiles() {
	remainingEntries := 10 * maxFiles
	_ = filepath.WalkDir(c.Dir, func(path string, entry fs.DirEntry, err error) error {
		remainingEntries--
		if err != nil || remainingEntries < 0 || entry.IsDir() && skill.IsIgnoredName(entry.Name()) {
			return fs.SkipDir
		}
		if !entry.IsDir() && entry.Name() != ".git" && safefs.IsSecretPath(path) {
			c.addFileFinding(path, 1, Warning, "secret", "a file with this name usually contains secrets, so it is never served",
				"move the file out of the skill, and use a grant to pass environment variables to the scripts")
		}
		return nil
	})
}
