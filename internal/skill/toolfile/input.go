package toolfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"skillmcp/internal/toolargs"
	"skillmcp/internal/toolschema"
)

// validator is a compiled input schema. Only one call may use it at a time, because patterns tracks that call's timeout.
type validator struct {
	schema   *jsonschema.Schema
	patterns patternEngine
}

// acquireValidator returns a validator with its timeout reset. The caller must store the validator in t.idleValidator after use.
// The schema is compiled only for the first call and for concurrent calls.
func (t *Tool) acquireValidator() (v *validator, err error) {
	v = t.idleValidator.Swap(nil)
	if v == nil {
		v = &validator{}
		v.schema, err = t.compileSchema(&v.patterns)
	}
	v.patterns.elapsed = 0
	v.patterns.err = nil
	return v, err
}

// decodeInput decodes and validates input, and adds the schema's default values.
// resolvePath converts each path value to an absolute path.
func (t *Tool) decodeInput(input []byte, resolvePath func(string) (string, error)) (toolargs.Arguments, error) {
	v, err := t.acquireValidator()
	if err != nil {
		return toolargs.Arguments{}, err
	}
	defer t.idleValidator.Store(v)
	arguments, err := toolargs.Decode(input, t.structure, v.patterns.matchesPattern)
	if err == nil {
		err = v.schema.Validate(arguments.Values)
		if err != nil {
			err = errors.New(formatSchemaError(err))
		}
	}
	err = cmp.Or(v.patterns.err, err)
	if err != nil {
		return arguments, fmt.Errorf("the input of %s is not valid: %w\nThe input schema is %s", t.Name, err, t.Schema)
	}
	for _, name := range t.structure.ListPropertyNames() {
		_, isPresent := arguments.Values[name]
		defaultValue := t.structure.GetProperty(name).GetDefault()
		if !isPresent && defaultValue != nil {
			arguments.Values[name], _ = jsonschema.UnmarshalJSON(bytes.NewReader(defaultValue)) // defaultValue is valid JSON.
		}
	}
	_, err = pathResolver{resolvePath, &v.patterns}.resolvePaths(arguments.Values, t.structure)
	return arguments, err
}

type pathResolver struct {
	resolvePath func(string) (string, error)
	patterns    *patternEngine
}

// resolvePaths returns value with each string of "format: path" made absolute. It modifies arrays and objects in place.
func (r pathResolver) resolvePaths(value any, schema *toolschema.Schema) (_ any, err error) {
	switch v := value.(type) {
	case string:
		if v != "" && schema.IsPath() {
			return r.resolvePath(v)
		}
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = r.resolvePaths(v[i], schema.GetItem(i))
		}
	case map[string]any:
		names := schema.ListPropertyNames()
		for _, key := range slices.Sorted(maps.Keys(v)) {
			child := schema.GetProperty(key)
			if !slices.Contains(names, key) {
				child, _ = schema.GetAdditionalProperty(key, r.patterns.matchesPattern)
			}
			v[key], err = r.resolvePaths(v[key], child)
			if err != nil {
				break
			}
		}
	}
	return value, err
}
