package text

import (
	"runtime"
	"strings"
	"unicode"
)

// QuoteShellArg returns arg as one argument for a POSIX shell. It adds quotes only if they are needed.
// For a command that the user types, use [QuoteCommandArg].
func QuoteShellArg(arg string) string {
	if isPlainArg(arg, "_-./:@+,") {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}

// isPlainArg reports whether arg is not empty, and consists of letters, digits and the characters in symbols.
func isPlainArg(arg, symbols string) bool {
	return arg != "" && !strings.ContainsFunc(arg, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(symbols, r)
	})
}

// QuoteCommandArg returns arg as one argument of a command that the user types in this system's shell.
func QuoteCommandArg(arg string) string {
	if runtime.GOOS == "windows" {
		return quoteWindowsArg(arg)
	}
	return QuoteShellArg(arg)
}

// getPowerShellExpansionPattern matches the text that PowerShell interprets between double quotes.
var getPowerShellExpansionPattern = NewLazyRegexp("[`\"“”„]|\\$[^\\\\/ ]")

// quoteWindowsArg returns arg as one argument for both cmd.exe and PowerShell. If no such form exists, the result is for PowerShell.
func quoteWindowsArg(arg string) string {
	switch {
	case isPlainArg(arg, `_-./:@+\~`) && arg[0] != '@' && arg[0] != '~':
		return arg
	case getPowerShellExpansionPattern().MatchString(arg), strings.Count(arg, "%") > 1: // cmd.exe expands %NAME% between quotes.
		return "'" + EscapePowerShellQuotes(arg) + "'"
	}
	trailingBackslashes := arg[len(strings.TrimRight(arg, `\`)):] // A single backslash would escape the quote.
	return `"` + arg + trailingBackslashes + `"`
}

// EscapePowerShellQuotes returns value for use inside single quotes. PowerShell also accepts typographic quotes as delimiters.
func EscapePowerShellQuotes(value string) string {
	return strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(value)
}

// FormatShellCommand returns args as a command line that the user types in this system's shell.
func FormatShellCommand(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = QuoteCommandArg(arg)
	}
	return strings.Join(quoted, " ")
}
