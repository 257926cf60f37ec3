package shell

import (
	"io"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// simpleCommand is one program with its arguments.
type simpleCommand struct {
	argv []string // argv is never empty.
	// knownCount is the number of leading elements of argv that do not depend on run-time values.
	knownCount int
	// shellCode and otherCode are the inline code that the command executes, in a POSIX shell or in another language.
	shellCode, otherCode string
	// scripts contains the files or modules that an interpreter runs. readsStdin is true if the interpreter executes its standard input.
	scripts    []string
	readsStdin bool
	// isOpaque is set if the command represents shell code that static analysis cannot determine.
	isOpaque bool
}

// unknownMarker replaces the part of an argument that is known only at run time.
const unknownMarker = "\x01"

// environment is an [expand.Environ] in which each variable without an entry expands to unknownMarker.
type environment map[string]string

// Each implements [expand.Environ]. It lists no variables.
func (env environment) Each(func(string, expand.Variable) bool) {}

// Get implements [expand.Environ]. IFS is unset, so that the default field separators apply.
func (env environment) Get(name string) expand.Variable {
	if name == "IFS" {
		return expand.Variable{}
	}
	value, isKnown := env[name]
	if !isKnown {
		value = unknownMarker
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// findSimpleCommands returns every simple command in file, including those in substitutions, wrappers, eval and sh -c.
// depth is the number of commands that enclose file.
func findSimpleCommands(file *syntax.File, env environment, depth int) (commands []simpleCommand) {
	config := &expand.Config{
		Env: env,
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, unknownMarker)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknownMarker, nil },
	}
	for node := range syntax.Preorder(file) {
		var argv []string
		switch n := node.(type) {
		case *syntax.DeclClause:
			argv = []string{n.Variant.Value, unknownMarker}
		case *syntax.CallExpr:
			argv = expandWords(config, n.Args)
		}
		commands = append(commands, flattenCommand(argv, env, depth)...)
	}
	return commands
}

// expandWords returns the arguments that words expand to. If expansion fails or exceeds maxArguments, argv ends with unknownMarker.
func expandWords(config *expand.Config, words []*syntax.Word) (argv []string) {
	const maxArguments = 10_000 // A brace range such as {1..99999999} can expand to any number of arguments.
	for arg, err := range expand.FieldsSeq(config, words...) {
		if err != nil || len(argv) == maxArguments {
			return append(argv, unknownMarker)
		}
		argv = append(argv, arg)
	}
	return argv
}

// flattenCommand returns the commands that argv runs indirectly, followed by the command argv itself.
func flattenCommand(argv []string, env environment, depth int) []simpleCommand {
	const maxDepth = 8
	if len(argv) == 0 {
		return nil
	}
	opaque := []simpleCommand{{argv: []string{unknownMarker}, isOpaque: true}}
	if depth > maxDepth {
		return opaque
	}
	command := simpleCommand{argv: argv, knownCount: countKnownArguments(argv)}
	var nested []simpleCommand
	program := path.Base(argv[0])
	switch interp := findInterpreter(argv[0]); {
	case slices.Contains(wrappers, program):
		nested = flattenCommand(unwrapCommand(program, argv[1:]), env, depth+1)
	case program == "find":
		for i, arg := range argv {
			if arg == "-exec" || arg == "-execdir" {
				rest := argv[i+1:]
				end := slices.IndexFunc(append(slices.Clip(rest), ";"), func(word string) bool { return word == ";" || word == "+" })
				nested = append(nested, flattenCommand(rest[:end], env, depth+1)...)
			}
		}
	case program == "eval":
		command.shellCode = strings.Join(argv[1:], " ")
	case slices.Contains(launchers, program):
		if index := slices.IndexFunc(argv, func(arg string) bool { return findInterpreter(arg) != nil }); index > 0 {
			nested = flattenCommand(argv[index:], env, depth+1)
		}
	case interp != nil:
		command.parseCode(interp)
		if interp.isPOSIXShell && command.readsStdin {
			nested = opaque
		}
	}
	if command.shellCode != "" {
		nested = opaque
		if file, err := parseScript(command.shellCode); err == nil && !strings.Contains(command.shellCode, unknownMarker) {
			nested = findSimpleCommands(file, env, depth+1)
		}
	}
	return append(slices.Clip(nested), command)
}

// countKnownArguments returns the number of leading elements of argv without unknownMarker, or 0 if argv[0] is a glob pattern.
func countKnownArguments(argv []string) int {
	if argv[0] != "[" && strings.ContainsAny(argv[0], "*?[") {
		return 0
	}
	return slices.IndexFunc(append(slices.Clip(argv), unknownMarker), func(arg string) bool { return strings.Contains(arg, unknownMarker) })
}

var (
	// wrappers are programs that only run another command.
	wrappers = strings.Fields("timeout time nice nohup stdbuf command builtin noglob xargs env exec sudo setsid busybox")
	// launchers are programs that run an interpreter that is named in their arguments.
	launchers = strings.Fields("uv uvx pipx poetry pipenv pdm conda npx npm pnpm yarn bunx bundle")
	// wrapperValueOptions lists the options of each wrapper that consume the next argument.
	wrapperValueOptions = map[string]string{
		"timeout": "-s --signal -k --kill-after",
		"time":    "-f -o",
		"nice":    "-n",
		"stdbuf":  "-i -o -e",
		"env":     "-u --unset -C --chdir",
		"exec":    "-a",
		"sudo":    "-u -g",
		"xargs":   "-I -n -L -P -d -E -a -s --max-args --max-procs --delimiter --arg-file",
	}
)

// unwrapCommand returns the command that wrapper runs when it is called with args, or nil if it runs none.
func unwrapCommand(wrapper string, args []string) []string {
	for ; len(args) > 0 && (strings.HasPrefix(args[0], "-") || wrapper == "env" && strings.Contains(args[0], "=")); args = args[1:] {
		if wrapper == "command" && strings.EqualFold(args[0], "-v") { // "command -v" only prints the path of a program.
			return nil
		}
		if len(args) > 1 && hasWord(wrapperValueOptions[wrapper], args[0]) {
			args = args[1:]
		}
	}
	switch {
	case len(args) > 0 && wrapper == "timeout":
		return args[1:]
	case len(args) > 0 && wrapper == "xargs":
		return append(slices.Clip(args), unknownMarker)
	}
	return args
}

// parseCode stores in c the inline code and the scripts that c executes. interp is the interpreter for c.argv[0].
func (c *simpleCommand) parseCode(interp *interpreter) {
	parsed := interp.parseInvocation(c.argv)
	c.scripts = parsed.scripts
	c.readsStdin = parsed.readsStdin()
	if interp.isPOSIXShell {
		c.shellCode = strings.Join(parsed.code, "\n")
		parsed.code = nil
		c.readsStdin = c.readsStdin && !slices.Contains(parsed.flags, "--version") || slices.Contains(parsed.flags, "-s")
	}
	c.otherCode = strings.Join(slices.Concat(parsed.code, parsed.flags), "\n")
	if interp.runsBareWords {
		c.otherCode = strings.ReplaceAll(c.otherCode, plainTaintMarker, TaintMarker)
	}
}
