package config

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"skillmcp/internal/policy"
	"skillmcp/internal/text"
)

func TestDenyRulesParseInEveryListSyntax(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"deploy", "校正", "kit:lint", "123", "no", "1.10", "a.b_c"}
	syntaxes := []struct{ prefix, separator, suffix string }{
		{"[", ", ", "]"}, {"\n- ", "\n- ", ""}, {"\n  - '", "'\n  - '", "' # why"}, {"", "、", ""}, {"|\n  ", "\n  ", ""},
	}
	for range 500 {
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		denied := names[:1+random.IntN(len(names)-1)]
		syntax := syntaxes[random.IntN(len(syntaxes))]
		source := fmt.Sprintf("# rules\ndeny: %s%s%s\nshell: off\n", syntax.prefix, strings.Join(denied, syntax.separator), syntax.suffix)
		f, err := parseConfigFile("/c.yaml", []byte(source), "/home", false)
		if err != nil {
			t.Fatal(source, err)
		}
		rules := policy.Policy{Layers: []policy.Layer{f.layer}}
		for i, name := range names {
			isDenied := rules.EvaluateSkill(policy.Subject{Name: name}).Access == policy.Deny
			if isDenied != (i < len(denied)) || !f.noShell {
				t.Fatalf("%s denies %s: %t", source, name, isDenied)
			}
		}
	}
}

func TestConfigErrorHasLineOfKeyAndSeparateFix(t *testing.T) {
	for content, expected := range map[string]text.LineError{
		"bare: true\nindex_budget: 10":         {Line: 2, Cause: "index-budget must be at least 200"},
		"\n\nallow-read: ['']":                 {Line: 3, Cause: "allow-read needs a path, not an empty string"},
		"version: 2":                           {Line: 1, Cause: `version is "2", but this release supports only 1`, Fix: "upgrade skillmcp"},
		"deny: a\n---\ndeny: b":                {Line: 3, Cause: "deny is also set on line 1", Fix: "merge the two values"},
		"grants:\n- skill: a\n  netwrok: true": {Line: 3, Cause: `grants has an invalid setting: unknown key "netwrok"`, Fix: "did you mean network?"},
	} {
		_, err := parseConfigFile("/c.yaml", []byte(content), "/home", false)
		actual, ok := errors.AsType[*text.LineError](err)
		if !ok || *actual != expected {
			t.Errorf("%q: got %#v, expected %#v", content, err, expected)
		}
	}
}

func TestEmptyAllowListDeniesByDefault(t *testing.T) {
	for content, expected := range map[string]policy.Access{
		"allow:\n# - a": policy.Deny, "allow: []": policy.Deny, "allow: []\ndefault: ask": policy.Ask, "deny:\n# - a": policy.Allow,
	} {
		f, err := parseConfigFile("/c.yaml", []byte(content), "/home", false)
		requireNoError(t, err)
		assertEqual(t, f.layer.Default.Access, expected)
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add("deny: &a [x, y:*]\nask: *a\nskills: ~/s\nbare: yes\n---\nlist-limit: 5")
	f.Add("a: &a [*a]")
	f.Fuzz(func(t *testing.T, source string) {
		_, err := parseConfigFile("/c.yaml", []byte(source), "/home", false)
		if lineErr, ok := errors.AsType[*text.LineError](err); err != nil && (!ok || lineErr.Line < 1) {
			t.Errorf("%q fails without a line number: %v", source, err)
		}
	})
}
