package text

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestDecodeConvertsToUTF8(t *testing.T) {
	for input, expected := range map[string]string{
		"":                      "",
		"校正":                    "校正",
		"\xEF\xBB\xBFa":         "a",
		"\xFF\xFEa\x00\xE5\x65": "a日",
		"\xFE\xFF\x00a\x65\xE5": "a日",
		"\uFFFD":                "\uFFFD",
	} {
		actual, err := Decode([]byte(input))
		if err != nil || string(actual) != expected {
			t.Errorf("Decode(%q) = %q, %v; expected %q", input, actual, err, expected)
		}
	}
}

func TestDecodeRejectsOtherEncodings(t *testing.T) {
	for input, expected := range map[string]string{
		"a\nb\x00":        "line 2: a NUL byte was found",
		"a\uFFFD\n\n\x8D": "line 3: byte 0x8D is not UTF-8",
	} {
		_, err := Decode([]byte(input))
		lineErr, ok := errors.AsType[*LineError](err)
		if !ok || !strings.HasPrefix(err.Error(), expected) || lineErr.Fix != "save text as UTF-8" {
			t.Errorf("Decode(%q) returned %v, expected %s", input, err, expected)
		}
	}
}

func TestParseJSONAcceptsCommentsOnlyInSmallInput(t *testing.T) {
	largeArray := "[" + strings.Repeat("[],", maxBrackets)
	for _, test := range []struct{ name, input, expected string }{
		{"comment and trailing comma", "{\"a\": 1, // comment\n}", "<nil>"},
		{"missing comma", "{\n\"a\": 1\n\"b\": 2}", "line 3: invalid JSON: "},
		{"large plain JSON", largeArray + "1]", "<nil>"},
		{"large JSON with a trailing comma", largeArray + "]", "line 1: the file is not plain JSON"},
	} {
		_, err := ParseJSON([]byte(test.input))
		if !strings.HasPrefix(fmt.Sprint(err), test.expected) {
			t.Errorf("%s: got %v, expected %s", test.name, err, test.expected)
		}
	}
}
