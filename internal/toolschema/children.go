package toolschema

import (
	"cmp"
	"slices"
)

// findChild combines the schemas that getChild returns for s and for each subschema that allows container (Object or Array).
// It returns nil if every call of getChild returns nil.
func (s *Schema) findChild(container Types, getChild func(*Schema) *Schema) *Schema {
	allOf := appendUniqueSchema(nil, getChild(s))
	for _, subschema := range s.allOf {
		allOf = appendUniqueSchema(allOf, subschema.findChild(container, getChild))
	}
	var unions [][]*Schema
	for _, branches := range s.unions {
		var children []*Schema
		isInEveryBranch := true
		for _, branch := range filterBranches(branches, container) {
			child := branch.findChild(container, getChild)
			isInEveryBranch = isInEveryBranch && child != nil
			children = appendUniqueSchema(children, child)
		}
		// A branch without the child allows any value, so the union applies only if every branch has the child or allOf is nil.
		if children != nil && (isInEveryBranch || allOf == nil) {
			unions = append(unions, children)
		}
	}
	combined := &Schema{allOf: allOf, unions: unions}
	subschemas := combined.listSubschemas()
	switch len(subschemas) {
	case 0:
		return nil
	case 1:
		return subschemas[0]
	}
	combined.computeDerivedFields()
	return combined
}

// appendUniqueSchema appends s to schemas, unless s is nil or already in schemas.
func appendUniqueSchema(schemas []*Schema, s *Schema) []*Schema {
	if s == nil || slices.Contains(schemas, s) {
		return schemas
	}
	return append(schemas, s)
}

// ListPropertyNames returns the property names that s declares or requires in any branch, in declaration order.
func (s *Schema) ListPropertyNames() (names []string) {
	isListed := map[string]bool{}
	addName := func(name string) {
		if !isListed[name] {
			isListed[name] = true
			names = append(names, name)
		}
	}
	for _, p := range s.properties {
		addName(p.name)
	}
	for _, subschema := range s.listSubschemas() {
		for _, name := range subschema.ListPropertyNames() {
			addName(name)
		}
	}
	for _, name := range s.required {
		addName(name)
	}
	return names
}

// IsRequired reports whether every object that is valid for s must contain the property name.
func (s *Schema) IsRequired(name string) bool {
	isRequiredBy := func(subschema *Schema) bool { return subschema.IsRequired(name) }
	isOptionalIn := func(branch *Schema) bool { return branch.types.Has(Object) && !branch.IsRequired(name) }
	isRequiredByUnion := func(branches []*Schema) bool { return !slices.ContainsFunc(branches, isOptionalIn) }
	return slices.Contains(s.required, name) || slices.ContainsFunc(s.allOf, isRequiredBy) || slices.ContainsFunc(s.unions, isRequiredByUnion)
}

// GetProperty returns the schema of the property name. If s does not declare name, the result allows any value.
func (s *Schema) GetProperty(name string) *Schema {
	child := s.findChild(Object, func(parent *Schema) *Schema {
		index := slices.IndexFunc(parent.properties, func(p property) bool { return p.name == name })
		if index < 0 {
			return nil
		}
		return parent.properties[index].schema
	})
	return cmp.Or(child, unconstrained)
}

// GetAdditionalProperty returns the schema of the undeclared property name, and whether s explicitly allows that property.
// matchesPattern reports whether name matches a key of patternProperties.
func (s *Schema) GetAdditionalProperty(name string, matchesPattern func(pattern, name string) bool) (_ *Schema, isAllowed bool) {
	child := s.findChild(Object, func(parent *Schema) *Schema {
		for _, p := range parent.patternProperties {
			if matchesPattern(p.name, name) {
				return p.schema
			}
		}
		return parent.additionalProperties
	})
	if child == nil || child.types == 0 {
		return unconstrained, false
	}
	return child, true
}

// GetItem returns the schema of the array element at index.
func (s *Schema) GetItem(index int) *Schema {
	child := s.findChild(Array, func(parent *Schema) *Schema {
		if index < len(parent.prefixItems) {
			return parent.prefixItems[index]
		}
		return parent.items
	})
	return cmp.Or(child, unconstrained)
}

// getAnyItem returns the union of the element schemas of s for all array indexes.
func (s *Schema) getAnyItem() *Schema {
	child := s.findChild(Array, func(parent *Schema) *Schema {
		if parent.prefixItems == nil {
			return parent.items
		}
		union := &Schema{unions: [][]*Schema{appendUniqueSchema(slices.Clone(parent.prefixItems), parent.items)}}
		union.computeDerivedFields()
		return union
	})
	return cmp.Or(child, unconstrained)
}
