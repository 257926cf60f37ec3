// Package yamljson converts parsed YAML to JSON, for frontmatter ([DecodeStrict]) and for tools.yaml ([MarshalSchema]).
//
// Scalars follow the core schema of YAML 1.2, as in other hosts. The YAML library's own conversion follows
// YAML 1.1 in part: it reads 010 as 8 and 2026-01-02 as a timestamp.
package yamljson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

const (
	maxSchemaSize  = 16 << 10
	maxSchemaDepth = 24
)

var errMergeKey = text.WithFix(errors.New("the merge key << is not supported"), "write out each key")

// DecodeStrict decodes node to the Go types that [json.Unmarshal] uses. It rejects YAML that has no exact JSON form: tags, merge
// keys, duplicate keys and non-string keys. The caller must first bound the expanded size of node.
func DecodeStrict(node *yaml.Node) (any, error) {
	node = cmp.Or(node.Alias, node)
	switch {
	case node.Style&yaml.TaggedStyle != 0:
		return nil, fmt.Errorf("the YAML tag %s is not supported", node.Tag)
	case node.Kind == yaml.MappingNode:
		return decodeMapping(node)
	case node.Kind == yaml.SequenceNode:
		return decodeSequence(node)
	}
	value, err := parseCoreScalar(node)
	switch integer := value.(type) {
	case int64:
		return float64(integer), err
	case uint64:
		return float64(integer), err
	}
	return value, err
}

func decodeSequence(sequence *yaml.Node) (items []any, err error) {
	items = make([]any, len(sequence.Content))
	for i, item := range sequence.Content {
		if items[i], err = DecodeStrict(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func decodeMapping(mapping *yaml.Node) (object map[string]any, err error) {
	object = make(map[string]any, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		key := cmp.Or(mapping.Content[i].Alias, mapping.Content[i])
		if key.Tag == "!!merge" {
			return nil, errMergeKey
		}
		if _, isDuplicate := object[key.Value]; isDuplicate || !isStringKey(key) {
			return nil, fmt.Errorf("the key %q is duplicated or is not a plain string", key.Value)
		}
		if object[key.Value], err = DecodeStrict(mapping.Content[i+1]); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// MarshalSchema encodes the JSON Schema in node as JSON. It preserves the key order, because forms display inputs in that order.
// Unlike [DecodeStrict], it accepts tags, any scalar as a key, and the YAML 1.1 numbers 1_000 and 0b11.
func MarshalSchema(node *yaml.Node) ([]byte, error) {
	e := &encoder{}
	err := e.writeNode(node, 0, false)
	return e.Bytes(), err
}

// encoder accumulates the JSON text of a schema.
type encoder struct{ bytes.Buffer }

// writeNode writes node as JSON. If asString is true, it writes a non-null scalar as a string, including each scalar in a sequence.
func (e *encoder) writeNode(node *yaml.Node, depth int, asString bool) error {
	if e.Len() > maxSchemaSize || depth > maxSchemaDepth {
		err := fmt.Errorf("the schema is over %s or %d levels deep", text.FormatSize(maxSchemaSize), maxSchemaDepth)
		return text.WithFix(err, "simplify the schema, or use $ref for repeated parts")
	}
	node = cmp.Or(node.Alias, node)
	switch {
	case node.Kind == yaml.MappingNode:
		return e.writeMapping(node, depth)
	case node.Kind == yaml.SequenceNode:
		return e.writeSequence(node, depth, asString)
	case asString && node.Tag != "!!null":
		return e.writeScalar(node.Value)
	}
	value, err := parseCoreScalar(node)
	if _, isString := value.(string); isString || err != nil {
		value = parseLegacyScalar(node)
	}
	return e.writeScalar(value)
}

func (e *encoder) writeScalar(value any) error {
	encoded, err := json.Marshal(value)
	e.Write(encoded)
	return err
}

func (e *encoder) writeSequence(sequence *yaml.Node, depth int, asString bool) error {
	e.WriteByte('[')
	for i, item := range sequence.Content {
		if i > 0 {
			e.WriteByte(',')
		}
		if err := e.writeNode(item, depth+1, asString); err != nil {
			return err
		}
	}
	return e.WriteByte(']')
}

func (e *encoder) writeMapping(mapping *yaml.Node, depth int) error {
	// In a schema of type string, default, const and enum preserve their source text, so that the version 1.10 does not become 1.1.
	isStringSchema := declaresStringType(mapping)
	e.WriteByte('{')
	for i := 0; i < len(mapping.Content); i += 2 {
		if i > 0 {
			e.WriteByte(',')
		}
		key := cmp.Or(mapping.Content[i].Alias, mapping.Content[i])
		if key.Tag == "!!merge" {
			return errMergeKey
		}
		_ = e.writeScalar(key.Value) // Encoding a string cannot fail.
		e.WriteByte(':')
		asString := isStringSchema && slices.Contains([]string{"default", "const", "enum"}, key.Value)
		if err := e.writeNode(mapping.Content[i+1], depth+1, asString); err != nil {
			return err
		}
	}
	return e.WriteByte('}')
}

// declaresStringType reports whether mapping contains "type: string".
func declaresStringType(mapping *yaml.Node) bool {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == "type" && mapping.Content[i+1].Value == "string" {
			return true
		}
	}
	return false
}

// isStringKey reports whether every YAML parser parses key as a string. Some parsers treat a quoted "<<" as the merge key.
func isStringKey(key *yaml.Node) bool {
	value, _ := parseCoreScalar(key) // Only a number can fail to parse.
	_, isString := value.(string)
	return isString && key.Kind == yaml.ScalarNode && key.Style&yaml.TaggedStyle == 0 && key.Value != "<<"
}

var (
	coreDecimal    = text.NewLazyRegexp(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	coreNonDecimal = text.NewLazyRegexp(`^(0o[0-7]+|0x[0-9a-fA-F]+|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// parseCoreScalar returns the value of node in the core schema. It fails for a number that JSON cannot represent.
func parseCoreScalar(node *yaml.Node) (any, error) {
	if node.Style != 0 {
		return node.Value, nil
	}
	switch node.Value {
	case "", "~", "null", "Null", "NULL":
		return nil, nil
	case "true", "True", "TRUE":
		return true, nil
	case "false", "False", "FALSE":
		return false, nil
	}
	switch {
	case node.Value[0] > '9': // No number starts with a letter, so most strings skip the regular expressions.
	case coreDecimal().MatchString(node.Value):
		return parseDecimal(node.Value)
	case coreNonDecimal().MatchString(node.Value):
		return strconv.ParseInt(node.Value, 0, 53)
	}
	return node.Value, nil
}

// parseDecimal parses literal in base 10. An integer of up to 64 bits is parsed without loss of precision.
func parseDecimal(literal string) (any, error) {
	if value, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return value, nil
	}
	if value, err := strconv.ParseUint(literal, 10, 64); err == nil {
		return value, nil
	}
	return strconv.ParseFloat(literal, 64)
}

// parseLegacyScalar returns the number, boolean or null that the YAML library decodes from node, or else the source text.
// Without this fallback, the value in "maximum: 1_000" would be a string, which invalidates the schema.
func parseLegacyScalar(node *yaml.Node) any {
	var value any = node.Value
	if slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, node.ShortTag()) {
		_ = node.Decode(&value) // A value that does not match its tag stays a string.
	}
	return value
}
