package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
)

type sampleRequest struct {
	First  bool     `json:"first,omitempty" remote:"only"`
	Name   string   `json:"name" description:"The \"name\"."`
	Middle string   `json:"middle,omitempty" remote:"only"`
	Count  int      `json:"count,omitempty"`
	Items  []string `json:"items,omitempty"`
}

func formatRequest(_ context.Context, _ *engine.View, request sampleRequest, _ ops.Call) (ops.Result, error) {
	return ops.Result{Text: fmt.Sprintf("%+v", request)}, nil
}

func TestSchemaKeepsFieldOrderAndOmitsRemoteParams(t *testing.T) {
	const expected = `{"type":"object","properties":{"name":{"type":"string","description":"The \"name\"."},"count":{"type":"integer"},` +
		`"items":{"type":"array","items":{"type":"string"}}},"required":["name"]}`
	if schema := listParams(reflect.TypeFor[sampleRequest](), false).encodeSchema(); string(schema) != expected {
		t.Errorf("the schema is %s, expected %s", schema, expected)
	}
}

func TestHandlerDecodesArguments(t *testing.T) {
	const allArguments = `{"first": true, "name": "a", "middle": "m", "count": 3, "items": ["x", "y"]}`
	for _, c := range []struct {
		isRemote                  bool
		arguments, expected, note string
	}{
		{true, allArguments, "{First:true Name:a Middle:m Count:3 Items:[x y]}", ""},
		{false, allArguments, "{First:false Name:a Middle: Count:3 Items:[x y]}", "middle"},
		{false, `{"name": 1, "count": "-2", "items": null}`, "{First:false Name:1 Middle: Count:-2 Items:[]}", ""},
		{false, `{"count": 1}`, "name is missing; the tool takes name, count (optional), items (optional)", ""},
		{false, `{"name": "a", "count": 2147483648}`, "count must be from -2147483648 to 2147483647, not 2147483648", ""},
	} {
		tool := &builtInTool{handler: newHandler(formatRequest)}
		tool.initializeSchema(c.isRemote)
		result, err := tool.handleCall(t.Context(), nil, json.RawMessage(c.arguments), ops.Call{})
		if err != nil {
			result.Text = err.Error()
		}
		if result.Text != c.expected || !strings.Contains(result.Note, c.note) || (result.Note == "") != (c.note == "") {
			t.Errorf("%s: the result is %q with the note %q, expected %q and %q", c.arguments, result.Text, result.Note, c.expected, c.note)
		}
	}
}
