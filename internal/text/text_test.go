package text

import (
	"strings"
	"testing"
)

func TestTruncateKeepsWholeCharacters(t *testing.T) {
	for _, test := range []struct {
		input    string
		limit    int
		expected string
	}{
		{"abcdef", 6, "abcdef"},
		{"abcdefg", 6, "abc…"},
		{"ab cdefg", 6, "ab…"},
		{"日本語です", 10, "日本…"},
		{"日本語です", 8, "日…"},
		{"abcd", 0, "…"},
	} {
		if actual := Truncate(test.input, test.limit); actual != test.expected {
			t.Errorf("Truncate(%q, %d) = %q, expected %q", test.input, test.limit, actual, test.expected)
		}
	}
}

func TestFindPageBoundsEndsAtLineOrCharacter(t *testing.T) {
	for _, test := range []struct {
		name, input  string
		offset, size int
		expected     string
	}{
		{"last page", "one\ntwo", 4, 3, "two"},
		{"offset at the end", "one", 3, 3, ""},
		{"line break in the second half", "first\nsecond\n", 0, 8, "first\n"},
		{"line break in the first half", "a\nlong line\n", 0, 8, "a\nlong l"},
		{"end inside a character", "日本語", 0, 7, "日本"},
		{"offset inside a character", "日本語", 4, 3, "本"},
	} {
		start, end := FindPageBounds(test.input, test.offset, test.size)
		if actual := test.input[start:end]; actual != test.expected {
			t.Errorf("%s: got %q, expected %q", test.name, actual, test.expected)
		}
	}
}

func TestFormatFunctionsReturnExpectedText(t *testing.T) {
	for _, test := range []struct{ actual, expected string }{
		{CollapseWhitespace(" a\r\n\tb\u2028c\x00 "), "a b c"},
		{CollapseWhitespace(" a b\u3000c "), "a b\u3000c"},
		{CollapseWhitespace("a  b"), "a b"},
		{Quote("a\n"), `"a\n"`},
		{Quote(strings.Repeat("a", 500)), `"` + strings.Repeat("a", 397) + `…"`},
		{FormatPath("資料/a b"), "資料/a b"},
		{FormatPath("a\nb"), `"a\nb"`},
		{FormatPath("a\xff"), `"a\xff"`},
		{FormatSize(1023), "1023 B"},
		{FormatSize(1536), "1.5 KiB"},
		{FormatSize(16 << 20), "16 MiB"},
		{FormatSize(2 << 40), "2048 GiB"},
		{FormatCount(1, "skill"), "1 skill"},
		{FormatCount(0, "skill"), "0 skills"},
		{FormatShellCommand("ls", "./a-b", "$HOME"), `ls ./a-b '$HOME'`},
		{QuoteShellArg("") + " " + QuoteShellArg("it's"), `'' 'it'\''s'`},
		{NormalizeName(" /Apps/Ｗeb:Deploy "), "apps.web:deploy"},
	} {
		if test.actual != test.expected {
			t.Errorf("got %q, expected %q", test.actual, test.expected)
		}
	}
}

func TestMatchWildcardMatchesWholeName(t *testing.T) {
	for _, test := range []struct {
		pattern, name string
		expected      bool
	}{
		{"ab", "ab", true},
		{"ab", "abc", false},
		{"*", "", true},
		{"a*", "abc", true},
		{"*b", "abc", false},
		{"a*b*c", "a-b-b-c", true},
		{"a*b*c", "a-c", false},
		{"ab*ba", "aba", false},
	} {
		if actual := MatchWildcard(test.pattern, test.name); actual != test.expected {
			t.Errorf("MatchWildcard(%q, %q) = %t", test.pattern, test.name, actual)
		}
	}
}

func TestEstimateCostCountsNonASCIICharacterAsOneToken(t *testing.T) {
	for input, expected := range map[string]Cost{"": {0, 0}, "abcd": {4, 1}, "abcde": {5, 2}, "日本a": {7, 3}} {
		if actual := EstimateCost(input); actual != expected {
			t.Errorf("EstimateCost(%q) = %v, expected %v", input, actual, expected)
		}
	}
}
