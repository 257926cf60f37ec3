package pptx

import (
	"cmp"
	"slices"

	"skillmcp/internal/document/office/drawing"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// slide is a slide, a layout or a master. Each inherits from the next of these.
type slide struct {
	parent                      *slide
	shapes                      []drawing.Shape
	isHidden, showsParentShapes bool
	// placeholders has the shapes of a layout or master, by a key that has either the index or the role.
	placeholders map[drawing.Placeholder]drawing.Shape
	bodyStyle    drawing.ListStyle
}

func (p *presentation) readSlide(part string, reader *drawing.Reader, parent *slide) *slide {
	result := &slide{parent: parent}
	reader.FindPlaceholder = parent.findPlaceholder
	p.archive.ReadOptional(cmp.Or(part, "(slide)"), func(scanner *xmlscan.Scanner) {
		result.isHidden, result.showsParentShapes = !scanner.GetBool("show", true), scanner.GetBool("showMasterSp", true)
		for name := range scanner.Descendants() {
			switch name {
			case "spTree":
				result.shapes = reader.ReadShapes(scanner)
			case "bodyStyle":
				result.bodyStyle = drawing.ReadListStyle(scanner)
			}
		}
	})
	return result
}

// getTemplate returns a layout or a master, or nil if there is none.
func (p *presentation) getTemplate(part string, isLayout bool) *slide {
	if p.templates[part] != nil || !p.archive.HasPart(part) {
		return p.templates[part]
	}
	relationships := p.archive.ReadRelationships(part)
	var master *slide
	if isLayout {
		master = p.getTemplate(relationships.PartByType["slideMaster"], false)
	}
	reader := drawing.NewReader(p.archive, relationships)
	reader.OmitsImages = true
	template := p.readSlide(part, reader, master)
	template.placeholders = map[drawing.Placeholder]drawing.Shape{}
	for _, shape := range slices.Backward(template.shapes) {
		role := getRole(shape.Placeholder.Type)
		if role == "body" {
			shape.ListStyle.Inherit(template.bodyStyle)
		}
		template.placeholders[drawing.Placeholder{Type: role}] = shape
		if isLayout && shape.Placeholder.Index != "" {
			template.placeholders[drawing.Placeholder{Index: shape.Placeholder.Index}] = shape
		}
	}
	p.templates[part] = template
	return template
}

// getRole returns the type of the master's placeholder from which a placeholder of placeholderType inherits.
func getRole(placeholderType string) string {
	switch placeholderType {
	case "title", "ctrTitle":
		return "title"
	case "", "dt", "ftr", "hdr", "sldNum":
		return placeholderType
	}
	return "body"
}

func (s *slide) findPlaceholder(placeholder drawing.Placeholder) drawing.Shape {
	if s == nil {
		return drawing.Shape{}
	}
	if shape, exists := s.placeholders[drawing.Placeholder{Index: placeholder.Index}]; exists && placeholder.Index != "" {
		return shape
	}
	return s.placeholders[drawing.Placeholder{Type: getRole(placeholder.Type)}]
}

// takeFixedText returns the text that a layout or master displays on its slides. It returns that text only once.
func (s *slide) takeFixedText() []markup.Block {
	shapes := slices.DeleteFunc(s.shapes, func(shape drawing.Shape) bool { return shape.Placeholder.Type != "" })
	s.shapes = nil
	return drawing.ListBlocks(shapes)
}
