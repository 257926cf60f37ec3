package scriptsyntax

import (
	"bytes"
	"context"
	"errors"
	"os/exec"

	"mvdan.cc/sh/v3/syntax"

	"skillmcp/internal/text"
)

// checkShellScript checks source, a script for program, which is "bash" or "zsh". The parser library rejects some scripts that
// the shell accepts, so bash itself confirms each error. A valid script therefore starts no process.
// zsh cannot confirm an error: zsh -n expands words, so it reads the file in $(<FILE), and fails on valid scripts.
func (l *launcher) checkShellScript(ctx context.Context, program string, source []byte) Result {
	variant := syntax.LangBash
	if program == "zsh" {
		variant = syntax.LangZsh
	}
	parseErr := parseUntilExit(source, variant)
	if parseErr == nil {
		return Result{}
	}
	result := Result{Line: 1, Message: parseErr.Error()}
	if located, ok := errors.AsType[syntax.ParseError](parseErr); ok {
		result = Result{Line: max(1, int(located.Pos.Line())), Message: located.Text}
	} else if located, ok := errors.AsType[syntax.LangError](parseErr); ok {
		result = Result{Line: max(1, int(located.Pos.Line())), Message: located.Feature + " are not " + program + " syntax"}
	}
	unconfirmed := Result{Line: result.Line, SkipFix: "run " + program + " -n on it, and correct this line if that fails: " + text.Truncate(result.Message, 200)}
	if program == "zsh" {
		unconfirmed.SkipCause = "it does not parse, but the parser lacks some syntax of zsh"
		return unconfirmed
	}
	_, isInstalled, err := l.runProgram(ctx, program, source, "--noprofile", "--norc", "-O", "extglob", "-n")
	exitErr, _ := errors.AsType[*exec.ExitError](err)
	switch {
	case !isInstalled:
		return newMissingProgramResult(program)
	case err == nil:
		return Result{}
	case exitErr == nil || !exitErr.Exited():
		unconfirmed.SkipCause = "bash -n did not finish (" + err.Error() + ")"
		return unconfirmed
	}
	return result
}

// parseUntilExit returns the first syntax error in source. It stops at a top-level exit or exec of a program, as a shell does,
// because data or code in another language may follow.
func parseUntilExit(source []byte, variant syntax.LangVariant) error {
	printer := syntax.NewPrinter()
	for statement, err := range syntax.NewParser(syntax.Variant(variant)).StmtsSeq(bytes.NewReader(source)) {
		if err != nil {
			return err
		}
		if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
			// A script that is also valid in another language quotes the name, as in "exec" "python3".
			var word bytes.Buffer
			_ = printer.Print(&word, call.Args[0]) // A write to a buffer cannot fail.
			name := string(bytes.Trim(word.Bytes(), `"'`))
			if name == "exit" || name == "exec" && len(call.Args) > 1 {
				break
			}
		}
	}
	return nil
}
