// Package toolschema reads the structure of a tool's JSON Schema: which types, properties and items a value may have,
// across $ref, allOf, anyOf and oneOf. It does not validate. Start at [Parse], and see [Schema.MarshalPortable].
package toolschema

import (
	"encoding/json/jsontext"
	"slices"
)

// maxSubschemas bounds the number of subschemas that apply to one value, which $ref can make exponential or infinite.
// If a schema exceeds the limit, its combinators are ignored.
const maxSubschemas = 500

// Schema is a JSON Schema or a part of one. It is immutable.
type Schema struct {
	keywords                      map[string]jsontext.Value
	isFalse                       bool
	properties, patternProperties []property
	additionalProperties, items   *Schema
	prefixItems                   []*Schema
	allOf                         []*Schema   // allOf also includes the target of $ref.
	unions                        [][]*Schema // unions contains the branches of each anyOf and oneOf.

	// computeDerivedFields sets the remaining fields.
	types          Types
	enum           []jsontext.Value // enum contains the values of the keyword enum, or the single value of the keyword const.
	required       []string
	subschemaCount int
}

type property struct {
	name   string
	schema *Schema
}

var unconstrained = &Schema{types: AnyType, subschemaCount: 1}

// computeDerivedFields sets the fields that are derived from keywords and subschemas.
func (s *Schema) computeDerivedFields() {
	if s.subschemaCount > 0 {
		return
	}
	// A reference cycle reads these provisional values, and therefore exceeds the limit.
	s.subschemaCount = maxSubschemas
	s.types = AnyType

	count := 1
	for _, subschema := range s.listSubschemas() {
		subschema.computeDerivedFields()
		count += subschema.subschemaCount
	}
	if count > maxSubschemas {
		s.allOf = nil
		s.unions = nil
		count = 1
	}
	s.subschemaCount = count
	s.enum = splitArray(s.keywords["enum"])
	if s.keywords["const"] != nil {
		s.enum = []jsontext.Value{s.keywords["const"]}
	}
	for _, name := range splitArray(s.keywords["required"]) {
		s.required = append(s.required, unquoteString(name))
	}
	s.types = s.computeTypes()
}

func (s *Schema) listSubschemas() []*Schema {
	return slices.Concat(s.allOf, slices.Concat(s.unions...))
}

func (s *Schema) computeTypes() Types {
	if s.isFalse {
		return 0
	}
	types := AnyType
	if s.keywords["type"] != nil {
		types = parseTypes(s.keywords["type"])
	}
	if s.enum != nil {
		var enumTypes Types
		for _, value := range s.enum {
			enumTypes |= getValueType(value)
		}
		types &= enumTypes
	}
	for _, subschema := range s.allOf {
		types &= subschema.types
	}
	for _, branches := range s.unions {
		var unionTypes Types
		for _, branch := range branches {
			unionTypes |= branch.types
		}
		types &= unionTypes
	}
	return types
}

// Types returns the types that s allows.
func (s *Schema) Types() Types { return s.types }

// filterBranches returns the elements of branches that allow at least one type in types.
func filterBranches(branches []*Schema, types Types) []*Schema {
	return slices.DeleteFunc(slices.Clone(branches), func(branch *Schema) bool { return !branch.types.Has(types) })
}

// listMandatorySchemas returns s and the subschemas that a value must satisfy if its type is in types.
func (s *Schema) listMandatorySchemas(types Types) []*Schema {
	schemas := []*Schema{s}
	for _, subschema := range s.allOf {
		schemas = append(schemas, subschema.listMandatorySchemas(types)...)
	}
	for _, branches := range s.unions {
		branches = filterBranches(branches, types)
		if len(branches) == 1 {
			schemas = append(schemas, branches[0].listMandatorySchemas(types)...)
		}
	}
	return schemas
}

// findKeyword returns the first value of keyword in the schemas that listMandatorySchemas returns for types, or nil.
func (s *Schema) findKeyword(keyword string, types Types) jsontext.Value {
	for _, mandatory := range s.listMandatorySchemas(types) {
		if mandatory.keywords[keyword] != nil {
			return mandatory.keywords[keyword]
		}
	}
	return nil
}

// GetDefault returns the default value of s, or nil.
func (s *Schema) GetDefault() jsontext.Value { return s.findKeyword("default", AnyType&^Null) }

// IsPath reports whether s declares "format: path" for string values.
func (s *Schema) IsPath() bool { return unquoteString(s.findKeyword("format", String)) == "path" }

// listEnumValues returns the enum values of s whose type is in types, or nil if s enumerates no such values.
func (s *Schema) listEnumValues(types Types) (values []jsontext.Value) {
	for _, value := range s.enum {
		if getValueType(value).Has(types) {
			values = append(values, value)
		}
	}
	for _, subschema := range s.allOf {
		if values == nil {
			values = subschema.listEnumValues(types)
		}
	}
	for _, branches := range s.unions {
		if values == nil {
			values = listUnionEnumValues(branches, types)
		}
	}
	return values
}

func listUnionEnumValues(branches []*Schema, types Types) (values []jsontext.Value) {
	isListed := map[string]bool{}
	for _, branch := range filterBranches(branches, types) {
		branchValues := branch.listEnumValues(types)
		if branchValues == nil {
			return nil
		}
		for _, value := range branchValues {
			if !isListed[string(value)] {
				isListed[string(value)] = true
				values = append(values, value)
			}
		}
	}
	return values
}

// AllowsString reports whether the types and the enum of s allow value.
func (s *Schema) AllowsString(value string) bool {
	values := s.listEnumValues(String)
	isValue := func(member jsontext.Value) bool { return unquoteString(member) == value }
	return s.types.Has(String) && (values == nil || slices.ContainsFunc(values, isValue))
}
