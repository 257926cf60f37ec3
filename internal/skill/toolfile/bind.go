package toolfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// Argument is one element of a command's argv.
type Argument struct {
	Text string
	// IsLiteral is true if Text contains no input value. Only a literal argument may refer to a file of the skill.
	IsLiteral bool
}

// Call is a tool's command with its placeholders replaced by input values.
type Call struct {
	Argv  []Argument
	Stdin []byte
	// Note is a message that lists the ignored input keys, or is empty.
	Note string
}

// BindInput validates the JSON object in input and returns the command to run.
// resolvePath converts each value with "format: path" to an absolute path.
func (t *Tool) BindInput(input []byte, resolvePath func(string) (string, error)) (Call, error) {
	arguments, err := t.decodeInput(input, resolvePath)
	if err != nil {
		return Call{}, err
	}
	call := Call{Note: arguments.FormatNote()}
	for _, group := range t.command {
		followsDoubleDash := slices.Contains(call.Argv, Argument{Text: "--", IsLiteral: true})
		argv, err := expandGroup(group, arguments.Values, followsDoubleDash)
		if err != nil {
			return Call{}, err
		}
		call.Argv = append(call.Argv, argv...)
	}
	if t.stdin != nil {
		call.Stdin = []byte(expandPlaceholders(*t.stdin, arguments.Values))
	} else {
		call.Stdin = []byte(formatValue(arguments.Values))
	}
	return call, nil
}

var getOptionPrefixPattern = text.NewLazyRegexp(`^-[-A-Za-z]`)

// expandGroup returns the arguments for the templates in group, or nil if the group is omitted.
// It rejects an input that the script would parse as an option. followsDoubleDash is true if "--" precedes the group.
func expandGroup(group []string, values map[string]any, followsDoubleDash bool) (argv []Argument, err error) {
	for index, template := range group {
		names := listInputNames(template)
		if names == nil {
			argv = append(argv, Argument{Text: template, IsLiteral: true})
			continue
		}
		args, includesGroup := expandTemplate(template, names, values, len(group) > 1)
		if !includesGroup {
			return nil, nil
		}
		for i, arg := range args {
			isOptionValue := i == 0 && index > 0 && strings.HasPrefix(group[index-1], "-")
			if template[0] == '{' && !isOptionValue && !followsDoubleDash && getOptionPrefixPattern().MatchString(arg) {
				return nil, fmt.Errorf("%s cannot be %s, because the script would parse it as an option", names[0], text.Quote(arg))
			}
			argv = append(argv, Argument{Text: arg})
		}
	}
	return argv, nil
}

// expandTemplate returns the arguments that template expands to. names lists its inputs, and includesGroup is false if values
// lacks any of them. If template is exactly one placeholder, an array expands to one argument per element, and an empty array
// omits the group. If hasSiblings is also true (the group contains other templates), a boolean only includes or omits the group.
func expandTemplate(template string, names []string, values map[string]any, hasSiblings bool) (args []string, includesGroup bool) {
	if slices.ContainsFunc(names, func(name string) bool { return values[name] == nil }) {
		return nil, false
	}
	if template == "{"+names[0]+"}" {
		switch value := values[names[0]].(type) {
		case bool:
			if hasSiblings {
				return nil, value
			}
		case []any:
			for _, element := range value {
				args = append(args, formatValue(element))
			}
			return args, len(args) > 0
		}
	}
	return []string{expandPlaceholders(template, values)}, true
}

// expandPlaceholders replaces each input placeholder in template with its entry in values.
// Expansion is single-pass, so a placeholder inside a value is not expanded.
func expandPlaceholders(template string, values map[string]any) string {
	return placeholder.ReplaceAllStringFunc(template, func(match string) string {
		if names := listInputNames(match); names != nil {
			return formatValue(values[names[0]])
		}
		return match
	})
}

// formatValue returns value unchanged if it is a string, "" if it is nil, and its JSON encoding otherwise.
func formatValue(value any) string {
	if s, isString := value.(string); isString || value == nil {
		return s
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Encoding cannot fail, because value was decoded from JSON.
	return strings.TrimSuffix(out.String(), "\n")
}
