package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// invocation contains the interpreter arguments that select the code or script to execute.
type invocation struct {
	code    []string
	scripts []string // scripts contains paths or module names. "-" denotes standard input.
	// flags contains the options that are not known to take a value, and the arguments that may be their values.
	// User input in any element could form a code option or a script name.
	flags []string
}

// readsStdin reports whether the interpreter reads its program from standard input.
func (v invocation) readsStdin() bool {
	return len(v.code)+len(v.scripts) == 0 || slices.Contains(v.scripts, "-") ||
		slices.Contains(v.scripts, "/dev/stdin") || slices.Contains(v.code, "-")
}

// argumentParser contains the state for parsing one command line by the getopt conventions.
type argumentParser struct {
	*interpreter
	invocation
	args                     []string // args contains the arguments that are not yet parsed.
	hasCodeFlag, isCheckOnly bool
}

// parseInvocation classifies the arguments in argv, a command line of this interpreter.
func (in *interpreter) parseInvocation(argv []string) invocation {
	if in.parseArgs != nil {
		return in.parseArgs(normalizeExecutable(argv[0]), argv[1:])
	}
	p := &argumentParser{interpreter: in, args: argv[1:]}
	followsUnknownOption := false
	for len(p.args) > 0 && p.scripts == nil {
		word := p.popArgument()
		mayBeValue := followsUnknownOption
		followsUnknownOption = false
		switch {
		case word == "--", hasWord(in.subcommands, word):
		case word == "-":
			p.scripts = append(p.scripts, word)
		case strings.HasPrefix(word, "--"):
			name, value, hasValue := strings.Cut(word, "=")
			expectsValue := p.parseOption(name, value, hasValue)
			followsUnknownOption = !expectsValue && !hasValue && !hasWord(in.codeFlags, name)
			if !hasValue {
				p.flags = append(p.flags, word)
			} else if hasWord(in.codeFlags, name) {
				p.code = append(p.code, value)
			}
		case strings.HasPrefix(word, "-"), in.isPOSIXShell && strings.HasPrefix(word, "+"):
			p.parseShortOptions(word)
		case hasWord(in.codeFlags, word) && !p.hasCodeFlag:
			p.hasCodeFlag = true
		default:
			optionsMayFollow := p.parseOperand(word, mayBeValue)
			if !optionsMayFollow {
				return p.invocation
			}
		}
	}
	return p.invocation
}

// popArgument removes and returns the first element of p.args. It returns "" if p.args is empty.
func (p *argumentParser) popArgument() string {
	if len(p.args) == 0 {
		return ""
	}
	word := p.args[0]
	p.args = p.args[1:]
	return word
}

// parseOption records the option name and reports whether it expects a value. If hasValue is false, the next argument is the value.
func (p *argumentParser) parseOption(name, value string, hasValue bool) bool {
	p.hasCodeFlag = p.hasCodeFlag || hasWord(p.codeFlags, name)
	p.isCheckOnly = p.isCheckOnly || hasWord(p.checkFlags, name)
	if !hasWord(p.codeOptions+" "+p.scriptOptions+" "+p.valueOptions, name) {
		return false
	}
	if !hasValue {
		value = p.popArgument()
	}
	switch {
	case hasWord(p.codeOptions, name):
		p.code = append(p.code, value)
		p.hasCodeFlag = false
	case hasWord(p.scriptOptions, name):
		p.scripts = append(p.scripts, value)
	}
	return true
}

// parseShortOptions parses word as an option cluster such as -lne.
// The first option that expects a value consumes the remainder of word.
func (p *argumentParser) parseShortOptions(word string) {
	for i := 1; i < len(word) && (unicode.IsLetter(rune(word[i])) || unicode.IsDigit(rune(word[i]))); i++ {
		name, rest := word[:1]+word[i:i+1], word[i+1:]
		if name == "-p" && rest == "e" { // Bun's -p has a value, but -pe means -p -e.
			continue
		}
		// A shell always reads the value from the next argument, as in "-oc pipefail CODE".
		expectsValue := p.parseOption(name, rest, rest != "" && !p.isPOSIXShell)
		if expectsValue && !p.isPOSIXShell {
			return
		}
	}
	p.flags = append(p.flags, word)
}

// parseOperand records the non-option argument word, and reports whether options may follow it. mayBeValue is true if word
// follows an unknown long option. In that case word may be the option's value, so parsing continues.
func (p *argumentParser) parseOperand(word string, mayBeValue bool) bool {
	isScript := hasWord(p.extensions+" "+TypeScriptExtensions, strings.ToLower(path.Ext(word)))
	switch {
	case p.hasCodeFlag, p.operandIsCode && p.code == nil:
		p.code = append(p.code, word)
	case p.code == nil && mayBeValue && !isScript && !p.isCheckOnly && len(p.args) > 0:
		p.flags = append(p.flags, word)
		return true
	case p.code == nil && p.isCheckOnly:
		p.scripts = append(p.scripts, "")
	case p.code == nil:
		p.scripts = append(p.scripts, word)
	}
	return p.permutes || mayBeValue && !p.isPOSIXShell
}

// parsePowerShell classifies args, the arguments of the PowerShell executable name. It treats every argument before the script as
// possible code, because parameters may be abbreviated and -Command consumes all later arguments.
// If name is "powershell", an operand is also a command.
func parsePowerShell(name string, args []string) invocation {
	var v invocation
	isCommand := name == "powershell"
	for i, word := range args {
		parameter := strings.ToLower(strings.TrimLeft(word, "-/"))
		isParameter := parameter != "" && len(parameter) < len(word)
		abbreviates := func(fullName string) bool { return isParameter && strings.HasPrefix(fullName, parameter) }
		next := args[i+1 : min(i+2, len(args))]
		switch {
		case abbreviates("command"):
			v.code = append(v.code, args[i+1:]...)
			return v
		case isParameter && (parameter == "cwa" || parameter == "commandwithargs"):
			v.code = append(v.code, next...)
			return v
		case abbreviates("file") && v.code == nil:
			v.scripts = next
			return v
		case !isCommand && strings.HasSuffix(parameter, ".ps1"), word == "-":
			v.scripts = []string{word}
			return v
		case isParameter, i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.HasPrefix(strings.ToLower(args[i-1]), "-no"):
			v.flags = append(v.flags, word)
		default:
			v.code = append(v.code, word)
		}
	}
	return v
}
