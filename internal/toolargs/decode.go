// Package toolargs decodes the arguments of a tool call according to the tool's schema. Clients and models often send
// the wrong type, so it converts a value to the declared type if the conversion is lossless. It does not validate.
// Start at [Decode].
package toolargs

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/text"
	"skillmcp/internal/toolschema"
)

const (
	// maxValues bounds the number of decoded values, each of which uses up to 100 times the memory of its JSON encoding.
	// An ignored value and a value that is converted to JSON text each count as one value.
	maxValues = 200_000
	maxDepth  = 100
	// maxTextDepth bounds the nesting depth of JSON text inside JSON strings, because each level is copied.
	maxTextDepth = 3
)

var errNotObject = errors.New("the arguments must be one JSON object, in UTF-8")

// Arguments is the decoded input of a call.
type Arguments struct {
	// Values contains values of the types string, bool, [encoding/json.Number], []any and map[string]any, or nil.
	Values map[string]any
	// ignoredKeys contains the unknown keys that were discarded and that are reported to the model.
	ignoredKeys []string
}

// FormatNote returns a message for the model that lists a.ignoredKeys, or "" if no key is reported.
func (a Arguments) FormatNote() string {
	if a.ignoredKeys == nil {
		return ""
	}
	return "Ignored, because the tool has no such parameter: " + text.Truncate(strings.Join(a.ignoredKeys, ", "), 400)
}

type decoder struct {
	matchesPattern func(pattern, name string) bool
	location       []string // location is the path of the current value: property names, and indexes in brackets.
	valueCount     int
	textDepth      int
	ignoredKeys    []string
}

// Decode decodes the JSON object in input according to schema. Empty input is decoded as an empty object.
// matchesPattern evaluates the keys of patternProperties. It may be nil if schema does not use that keyword.
func Decode(input []byte, schema *toolschema.Schema, matchesPattern func(pattern, name string) bool) (Arguments, error) {
	if !utf8.Valid(input) {
		return Arguments{}, errNotObject
	}
	input = bytes.TrimSpace(input)
	if jsontext.Value(input).Kind() == '"' { // Some clients encode the object twice.
		unquoted, err := jsontext.AppendUnquote(nil, input)
		if err != nil {
			return Arguments{}, errNotObject
		}
		input = bytes.TrimSpace(unquoted)
	}
	if len(input) == 0 || string(input) == "null" || string(input) == "[]" {
		input = []byte("{}")
	}
	if input[0] != '{' {
		return Arguments{}, errNotObject
	}
	d := &decoder{matchesPattern: matchesPattern}
	in := newReader(input)
	values, err := d.decodeObject(in, schema)
	_, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case isSyntaxError:
		return Arguments{}, fmt.Errorf("%w: %s", errNotObject, text.Truncate(err.Error(), 200))
	case err != nil:
		return Arguments{}, err
	case !isAtEnd(in):
		return Arguments{}, errNotObject
	}
	return Arguments{values, d.ignoredKeys}, nil
}

// syntaxOptions allow unpaired surrogates, which JavaScript clients send.
// They also disable the check for duplicate names, which would allocate a set of all names.
var syntaxOptions = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// newReader returns a JSON decoder that reads data without copying it.
func newReader(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), syntaxOptions...)
}

func isAtEnd(in *jsontext.Decoder) bool {
	_, err := in.ReadToken()
	return errors.Is(err, io.EOF)
}

// formatLocation returns the location of the current value, such as comments[2].line.
func (d *decoder) formatLocation() string {
	return text.Truncate(strings.ReplaceAll(strings.Join(d.location, "."), ".[", "["), 200)
}

// countValue increments d.valueCount, and returns an error if the arguments exceed maxValues or maxDepth.
func (d *decoder) countValue() error {
	d.valueCount++
	if d.valueCount > maxValues {
		return fmt.Errorf("the arguments are over the limit of %d values; put the data in a file and pass its path", maxValues)
	}
	if len(d.location) > maxDepth {
		return fmt.Errorf("the arguments are over the limit of %d levels of nesting", maxDepth)
	}
	return nil
}

