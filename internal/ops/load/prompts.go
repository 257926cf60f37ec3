package load

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/text"
)

// ArgumentStyle specifies the convention that a client uses to pass user input to a prompt.
type ArgumentStyle int

const (
	// NamedFields is the style of clients that display a form or pass arguments by name.
	NamedFields ArgumentStyle = iota
	// PositionalWords is the style of clients that assign one word to each field and discard the excess words.
	// In this style, prompts declare additional numbered fields.
	PositionalWords
)

const (
	// allArgumentsField is the name of the prompt field that receives all arguments as one string.
	allArgumentsField = "arguments"
	// maxWords is the number of fields of a prompt in the PositionalWords style.
	maxWords = 48
)

// Prompt describes the MCP prompt of a user-invocable skill.
type Prompt struct {
	Name, Title, Description string
	Fields                   []Field
}

// Field describes a prompt argument. All fields are optional, as in Claude Code.
type Field struct{ Name, Description string }

// ListPrompts returns the prompts of the user-invocable skills in view, with the fields that style requires.
func ListPrompts(view *engine.View, style ArgumentStyle) ops.List[Prompt] {
	return ops.NewList(view.ApplyListLimit(view.UserSkills), func(entry *catalog.Entry) Prompt { return DescribePrompt(entry, style) })
}

// DescribePrompt returns the prompt definition for entry, with the fields that style requires.
func DescribePrompt(entry *catalog.Entry, style ArgumentStyle) Prompt {
	return Prompt{entry.Name, skillindex.FormatTitle(entry), skillindex.FormatSummary(entry), listFields(entry, style)}
}

func listFields(entry *catalog.Entry, style ArgumentStyle) (fields []Field) {
	hints := splitArgumentHint(entry.ArgumentHint)
	for i, name := range entry.Arguments {
		fields = append(fields, Field{Name: name})
		if len(hints) == len(entry.Arguments) {
			fields[i].Description = text.Truncate(hints[i], 200)
		}
	}
	if fields == nil {
		fields = []Field{{allArgumentsField, text.Truncate(entry.ArgumentHint, 500)}}
	}
	if style == PositionalWords {
		fields = slices.Grow(fields, maxWords)
		for len(fields) < maxWords { // declared argument names never start with a digit, so numbered names are unique
			fields = append(fields, Field{Name: strconv.Itoa(len(fields) + 1)})
		}
	}
	return fields
}

// PromptRequest contains the parameters of a prompts/get request.
type PromptRequest struct {
	Name   string
	Values map[string]string // keyed by field name
	Style  ArgumentStyle
}

// RenderPrompt renders the skill request.Name for the user, with request.Values as its arguments. view may be partial.
func (l *Loader) RenderPrompt(ctx context.Context, view *engine.View, request PromptRequest, call ops.Call) (Rendered, error) {
	view, entry, err := view.FindSkill(request.Name, engine.User)
	if err != nil {
		view.RecordEvent(audit.Event{Action: audit.Load, Skill: request.Name}, err)
		return Rendered{}, err
	}
	args, err := parseFieldValues(entry, request)
	if err != nil {
		return Rendered{}, err
	}
	rendered, err := l.RenderSkill(ctx, view, Params{Name: entry.Name, Args: args, Invoker: engine.User, approvedKey: call.ApprovedKey})
	if err == nil && request.Style == PositionalWords && request.Values[strconv.Itoa(maxWords)] != "" {
		rendered.Text += fmt.Sprintf("\n\n[The client passes only the first %d words of the arguments, so words may be missing. "+
			"Tell the user, who can put long text in double quotes.]", maxWords)
	}
	return rendered, err
}

// parseFieldValues converts request.Values to the arguments of entry.
// If entry declares named arguments, the field "arguments" is also accepted, and its words are assigned positionally.
func parseFieldValues(entry *catalog.Entry, request PromptRequest) (render.Args, error) {
	var words []string
	unknownValues := maps.Clone(request.Values)
	delete(unknownValues, allArgumentsField)
	for _, field := range listFields(entry, request.Style) {
		words = append(words, request.Values[field.Name])
		delete(unknownValues, field.Name)
	}
	if len(unknownValues) > 0 {
		var names []string
		for _, field := range listFields(entry, NamedFields) {
			names = append(names, field.Name)
		}
		unknownName := slices.Min(slices.Collect(maps.Keys(unknownValues)))
		return render.Args{}, fmt.Errorf("the prompt %s has no argument %s; it takes %s", entry.Name, text.Quote(unknownName), strings.Join(names, ", "))
	}
	allArguments, hasAllArguments := request.Values[allArgumentsField]
	namedCount := len(entry.Arguments)
	switch {
	case !hasAllArguments || slices.Contains(entry.Arguments, allArgumentsField):
	case len(request.Values) == 1 && (request.Style == NamedFields || namedCount > 0):
		return render.ParseArgs(allArguments), nil
	case namedCount > 0:
		words = slices.Concat(words[:namedCount], render.ParseArgs(allArguments).Words)
	}
	return render.JoinArgs(words), nil
}
