package toolschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// propertyCases maps the schema of a property to its portable form.
var propertyCases = [][2]string{
	{`{"type":"string","enum":["a"],"pattern":"^a+$","default":"a","description":"D."}`,
		`{"type":"string","enum":["a"],"pattern":"^a+$","default":"a","description":"D."}`},
	{`{"enum":[1,2]}`, `{"type":"integer","description":"(enum: [1,2])"}`},
	{`{"enum":["","a"]}`, `{"type":"string","description":"(enum: [\"\",\"a\"])"}`},
	{`{"oneOf":[{"const":"a"},{"const":"b"},{"type":"null"}]}`, `{"type":"string","enum":["a","b"]}`},
	{`{"type":["integer","null"],"default":null,"minimum":1,"exclusiveMaximum":9}`,
		`{"type":"integer","minimum":1,"description":"(exclusiveMaximum: 9)"}`},
	{`{"type":"string","format":"path"}`, `{"type":"string","description":"(format: \"path\")"}`},
	{`{"pattern":"^(?!\\.)\\S+$"}`, `{"type":"string","description":"(pattern: ^(?!\\.)\\S+$)"}`},
	{`{"description":"D.","anyOf":[{"type":"string"},{"type":"array"}]}`,
		`{"anyOf":[{"type":"string","description":"D."},{"type":"array","description":"D.","items":{"type":"string","description":"Text, or JSON of an object or array."}}]}`},
	{`{"type":"object"}`, `{"type":"string","description":"A JSON object, as text."}`},
	{`true`,
		`{"anyOf":[{"type":"string","description":"Text, or JSON of an object or array."},{"type":"number"},{"type":"boolean"}]}`},
	{`{"allOf":[{"$ref":"#/$defs/size"}],"maximum":5}`, `{"type":"integer","minimum":1,"maximum":5}`},
	{`{"type":"array","items":[{"type":"integer"},{"type":"number"}]}`, `{"type":"array","items":{"type":"number"}}`},
	{`{"type":"object","properties":{"next":{"$ref":"#/properties/p"}},"additionalProperties":false}`,
		`{"type":"object","properties":{"next":{"type":"object","properties":{"next":{"type":"string","description":"A JSON object, as text."}}}}}`},
	{`{"$ref":"#/properties/p"}`,
		`{"anyOf":[{"type":"string","description":"Text, or JSON of an object or array."},{"type":"number"},{"type":"boolean"}]}`},
}

func wrapProperty(schema string) string {
	return `{"$schema":"x","$defs":{"size":{"type":"integer","minimum":1}},"properties":{"p":` + schema + `}}`
}

func assertPortableForm(t *testing.T, schema, expected string) {
	t.Helper()
	actual, err := Parse([]byte(schema)).MarshalPortable()
	if err != nil || string(actual) != expected {
		t.Errorf("%s\ngave     %s, %v\nexpected %s", schema, actual, err, expected)
	}
}

func TestPropertiesAreConvertedToPortableForm(t *testing.T) {
	for _, c := range propertyCases {
		assertPortableForm(t, wrapProperty(c[0]), `{"type":"object","properties":{"p":`+c[1]+`}}`)
	}
}

func TestPortableRootMergesBranches(t *testing.T) {
	assertPortableForm(t,
		`{"oneOf":[{"properties":{"mode":{"const":"a"},"x":{"type":"integer"}},"required":["mode","x"]},{"properties":{"mode":{"const":"b"}},"required":["mode"]}]}`,
		`{"type":"object","properties":{"mode":{"type":"string","enum":["a","b"]},"x":{"type":"integer"}},"required":["mode"]}`)
	assertPortableForm(t,
		`{"properties":{"n":{"type":"integer"}},"if":{},"then":{"properties":{"n":{"const":1},"m":{"type":"boolean"}},"required":["m"]}}`,
		`{"type":"object","properties":{"n":{"type":"integer"},"m":{"type":"boolean"}}}`)
}

func TestExponentialReferencesAreBounded(t *testing.T) {
	for _, template := range []string{`{"anyOf":[REF,REF]}`, `{"properties":{"a":REF,"b":REF,"c":REF,"d":REF,"e":REF,"f":REF}}`} {
		var definitions []string
		for i := range 60 {
			reference := fmt.Sprintf(`{"$ref":"#/$defs/%d"}`, i+1)
			definitions = append(definitions, fmt.Sprintf(`"%d":%s`, i, strings.ReplaceAll(template, "REF", reference)))
		}
		portable, err := Parse([]byte(`{"$ref":"#/$defs/0","$defs":{` + strings.Join(definitions, ",") + `}}`)).MarshalPortable()
		if err != nil || len(portable) > 100_000 {
			t.Errorf("%s gave %d bytes, %v", template, len(portable), err)
		}
	}
}

// assertPortableSchema checks schema against the rules of the model APIs.
func assertPortableSchema(t *testing.T, schema map[string]any, isRoot bool) {
	keywords := strings.Fields("type description enum format pattern minLength maxLength minimum maximum minItems maxItems default items properties required")
	branches, isUnion := schema["anyOf"].([]any)
	properties, _ := schema["properties"].(map[string]any)
	values, _ := schema["enum"].([]any)
	_, hasType := schema["type"].(string)
	isValid := hasType && (schema["type"] == "array") == (schema["items"] != nil) &&
		(isRoot || (schema["type"] == "object") == (len(properties) > 0))
	for keyword := range schema {
		isValid = isValid && slices.Contains(keywords, keyword)
	}
	for _, value := range values {
		name, _ := value.(string)
		isValid = isValid && name != "" && schema["type"] == "string"
	}
	if isUnion {
		isValid = len(schema) == 1 && !isRoot
	}
	if !isValid {
		t.Fatalf("%v is not portable", schema)
	}
	for _, child := range slices.AppendSeq(append(branches, schema["items"]), maps.Values(properties)) {
		if child != nil {
			assertPortableSchema(t, child.(map[string]any), false)
		}
	}
}

func FuzzMarshalPortable(f *testing.F) {
	for _, c := range propertyCases {
		f.Add(wrapProperty(c[0]))
	}
	f.Fuzz(func(t *testing.T, schema string) {
		if json.Unmarshal([]byte(schema), new(any)) != nil {
			return
		}
		portable, _ := Parse([]byte(schema)).MarshalPortable()
		var decoded map[string]any
		err := json.Unmarshal(portable, &decoded)
		if err != nil {
			t.Fatalf("%s: %v", portable, err)
		}
		assertPortableSchema(t, decoded, true)
	})
}
