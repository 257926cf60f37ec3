package toolargs

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"skillmcp/internal/toolschema"
)

var sampleSchema = toolschema.Parse([]byte(`{"type": "object", "properties": {
	"path": {"type": "string"}, "content": {"type": "string"}, "limit": {"type": "integer"}, "ratio": {"type": "number"},
	"verbose": {"type": "boolean"}, "args": {"type": "array", "items": {"type": "string"}}, "anything": {},
	"level": {"enum": [1, 2]}, "code": {"type": ["integer", "string"]}, "cursor": {"type": ["integer", "null"]},
	"width": {"anyOf": [{"type": "integer"}, {"const": "auto"}]}, "commit_id": {"allOf": [{"type": "string"}]},
	"point": {"type": "array", "prefixItems": [{"type": "integer"}, {"type": "string"}]},
	"counts": {"type": "object", "additionalProperties": {"type": "integer"}},
	"tree": {"$ref": "#/$defs/node"}
}, "$defs": {"node": {"type": "object", "properties": {
	"size": {"type": "integer"}, "children": {"type": "array", "items": {"$ref": "#/$defs/node"}}
}}}}`))

func marshalJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func TestDecodeConvertsValues(t *testing.T) {
	for input, expected := range map[string]string{
		``: `{}`, `null`: `{}`, `[]`: `{}`, `"{\"limit\": \"3\"}"`: `{"limit":3}`,

		`{"limit": "3", "verbose": "true", "ratio": " 1.50 "}`:        `{"limit":3,"ratio":1.50,"verbose":true}`,
		`{"limit": 2.0, "ratio": 1.0, "path": 1.0}`:                   `{"limit":2,"path":"1.0","ratio":1.0}`,
		`{"limit": "12345678901234567891", "path": "007"}`:            `{"limit":12345678901234567891,"path":"007"}`,
		`{"limit": 12345678901234567891.0e1, "path": 2026}`:           `{"limit":123456789012345678910,"path":"2026"}`,
		`{"verbose": "False", "path": true, "level": "2"}`:            `{"level":2,"path":"true","verbose":false}`,
		`{"verbose": 1, "code": "3", "anything": "3"}`:                `{"anything":"3","code":"3","verbose":true}`,
		`{"anything": "{\"a\": [1]}"}`:                                `{"anything":{"a":[1]}}`,
		`{"anything": "[draft]"}`:                                     `{"anything":"[draft]"}`,
		`{"tree": {"side": 1}}`:                                       `{"tree":{"side":1}}`,
		`{"width": "3"}`:                                              `{"width":3}`,
		`{"width": "auto"}`:                                           `{"width":"auto"}`,
		`{"limit": null, "ratio": "", "path": "", "args": "null"}`:    `{"path":""}`,
		`{"cursor": null, "anything": null, "content": "null"}`:       `{"anything":null,"content":"null","cursor":null}`,
		`{"content": {"b": "\u8a9e", "a": [1.0, 1e400]}}`:             `{"content":"{\"b\":\"語\",\"a\":[1.0,1e400]}"}`,
		`{"args": "[\"a\", 2]", "point": ["1", 2]}`:                   `{"args":["a","2"],"point":[1,"2"]}`,
		`{"args": "[a-z]"}`:                                           `{"args":["[a-z]"]}`,
		`{"args": 5, "commit_id": 1234567}`:                           `{"args":["5"],"commit_id":"1234567"}`,
		`{"counts": "{\"a\": \"1\"}", "limit": 1, "limit": "1"}`:      `{"counts":{"a":1},"limit":1}`,
		`{"tree": {"children": [{"children": {"size": "1"}}]}}`:       `{"tree":{"children":[{"children":[{"size":1}]}]}}`,
		`{"tree": {"size": null, "color": "red"}}`:                    `{"tree":{"color":"red"}}`,
		`{"wait_for_previous": true, "toolCallId": "a", "pth": null}`: `{}`,
	} {
		arguments, err := Decode([]byte(input), sampleSchema, nil)
		if err != nil || marshalJSON(arguments.Values) != expected || arguments.FormatNote() != "" {
			t.Errorf("%s gave %s, %q, %v; expected %s", input, marshalJSON(arguments.Values), arguments.FormatNote(), err, expected)
		}
	}
}

