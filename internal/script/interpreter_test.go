package script

import (
	"strings"
	"testing"
)

func TestSelectInterpreterUsesShebangThenExtension(t *testing.T) {
	for _, test := range []struct{ path, source, expected string }{
		{"a.py", "print(1)", "python"},
		{"a.PY", "", "python"},
		{"a.mjs", "", "node"},
		{"a.ts", "", typeScript},
		{"a.txt", "text", ""},
		{"a", "#!", ""},
		{"a.py", "\n#!/usr/bin/ruby", "python"},
		{"a.py", "#!/usr/bin/python3.12 -u\n", "/usr/bin/python3.12 -u"},
		{"a", "#! /usr/bin/env -S DEBUG=1 ruby -w\n", "ruby -w"},
		{"a.py", "#!/usr/bin/env\n", "python"},
		{"a.sh", "#!/bin/sh -e\n", "bash -e"},
		{"a", "#!/usr/bin/env -S uv run --script\n", "python"},
		{"a.ts", "#!/usr/bin/env npx tsx\n", typeScript},
		{"a.ts", "#!/usr/bin/env node\n", typeScript},
		{"a", "#!/usr/bin/env ts-node\n", typeScript},
		{"a.ts", "#!/usr/bin/env deno run\n", "deno run"},
	} {
		program, options := selectInterpreter(test.path, []byte(test.source))
		if actual := strings.Join(append([]string{program}, options...), " "); actual != test.expected {
			t.Errorf("selectInterpreter(%q, %q) = %q, expected %q", test.path, test.source, actual, test.expected)
		}
	}
}

func TestNormalizationDependsOnInterpreter(t *testing.T) {
	for _, test := range []struct {
		path, source string
		expected     bool
	}{
		{"a.sh", "echo\n", false},
		{"a.sh", "echo\r\n", true},
		{"a.sh", "\xef\xbb\xbfecho\n", true},
		{"a.js", "1\r\n", false},
		{"a.py", "\xef\xbb\xbf1\r\n", false},
		{"a.py", "\xff\xfe1\x00\n\x00", true},
		{"a.csv", "\xef\xbb\xbf1\r\n", false},
	} {
		if actual := needsNormalization(test.path, []byte(test.source)); actual != test.expected {
			t.Errorf("needsNormalization(%q, %q) = %t, expected %t", test.path, test.source, actual, test.expected)
		}
	}
}
