package toolfile

import (
	"strings"
	"testing"
)

func TestPatternsFollowECMA262(t *testing.T) {
	for _, c := range []struct{ pattern, match, mismatch string }{
		{`^(?!\.)\S+$`, "a.txt", ".env"},
		{`^(?!\.)\S+$`, "a", "a\n"},
		{`^\S+$`, "語", "a\u3000b"},
		{`(?<=a)b`, "ab", "cb"},
		{`^(\w)\1$`, "aa", "ab"},
		{`^[\u3041-\u3096]+$`, "あ", "a"},
		{`^(?=.)\p{Script=Han}$`, "語", "a"},
		{`^(?!a)[\w\_\-]+$`, "b_-", "ab"},
		{`(?i)^\p{Han}\sa$`, "語 A", "a a"},
	} {
		engine := &patternEngine{}
		if !engine.matchesPattern(c.pattern, c.match) || engine.matchesPattern(c.pattern, c.mismatch) {
			t.Errorf("%s must match %q and not %q", c.pattern, c.match, c.mismatch)
		}
	}
}

func TestPatternTimeoutFailsOnlyThatCall(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for patternTimeout")
	}
	// Under "not", the value would be accepted if a timeout counted as a mismatch.
	tool := parseOneTool(t, `command: a.sh, schema: {properties: {v: {items: {not: {pattern: '^(?=a)(a|aa?)+\1$'}}}}}`)
	slowValue := `"` + strings.Repeat("a", 100) + `!"`
	_, err := tool.BindInput([]byte(`{"v": [`+strings.Repeat(slowValue+",", 1000)+`"b"]}`), returnPathUnchanged)
	if err == nil || !strings.Contains(err.Error(), "could not be checked") {
		t.Errorf("error %v, expected a timeout", err)
	}
	_, err = tool.BindInput([]byte(`{"v": ["b"]}`), returnPathUnchanged)
	if err != nil {
		t.Error(err)
	}
}
