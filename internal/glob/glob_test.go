package glob

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"
)

func TestParseIgnoreFollowsGitignoreSyntax(t *testing.T) {
	for _, test := range []struct {
		rules, dir string
		expected   bool
	}{
		{"dist", "a/dist", true},
		{"/dist", "a/dist", false},
		{"a/dist/", "a/dist", true},
		{"a/dist", "b/a/dist", false},
		{"a/**", "a", false},
		{"a/**", "a/b/c", true},
		{"**/gen  \r\n", "a/b/gen", true},
		{"*\n!keep", "keep", false},
		{"!keep\n*", "keep", true},
		{"#a", "#a", false},
		{`\#a`, "#a", true},
		{"{a,b}", "a", false},
		{"{a,b}", "{a,b}", true},
		{"[a-c]?", "bx", true},
		{"ビルド", "ヒ\u3099ルト\u3099", true},
	} {
		if actual, _ := ParseIgnore(test.rules).MatchEntry(test.dir, true); actual != test.expected {
			t.Errorf("%q ignores %q: got %t, expected %t", test.rules, test.dir, actual, test.expected)
		}
	}
}

func TestMatchSelectsPathByItsNameOrAncestor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var segments []string
		for range 2 + random.IntN(5) {
			segments = append(segments, []string{"src", "a b", "資料", ".x", "y.go"}[random.IntN(5)])
		}
		name := path.Join(segments...)
		for _, pattern := range []string{name, path.Base(name), segments[0] + "/", segments[0] + "/**", "{z," + segments[0] + "}/*"} {
			if !Parse([]string{pattern}).Match(name, false) || Parse([]string{pattern, "!" + name}).Match(name, false) {
				t.Fatalf("expected %q to match %q unless a negation follows", pattern, name)
			}
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("src/**/*.{ts,tsx}\n!a", "src/a.ts")
	f.Add(strings.Repeat("{,}", 40)+"x", "y")
	f.Fuzz(func(t *testing.T, patterns, name string) {
		lines := strings.Split(patterns, "\n")
		name = path.Clean(name)
		if Parse(append(lines, "!**")).Match(name, false) && name[0] != '/' {
			t.Errorf("%q matches %q although the last pattern negates every path", patterns, name)
		}
		ParseIgnore(patterns).MatchEntry(name, true)
	})
}
