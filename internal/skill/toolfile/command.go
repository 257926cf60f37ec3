package toolfile

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/skill/render"
	"skillmcp/internal/skill/shell"
)

// placeholder matches {name}. It also matches ${name}, which is a variable, so that callers can skip it.
var placeholder = regexp.MustCompile(`\$?\{([A-Za-z_][A-Za-z0-9_.-]*)\}`)

var shellOperators = []string{"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}

// ListProgramArgs returns the leading arguments of t.command, which include the script path, if any.
func (t *Tool) ListProgramArgs() []string {
	argv := slices.Concat(t.command...)
	if len(argv) > 1 && !strings.ContainsAny(argv[0], "./") { // argv[0] may be an interpreter.
		return argv[:2]
	}
	return argv[:min(len(argv), 1)]
}

// FormatCommandLine returns the declared command and standard input as one line, for display only.
func (t *Tool) FormatCommandLine() string {
	argv := slices.Concat(t.command...)
	if t.stdin != nil {
		argv = append(argv, "<<<", *t.stdin)
	}
	return strings.Join(argv, " ")
}

// setCommand sets t.command from node, which is a command line or a list. A nested list is one group of arguments.
func (t *Tool) setCommand(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		for _, arg := range render.ParseArgs(node.Value).Words {
			if slices.Contains(shellOperators, arg) {
				return newFixableError("move the shell code to a script", "the command is not passed to a shell, so it cannot contain %s", arg)
			}
			t.command = append(t.command, []string{arg})
		}
		return nil
	}
	for _, item := range node.Content {
		args := []*yaml.Node{item}
		if item.Kind == yaml.SequenceNode {
			args = item.Content
		}
		group := make([]string, len(args))
		for i, arg := range args {
			if node.Kind != yaml.SequenceNode || readString(arg, &group[i]) != nil {
				return newFixableError("write a list such as [scripts/count.py, --json]", "the value is not a list of strings")
			}
		}
		if len(group) > 0 {
			t.command = append(t.command, group)
		}
	}
	return nil
}

// listInputNames returns the names of the input placeholders in template. ${name} and {baseDir} are variables, not inputs.
func listInputNames(template string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(template, -1) {
		if match[0][0] != '$' && match[1] != "baseDir" {
			names = append(names, match[1])
		}
	}
	return names
}

func containsInput(template string) bool { return listInputNames(template) != nil }

// checkPlaceholders returns an error if an input would be executed as code, or if the schema does not declare an input.
func (t *Tool) checkPlaceholders() error {
	if slices.ContainsFunc(t.command[0], containsInput) {
		return newFixableError("start the command with a script or a program", "the first argument of the command cannot be an input")
	}
	templates := slices.Concat(t.command...)
	tainted := slices.Clone(templates)
	for i, template := range templates {
		if containsInput(template) {
			tainted[i] += shell.TaintMarker
		}
	}
	if shell.ExecutesTaintedInput(tainted, t.stdin != nil && containsInput(*t.stdin)) {
		return newFixableError("pass the input as a separate argument after the code, or move the code to a script",
			"the command %s would execute an input as code", templates[0])
	}
	if t.stdin != nil {
		templates = append(templates, *t.stdin)
	}
	for _, template := range templates {
		for _, name := range listInputNames(template) {
			if !slices.Contains(t.structure.ListPropertyNames(), name) {
				return newFixableError("add the property, or correct the name", "{%s} is not among the properties of the input-schema", name)
			}
		}
	}
	return nil
}
