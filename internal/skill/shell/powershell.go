package shell

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/text"
)

// powerShellPrologue selects UTF-8 for the output, and for the input and output of other programs.
const powerShellPrologue = `$ProgressPreference = 'SilentlyContinue'; ` +
	`try { $OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}; `

// powerShellEpilogue makes the script fail if its last command has failed, as in bash.
const powerShellEpilogue = "\n\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }\n"

// PreparePowerShellCommand is like [PrepareCommand] for a PowerShell script. This package does not parse PowerShell, so it rejects
// a script that contains an argument, or that one of rules could match.
func PreparePowerShellCommand(in Input, rules []Rule) (*Command, error) {
	if slices.ContainsFunc(slices.Collect(maps.Values(in.Arguments)), func(value string) bool { return value != "" }) {
		return nil, errors.New("it contains an argument, and the server cannot check that PowerShell does not run it as code")
	}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' }
	// PowerShell removes quotes and backticks inside a command's name, but a quote can also end the previous token.
	unquoted := strings.NewReplacer("`", "", `"`, "", "'", "").Replace(in.Script)
	words := strings.FieldsFunc(strings.ToLower(in.Script+" "+unquoted), isSeparator)
	for i, rule := range rules {
		program, _, _ := strings.Cut(strings.ToLower(rule.Pattern), " ")
		isPlainName := !strings.ContainsFunc(program, isSeparator)
		// A rule for PowerShell also applies to the aliases of a cmdlet, which only PowerShell knows.
		if rule.IsForPowerShell || !isPlainName || slices.Contains(words, program) {
			return nil, fmt.Errorf("the server cannot check PowerShell code against a rule, and %w", &rules[i])
		}
	}
	prologue, script := powerShellPrologue, in.Script
	variables := maps.Clone(in.Arguments)
	maps.Copy(variables, in.Variables)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		prologue += fmt.Sprintf("${%s} = $env:%[1]s; ", name)
		// A reference inside single quotes has the syntax of bash.
		script = strings.ReplaceAll(script, `'"${`+name+`}"'`, text.EscapePowerShellQuotes(variables[name]))
	}
	return &Command{Script: prologue + "\n" + script + powerShellEpilogue}, nil
}
