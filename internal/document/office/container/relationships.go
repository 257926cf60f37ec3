package container

import (
	"net/url"
	"path"
	"strings"

	"skillmcp/internal/document/office/xmlscan"
)

// Relationship is a reference from an OOXML part to another part or to a URL.
type Relationship struct {
	// Type is the last segment of the type's URI, such as "styles". It is the same in Transitional and Strict OOXML.
	Type string
	// Target is a part name, or a URL if IsExternal is true.
	Target     string
	IsExternal bool
}

// Relationships has the relationships of one part.
type Relationships struct {
	ByID map[string]Relationship
	// PartByType has the name of the first part of each relationship type.
	PartByType map[string]string
}

// GetURL returns the target of an external relationship, or "".
func (r Relationships) GetURL(id string) string {
	if relationship := r.ByID[id]; relationship.IsExternal {
		return relationship.Target
	}
	return ""
}

// GetPart returns the target of an internal relationship, or "".
func (r Relationships) GetPart(id string) string {
	if relationship := r.ByID[id]; !relationship.IsExternal {
		return relationship.Target
	}
	return ""
}

// ReadRelationships returns the relationships of a part, or those of the package if part is "".
func (a *Archive) ReadRelationships(part string) Relationships {
	directory, base := path.Split(part)
	name := directory + "_rels/" + base + ".rels"
	if !a.HasPart(name) {
		return Relationships{}
	}
	result := Relationships{ByID: map[string]Relationship{}, PartByType: map[string]string{}}
	a.ReadOptional(name, func(scanner *xmlscan.Scanner) {
		for range scanner.Children() {
			relationship := Relationship{
				Type:       path.Base(scanner.GetString("Type")),
				Target:     scanner.GetString("Target"),
				IsExternal: scanner.GetString("TargetMode") == "External",
			}
			if !relationship.IsExternal {
				relationship.Target = a.resolveTarget(directory, relationship.Target)
				if result.PartByType[relationship.Type] == "" {
					result.PartByType[relationship.Type] = relationship.Target
				}
			}
			result.ByID[scanner.GetString("Id")] = relationship
			a.ReserveEntry()
		}
	})
	return result
}

func (a *Archive) resolveTarget(directory, target string) string {
	target = strings.ReplaceAll(target, `\`, "/")
	if !strings.HasPrefix(target, "/") {
		target = path.Join("/", directory, target)
	}
	if unescaped, err := url.PathUnescape(target); err == nil && !a.HasPart(target) {
		target = unescaped
	}
	return strings.TrimPrefix(target, "/")
}

// ReadNames reads a part that lists the authors of comments, and returns the attribute nameAttribute of each by its ID.
func (a *Archive) ReadNames(part, nameAttribute string) map[string]string {
	names := map[string]string{}
	a.ReadOptional(part, func(scanner *xmlscan.Scanner) {
		for range scanner.Children() {
			a.ReserveEntry()
			names[scanner.GetString("id")] = scanner.GetString(nameAttribute)
		}
	})
	return names
}

// JoinURL appends a fragment to url. It returns "" if url is empty, as it is for a link within the document.
func JoinURL(url, fragment string) string {
	if url == "" || fragment == "" {
		return url
	}
	return url + "#" + fragment
}
