package policy

import (
	"cmp"
	"path/filepath"
	"regexp"
	"testing"
)

// newLayer returns a layer with rules. Its default has the location "default".
func newLayer(defaultAccess Access, rules ...Rule) Layer {
	return Layer{Rules: rules, Default: Rule{Access: defaultAccess, Location: "default"}}
}

// newRule returns a rule whose location is its pattern.
func newRule(access Access, pattern string) Rule {
	return Rule{Access: access, Pattern: ParsePattern(pattern), Location: pattern}
}

func TestEvaluateSkillAppliesStrictestLayer(t *testing.T) {
	const name = "Kit-Deploy"
	subject := Subject{Name: name, Aliases: []string{"", "release"}, QualifiedNames: []string{"team:kit-deploy"}}
	allowRule := newRule(Allow, name)
	userLayer := newLayer(Deny)
	userLayer.HasOverridableDefault = true
	trustedLayer := Layer{Rules: []Rule{allowRule}, OverridesDefault: true}
	for _, test := range []struct {
		name             string
		layers           []Layer
		expectedAccess   Access
		expectedLocation string
	}{
		{"no layers", nil, Allow, ""},
		{"no matching rule", []Layer{newLayer(Allow, newRule(Deny, "kit"))}, Allow, ""},
		{"deny overrides ask and allow", []Layer{newLayer(Allow, allowRule, newRule(Deny, "kit*"), newRule(Ask, "*"))}, Deny, "kit*"},
		{"ask overrides allow", []Layer{newLayer(Allow, newRule(Ask, "*"), allowRule)}, Ask, "*"},
		{"first of equal rules is reported", []Layer{newLayer(Allow, newRule(Deny, "k*"), newRule(Deny, "*"))}, Deny, "k*"},
		{"default applies without a match", []Layer{newLayer(Ask, newRule(Allow, "other"))}, Ask, "default"},
		{"allow overrides default", []Layer{newLayer(Deny, allowRule)}, Allow, ""},
		{"ask overrides default", []Layer{newLayer(Deny, newRule(Ask, name))}, Ask, name},
		{"deny matches alias", []Layer{newLayer(Allow, newRule(Deny, "release"))}, Deny, "release"},
		{"allow ignores alias", []Layer{newLayer(Deny, newRule(Allow, "release"))}, Deny, "default"},
		{"ask on alias keeps default", []Layer{newLayer(Deny, newRule(Ask, "release"))}, Deny, "default"},
		{"deny prefix matches inside a word", []Layer{newLayer(Allow, newRule(Deny, "ki:*"))}, Deny, "ki:*"},
		{"allow prefix needs a word boundary", []Layer{newLayer(Deny, newRule(Allow, "ki:*"))}, Deny, "default"},
		{"allow prefix at a word boundary", []Layer{newLayer(Deny, newRule(Allow, "kit:*"))}, Allow, ""},
		{"qualified pattern", []Layer{newLayer(Allow, newRule(Deny, "team:kit*"))}, Deny, "team:kit*"},
		{"unqualified pattern ignores qualified name", []Layer{newLayer(Allow, newRule(Deny, "team:*"))}, Allow, ""},
		{"untrusted project keeps user default", []Layer{userLayer, newLayer(Allow, allowRule)}, Deny, "default"},
		{"trusted project overrides user default", []Layer{userLayer, trustedLayer}, Allow, ""},
		{"trusted project keeps managed default", []Layer{trustedLayer, newLayer(Deny)}, Deny, "default"},
		{"trusted project keeps user rule", []Layer{{Rules: []Rule{newRule(Deny, "*")}, HasOverridableDefault: true}, trustedLayer}, Deny, "*"},
	} {
		actual := (&Policy{Layers: test.layers}).EvaluateSkill(subject)
		if expected := (Decision{Access: test.expectedAccess, Location: test.expectedLocation}); actual != expected {
			t.Errorf("%s: got %+v, expected %+v", test.name, actual, expected)
		}
	}
}

