package tools

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"skillmcp/internal/text"
	"skillmcp/internal/toolargs"
	"skillmcp/internal/toolschema"
)

// param describes a tool parameter, derived from a request struct field. The json tag specifies the name, and omitempty marks
// the parameter as optional. The description tag specifies the text for the model. The tag remote:"only" restricts the
// parameter to shared servers.
type param struct {
	name, jsonType, description string
	isRequired                  bool
	fieldIndex                  []int
}

type paramList []param

var jsonTypes = map[reflect.Kind]string{reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean", reflect.Slice: "array"}

// listParams returns the parameters of the struct type request in field order. It includes remote-only fields if isRemote is true.
func listParams(request reflect.Type, isRemote bool) (params paramList) {
	for field := range request.Fields() {
		if field.Tag.Get("remote") != "" && !isRemote {
			continue
		}
		name, isOptional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		params = append(params, param{name, jsonTypes[field.Type.Kind()], field.Tag.Get("description"), !isOptional, field.Index})
	}
	return params
}

// encodeSchema returns a flat JSON schema for params. It uses only type, description, items and required, which OpenAI,
// Anthropic and Gemini all accept. Property order is preserved, because clients display form fields in that order.
func (params paramList) encodeSchema() json.RawMessage {
	type property struct {
		Type        string    `json:"type"`
		Description string    `json:"description,omitempty"`
		Items       *property `json:"items,omitempty"`
	}
	var properties, required []string
	for _, p := range params {
		schema := property{Type: p.jsonType, Description: p.description}
		if p.jsonType == "array" {
			schema.Items = &property{Type: "string"}
		}
		encoded, _ := json.Marshal(schema)
		properties = append(properties, fmt.Sprintf("%q:%s", p.name, encoded))
		if p.isRequired {
			required = append(required, strconv.Quote(p.name))
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))
}

// decodeArguments decodes raw into the fields of request, and returns a note that lists the ignored arguments.
// schema is the parsed schema of params.
func (params paramList) decodeArguments(raw json.RawMessage, schema *toolschema.Schema, request reflect.Value) (note string, err error) {
	arguments, err := toolargs.Decode(raw, schema, nil)
	if err != nil {
		return "", err
	}
	for _, p := range params {
		value, isPresent := arguments.Values[p.name]
		if !isPresent && p.isRequired {
			return "", fmt.Errorf("%s is missing; %s", p.name, params.formatUsage())
		}
		err = setField(request.FieldByIndex(p.fieldIndex), value)
		if err != nil {
			return "", fmt.Errorf("%s %w", p.name, err)
		}
	}
	return arguments.FormatNote(), nil
}

func (params paramList) formatUsage() string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
		if !p.isRequired {
			names[i] += " (optional)"
		}
	}
	return "the tool takes " + strings.Join(names, ", ")
}

// setField assigns value, which the decoder has converted to match field's type, to field. If value is nil, field is unchanged.
func setField(field reflect.Value, value any) error {
	switch v := value.(type) {
	case string:
		field.SetString(v)
	case bool:
		field.SetBool(v)
	case json.Number:
		n, err := strconv.ParseInt(string(v), 10, 32)
		if err != nil {
			return fmt.Errorf("must be from %d to %d, not %s", math.MinInt32, math.MaxInt32, text.Truncate(string(v), 100))
		}
		field.SetInt(n)
	case []any:
		elements := make([]string, len(v))
		for i, element := range v {
			elements[i], _ = element.(string)
		}
		field.Set(reflect.ValueOf(elements))
	}
	return nil
}
