package toolargs

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"skillmcp/internal/text"
	"skillmcp/internal/toolschema"
)

// These limits bound the cost of exact arithmetic on a number, in this package and in the validator.
const (
	maxNumberLength = 400
	maxExponent     = 400
)

// absent represents a null or an empty string that the schema does not allow. Models send those values for an omitted parameter.
type absent struct{}

// quotedList matches a list of strings in a syntax other than JSON, such as that of Python.
var quotedList = text.NewLazyRegexp(`(?s)^\[\s*["'].*\]$`)

// decodeValue decodes the next JSON value from in. It converts the value only if schema does not allow its type.
func (d *decoder) decodeValue(in *jsontext.Decoder, schema *toolschema.Schema) (any, error) {
	types := schema.Types()
	kind := in.PeekKind()
	switch {
	case kind == '{' && types.Has(toolschema.Object):
		return d.decodeObject(in, schema)
	case kind == '[' && types.Has(toolschema.Array):
		return d.decodeArray(in, schema)
	}
	raw, err := in.ReadValue()
	if err != nil {
		return nil, err
	}
	switch kind {
	case 'n':
		return convertNull(types), nil
	case '"':
		return d.convertString(raw, schema)
	}
	scalar, isConverted := convertScalar(raw, types)
	switch {
	case isConverted:
		return scalar, nil
	case kind == '0' && types.Has(toolschema.Fraction):
		return nil, fmt.Errorf("%s is over the limit of %d characters, or has an exponent beyond %d",
			d.formatLocation(), maxNumberLength, maxExponent)
	case types.Has(toolschema.String):
		return formatJSON(raw)
	}
	// A number is converted to a boolean only if the schema does not allow a string.
	flag, isFlag := parseBoolean(raw, types)
	if isFlag {
		return flag, nil
	}
	return d.wrapValueInArray(raw, schema)
}

func convertNull(types toolschema.Types) any {
	if types.Has(toolschema.Null) {
		return nil
	}
	return absent{}
}

// convertString decodes the JSON string raw, whose content may be the JSON text of the expected type.
func (d *decoder) convertString(raw jsontext.Value, schema *toolschema.Schema) (any, error) {
	types := schema.Types()
	content := unquoteString(raw)
	trimmed := bytes.TrimSpace(content)
	kind := jsontext.Value(trimmed).Kind()
	isContainer := kind == '{' && types.Has(toolschema.Object) || kind == '[' && types.Has(toolschema.Array)
	// The portable schema of an untyped value instructs the model to send an object or array as JSON text.
	mayBeJSONText := types == toolschema.AnyType && isContainer
	if types&^toolschema.Null == toolschema.String ||
		types.Has(toolschema.String) && !mayBeJSONText && schema.AllowsString(string(content)) {
		return string(content), nil
	}
	isJSON := jsontext.Value(trimmed).IsValid(syntaxOptions...)
	if isContainer && isJSON && d.textDepth < maxTextDepth {
		d.textDepth++
		defer func() { d.textDepth-- }()
		return d.decodeValue(newReader(trimmed), schema)
	}
	scalar, isConverted := convertScalar(trimmed, types)
	flag, isFlag := parseBoolean(trimmed, types)
	switch {
	case isJSON && isConverted:
		return scalar, nil
	case isFlag:
		return flag, nil
	case types.Has(toolschema.String): // The validator rejects the value and lists the allowed values.
		return string(content), nil
	case len(content) == 0:
		return absent{}, nil
	case string(trimmed) == "null":
		return convertNull(types), nil
	case isContainer && (isJSON || quotedList().Match(trimmed)):
		return nil, d.newTypeError(raw, types)
	}
	return d.wrapValueInArray(raw, schema)
}

// unquoteString returns the content of the valid JSON string raw. If raw contains no escapes, the result shares memory with raw.
func unquoteString(raw jsontext.Value) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	content, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw) // An unpaired surrogate becomes U+FFFD.
	return content
}

// convertScalar returns the boolean or number in raw. isConverted is true only if types allows that value.
func convertScalar(raw jsontext.Value, types toolschema.Types) (_ any, isConverted bool) {
	switch raw.Kind() {
	case 't', 'f':
		return raw.Kind() == 't', types.Has(toolschema.Boolean)
	case '0':
		return convertNumber(raw, types)
	}
	return nil, false
}

// convertNumber returns the number in raw if types allows it. It preserves the literal, except that for an integer parameter it
// normalizes 2.0 to 2 and 1e3 to 1000, because scripts parse the value as an integer.
func convertNumber(raw jsontext.Value, types toolschema.Types) (_ json.Number, isConverted bool) {
	if len(raw) > maxNumberLength || !types.Has(toolschema.Number) {
		return "", false
	}
	literal := string(raw)
	_, exponentText, hasExponent := strings.Cut(strings.ToLower(literal), "e")
	exponent, _ := strconv.Atoi(exponentText) // Atoi clamps a value that is out of range.
	if exponent > maxExponent || exponent < -maxExponent {
		return "", false
	}
	if types.Has(toolschema.Fraction) || !hasExponent && !strings.Contains(literal, ".") {
		return json.Number(literal), true
	}
	exact, isNumber := new(big.Rat).SetString(literal)
	if !isNumber || !exact.IsInt() {
		return "", false
	}
	return json.Number(exact.Num().String()), true
}

// parseBoolean parses literal with [strconv.ParseBool], which also accepts True and 1.
// isBoolean is false if parsing fails or types does not allow a boolean.
func parseBoolean(literal []byte, types toolschema.Types) (value, isBoolean bool) {
	if len(literal) > len("false") || !types.Has(toolschema.Boolean) {
		return false, false
	}
	value, err := strconv.ParseBool(string(literal))
	return value, err == nil
}

// wrapValueInArray decodes raw as the only element of an array that schema describes.
func (d *decoder) wrapValueInArray(raw jsontext.Value, schema *toolschema.Schema) (any, error) {
	if !schema.Types().Has(toolschema.Array) {
		return nil, d.newTypeError(raw, schema.Types())
	}
	element, err := d.decodeElement(newReader(raw), schema, 0)
	return []any{element}, err
}

func (d *decoder) newTypeError(raw jsontext.Value, types toolschema.Types) error {
	if types == 0 {
		return fmt.Errorf("the schema allows no value for %s", d.formatLocation())
	}
	const maxShown = 100
	return fmt.Errorf("%s must be of type %s, not %s", d.formatLocation(), types, text.Truncate(string(raw[:min(len(raw), 2*maxShown)]), maxShown))
}

// formatJSON returns raw as compact JSON text, without the escapes that a client added to non-ASCII and HTML characters.
// It preserves key order and number literals, and streams the tokens so that raw is copied only once.
func formatJSON(raw jsontext.Value) (string, error) {
	if !bytes.ContainsAny(raw, "\\ \t\r\n") {
		return string(raw), nil
	}
	var formatted strings.Builder
	formatted.Grow(len(raw) + 1)
	in := newReader(raw)
	out := jsontext.NewEncoder(&formatted, syntaxOptions...)
	for {
		token, err := in.ReadToken()
		if err == nil {
			err = out.WriteToken(token)
		}
		if err != nil || in.StackDepth() == 0 {
			return strings.TrimSuffix(formatted.String(), "\n"), err
		}
	}
}
