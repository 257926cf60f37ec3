package toolschema

import (
	"bytes"
	"encoding/json/jsontext"
	"iter"
)

// iterateMembers yields the members of value, which must be valid JSON, in order. If value is not an object, it yields nothing.
func iterateMembers(value jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if value.Kind() != '{' {
			return
		}
		children := splitChildren(value)
		for i := 0; i+1 < len(children); i += 2 {
			if !yield(unquoteString(children[i]), children[i+1]) {
				return
			}
		}
	}
}

// splitArray returns the elements of the valid JSON value, or nil if it is not an array.
func splitArray(value jsontext.Value) []jsontext.Value {
	if value.Kind() != '[' {
		return nil
	}
	return splitChildren(value)
}

// splitChildren returns the elements of value if it is an array, or its alternating names and values if it is an object.
func splitChildren(value jsontext.Value) (children []jsontext.Value) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		var child jsontext.Value
		child, err = decoder.ReadValue()
		if err == nil {
			children = append(children, child.Clone())
		}
	}
	return children
}

// unquoteString returns the content of the JSON string in value, or "" if value is not a string.
func unquoteString(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	unquoted, _ := jsontext.AppendUnquote(nil, value) // The call cannot fail, because value is valid JSON.
	return string(unquoted)
}

func quoteString(s string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, s) // Invalid UTF-8 becomes U+FFFD.
	return quoted
}

func joinArray(elements []jsontext.Value) jsontext.Value {
	array := jsontext.Value("[")
	for i, element := range elements {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, element...)
	}
	return append(array, ']')
}

// objectBuilder builds a JSON object with its members in insertion order, because forms display inputs in that order.
type objectBuilder struct{ members []byte }

func (b *objectBuilder) addMember(name string, value jsontext.Value) {
	if b.members != nil {
		b.members = append(b.members, ',')
	}
	b.members = append(b.members, quoteString(name)...)
	b.members = append(b.members, ':')
	b.members = append(b.members, value...)
}

func (b *objectBuilder) buildValue() jsontext.Value {
	return jsontext.Value("{" + string(b.members) + "}")
}
