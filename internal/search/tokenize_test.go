package search

import (
	"strings"
	"testing"
)

// formatTokens returns the tokens of text, separated by spaces. Each token that is not a word is suffixed with its kind.
func formatTokens(text string) string {
	suffixes := map[tokenKind]string{bigramToken: "/bigram", hiraganaToken: "/hiragana", unigramToken: "/unigram"}
	var tokens []string
	t := tokenizer{onToken: func(token []byte, _ uint64, kind tokenKind) { tokens = append(tokens, string(token)+suffixes[kind]) }}
	t.tokenizeText([]byte(text))
	return strings.Join(tokens, " ")
}

func TestTokenizerSplitsEachScript(t *testing.T) {
	for text, expected := range map[string]string{
		" \n-":                  "",
		"Read file_name.v2":     "Read file name v2",
		"C++ C# ab#":            "C+ C# ab",
		"Café naïve":            "cafe naive",
		"ＰＤＦ Привет":            "pdf привет",
		"ｶﾞｲﾄﾞ":                 "ガイ/bigram イド/bigram",
		"議事録":                   "議/unigram 議事/bigram 事/unigram 事録/bigram 録/unigram",
		"PDF化":                  "pdf 化/bigram",
		"メモをする":                 "メモ/bigram モを/hiragana をす/hiragana する/hiragana",
		"A の B":                 "A B",
		"회의록":                   "회/unigram 회의/bigram 의록/bigram",
		"a\xffb":                "a b",
		strings.Repeat("x", 40): strings.Repeat("x", 40),
		strings.Repeat("x", 41): "",
	} {
		if actual := formatTokens(text); actual != expected {
			t.Errorf("the tokens of %q are %q, expected %q", text, actual, expected)
		}
	}
}

func TestTermsIgnoreCaseAccentsAndInflection(t *testing.T) {
	for _, test := range []struct {
		first, second string
		isSameTerm    bool
	}{
		{"PDF", "ｐｄｆ", true},
		{"café", "Cafe", true},
		{"converting", "converts", true},
		{"the report", "report", true},
		{"C#", "C", false},
		{"C#", "C++", false},
		{"report", "export", false},
	} {
		first, second := parseQuery(test.first), parseQuery(test.second)
		if len(first) != 1 || len(second) != 1 || (first[0].term == second[0].term) != test.isSameTerm {
			t.Errorf("%+v: the terms are %+v and %+v", test, first, second)
		}
	}
}
