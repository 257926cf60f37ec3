package shell

import (
	"errors"
	"strings"
	"testing"
)

func TestParseRuleNormalizesPattern(t *testing.T) {
	for _, c := range []struct {
		rule, pattern string
		isCommandRule bool
	}{
		{"Bash(git push:*)", "git push *", true},
		{" Bash(rm   -r *) ", "rm -r *", true},
		{"Bash", "*", true},
		{"*", "*", true},
		{"Read(.env)", ".env", false},
	} {
		rule, isCommandRule := ParseRule(c.rule)
		if rule.Pattern != c.pattern || isCommandRule != c.isCommandRule {
			t.Errorf("ParseRule(%q) = %q, %t; expected %+v", c.rule, rule.Pattern, isCommandRule, c)
		}
	}
}

func TestMatchRulesReturnsStrictestRule(t *testing.T) {
	rules := []Rule{{Pattern: "git *", NeedsApproval: true}, {Pattern: "git push *"}, {Pattern: "* --force", NeedsApproval: true}}
	for _, c := range []struct {
		lines           []string
		expectedPattern string
	}{
		{[]string{"git status"}, "git *"},
		{[]string{"git"}, "git *"},
		{[]string{"/usr/bin/git push"}, "git push *"},
		{[]string{"git push --force"}, "git push *"},
		{[]string{"git status", "git push"}, "git push *"},
		{[]string{"git push", "git status"}, "git push *"},
		{[]string{"gitk", "echo git push", ""}, ""},
	} {
		var commands [][]string
		for _, line := range c.lines {
			commands = append(commands, strings.Fields(line))
		}
		actual := ""
		if rule := MatchRules(rules, commands...); rule != nil {
			actual = rule.Pattern
		}
		if actual != c.expectedPattern {
			t.Errorf("%q matched %q, expected %q", c.lines, actual, c.expectedPattern)
		}
	}
}

func TestRulesApplyToIndirectCommands(t *testing.T) {
	for script, expectedDenied := range map[string]bool{
		`g"it" 'push'`:                     true,
		`echo $(git push)`:                 true,
		`timeout -s KILL 5 git push`:       true,
		`env -u A B=c git push`:            true,
		`find . -exec git push {} \;`:      true,
		`eval "git push"`:                  true,
		`bash -c 'true; git push'`:         true,
		`git $SUBCOMMAND`:                  true,
		`$PROGRAM status`:                  true,
		`gi? status`:                       true,
		`echo push | xargs git`:            true,
		`cat script | sh`:                  true,
		`git status $OPTIONS`:              false,
		`git pushd`:                        false,
		`echo git push`:                    false,
		`command -v git push`:              false,
		`find . -exec git add {} + -ls`:    false,
		`bash --version; [ -f "$SCRIPT" ]`: false,
	} {
		_, err := PrepareCommand(Input{Script: script}, []Rule{{Pattern: "git push *"}})
		if _, isDenied := errors.AsType[*Rule](err); isDenied != expectedDenied || !isDenied && err != nil {
			t.Errorf("%s: got error %v, expected denial: %t", script, err, expectedDenied)
		}
	}
}
