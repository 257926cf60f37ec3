package toolfile

import (
	"bytes"
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"skillmcp/internal/skill/yamljson"
	"skillmcp/internal/text"
	"skillmcp/internal/toolschema"
)

func (t *Tool) setSchema(node *yaml.Node) (err error) {
	t.Schema, err = yamljson.MarshalSchema(node)
	return err
}

// parseSchema sets the fields that are derived from t.Schema.
func (t *Tool) parseSchema() error {
	t.structure = toolschema.Parse(t.Schema)
	types := t.structure.Types()
	hasProperties := t.structure.ListPropertyNames() != nil || bytes.Contains(t.Schema, []byte(`"properties":{}`))
	isImplicitObject := types.Has(toolschema.Object) && hasProperties
	if types != toolschema.Object && !isImplicitObject {
		return newFixableError(`write "type: object", and the inputs under "properties"`, "input-schema is not the JSON Schema of an object")
	}
	var err error
	t.ListedSchema, err = t.structure.MarshalPortable()
	if err != nil {
		t.IncompatibleReason = err.Error()
	}
	return nil
}

// denyLoader is a [jsonschema.URLLoader] that prevents a $ref from reading a file or URL.
type denyLoader struct{}

func (denyLoader) Load(string) (any, error) {
	return nil, errors.New("a $ref cannot point outside the schema")
}

// compileSchema compiles t.Schema for validation. patterns evaluates the schema's regular expressions.
func (t *Tool) compileSchema(patterns *patternEngine) (*jsonschema.Schema, error) {
	const schemaURL = "tool:input-schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(denyLoader{})
	compiler.UseRegexpEngine(patterns.compilePattern)
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(t.Schema))
	if err == nil {
		err = compiler.AddResource(schemaURL, schema)
	}
	var compiled *jsonschema.Schema
	if err == nil {
		compiled, err = compiler.Compile(schemaURL)
	}
	if validationErr, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = validationErr.Err
	}
	if err != nil {
		cause := formatErrorPrefix(t.Name) + "input-schema is not valid: " + formatSchemaError(err)
		return nil, &text.LineError{Line: t.Line, Cause: cause, Fix: "correct the input-schema"}
	}
	return compiled, nil
}

// ValidateSchema returns an error if t.Schema is not a valid JSON Schema. [Tool.BindInput] returns the same error.
func (t *Tool) ValidateSchema() error {
	_, err := t.compileSchema(&patternEngine{})
	return err
}

// formatSchemaError formats the validation error err as one line, without the heading that contains the internal schema URL.
func formatSchemaError(err error) string {
	message := err.Error()
	if _, details, ok := strings.Cut(message, "\n"); ok {
		message = details
	}
	return text.Truncate(strings.ReplaceAll(text.CollapseWhitespace(message), "- at '': ", "- "), 1000)
}
