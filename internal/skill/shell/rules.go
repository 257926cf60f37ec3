package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// Rule is a Bash(...) permission rule of Claude Code, which denies matching commands or requires approval for them.
// A *Rule is also returned as the error for a matching command.
type Rule struct {
	Pattern       string // In Pattern, * matches any text.
	NeedsApproval bool
	// IsForPowerShell is true for a PowerShell(...) rule, which applies only to [PreparePowerShellCommand].
	IsForPowerShell bool
	Location        string // Location names the configuration file that defines the rule.
}

func (r *Rule) Error() string {
	rule := "Bash(" + r.Pattern + ")"
	if r.IsForPowerShell {
		rule = "PowerShell(" + r.Pattern + ")"
	}
	if r.NeedsApproval {
		return "the user must approve " + rule + " each time (" + r.Location + ")"
	}
	return rule + " is denied by " + r.Location
}

// ParseRule parses a permission rule such as "Bash(git push:*)", and reports whether it applies to commands.
func ParseRule(rule string) (Rule, bool) {
	tool, specifier, _ := strings.Cut(strings.TrimSpace(rule), "(")
	pattern := strings.Join(strings.Fields(strings.TrimSuffix(specifier, ")")), " ")
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = prefix + " *"
	}
	return Rule{Pattern: cmp.Or(pattern, "*"), IsForPowerShell: tool == "PowerShell"}, tool == "Bash" || tool == "PowerShell" || tool == "*"
}

// MatchRules returns the strictest rule in rules that matches any of commands, or nil.
// Each command is an argv that is executed without a shell.
func MatchRules(rules []Rule, commands ...[]string) *Rule {
	var simpleCommands []simpleCommand
	for _, argv := range commands {
		if len(argv) > 0 {
			simpleCommands = append(simpleCommands, simpleCommand{argv: argv, knownCount: len(argv)})
		}
	}
	return findStrictestRule(simpleCommands, rules)
}

// findStrictestRule returns the strictest rule in rules that can match one of commands, or nil.
// A deny rule takes precedence over an approval rule.
func findStrictestRule(commands []simpleCommand, rules []Rule) (strictest *Rule) {
	for _, command := range commands {
		for i := range rules {
			if (strictest == nil || !rules[i].NeedsApproval) && !rules[i].IsForPowerShell && command.canMatch(rules[i].Pattern) {
				strictest = &rules[i]
			}
		}
	}
	return strictest
}

// canMatch reports whether c matches pattern, or could match it with the arguments that are known only at run time.
// It tests the program as written, without its directory, and also in lower case without ".exe", which Windows and macOS can resolve.
func (c simpleCommand) canMatch(pattern string) bool {
	literalPrefix, _, _ := strings.Cut(pattern, "*")
	baseName := path.Base(strings.ReplaceAll(c.argv[0], `\`, "/"))
	for _, program := range slices.Compact([]string{c.argv[0], baseName, strings.TrimSuffix(strings.ToLower(baseName), ".exe")}) {
		argv := append([]string{program}, c.argv[1:]...)
		line := strings.Join(argv, " ")
		knownPrefix := strings.Join(append(argv[:c.knownCount:c.knownCount], ""), " ")
		canMatchAtRunTime := c.knownCount < len(argv) && literalPrefix != "" && strings.HasPrefix(literalPrefix, knownPrefix)
		if text.MatchWildcard(pattern, line) || text.MatchWildcard(pattern, line+" ") || canMatchAtRunTime {
			return true
		}
	}
	return false
}
