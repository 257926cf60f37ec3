package scan

import "testing"

func TestOpenAIPolicyControlsImplicitInvocation(t *testing.T) {
	for content, expected := range map[string]bool{
		"": true,
		"policy:\n  allow_implicit_invocation: true\n":                     true,
		"policy:\n  # allow_implicit_invocation: false\n":                  true,
		"\uFEFFpolicy:\r\n  allow_implicit_invocation: False\r\n":          false,
		"policy: {allow_implicit_invocation: no}":                          false,
		"policy:\n  allow_implicit_invocation: \"false\"\n":                false,
		"title: a: b: \x83\npolicy:\n\tallow_implicit_invocation: false\n": false,
	} {
		if allowsImplicitInvocation([]byte(content)) != expected {
			t.Errorf("%q: expected %t", content, expected)
		}
	}
}