func TestDecodeRejectsLossyConversions(t *testing.T) {
	for input, expected := range map[string]string{
		`{"limit": 1.5}`:                 "limit must be of type integer",
		`{"limit": "007"}`:               "limit must be of type integer",
		`{"limit": true}`:                "limit must be of type integer",
		`{"verbose": 2}`:                 "verbose must be of type boolean",
		`{"ratio": 1e999999}`:            "over the limit",
		`{"args": ["a", null]}`:          "args[1] must be of type string",
		`{"args": "['a', 'b']"}`:         "args must be of type array",
		`{"limit": 1, "limit": 2}`:       "occurs twice",
		`{"Path": "a"}`:                  `did you mean "path"`,
		`{"paths": ["a"], "path": "b"}`:  `did you mean "path"`,
		`{"pth": "a"}`:                   `did you mean "path"`,
		`{"file_path": "a"}`:             `did you mean "path"`,
		`{"filename": "a"}`:              `did you mean "path"`,
		`{"commitId": "a"}`:              `did you mean "commit_id"`,
		`{"arguments": "a"}`:             `did you mean "args"`,
		`{"text": "a"}`:                  `did you mean "content"`,
		`{"dryRun": true}`:               "did not run",
		`{"write_mode": "append"}`:       "did not run",
		`{"encoding": "base64"}`:         "did not run",
		`{"tree": {"Size": 1}}`:          `"Size" in tree; did you mean "size"`,
		`{"tree": {"children": [true]}}`: "tree.children[0] must be of type object",
		`[1]`:                            "one JSON object",
		`{} {}`:                          "one JSON object",
		`{"path": `:                      "one JSON object",
		"{\"path\": \"\xff\"}":           "UTF-8",

		`{"anything": ` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`: "levels of nesting",
	} {
		_, err := Decode([]byte(input), sampleSchema, nil)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.80s gave %v, expected %q", input, err, expected)
		}
	}
}

func TestUnknownKeysFollowAdditionalProperties(t *testing.T) {
	const input = `{"path": "a", "request_id": 7, "context": "why", "toolCallId": "x"}`
	arguments, err := Decode([]byte(input), sampleSchema, nil)
	if err != nil || marshalJSON(arguments.Values) != `{"path":"a"}` || !strings.HasSuffix(arguments.FormatNote(), `: "request_id", "context"`) {
		t.Errorf("got %v, %q, %v", arguments.Values, arguments.FormatNote(), err)
	}
	for keyword, expected := range map[string]string{
		`"additionalProperties": false`:                         `{"path":"a"}`,
		`"anyOf": [{"required": ["path"]}]`:                     `{"path":"a"}`,
		`"additionalProperties": true`:                          `{"context":"why","path":"a","request_id":7,"toolCallId":"x"}`,
		`"additionalProperties": {"type": "string"}`:            `{"context":"why","path":"a","request_id":"7"}`,
		`"patternProperties": {"request_": {"type": "string"}}`: `{"path":"a","request_id":"7"}`,
	} {
		schema := toolschema.Parse([]byte(`{"properties": {"path": {}}, ` + keyword + `}`))
		arguments, err := Decode([]byte(input), schema, func(pattern, name string) bool { return strings.HasPrefix(name, pattern) })
		if err != nil || marshalJSON(arguments.Values) != expected {
			t.Errorf("with %s got %v, %v; expected %s", keyword, arguments.Values, err, expected)
		}
	}
}

// generateCase returns a random schema, a value that is valid for it, and an encoding of value that a client might send.
func generateCase(random *rand.Rand, depth int) (schema map[string]any, value, sent any) {
	pickOption := func(options ...string) string { return options[random.IntN(len(options))] }
	kind := pickOption("string", "integer", "number", "boolean")
	if depth == 0 {
		kind = "object"
	} else if depth < maxTextDepth {
		kind = pickOption(kind, "array", "object")
	}
	schema = map[string]any{"type": kind}
	switch kind {
	case "string":
		literal := pickOption("007", "1.0", "9007199254740993", "true", "null", "", `{"a":1}`, `[2]`, "語\n\"")
		if json.Valid([]byte(literal)) && literal != "null" && random.IntN(2) == 0 {
			return schema, literal, json.RawMessage(literal)
		}
		return schema, literal, literal
	case "integer":
		value = json.Number(pickOption("0", "-3", "9007199254740993", "123456789012345678901234567890"))
		sent = value
	case "number":
		value = json.Number(pickOption("1.0", "0.10", "1e3", "-7"))
		sent = value
	case "boolean":
		value = random.IntN(2) == 0
		sent = value
	case "array":
		itemSchema, item, sentItem := generateCase(random, depth+1)
		schema["items"] = itemSchema
		value = []any{item, item}
		sent = []any{sentItem, item}
	case "object":
		childSchema, child, sentChild := generateCase(random, depth+1)
		schema["properties"] = map[string]any{"child": childSchema, "omitted": map[string]any{"type": "integer"}}
		value = map[string]any{"child": child}
		sent = map[string]any{"child": sentChild, "omitted": nil}
	}
	if random.IntN(3) == 0 {
		sent = marshalJSON(sent)
	}
	if random.IntN(4) == 0 {
		schema = map[string]any{pickOption("allOf", "anyOf", "oneOf"): []any{schema}}
	}
	return schema, value, sent
}

func TestAllEncodingsDecodeToSameValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		schema, expected, sent := generateCase(random, 0)
		arguments, err := Decode([]byte(marshalJSON(sent)), toolschema.Parse([]byte(marshalJSON(schema))), nil)
		if err != nil || !reflect.DeepEqual(any(arguments.Values), expected) {
			t.Fatalf("%s for %s gave %s, %v", marshalJSON(sent), marshalJSON(schema), marshalJSON(arguments.Values), err)
		}
	}
}

// buildLargeInput returns a JSON object that maps key to an array of count empty objects.
func buildLargeInput(key string, count int) []byte {
	return fmt.Appendf(nil, "{%q:[%s {}]}", key, strings.Repeat("{},", count-1))
}

func TestLargeValuesAreNotExpanded(t *testing.T) {
	if testing.Short() {
		t.Skip("decodes several megabytes of input")
	}
	for key, isAccepted := range map[string]bool{"unknown": true, "content": true, "limit": false} {
		input := buildLargeInput(key, 2*maxValues)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode(input, sampleSchema, nil)
		runtime.ReadMemStats(&after)
		allocated := int(after.TotalAlloc - before.TotalAlloc)
		if (err == nil) != isAccepted || allocated > 2*len(input) {
			t.Errorf("%s: %d bytes allocated for %d, error %v", key, allocated, len(input), err)
		}
	}
	for _, key := range []string{"args", "anything"} {
		_, err := Decode(buildLargeInput(key, maxValues), sampleSchema, nil)
		if err == nil || !strings.Contains(err.Error(), "limit of 200000 values") {
			t.Errorf("%s: error %v, expected the limit", key, err)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	inputs := map[string][]byte{"small": []byte(`{"path":"slide-converter","content":"a.pdf"}`)}
	for _, key := range []string{"unknown", "content", "args", "anything"} {
		inputs["15MB-"+key] = buildLargeInput(key, 5_000_000)
	}
	for name, input := range inputs {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = Decode(input, sampleSchema, nil) // Two inputs exceed maxValues, so errors are expected.
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"limit": "3", "args": "[\"a\", {}]", "content": {"a": 1.0}, "tree": {"children": {"size": 2.0}}, "extra": [null]}`)
	f.Add(`"{\"width\": \"auto\", \"counts\": {\"a\": \"1e2\"}, \"cursor\": \"null\"}"`)
	f.Fuzz(func(t *testing.T, input string) {
		first, err := Decode([]byte(input), sampleSchema, nil)
		if err != nil {
			return
		}
		second, err := Decode([]byte(marshalJSON(first.Values)), sampleSchema, nil)
		if err != nil || !reflect.DeepEqual(first.Values, second.Values) {
			t.Fatalf("%v decodes again as %v, %v", first.Values, second.Values, err)
		}
	})
}

