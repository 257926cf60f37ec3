package toolschema

import (
	"encoding/json/jsontext"
	"strings"
)

// Types is a set of JSON types.
type Types uint8

// The JSON types. A number is an Integer or a Fraction, so that sets of types intersect correctly.
const (
	String Types = 1 << iota
	Integer
	Fraction
	Boolean
	Array
	Object
	Null

	Number  = Integer | Fraction
	AnyType = String | Number | Boolean | Array | Object | Null
)

type namedType struct {
	name  string
	types Types
}

// namedTypes lists number before integer, because number includes integer.
var namedTypes = []namedType{
	{"string", String}, {"number", Number}, {"integer", Integer}, {"boolean", Boolean}, {"array", Array}, {"object", Object}, {"null", Null},
}

// Has reports whether t and other have a type in common.
func (t Types) Has(other Types) bool { return t&other != 0 }

// splitIntoNamedTypes returns the smallest set of namedTypes whose union includes t.
func (t Types) splitIntoNamedTypes() (parts []namedType) {
	if t.Has(Fraction) {
		t |= Integer
	}
	for _, named := range namedTypes {
		if t&named.types == named.types {
			parts = append(parts, named)
			t &^= named.types
		}
	}
	return parts
}

// String returns the JSON Schema names of t, such as "string or array".
func (t Types) String() string {
	var names []string
	for _, named := range t.splitIntoNamedTypes() {
		names = append(names, named.name)
	}
	return strings.Join(names, " or ")
}

// parseTypes parses the value of the keyword "type". It ignores unknown names, which the validator reports.
func parseTypes(value jsontext.Value) (types Types) {
	for _, name := range append(splitArray(value), value) {
		for _, named := range namedTypes {
			if unquoteString(name) == named.name {
				types |= named.types
			}
		}
	}
	return types
}

// getValueType returns the JSON type of value.
func getValueType(value jsontext.Value) Types {
	switch value.Kind() {
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case '[':
		return Array
	case '{':
		return Object
	case 'n':
		return Null
	}
	if strings.ContainsAny(string(value), ".eE") {
		return Number
	}
	return Integer
}
