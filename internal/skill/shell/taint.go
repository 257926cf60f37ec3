package shell

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"skillmcp/internal/text"
)

const (
	// TaintMarker replaces user input in a command argument, so that analysis can detect input that would be executed as code.
	TaintMarker = "\x02"
	// plainTaintMarker replaces user input that has no special characters.
	// Such input cannot escape from a string literal, but it can still be the name of a command.
	plainTaintMarker = "\x03"
)

// checkArguments returns an error if file would execute a user's argument as code.
// variables contains every variable that is passed to file.
func (in *Input) checkArguments(file *syntax.File, variables environment) error {
	tainted := maps.Clone(variables)
	hasArguments := false
	for name, value := range variables {
		if _, isTrusted := in.Variables[name]; !isTrusted && value != "" {
			hasArguments = true
			tainted[name] = TaintMarker
			if text.QuoteShellArg(value) == value {
				tainted[name] = plainTaintMarker
			}
		}
	}
	if !hasArguments {
		return nil
	}
	// Bash evaluates a variable in arithmetic as an expression, and runs the command substitutions in its subscripts.
	expandsNonInteger := func(node syntax.Node) bool {
		return expandsVariable(node, func(name string) bool {
			return strings.Trim(strings.TrimPrefix(in.Arguments[name], "-"), "0123456789") != ""
		})
	}
	isCode := slices.ContainsFunc(findSimpleCommands(file, tainted, 0), simpleCommand.executesTaintedCode)
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Stmt:
			isCode = isCode || executesTaintedStdin(n, tainted)
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			isCode = isCode || expandsNonInteger(n)
		case *syntax.BinaryTest:
			isCode = isCode || n.Op >= syntax.TsEql && n.Op <= syntax.TsGtr && expandsNonInteger(n)
		case *syntax.ParamExp:
			isCode = isCode || (n.Index != nil || n.Slice != nil) && expandsNonInteger(n)
		case *syntax.Redirect:
			if n.Hdoc != nil && strings.Contains(n.Hdoc.Lit(), "${ARGUMENT") {
				return errors.New("an argument cannot be expanded in a here-document whose delimiter is quoted")
			}
		}
	}
	if isCode {
		return errors.New("an argument would be executed as code")
	}
	return nil
}

// expandsVariable reports whether node or a descendant expands a variable for which matchesName is true.
func expandsVariable(node syntax.Node, matchesName func(name string) bool) bool {
	for descendant := range syntax.Preorder(node) {
		if expansion, ok := descendant.(*syntax.ParamExp); ok && expansion.Param != nil && matchesName(expansion.Param.Value) {
			return true
		}
	}
	return false
}

// ExecutesTaintedInput reports whether argv, run without a shell, would use text that contains [TaintMarker] as code or as a
// script name. isStdinTainted is true if the standard input of the command contains user input.
func ExecutesTaintedInput(argv []string, isStdinTainted bool) bool {
	return slices.ContainsFunc(flattenCommand(argv, nil, 0), func(command simpleCommand) bool {
		hasTaintedScript := strings.Contains(strings.Join(command.scripts, ""), TaintMarker)
		return command.executesTaintedCode() || hasTaintedScript || command.readsStdin && isStdinTainted
	})
}

// executesTaintedStdin reports whether a pipe or here-document in stmt passes a tainted variable to an interpreter as its program.
func executesTaintedStdin(stmt *syntax.Stmt, tainted environment) bool {
	reader := stmt
	var inputs []syntax.Node
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
		reader = pipe.Y
		inputs = append(inputs, pipe.X)
	}
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc != nil || redirect.Op == syntax.WordHdoc {
			inputs = append(inputs, redirect)
		}
	}
	isTainted := func(name string) bool { return tainted[name] == TaintMarker }
	if !slices.ContainsFunc(inputs, func(input syntax.Node) bool { return expandsVariable(input, isTainted) }) {
		return false
	}
	commands := findSimpleCommands(&syntax.File{Stmts: []*syntax.Stmt{reader}}, tainted, 0)
	return slices.ContainsFunc(commands, func(command simpleCommand) bool { return command.readsStdin })
}

// executesTaintedCode reports whether the program name or the code of c contains user input. It returns true if c.isOpaque is true.
func (c simpleCommand) executesTaintedCode() bool {
	return c.isOpaque || strings.ContainsAny(c.argv[0]+c.shellCode, TaintMarker+plainTaintMarker) || strings.Contains(c.otherCode, TaintMarker)
}