func TestAppendModeIsSafeguard(t *testing.T) {
	if !isSafeguard("mode", []byte(`"a"`)) || isSafeguard("mode", []byte(`"w"`)) {
		t.Error(`only the mode "a" must be a safeguard`)
	}
}

func TestHarmlessKeysAreIgnoredAndReported(t *testing.T) {
	schema := toolschema.Parse([]byte(`{"properties": {"session_id": {"type": "string"}}}`))
	arguments, err := Decode([]byte(`{"sessionId": "a", "append": false}`), schema, nil)
	if err != nil || !strings.HasSuffix(arguments.FormatNote(), `: "sessionId", "append"`) {
		t.Errorf("got %q, %v", arguments.FormatNote(), err)
	}
}

func TestEmptyKeyIsTreatedAsUnknownKey(t *testing.T) {
	arguments, err := Decode([]byte(`{"": 1, "path": "a"}`), sampleSchema, nil)
	if err != nil || marshalJSON(arguments.Values) != `{"path":"a"}` || !strings.HasSuffix(arguments.FormatNote(), `: ""`) {
		t.Errorf("got %v, %q, %v; expected the empty key to be ignored", arguments.Values, arguments.FormatNote(), err)
	}
	_, err = Decode([]byte(`{"": "append"}`), sampleSchema, nil)
	if err == nil || !strings.Contains(err.Error(), "no such mode") {
		t.Errorf("got error %v, expected the safeguard value to be rejected", err)
	}
}

func TestSafeguardIsRejectedAfterManyUnknownKeys(t *testing.T) {
	for _, keyCount := range []int{0, maxComparedKeys - 1, maxComparedKeys, 3 * maxComparedKeys} {
		var members strings.Builder
		for i := range keyCount {
			fmt.Fprintf(&members, `"unknown%d": 1, `, i)
		}
		_, err := Decode([]byte("{"+members.String()+`"dryRun": true}`), sampleSchema, nil)
		if err == nil || !strings.Contains(err.Error(), `"dryRun"; the tool has no such mode`) {
			t.Errorf("after %d keys: got error %v, expected dryRun to be rejected", keyCount, err)
		}
		_, err = Decode([]byte("{"+members.String()+`"dryRun": false}`), sampleSchema, nil)
		if err != nil {
			t.Errorf("after %d keys: got error %v, expected a disabled dryRun to be ignored", keyCount, err)
		}
	}
}
