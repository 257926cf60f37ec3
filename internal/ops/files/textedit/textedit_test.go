package textedit

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"skillmcp/internal/text"
)

const testMaxSize = 8 << 20

func applyToString(content string, edit Edit) (Result, error) {
	edit.MaxSize = testMaxSize
	return Apply([]byte(content), edit)
}

func TestApplyKeepsOtherBytes(t *testing.T) {
	for name, test := range map[string]struct {
		content  string
		edit     Edit
		expected string
	}{
		"no final newline":   {"a\nb", Edit{OldText: "b", NewText: "c"}, "a\nc"},
		"CRLF":               {"a\r\nb\r\n", Edit{OldText: "a\nb", NewText: "x\ny\nz"}, "x\r\ny\r\nz\r\n"},
		"CR":                 {"a\rb", Edit{OldText: "b", NewText: "b\nc"}, "a\rb\rc"},
		"CRLF in arguments":  {"a\nb\n", Edit{OldText: "a\r\nb", NewText: "a\r\nc\r\nb"}, "a\nc\nb\n"},
		"mixed":              {"a\r\nb\nc\rd\r\n", Edit{OldText: "a\nb\nc\nd", NewText: "x\nb\nc\ny"}, "x\r\nb\nc\ry\r\n"},
		"mixed, all":         {"a\r\na\n", Edit{OldText: "a", NewText: "b\nc", ReplacesAll: true}, "b\r\nc\r\nb\nc\n"},
		"delete all":         {"\xEF\xBB\xBFa\r\n", Edit{OldText: "a\n"}, "\xEF\xBB\xBF"},
		"UTF-16BE":           {"\xFE\xFF\x00a\x00\r\x00\n", Edit{OldText: "a", NewText: "😀"}, "\xFE\xFF\xD8\x3D\xDE\x00\x00\r\x00\n"},
		"unpaired surrogate": {"\xFF\xFE\x3D\xD8a\x00b\x00", Edit{OldText: "b", NewText: "c"}, "\xFF\xFE\x3D\xD8a\x00c\x00"},
		"Latin-1":            {"caf\xE9", Edit{OldText: "café", NewText: "thé€", Encoding: "latin1"}, "th\xE9\x80"},
		// The bytes 87 90 and 81 E0 both encode U+2252, and the second byte of 95 5C is a backslash in ASCII.
		"Shift-JIS": {"\x87\x90\x95\x5C\\", Edit{OldText: `≒表\`, NewText: "≒表あ", Encoding: "Shift-JIS"}, "\x87\x90\x95\x5C\x82\xA0"},
	} {
		result, err := applyToString(test.content, test.edit)
		if err != nil || string(result.Data) != test.expected {
			t.Errorf("%s: got %q, %v, expected %q", name, result.Data, err, test.expected)
		}
	}
}

func TestApplyExplainsRefusal(t *testing.T) {
	for _, test := range []struct {
		content  string
		edit     Edit
		expected string
	}{
		{"a", Edit{NewText: "b"}, "old_text is empty"},
		{"a\n", Edit{OldText: "a\n", NewText: "a\r\n"}, "new_text equals old_text"},
		{"a", Edit{OldText: "a", NewText: "\x00"}, "U+0000"},
		{"a\nb\r\na", Edit{OldText: "a"}, "2 matches, at lines 1, 3;"},
		{"a\nあa a", Edit{OldText: "a"}, "at lines 1, 2 (column 2), 2 (column 4);"},
		{"aaa", Edit{OldText: "aa"}, "2 matches, at lines 1 (column 1), 1 (column 2);"},
		{strings.Repeat("a\n", 25), Edit{OldText: "a"}, "19, 20 and 5 more;"},
		{strings.Repeat("a", maxReplacements+1), Edit{OldText: "a", ReplacesAll: true}, "over the limit of 500000"},
		{strings.Repeat("a", 9000), Edit{OldText: "a", NewText: strings.Repeat("b", 1000), ReplacesAll: true}, "over the limit of 8 MiB"},
		{"x\nif a {\n\tb\n}", Edit{OldText: "if a {\n  b"}, `line 2 differs only in white space: the file has "\tb\n}" where old_text has "  b"`},
		{"x\n\tb", Edit{OldText: "  b"}, "line 2 differs only in white space, before the text"},
		{strings.Repeat("あ\n", 5000) + "カ\u3099ス", Edit{OldText: "ガス"}, "line 5001 differs only in Unicode normalization"},
		{"it’s", Edit{OldText: "it's"}, `typography (quotes, dashes, character width or invisible characters): the file has "\u2019s"`},
		{"x\ntotal = 10", Edit{OldText: "total = 20"}, `nearest text is at line 2: the file has "10" where old_text has "20"`},
		{"x\nlet total = 10", Edit{OldText: "var total = 10"}, "nearest text is at line 2"},
		{"x\nsecond", Edit{OldText: "first", NewText: "second"}, "line 2 already has new_text; read the file"},
		{"a\n\x82\xA0", Edit{OldText: "a"}, "not valid UTF-8; if the file is text, pass its encoding"},
		{"a\x00", Edit{OldText: "a"}, "NUL"},
		{"a", Edit{OldText: "a", Encoding: "ebcdic"}, "encoding must be a label"},
		{"aé", Edit{OldText: "a", Encoding: "latin1"}, "the file is UTF-8, not windows-1252"},
		{"caf\xE9", Edit{OldText: "a", Encoding: "shift_jis"}, "not valid shift_jis"},
		{"caf\xE9", Edit{OldText: "a", NewText: "あ", Encoding: "latin1"}, "windows-1252 cannot represent the character U+3042"},
		{"\x1B$B$\"$$$&\x1B(B", Edit{OldText: "い", NewText: "x", Encoding: "iso-2022-jp"}, "without altering other text"},
	} {
		_, err := applyToString(test.content, test.edit)
		if err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%.40q: got the error %.300v, expected %s", test.content, err, test.expected)
		}
	}
}

func TestExcerptIsNumberedAndBounded(t *testing.T) {
	result, _ := applyToString("a\nb\nc\nd\ne\nf\ng\n", Edit{OldText: "d", NewText: "x\ny"})
	if expected := "2\tb\n3\tc\n4\tx\n5\ty\n6\te\n7\tf"; result.Excerpt != expected {
		t.Errorf("got %q, expected %q", result.Excerpt, expected)
	}
	padding := strings.Repeat("<あ/>", 100_000)
	for expected, edit := range map[string]Edit{
		"<あ/><new/><あ/>":                   {OldText: "<old/>", NewText: "<new/>"},
		"later replacements.]":             {OldText: "あ", NewText: "b", ReplacesAll: true},
		"[Not shown: 8.6 KiB.]\n4701\tx\n": {OldText: "<old/>", NewText: strings.Repeat("x\n", 5000)},
	} {
		result, err := applyToString(padding+"<old/>"+padding, edit)
		if err != nil || !strings.Contains(result.Excerpt, expected) || len(result.Excerpt) > 6000 || !utf8.ValidString(result.Excerpt) {
			t.Errorf("got %.6000q, %v, expected a short excerpt with %q", result.Excerpt, err, expected)
		}
	}
}

// TestApplyMatchesStringReplacement compares Apply with [strings.ReplaceAll] for each encoding and line ending.
func TestApplyMatchesStringReplacement(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	generateRunes := func(maxLength int) []rune {
		alphabet := []rune("ab\\ \n\n表あい")
		runes := make([]rune, 1+random.IntN(maxLength))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return runes
	}
	for range 5000 {
		label := []string{"utf-8", "utf-16le", "utf-16be", "shift_jis", "euc-jp", "gb18030"}[random.IntN(6)]
		ending := []string{"\n", "\r\n", "\r"}[random.IntN(3)]
		encodeText := func(s string) string {
			encoding, _ := htmlindex.Get(label)
			encoded, _ := encoding.NewEncoder().String(strings.ReplaceAll(s, "\n", ending))
			return encoded
		}
		runes := append([]rune("あ\n"), generateRunes(30)...)
		start := random.IntN(len(runes))
		oldText := string(runes[start:min(len(runes), start+1+random.IntN(6))])
		newText := string(generateRunes(6)[1:])
		if oldText == newText {
			continue
		}
		result, err := applyToString(encodeText(string(runes)), Edit{OldText: oldText, NewText: newText, ReplacesAll: true, Encoding: label})
		if expected := encodeText(strings.ReplaceAll(string(runes), oldText, newText)); err != nil || string(result.Data) != expected {
			t.Fatalf("%s, %q to %q in %q: got %q, %v, expected %q", label, oldText, newText, string(runes), result.Data, err, expected)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add("a\r\nb\nc\r", "a\nb", "x\ny", "")
	f.Add("\xFF\xFEa\x00\n\x00", "a", "é", "")
	f.Add("\x82\xA0 it's", "あ", "い", "shift_jis")
	f.Add("カ\u3099 it’s  ﬁne\n", "ガ IT'S fine", "", "")
	f.Fuzz(func(t *testing.T, content, oldText, newText, label string) {
		if !utf8.ValidString(oldText) || !utf8.ValidString(newText) { // JSON cannot carry such arguments.
			return
		}
		result, err := applyToString(content, Edit{OldText: oldText, NewText: newText, ReplacesAll: true, Encoding: label})
		if err != nil {
			return
		}
		before, _ := text.DecodeAs([]byte(content), label)
		after, err := text.DecodeAs(result.Data, label)
		if err != nil || strings.Contains(before.Text+newText, "\uFEFF") {
			return // The result can be ambiguous: a legacy encoding that is also valid UTF-8, or a new byte-order mark.
		}
		normalize := text.NormalizeLineEndings
		expected := strings.ReplaceAll(normalize(before.Text), normalize(oldText), normalize(newText))
		// A CR and an LF that become adjacent form one line ending, so the comparison omits line endings.
		if strings.ReplaceAll(normalize(after.Text), "\n", "") != strings.ReplaceAll(expected, "\n", "") {
			t.Errorf("got %q, expected %q", after.Text, expected)
		}
	})
}
