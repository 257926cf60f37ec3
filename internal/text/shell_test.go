package text

import "testing"

func TestQuoteWindowsArgQuotesOnlyIfNeeded(t *testing.T) {
	for arg, expected := range map[string]string{
		`C:\Users\RUNNER~1\資料`: `C:\Users\RUNNER~1\資料`, "--scope": "--scope", "a@1": "a@1",
		"": `""`, `C:\My Files\`: `"C:\My Files\\"`, "a&b": `"a&b"`, "it's": `"it's"`, "a,b": `"a,b"`, "@a/b": `"@a/b"`,
		`C:\a$\b`: `"C:\a$\b"`, "100%": `"100%"`,
		"$a's": `'$a''s'`, `a"b`: `'a"b'`, "%A%": "'%A%'",
	} {
		if actual := quoteWindowsArg(arg); actual != expected {
			t.Errorf("%s: got %s, expected %s", arg, actual, expected)
		}
	}
}
