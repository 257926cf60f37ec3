package text

import (
	"encoding/json"
	"testing"
)

func TestEscapeControlsEscapesOnlyInvisibleCharacters(t *testing.T) {
	const input = "a\x1b[2J\r\u009b\x9b\u202e\u2028\U000E0041\x7f 日本語 ❤\ufe0f\ufe0f\t\n"
	const expected = `a\x1b[2J\x0d\u009b\x9b\u202e\u2028\U000e0041\x7f 日本語 ❤` + "\ufe0f\\ufe0f\t\n"
	if actual := EscapeControls(input); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestEscapeJSONControlsPreservesValue(t *testing.T) {
	const value = "a\u009b\u202e\x7f日"
	escaped := EscapeJSONControls(`"` + value + `"`)
	var decoded string
	if err := json.Unmarshal([]byte(escaped), &decoded); err != nil || decoded != value || escaped != `"a\u009b\u202e\u007f日"` {
		t.Errorf("got %s, which decodes to %q, %v", escaped, decoded, err)
	}
}
