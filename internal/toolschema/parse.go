package toolschema

import (
	"encoding/json/jsontext"
	"net/url"
	"strconv"
	"strings"
)

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

type parser struct {
	byReference map[string]*Schema // A key of byReference is "#" followed by a JSON pointer or an anchor.
	schemas     []*Schema
}

// Parse returns the structure of the JSON Schema in data, which must be valid JSON.
// It ignores invalid and unknown keywords, which are left to the validator.
func Parse(data []byte) *Schema {
	p := &parser{byReference: map[string]*Schema{}}
	root := p.parseSchema(data, "#")
	for _, s := range p.schemas {
		reference, _ := url.PathUnescape(unquoteString(s.keywords["$ref"])) // An invalid reference has no target.
		target := p.byReference[reference]
		if target != nil {
			s.allOf = append(s.allOf, target)
		}
	}
	for _, s := range p.schemas {
		s.computeDerivedFields()
	}
	return root
}

// parseSchema parses value and its subschemas. pointer is the JSON pointer by which a $ref refers to value.
func (p *parser) parseSchema(value jsontext.Value, pointer string) *Schema {
	s := &Schema{keywords: map[string]jsontext.Value{}, isFalse: value.Kind() == 'f'}
	p.byReference[pointer] = s
	p.schemas = append(p.schemas, s)
	var conditionals []*Schema
	for keyword, child := range iterateMembers(value) {
		s.keywords[keyword] = child
		childPointer := pointer + "/" + keyword
		switch keyword {
		case "$anchor":
			p.byReference["#"+unquoteString(child)] = s
		case "$defs", "definitions":
			p.parseProperties(child, childPointer)
		case "properties":
			s.properties = p.parseProperties(child, childPointer)
		case "patternProperties":
			s.patternProperties = p.parseProperties(child, childPointer)
		case "additionalProperties", "unevaluatedProperties":
			s.additionalProperties = p.parseSchema(child, childPointer)
		case "items", "prefixItems", "additionalItems":
			if child.Kind() == '[' {
				s.prefixItems = p.parseList(child, childPointer)
			} else {
				s.items = p.parseSchema(child, childPointer)
			}
		case "allOf":
			s.allOf = p.parseList(child, childPointer)
		case "anyOf", "oneOf":
			s.unions = append(s.unions, p.parseList(child, childPointer))
		case "then", "else":
			conditionals = append(conditionals, p.parseSchema(child, childPointer))
		case "dependentSchemas", "dependencies":
			for _, dependent := range p.parseProperties(child, childPointer) {
				conditionals = append(conditionals, dependent.schema)
			}
		}
	}
	if conditionals != nil { // A conditional subschema can declare properties, but does not always apply.
		s.unions = append(s.unions, append(conditionals, unconstrained))
	}
	return s
}

func (p *parser) parseProperties(value jsontext.Value, pointer string) (properties []property) {
	for name, child := range iterateMembers(value) {
		properties = append(properties, property{name, p.parseSchema(child, pointer+"/"+pointerEscaper.Replace(name))})
	}
	return properties
}

func (p *parser) parseList(value jsontext.Value, pointer string) (schemas []*Schema) {
	for i, child := range splitArray(value) {
		schemas = append(schemas, p.parseSchema(child, pointer+"/"+strconv.Itoa(i)))
	}
	return schemas
}
