package shell

import (
	"strings"
	"testing"
)

func TestPreparePowerShellCommand(t *testing.T) {
	for _, test := range []struct{ script, argument, rule, expected string }{
		{script: "Get-Item ${DIR}/a", expected: "${DIR} = $env:DIR; \nGet-Item ${DIR}/a\n"},
		{script: `Get-Item ''"${DIR}"'/a'`, expected: "Get-Item 'C:/O''Neil/a'\n"},
		{script: "Get-Date", rule: "Bash(git push *)", expected: "\nGet-Date\n"},
		{script: "& GIT.exe push", rule: "Bash(git push *)", expected: "Bash(git push *) is denied"},
		{script: "g`it push", rule: "Bash(git push *)", expected: "Bash(git push *) is denied"},
		{script: "g''it push", rule: "Bash(git push *)", expected: "Bash(git push *) is denied"},
		{script: "build:all", rule: "Bash(build:all *)", expected: "Bash(build:all *) is denied"},
		{script: "Get-Date", rule: "Bash", expected: "Bash(*) is denied"},
		{script: "ri a", rule: "PowerShell(Remove-Item *)", expected: "PowerShell(Remove-Item *) is denied"},
		{script: "iex ${ARGUMENTS}", argument: "a", expected: "it contains an argument"},
	} {
		var rules []Rule
		if rule, ok := ParseRule(test.rule); ok {
			rules = append(rules, rule)
		}
		input := Input{Script: test.script, Variables: map[string]string{"DIR": "C:/O'Neil"}, Arguments: map[string]string{"ARGUMENTS": test.argument}}
		command, err := PreparePowerShellCommand(input, rules)
		if err != nil {
			command = &Command{Script: err.Error()}
		}
		if !strings.Contains(command.Script, test.expected) {
			t.Errorf("PreparePowerShellCommand(%q) = %q, expected %q", test.script, command.Script, test.expected)
		}
	}
}

func TestPowerShellRuleDoesNotApplyToBash(t *testing.T) {
	rule, _ := ParseRule("PowerShell")
	if _, err := PrepareCommand(Input{Script: "ls"}, []Rule{rule}); err != nil {
		t.Error(err)
	}
}
