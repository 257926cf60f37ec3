package safefs

import (
	"strings"
	"testing"
)

func TestRedactURLsRemovesCredentials(t *testing.T) {
	for input, expected := range map[string]string{
		"https://me:pass@example.com/a.git":            "https://example.com/a.git",
		"https://token@example.com:8443/a.git":         "https://example.com:8443/a.git",
		"https://me@corp.example:pa@ss@example.com/a":  "https://example.com/a",
		"https://me:pa/s?s#@example.com/a.git":         "https://example.com/a.git",
		"https://example.com/a.git?private_token=pass": "https://example.com/a.git",
		"ssh://me:pass@example.com/a.git":              "ssh://example.com/a.git",
		"helper::https://token@example.com/a":          "helper::https://example.com/a",
		"me:pass@example.com:a.git":                    "me@example.com:a.git",
		"ext::curl -u me:pass example.com":             "ext::",
		"pull https://a:b@example.com/x main: Merge":   "pull https://example.com/x main: Merge",

		"ssh://git@example.com/a.git":          "ssh://git@example.com/a.git",
		"git@example.com:team/a.git":           "git@example.com:team/a.git",
		"https://example.com:8443/@team/a.git": "https://example.com:8443/@team/a.git",
		"+refs/heads/*:refs/remotes/o/*":       "+refs/heads/*:refs/remotes/o/*",
	} {
		if actual := RedactURLs(input); actual != expected {
			t.Errorf("RedactURLs(%q) = %q, expected %q", input, actual, expected)
		}
	}
}

func FuzzRedactURLs(f *testing.F) {
	f.Add("me", "a/b@c?d#e:f")
	f.Fuzz(func(t *testing.T, user, password string) {
		if strings.ContainsAny(user+password, " \t\n\f\r") || strings.Contains(user, "/") ||
			strings.HasSuffix(password, "/") || strings.Contains(user+":"+password, "ext::") {
			t.Skip("not a URL")
		}
		input := "https://" + user + ":" + password + "@example.com/a.git"
		if actual := RedactURLs(input); actual != "https://example.com/a.git" {
			t.Errorf("RedactURLs(%q) = %q", input, actual)
		}
	})
}
