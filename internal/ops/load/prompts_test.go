package load

import (
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
)

func startPromptFixture(t *testing.T) *enginetest.Fixture {
	return enginetest.Start(t, enginetest.Files{
		"skills/named/SKILL.md": enginetest.FormatSkill("named", "<$action|$target|$ARGUMENTS[2]>",
			"arguments: [action, target]", `argument-hint: "[add|remove] <file name>"`),
		"skills/plain/SKILL.md":  enginetest.FormatSkill("plain", "<$0|$1>", `argument-hint: "[on|off] [path]"`),
		"skills/hidden/SKILL.md": enginetest.FormatSkill("hidden", "Body", "user-invocable: false", `argument-hint: "[on|off]"`),
		"project/src/main.go":    "",
	})
}

func TestPromptFieldsFollowArgumentsAndHint(t *testing.T) {
	for _, c := range []struct {
		arguments []string
		hint      string
		expected  []Field
	}{
		{nil, "[a] [b]", []Field{{"arguments", "[a] [b]"}}},
		{[]string{"x", "y"}, "[a b] <c>", []Field{{"x", "[a b]"}, {"y", "<c>"}}},
		{[]string{"x", "y"}, "[a]", []Field{{"x", ""}, {"y", ""}}},
	} {
		entry := &catalog.Entry{Arguments: c.arguments, ArgumentHint: c.hint}
		if fields := listFields(entry, NamedFields); !slices.Equal(fields, c.expected) {
			t.Errorf("the fields are %q, expected %q", fields, c.expected)
		}
		fields := listFields(entry, PositionalWords)
		if len(fields) != maxWords || !slices.Equal(fields[:len(c.expected)], c.expected) || fields[2].Name != "3" {
			t.Errorf("the positional fields are %q, expected %q and then numbers", fields, c.expected)
		}
	}
}

func TestRenderPromptConvertsFieldsToArguments(t *testing.T) {
	type values = map[string]string
	f := startPromptFixture(t)
	for _, c := range []struct {
		request  PromptRequest
		expected string
	}{
		{PromptRequest{"named", values{"action": "add", "target": "a b"}, NamedFields}, "<add|a b|"},
		{PromptRequest{"named", values{"target": "b"}, NamedFields}, "<|b|"},
		{PromptRequest{"named", values{"arguments": `add "a b"`}, NamedFields}, "<add|a b|"},
		{PromptRequest{"named", values{"action": "add", "target": "a", "arguments": "b"}, NamedFields}, "<add|a|b>"},
		{PromptRequest{"named", values{"z": "", "y": ""}, NamedFields}, `error: the prompt named has no argument "y"; it takes action, target`},
		{PromptRequest{"plain", values{"arguments": "a b"}, NamedFields}, "<a|b>"},
		{PromptRequest{"plain", values{"arguments": "a b", "2": "c"}, PositionalWords}, "<a b|c>"},
		{PromptRequest{"plain", values{"2": "c"}, NamedFields}, `error: the prompt plain has no argument "2"`},
		{PromptRequest{"plain", values{"48": "last"}, PositionalWords}, "only the first 48 words"},
		{PromptRequest{"hidden", nil, NamedFields}, "error: the skill hidden has no prompt"},
	} {
		rendered, err := newLoader().RenderPrompt(t.Context(), f.GetView(), c.request, ops.Call{})
		f.CheckOutput(rendered.Text, err, c.expected)
	}
}

func TestCompleteArgumentReturnsChoicesOrPaths(t *testing.T) {
	view := startPromptFixture(t).GetView()
	for _, c := range []struct{ name, field, input, expected string }{
		{"named", "action", "", "add,remove"},
		{"named", "action", "R", "remove"},
		{"named", "target", "s", "src/"},
		{"named", "target", "../", ""},
		{"plain", "arguments", "o", "on,off"},
		{"plain", "arguments", "on src/m", "on src/main.go"},
		{"plain", "arguments", "on a ", ""},
		{"hidden", "arguments", "", ""},
	} {
		if actual := strings.Join(CompleteArgument(view, c.name, c.field, c.input), ","); actual != c.expected {
			t.Errorf("%+v: the completions are %q", c, actual)
		}
	}
}
