package search

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// assertPassagesCoverText checks that the passages of s contain all of its text, respect the size limit, and have correct
// line numbers.
func assertPassagesCoverText(t *testing.T, s string) {
	lines := strings.Split(s, "\n")
	removeWhitespace := func(s string) string { return strings.Join(strings.Fields(s), "") }
	var joined strings.Builder
	for _, p := range SplitPassages(s) {
		if len(p.Text) > maxPassageBytes || p.FirstLine > p.LastLine ||
			!strings.Contains(strings.Join(lines[p.FirstLine-1:p.LastLine], "\n"), strings.TrimSpace(p.Text)) {
			t.Fatalf("%q has the invalid passage %+v", s, p)
		}
		joined.WriteString(p.Text + " ")
	}
	if removeWhitespace(joined.String()) != removeWhitespace(s) {
		t.Fatalf("the passages of %q contain different text: %q", s, joined.String())
	}
}

func TestPassagesSplitAtHeadingsAndParagraphs(t *testing.T) {
	paragraph := strings.Repeat("word ", 130) + "\n"
	for _, test := range []struct{ name, text, expected string }{
		{"blank text", "\n \n", ""},
		{"short paragraphs", "\na\n\nb\n", "2-4"},
		{"long paragraphs", paragraph + "\n" + paragraph + "\nend", "1-1, 3-3, 5-5"},
		{"headings", "intro\n# A\na\n\n## B\nb\n", "1-1, 2-3 A, 5-6 B"},
		{"consecutive headings", "# A\n\n## B\nb\n", "1-4 B"},
		{"inherited heading", "# A\n" + paragraph + "\nmore\n", "1-2 A, 4-4 A"},
		{"code fence", "a\n````\n```\n# comment\n````\n# A\nb", "1-5, 6-7 A"},
		{"no space after the hash sign", "a\n#tag\nb", "1-3"},
		{"ideographic space and CRLF", "a\r\n#　見出し\r\nb\r\n", "1-1, 2-3 見出し"},
		{"long line", strings.Repeat("word ", 700), "1-1, 1-1, 1-1"},
	} {
		var ranges []string
		for _, p := range SplitPassages(test.text) {
			ranges = append(ranges, strings.TrimSpace(fmt.Sprintf("%d-%d %s", p.FirstLine, p.LastLine, p.Heading)))
		}
		if actual := strings.Join(ranges, ", "); actual != test.expected {
			t.Errorf("%s: the passages are %q, expected %q", test.name, actual, test.expected)
		}
	}
}

func TestPassagesCoverTheText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"\n", "\n\n", "\r\n", "# Title\n", "```\n", "word ",
		strings.Repeat("長", 300), strings.Repeat("a b ", 200), strings.Repeat("\n", 900),
	}
	for range 2000 {
		var s strings.Builder
		for range r.IntN(20) {
			s.WriteString(pieces[r.IntN(len(pieces))])
		}
		assertPassagesCoverText(t, s.String())
	}
}

func FuzzPassagesAndQueries(f *testing.F) {
	f.Add("# 見出し\n\nC++ ｶﾞｲﾄﾞ naïve 한글 ไทย\n```\n# x\n")
	f.Fuzz(func(t *testing.T, s string) {
		assertPassagesCoverText(t, strings.ToValidUTF8(s, ""))
		index := new(Store).BuildIndex(Corpus{[]uint64{1}, func(int, *[]byte) Document { return Document{Description: s} }})
		if scores := index.ScoreQuery(s); len(parseQuery(s)) > 0 && len(s) < MaxQueryBytes && scores.ByDocument[0] <= 0 {
			t.Fatalf("query %q does not match a document with the same text", s)
		}
	})
}