// decodeChild decodes the next JSON value from in. step is the value's property name or bracketed index, for error messages.
func (d *decoder) decodeChild(in *jsontext.Decoder, schema *toolschema.Schema, step string) (any, error) {
	d.location = append(d.location, step)
	defer func() { d.location = d.location[:len(d.location)-1] }()
	err := d.countValue()
	if err != nil {
		return nil, err
	}
	return d.decodeValue(in, schema)
}

func (d *decoder) decodeArray(in *jsontext.Decoder, schema *toolschema.Schema) ([]any, error) {
	elements := []any{}
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != ']' {
		var element any
		element, err = d.decodeElement(in, schema, len(elements))
		elements = append(elements, element)
	}
	if err != nil {
		return nil, err
	}
	_, err = in.ReadToken()
	return elements, err
}

// decodeElement decodes the element at index of an array that schema describes.
// It rejects an absent element, because omitting it would shift the indexes of later elements.
func (d *decoder) decodeElement(in *jsontext.Decoder, schema *toolschema.Schema, index int) (any, error) {
	item := schema.GetItem(index)
	step := "[" + strconv.Itoa(index) + "]"
	element, err := d.decodeChild(in, item, step)
	if element == (absent{}) {
		return nil, fmt.Errorf("%s%s must be of type %s, not null or empty", d.formatLocation(), step, item.Types())
	}
	return element, err
}

func (d *decoder) decodeObject(in *jsontext.Decoder, schema *toolschema.Schema) (map[string]any, error) {
	o := &object{schema: schema, names: schema.ListPropertyNames(), values: map[string]any{}, isRoot: len(d.location) == 0}
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != '}' {
		err = d.decodeMember(in, o)
	}
	if err != nil {
		return nil, err
	}
	_, err = in.ReadToken()
	if err != nil {
		return nil, err
	}
	return o.values, d.checkUnknownKeys(o)
}

// object is a JSON object that is being decoded.
type object struct {
	schema      *toolschema.Schema
	names       []string // names contains the names of the declared properties.
	isRoot      bool
	values      map[string]any
	unknownKeys []string
	// safeguardKey is an ignored key that requests a safeguard, or nil. The empty string is a valid key.
	safeguardKey *string
}

// decodeMember decodes the next key and value from in, and stores the value in o.values unless the key is ignored.
func (d *decoder) decodeMember(in *jsontext.Decoder, o *object) error {
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	key := token.String()
	schema := o.schema.GetProperty(key)
	if !slices.Contains(o.names, key) {
		var isAllowed bool
		schema, isAllowed = o.schema.GetAdditionalProperty(key, d.matchesPattern)
		isFromClient := o.isRoot && isClientKey(key)
		if !isFromClient && in.PeekKind() != 'n' {
			o.unknownKeys = append(o.unknownKeys, key)
		}
		// Clients add keys only to the root object. A nested object retains its unknown keys, as in JSON Schema.
		isIgnored := o.isRoot && !isAllowed || isFromClient && schema.Types() != toolschema.AnyType
		if isIgnored {
			return d.skipMember(in, o, key)
		}
	}
	value, err := d.decodeChild(in, schema, key)
	if err != nil || value == (absent{}) {
		return err
	}
	previous, isDuplicate := o.values[key]
	if isDuplicate && !reflect.DeepEqual(previous, value) {
		return fmt.Errorf("the key %s occurs twice, with different values", text.Quote(key))
	}
	o.values[key] = value
	return nil
}

// skipMember reads and discards the value of the ignored key. If the member requests a safeguard, it stores key in o.safeguardKey.
func (d *decoder) skipMember(in *jsontext.Decoder, o *object, key string) error {
	err := d.countValue()
	if err != nil {
		return err
	}
	raw, err := in.ReadValue()
	switch {
	case err != nil:
	case !isClientKey(key) && isSafeguard(key, raw):
		o.safeguardKey = new(key)
	case isClientKey(key) && slices.ContainsFunc(o.names, func(name string) bool { return isSpellingVariant(key, name) }):
		d.ignoredKeys = append(d.ignoredKeys, text.Quote(key)) // The key may be a misspelling of a declared parameter.
	}
	return err
}