func TestEvaluateSkillAppliesPinsAndOverrides(t *testing.T) {
	policy := &Policy{
		Layers:      []Layer{{Rules: []Rule{{Access: Deny, Pattern: "off", Location: "overrides", ExemptsPlugins: true}}}},
		Clients:     ClientRules{{{Access: Ask, Dirs: []string{filepath.FromSlash("/codex")}, Location: "client"}}},
		Pinned:      []Pattern{"kit:*"},
		UserOnly:    []Pattern{"manual"},
		NameOnly:    []Pattern{"short"},
		PluginsOnly: "managed",
	}
	for _, test := range []struct {
		subject  Subject
		expected Decision
	}{
		{Subject{Name: "kit:lint"}, Decision{Pinned: true}},
		{Subject{Name: "kitchen", Aliases: []string{"kit"}}, Decision{}},
		{Subject{Name: "short", Aliases: []string{"manual"}}, Decision{UserOnly: true, NameOnly: true}},
		{Subject{Name: "off"}, Decision{Access: Deny, Location: "overrides"}},
		{Subject{Name: "off", Aliases: []string{"manual", "short"}, IsPlugin: true}, Decision{}},
		{Subject{Name: "a", IsUserOrProject: true}, Decision{Access: Deny, Location: "managed"}},
		{Subject{Name: "a", Path: filepath.FromSlash("/codex/a/SKILL.md")}, Decision{Access: Ask, Location: "client"}},
	} {
		if actual := policy.EvaluateSkill(test.subject); actual != test.expected {
			t.Errorf("%+v: got %+v, expected %+v", test.subject, actual, test.expected)
		}
	}
	for name, expected := range map[string]bool{"OFF": true, "kit-lint": true, "kitchen": false, "manual": false} {
		if actual := policy.MentionsName(name); actual != expected {
			t.Errorf("MentionsName(%q) = %t", name, actual)
		}
	}
}

func TestIsEmptyIgnoresOnlyRulesThatDoNotAffectDecisions(t *testing.T) {
	patterns := []Pattern{"a"}
	for _, policy := range []Policy{
		{Layers: []Layer{{}}}, {Clients: ClientRules{{}}}, {Pinned: patterns}, {UserOnly: patterns}, {NameOnly: patterns}, {PluginsOnly: "a"},
	} {
		if policy.IsEmpty() {
			t.Errorf("%+v is empty", policy)
		}
	}
	if !(&Policy{Paths: PathRules{{}}, NoShell: true}).IsEmpty() {
		t.Error("a policy without rules on names is not empty")
	}
}

func TestParseSkillRuleAcceptsClaudeCodeForms(t *testing.T) {
	for rule, expected := range map[string]Pattern{
		"Skill":              "*",
		"*":                  "*",
		" Skill(/Deploy) ":   "deploy",
		"Skill(deploy prod)": "deploy",
		"Skill(kit *)":       "kit*",
		"Skill(kit:*)":       "kit:*",
		"Bash(deploy)":       "",
		"deploy":             "",
	} {
		actual, isSkillRule := ParseSkillRule(rule)
		if actual != expected || isSkillRule != (expected != "") {
			t.Errorf("ParseSkillRule(%q) = %q, %t; expected %q", rule, actual, isSkillRule, expected)
		}
	}
}

func TestClientRulesApplyLastMatchOfStrictestList(t *testing.T) {
	dirs := []string{filepath.FromSlash("/skills")}
	rules := ClientRules{
		{{Access: Deny, Dirs: dirs}, {Access: Allow, Dirs: dirs, Name: regexp.MustCompile("^(a|b)$")}},
		{{Access: Ask, Dirs: dirs, Name: regexp.MustCompile("^(b|c)$")}},
	}
	for _, test := range []struct {
		name, path string
		expected   Access
	}{
		{"a", "/skills/a/SKILL.md", Allow},
		{"b", "/skills/b/SKILL.md", Ask},
		{"c", "/skills/c/SKILL.md", Deny},
		{"c", "/skills-old/c/SKILL.md", Allow},
		{"c", "", Allow},
	} {
		if actual := rules.Match(test.name, filepath.FromSlash(test.path)).Access; actual != test.expected {
			t.Errorf("%+v: got access %d", test, actual)
		}
	}
}

func TestPathRulesMatchEntriesAndAncestors(t *testing.T) {
	rules := PathRules{
		NewPathRule("private", "/Project", []string{"Private/"}),
		NewPathRule("logs", "/", []string{"*.log", "!keep.log"}),
	}
	getSource := func(rule *PathRule) string { return cmp.Or(rule, &PathRule{}).Source }
	for _, test := range []struct {
		path                         string
		isDir                        bool
		expectedEntry, expectedMatch string
	}{
		{"/project/PRIVATE", true, "private", "private"},
		{"/project/private", false, "", ""},
		{"/project/a/private/b", false, "", "private"},
		{"/project-old/private", true, "", ""},
		{"/var/a.log", false, "logs", "logs"},
		{"/var/keep.log", false, "", ""},
		{"/project/private/keep.log", false, "", "private"},
	} {
		entry := getSource(rules.MatchEntry(test.path, test.isDir))
		match := getSource(rules.Match(test.path, test.isDir))
		if entry != test.expectedEntry || match != test.expectedMatch {
			t.Errorf("%+v: MatchEntry returned %q and Match returned %q", test, entry, match)
		}
	}
}
