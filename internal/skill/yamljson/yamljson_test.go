package yamljson

import (
	"encoding/json"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

const rejected = "an error"

func parseYAML(t *testing.T, source string) *yaml.Node {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		t.Fatal(err)
	}
	return document.Content[0]
}

// assertConversions checks the JSON that DecodeStrict and MarshalSchema produce for source.
func assertConversions(t *testing.T, source, expectedStrict, expectedSchema string) {
	t.Helper()
	value, err := DecodeStrict(parseYAML(t, source))
	actual, _ := json.Marshal(value)
	if err != nil {
		actual = []byte(rejected)
	}
	if string(actual) != expectedStrict {
		t.Errorf("DecodeStrict(%s) = %s (%v), expected %s", source, actual, err, expectedStrict)
	}
	actual, err = MarshalSchema(parseYAML(t, source))
	if err != nil {
		actual = []byte(rejected)
	}
	if string(actual) != expectedSchema {
		t.Errorf("MarshalSchema(%s) = %s (%v), expected %s", source, actual, err, expectedSchema)
	}
}

func TestConversionsFollowCoreSchema(t *testing.T) {
	for source, expected := range map[string]string{
		"[010, -010, 0755, 08]":     `[10,-10,755,8]`,
		"[0o17, 0x1F, +5, 1e3, .5]": `[15,31,5,1000,0.5]`,
		"[1.0, 1.10]":               `[1,1.1]`,
		"[True, FALSE, ~, null]":    `[true,false,null,null]`,
		"[yes, off, 2026-01-02]":    `["yes","off","2026-01-02"]`,
		`["010", 'true', 1.2.3]`:    `["010","true","1.2.3"]`,
		"{a: &x [1], b: *x, c: {}}": `{"a":[1],"b":[1],"c":{}}`,
		".inf":                      rejected,
		"{<<: {a: 1}}":              rejected,
	} {
		assertConversions(t, source, expected, expected)
	}
}

func TestSchemaConversionIsLenient(t *testing.T) {
	for _, c := range []struct{ source, strict, schema string }{
		{"[1_000, 0b11, -0x1F]", `["1_000","0b11","-0x1F"]`, `[1000,3,-31]`},
		{"18446744073709551615", `18446744073709552000`, `18446744073709551615`},
		{"0x7FFFFFFFFFFFFFFF", rejected, `9223372036854775807`},
		{"1e999", rejected, `"1e999"`},
		{`[!!str 5, !!int "5", !!int x]`, rejected, `["5",5,"x"]`},
		{"{1: a, true: b}", rejected, `{"1":"a","true":"b"}`},
		{"{a: 1, a: 2}", rejected, `{"a":1,"a":2}`},
		{`{"<<": 1}`, rejected, `{"\u003c\u003c":1}`},
		{"{b: 1, a: 2}", `{"a":2,"b":1}`, `{"b":1,"a":2}`},
		{"{enum: [1.10, ~], type: string}", `{"enum":[1.1,null],"type":"string"}`, `{"enum":["1.10",null],"type":"string"}`},
	} {
		assertConversions(t, c.source, c.strict, c.schema)
	}
}

func TestSchemaSizeAndDepthAreBounded(t *testing.T) {
	for _, source := range []string{"&a [*a]", "[" + strings.Repeat("a,", maxSchemaSize) + "]"} {
		_, err := MarshalSchema(parseYAML(t, source))
		if err == nil || !strings.Contains(err.Error(), "over 16 KiB or 24 levels deep") {
			t.Errorf("%.20s: got error %v, expected the limit", source, err)
		}
	}
}

// The catalog scan decodes the metadata of every skill, so DecodeStrict must not encode and parse JSON text.
func TestDecodeStrictAllocatesOnlyItsResult(t *testing.T) {
	node := parseYAML(t, "{author: someone, license: MIT, tags: [a, b]}")
	const maxAllocations = 12
	count := testing.AllocsPerRun(10, func() {
		if _, err := DecodeStrict(node); err != nil {
			t.Fatal(err)
		}
	})
	if count > maxAllocations {
		t.Errorf("got %v allocations, expected at most %d", count, maxAllocations)
	}
}
