package toolschema

import (
	"encoding/json/jsontext"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

const (
	// maxPortableDepth is below the nesting depth that model APIs accept.
	maxPortableDepth = 8
	// maxPortableSchemas bounds the number of schemas that $ref expansion produces.
	maxPortableSchemas = 1000
)

// constraints lists the validation keywords of each type. A keyword that is not portable is appended to the description.
var constraints = []struct {
	keyword    string
	types      Types
	isPortable func(value jsontext.Value) bool
}{
	{"format", String, func(value jsontext.Value) bool { return unquoteString(value) == "date-time" }},
	{"pattern", String, isPortablePattern},
	{"minLength", String, isNumber},
	{"maxLength", String, isNumber},
	{"minimum", Number, isNumber},
	{"maximum", Number, isNumber},
	{"exclusiveMinimum", Number, nil},
	{"exclusiveMaximum", Number, nil},
	{"multipleOf", Number, nil},
	{"minItems", Array, isNumber},
	{"maxItems", Array, isNumber},
	{"uniqueItems", Array, nil},
	{"prefixItems", Array, nil},
}

var (
	portableName = text.NewLazyRegexp(`^[A-Za-z0-9_.-]{1,64}$`)
	// dialectSyntax matches syntax that RE2 accepts but some providers reject: Unicode classes, anchors, flags and POSIX classes.
	dialectSyntax = text.NewLazyRegexp(`\\[pPAzQ]|\\x\{|\(\?[^:]|\[\[:`)
)

func isNumber(value jsontext.Value) bool { return value.Kind() == '0' }

// isPortablePattern reports whether every model API accepts the pattern in value.
// Lookaround and backreferences are not portable: OpenAI rejects the whole request if a schema contains either.
func isPortablePattern(value jsontext.Value) bool {
	pattern := unquoteString(value)
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && !dialectSyntax().MatchString(pattern)
}

// MarshalPortable returns the object schema s in the subset that the APIs of Anthropic, OpenAI and Gemini all accept:
//
//   - The root is an object with properties. The branches of a union of objects are merged.
//   - Each other schema has one type, or is an anyOf with no sibling keyword and one branch for each type.
//   - An array has typed items, an enum has only non-empty strings, and an object has properties.
//   - An object with no declared properties, or a recursive one, is a string of JSON text, which package toolargs parses.
//
// It returns an error if s contains a property name that clients reject.
func (s *Schema) MarshalPortable() ([]byte, error) {
	c := &converter{}
	converted := c.convertType(s, namedType{"object", Object}, nil)
	return converted, c.err
}

type converter struct {
	ancestors   []*Schema
	schemaCount int
	err         error
}

// convertSchema returns the portable form of s, with notes added to its description.
func (c *converter) convertSchema(s *Schema, notes []string, isItem bool) jsontext.Value {
	types := inferTypes(s) &^ Null
	switch types {
	case AnyType &^ Null:
		return c.convertUntypedSchema(s, notes, isItem)
	case 0:
		return c.convertType(s, namedType{"string", String}, append(notes, "Must be null."))
	}
	var branches []jsontext.Value
	for _, named := range types.splitIntoNamedTypes() {
		branches = append(branches, c.convertType(s, named, notes))
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return joinBranches(branches)
}

// convertUntypedSchema returns the portable form of s, which allows every type.
// If isItem is true, the result allows only strings, because Gemini requires array items to have a single type.
func (c *converter) convertUntypedSchema(s *Schema, notes []string, isItem bool) jsontext.Value {
	asText := c.convertType(s, namedType{"string", String}, append(slices.Clip(notes), "Text, or JSON of an object or array."))
	if isItem {
		return asText
	}
	return joinBranches([]jsontext.Value{
		asText,
		c.convertType(s, namedType{"number", Number}, notes),
		c.convertType(s, namedType{"boolean", Boolean}, notes),
	})
}

// joinBranches returns the anyOf schema of branches.
func joinBranches(branches []jsontext.Value) jsontext.Value {
	return jsontext.Value(`{"anyOf":` + string(joinArray(branches)) + "}")
}

// inferTypes returns the types of s. If s allows all types, it infers the intended type from the keywords of s.
func inferTypes(s *Schema) Types {
	switch {
	case s.types != AnyType:
		return s.types
	case s.ListPropertyNames() != nil:
		return Object
	case s.getAnyItem() != unconstrained:
		return Array
	}
	for _, constraint := range constraints {
		if s.findKeyword(constraint.keyword, constraint.types) != nil {
			return constraint.types
		}
	}
	return AnyType
}

// convertType returns the portable form of s, restricted to the type in named, with notes appended to its description.
func (c *converter) convertType(s *Schema, named namedType, notes []string) jsontext.Value {
	c.schemaCount++
	isText := named.types.Has(Object|Array) && !c.canExpand(s, named.types)
	var out objectBuilder
	if isText {
		out.addMember("type", quoteString("string"))
		notes = append(notes, "A JSON "+named.name+", as text.")
	} else {
		out.addMember("type", quoteString(named.name))
	}
	// addKeyword writes a keyword to the schema if it is portable, and otherwise to the description.
	addKeyword := func(keyword string, value jsontext.Value, isPortable bool) {
		switch {
		case isPortable && !isText:
			out.addMember(keyword, value)
		case keyword == "pattern":
			notes = append(notes, "(pattern: "+unquoteString(value)+")")
		default:
			notes = append(notes, fmt.Sprintf("(%s: %s)", keyword, value))
		}
	}
	values := s.listEnumValues(named.types)
	if values != nil {
		addKeyword("enum", joinArray(values), !slices.ContainsFunc(values, func(value jsontext.Value) bool { return unquoteString(value) == "" }))
	}
	for _, constraint := range constraints {
		if !constraint.types.Has(named.types) {
			continue
		}
		value := s.findKeyword(constraint.keyword, named.types)
		if value != nil {
			addKeyword(constraint.keyword, value, constraint.isPortable != nil && constraint.isPortable(value))
		}
	}
	defaultValue := s.GetDefault()
	if defaultValue != nil && getValueType(defaultValue).Has(named.types) {
		addKeyword("default", defaultValue, named.types != Object)
	}
	if named.types == Object {
		notes = append(notes, describeObject(s)...)
	}
	description := strings.TrimSpace(strings.Join(append([]string{getDescription(s, named.types)}, notes...), " "))
	if description != "" {
		out.addMember("description", quoteString(description))
	}
	if !isText {
		c.addChildren(&out, s, named.types)
	}
	return out.buildValue()
}

// getDescription returns the description keyword of s that applies to types. If that is empty, it returns the title keyword.
func getDescription(s *Schema, types Types) string {
	description := unquoteString(s.findKeyword("description", types))
	if description == "" {
		return unquoteString(s.findKeyword("title", types))
	}
	return description
}

// describeObject returns notes on the keywords of the object schema s that the portable form omits.
func describeObject(s *Schema) (notes []string) {
	for _, keyword := range []string{"additionalProperties", "patternProperties"} {
		value := s.findKeyword(keyword, Object)
		if value != nil && value.Kind() != 'f' {
			notes = append(notes, fmt.Sprintf("(%s: %s)", keyword, value))
		}
	}
	return notes
}

// canExpand reports whether the portable form can include the properties or items of s. container is Object or Array.
func (c *converter) canExpand(s *Schema, container Types) bool {
	switch {
	case c.ancestors == nil:
		return true
	case slices.Contains(c.ancestors, s), len(c.ancestors) >= maxPortableDepth, c.schemaCount > maxPortableSchemas:
		return false
	}
	return container == Array || slices.ContainsFunc(s.ListPropertyNames(), func(name string) bool { return s.GetProperty(name).types != 0 })
}

// addChildren adds the items or the properties of s to out, if types is Array or Object.
func (c *converter) addChildren(out *objectBuilder, s *Schema, types Types) {
	c.ancestors = append(c.ancestors, s)
	defer func() { c.ancestors = c.ancestors[:len(c.ancestors)-1] }()
	if types == Array {
		out.addMember("items", c.convertSchema(s.getAnyItem(), nil, true))
	}
	if types != Object {
		return
	}
	var properties objectBuilder
	var required []jsontext.Value
	for _, name := range s.ListPropertyNames() {
		child := s.GetProperty(name)
		if child.types == 0 {
			continue
		}
		if !portableName().MatchString(name) {
			c.err = fmt.Errorf("clients reject the property name %s, because it is not 1 to 64 ASCII letters, digits and _.-", text.Quote(name))
		}
		var notes []string
		if s.IsRequired(name) {
			required = append(required, quoteString(name))
			if child.types.Has(Null) && child.types != AnyType {
				notes = []string{"May be null."}
			}
		}
		properties.addMember(name, c.convertSchema(child, notes, false))
	}
	out.addMember("properties", properties.buildValue())
	if required != nil {
		out.addMember("required", joinArray(required))
	}
}
