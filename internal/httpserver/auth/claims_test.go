package auth

import (
	"encoding/json"
	"strings"
	"testing"

	"skillmcp/internal/config"
)

func TestListGroupsParsesClaimFormats(t *testing.T) {
	for _, test := range []struct{ path, payload, expected, expectedError string }{
		{"groups", `{"groups": ["a", "b"]}`, "a|b", ""},
		{"groups", `{"groups": "Domain Users"}`, "Domain Users", ""},
		{"groups", `{}`, "", ""},
		{"groups", `{"groups": null, "hasgroups": false}`, "", ""},
		{"realm_access.roles", `{"realm_access": {"roles": ["a"]}}`, "a", ""},
		{"resource_access.skills.example.com.roles", `{"resource_access": {"skills": {}, "skills.example.com": {"roles": ["a"]}}}`, "a", ""},
		{"resource_access.skills.roles", `{"resource_access": {"account": {"roles": ["a"]}}}`, "", ""},
		{"https://example.com/app.groups", `{"https://example.com/app": {"groups": ["a"]}}`, "a", ""},
		{"roles", `{"roles": {"b": {"1": "example.com"}, "a": {}}}`, "a|b", ""},
		{"roles", `{"roles": [{"a": {"1": "example.com"}}]}`, "a", ""},
		{"roles", `{"roles": ["a"], "hasgroups": true, "_claim_names": {"groups": "src1"}}`, "a", ""},
		{"groups", `{"hasgroups": true}`, "", "too many groups"},
		{"groups", `{"hasgroups": "true", "groups": []}`, "", "too many groups"},
		{"groups", `{"_claim_names": {"groups": "src1"}}`, "", "too many groups"},
		{"groups", `{"groups": 7}`, "", "not a string"},
		{"groups", `{"groups": ["a", null]}`, "", "not a string"},
		{"groups", `{"groups": [["a"]]}`, "", "not a string"},
		{"groups", `{"groups": [{"name": "a"}]}`, "", "not a string"},
		{"realm_access", `{"realm_access": {"roles": ["a"]}}`, "", "not a string"},
		{"resource_access", `{"resource_access": {"skills": {"roles": ["a"]}}}`, "", "not a string"},
		{"teams.name", `{"teams": [{"name": "a"}]}`, "", `"teams" is not a JSON object`},
	} {
		var claims claimSet
		err := json.Unmarshal([]byte(test.payload), &claims)
		if err != nil {
			t.Fatal(err)
		}
		groups, err := claims.listGroups(test.path)
		isExpectedError := (err == nil) == (test.expectedError == "") && (err == nil || strings.Contains(err.Error(), test.expectedError))
		if strings.Join(groups, "|") != test.expected || !isExpectedError {
			t.Errorf("%s in %s: got %q, %v; expected %q, %q", test.path, test.payload, groups, err, test.expected, test.expectedError)
		}
	}
}

func TestAmbiguousGroupRestrictsAndDoesNotExempt(t *testing.T) {
	for _, test := range []struct {
		claimValue, ruleGroup  string
		isRestricted, isExempt bool
	}{
		{"a", "a", true, true},
		{"/a", "a", true, true},
		{"/a", "/a", true, true},
		{"/org/a", "org/a", true, true},
		{"a", "/a", true, false},
		{"/org/a", "a", true, false},
		{"/org/a/b", "/org/a", true, false},
		{"a b", "b", true, false},
		{"x, Domain Users", "Domain Users", true, false},
		{`["a","b"]`, "b", true, false},
		{"ab", "a", false, false},
	} {
		names := expandGroups([]string{test.claimValue})
		selector := []string{config.GroupKind + test.ruleGroup}
		isRestricted := config.CallerRules{For: selector}.MatchesCaller(names)
		isExempt := !config.CallerRules{Except: selector}.MatchesCaller(names)
		if isRestricted != test.isRestricted || isExempt != test.isExempt {
			t.Errorf("%+v: got isRestricted %t, isExempt %t", test, isRestricted, isExempt)
		}
	}
}
