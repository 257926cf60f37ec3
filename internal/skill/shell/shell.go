// Package shell analyzes the commands that skills run. It prevents arguments from being executed as code,
// and matches permission rules against each simple command. Start at [PrepareCommand].
package shell

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScriptSize is below the Linux limit on the size of one process argument.
	maxScriptSize = 100_000
	// maxNestingTokens bounds the nesting depth, because the parser has no limit on its recursion.
	maxNestingTokens = 2000
	// maxModelNestingTokens is that limit for a model's command, which often contains a program in a here-document.
	maxModelNestingTokens = 20_000
)

// Input is an injected command and the values of its variables.
type Input struct {
	Script string
	// Variables contains trusted values from the server, such as the skill's directory. Arguments contains untrusted user input.
	Variables, Arguments map[string]string
	// ArgumentWords is the value of [AllArgumentsVariable], split into words.
	ArgumentWords []string
}

// AllArgumentsVariable is the name of the variable that contains all arguments.
const AllArgumentsVariable = "ARGUMENTS"

// Command is a validated script for bash -c, with its environment.
type Command struct {
	Script   string
	Env      []string // Env contains NAME=value entries.
	Programs []string // Programs contains argv[0] of each simple command, without duplicates.
	// AllowsExitOne is true if exit status 1 of the last command is a result and not a failure, as for grep.
	AllowsExitOne bool
}

// PrepareCommand quotes the variables in in.Script and returns the command to run. It fails if the script is invalid or would
// execute an argument as code. If one of rules matches a simple command, the error is that *Rule.
func PrepareCommand(in Input, rules []Rule) (*Command, error) {
	file, err := parseScript(in.Script)
	if err != nil {
		return nil, err
	}
	script, variables := in.quoteVariables(file)
	if file, err = parseScript(script); err != nil {
		return nil, err
	}
	if err := in.checkArguments(file, variables); err != nil {
		return nil, err
	}
	prepared := &Command{Script: script, AllowsExitOne: len(file.Stmts) > 0 && allowsExitOne(file.Stmts[len(file.Stmts)-1])}
	for name, value := range variables {
		if strings.ContainsRune(value, 0) || len(value) > maxScriptSize {
			return nil, fmt.Errorf("an argument has a NUL character or over %d bytes", maxScriptSize)
		}
		prepared.Env = append(prepared.Env, name+"="+value)
	}
	commands := findSimpleCommands(file, variables, 0)
	if rule := findStrictestRule(commands, rules); rule != nil {
		return nil, rule
	}
	for _, command := range commands {
		if !slices.Contains(prepared.Programs, command.argv[0]) {
			prepared.Programs = append(prepared.Programs, command.argv[0])
		}
	}
	return prepared, nil
}

// MatchScript returns the strictest rule in rules that can match a simple command in script, or nil.
// variables contains the known environment variables. It returns an error if it cannot analyze script.
func MatchScript(script string, variables map[string]string, rules []Rule) (strictest *Rule, err error) {
	if !slices.ContainsFunc(rules, func(rule Rule) bool { return !rule.IsForPowerShell }) {
		return nil, nil
	}
	file, err := parseScriptWithLimit(script, maxModelNestingTokens)
	if err != nil {
		return nil, err
	}
	knownVariables := maps.Clone(variables)
	maps.DeleteFunc(knownVariables, func(name, _ string) bool { // Any occurrence other than a reference may be an assignment.
		return strings.Count(script, name) > strings.Count(script, "$"+name)+strings.Count(script, "${"+name+"}")
	})
	return findStrictestRule(findSimpleCommands(file, knownVariables, 0), rules), nil
}

// ListCommands returns the argv of each simple command in script, which may reference variables. It returns nil if script is invalid.
func ListCommands(script string, variables map[string]string) (commands [][]string) {
	file, err := parseScriptWithLimit(script, maxModelNestingTokens)
	if err != nil {
		return nil
	}
	for _, command := range findSimpleCommands(file, variables, 0) {
		commands = append(commands, command.argv)
	}
	return commands
}

func parseScript(script string) (*syntax.File, error) {
	return parseScriptWithLimit(script, maxNestingTokens)
}

// parseScriptWithLimit parses script, unless more than maxTokenCount of its tokens could open a nested construct.
func parseScriptWithLimit(script string, maxTokenCount int) (*syntax.File, error) {
	tokenCount := 0
	for _, token := range []string{"(", "{", "[", "`", "!", "if", "do", "case", "&&", "|"} {
		tokenCount += strings.Count(script, token)
	}
	if len(script) > maxScriptSize || tokenCount > maxTokenCount {
		return nil, errors.New("the command is too long; move it to a script file")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("the command has a shell syntax error (%w)", err)
	}
	return file, nil
}

// allowsExitOne reports whether stmt ends with a command whose exit status 1 is a result, such as "no match".
func allowsExitOne(stmt *syntax.Stmt) bool {
	switch command := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return allowsExitOne(command.Y)
	case *syntax.TestClause:
		return true
	case *syntax.CallExpr:
		if len(command.Args) > 1 && command.Args[0].Lit() == "git" {
			return hasWord("diff grep", command.Args[1].Lit())
		}
		return len(command.Args) > 0 && hasWord("grep egrep fgrep rg find diff test [", command.Args[0].Lit())
	}
	return false
}
