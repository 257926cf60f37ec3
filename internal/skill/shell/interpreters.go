package shell

import (
	"path"
	"slices"
	"strings"
)

// interpreter describes how a program receives code. Each string is a space-separated list.
type interpreter struct {
	// names lists the executables, without versions. The first executable runs the scripts whose extension is in extensions.
	names, extensions string

	// codeOptions take code as their value, and scriptOptions take the name of a script or module.
	// valueOptions are all other options that take a value.
	codeOptions, scriptOptions, valueOptions string
	// codeFlags cause the first operand to be executed as code. checkFlags cause it to be parsed as a script but not executed.
	codeFlags, checkFlags string
	// subcommands precede the first operand.
	subcommands string

	operandIsCode bool // operandIsCode is set if the first operand is code unless an option provides the program.
	permutes      bool // permutes is set if options may follow operands.
	isPOSIXShell  bool // isPOSIXShell is set if parseScript can parse the code.
	runsBareWords bool // runsBareWords is set if a word without special characters in the code is a command.
	// parseArgs, if non-nil, parses the arguments instead of the getopt-style argumentParser.
	parseArgs func(name string, args []string) invocation
}

// interpreters lists the known interpreters, for the taint analysis of tools.yaml commands and injected commands.
// Package script uses [MapExtensions] to select an interpreter from this table by file extension.
var interpreters = []interpreter{
	{
		names: "bash sh dash ash ksh mksh", extensions: ".sh .bash",
		codeFlags: "-c", checkFlags: "-n", valueOptions: "-o -O +o +O --rcfile --init-file", isPOSIXShell: true,
	},
	{names: "zsh", extensions: ".zsh", codeFlags: "-c", checkFlags: "-n", valueOptions: "-o +o", isPOSIXShell: true},
	{names: "fish", codeOptions: "-c -C --command --init-command", checkFlags: "-n", valueOptions: "-d -o -f", runsBareWords: true},
	{names: "csh tcsh", codeFlags: "-c", checkFlags: "-n", runsBareWords: true},
	{names: "python pythonw pypy ipython py", extensions: ".py", codeOptions: "-c", scriptOptions: "-m", valueOptions: "-W -X"},
	{
		names: "node nodejs tsx ts-node", extensions: ".js .mjs .cjs",
		codeOptions: "-e --eval --import --loader --experimental-loader", codeFlags: "-p --print",
		checkFlags: "-c --check --test", valueOptions: "-r -C --require",
	},
	{names: "bun", codeOptions: "-e -p --eval --print", codeFlags: "exec", valueOptions: "-r -c -d --preload", subcommands: "run"},
	{names: "deno", codeOptions: "--eval", codeFlags: "eval", valueOptions: "-c -L --config", subcommands: "run repl serve"},
	{names: "ruby jruby", extensions: ".rb", codeOptions: "-e", checkFlags: "-c", valueOptions: "-I -r -C -E"},
	{names: "perl", extensions: ".pl", codeOptions: "-e -E -M -m -F", valueOptions: "-I"},
	{
		names: "php", extensions: ".php", codeOptions: "-r -B -R -E --run --process-begin --process-code --process-end",
		scriptOptions: "-f -F --file --process-file", checkFlags: "-l --syntax-check", valueOptions: "-c -d -z -t -S",
	},
	{names: "lua luajit", extensions: ".lua", codeOptions: "-e", valueOptions: "-l -j"},
	{names: "Rscript R", extensions: ".r", codeOptions: "-e", scriptOptions: "-f --file", valueOptions: "-d -g"},
	{names: "julia", codeOptions: "-e -E --eval --print", valueOptions: "-L -J -t -p -C"},
	{names: "osascript", codeOptions: "-e", valueOptions: "-l -s"},
	{names: "elixir groovy scala swift", codeOptions: "-e --eval", valueOptions: "-r"},
	{names: "expect guile", codeOptions: "-c", scriptOptions: "-f -s", runsBareWords: true},
	{
		names: "awk gawk mawk nawk", codeOptions: "-e --source", scriptOptions: "-f -E --file --exec",
		valueOptions: "-v -F -W -i -l --assign --field-separator", operandIsCode: true,
	},
	{names: "sed gsed", codeOptions: "-e --expression", scriptOptions: "-f --file", operandIsCode: true, permutes: true},
	{names: "pwsh pwsh-preview powershell", extensions: ".ps1", parseArgs: parsePowerShell, runsBareWords: true},
	{names: "cmd", parseArgs: func(_ string, args []string) invocation { return invocation{code: args} }, runsBareWords: true},
}

// TypeScriptExtensions is the space-separated list of TypeScript file extensions.
// No entry of interpreters lists them, because several interpreters run TypeScript.
const TypeScriptExtensions = ".ts .mts .cts"

// MapExtensions returns the name of the interpreter for each file extension.
func MapExtensions() map[string]string {
	byExtension := map[string]string{}
	for _, interp := range interpreters {
		for extension := range strings.FieldsSeq(interp.extensions) {
			byExtension[extension] = strings.Fields(interp.names)[0]
		}
	}
	return byExtension
}

// findInterpreter returns the entry of interpreters that matches executable, or nil.
func findInterpreter(executable string) *interpreter {
	name := normalizeExecutable(executable)
	for i := range interpreters {
		if hasWord(strings.ToLower(interpreters[i].names), name) {
			return &interpreters[i]
		}
	}
	return nil
}

// normalizeExecutable returns the lowercase base name of executable, without its version and ".exe".
func normalizeExecutable(executable string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(executable, `\`, "/")))
	return strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.")
}

// hasWord reports whether the space-separated list contains word.
func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
