package render

import (
	"fmt"
	"strings"

	"skillmcp/internal/text"
)

// Command is a shell command that a skill injects.
// It receives arguments through variables, because a shell does not parse their values as code.
type Command struct {
	Script    string
	Variables []Variable
}

// Variable is a shell variable that the script of a [Command] references.
type Variable struct{ Name, Value string }

// String returns the variable assignments and the script as one shell command line.
func (c Command) String() string {
	var s strings.Builder
	for _, v := range c.Variables {
		fmt.Fprintf(&s, "%s=%s; ", v.Name, text.QuoteShellArg(v.Value))
	}
	return s.String() + c.Script
}

// markSingleQuotedTokens records in r.isSingleQuoted the offset of each single-quoted "$" and "{" in the injected commands.
func (r *renderer) markSingleQuotedTokens() {
	r.isSingleQuoted = map[int]bool{}
	for _, region := range r.regions {
		if region.kind != injectedCommand {
			continue
		}
		var openQuote byte
		for offset := region.start; offset < region.end; offset++ {
			switch c := r.body[offset]; {
			case c == '\\' && openQuote != '\'':
				offset++
			case openQuote == 0 && (c == '\'' || c == '"'):
				openQuote = c
			case c == openQuote:
				openQuote = 0
			case openQuote == '\'' && (c == '$' || c == '{'):
				r.isSingleQuoted[offset] = true
			}
		}
	}
}

// buildCommand returns the command in source, with its placeholders replaced by references to shell variables.
func (r *renderer) buildCommand(source region) Command {
	var command Command
	var script strings.Builder
	isDeclared := map[string]bool{}
	r.expandRange(&script, source.start, source.end, func(t token, value string) string {
		if override, ok := r.CommandVariables[t.name]; ok {
			value = override
		}
		// Only a server variable is safe to inline. An inlined argument could become the name of a command.
		if t.kind == variable && text.QuoteShellArg(value) == value {
			return value
		}
		name := t.name
		if t.kind == allArguments {
			name = "ARGUMENTS"
		} else if t.kind != variable {
			name = fmt.Sprintf("ARGUMENT_%d", t.position)
		}
		if !isDeclared[name] {
			isDeclared[name] = true
			command.Variables = append(command.Variables, Variable{name, value})
		}
		if r.isSingleQuoted[t.start] {
			return `'"${` + name + `}"'`
		}
		return "${" + name + "}"
	})
	command.Script = strings.TrimSpace(script.String())
	return command
}
