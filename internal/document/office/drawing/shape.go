package drawing

import (
	"cmp"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// Placeholder identifies the shape of a slide layout from which a shape inherits.
type Placeholder struct {
	// Type is "" for a shape that is not a placeholder.
	Type  string
	Index string
}

// Shape is a text box, a picture, a table, a chart or a group.
type Shape struct {
	markup.Frame
	Placeholder Placeholder
	ListStyle   ListStyle
}

// ReadShapes returns the shapes among the children of the current element.
func (r *Reader) ReadShapes(scanner *xmlscan.Scanner) (shapes []Shape) {
	for name := range scanner.Children() {
		shapes = r.AppendShapes(shapes, scanner, name)
	}
	return shapes
}

// AppendShapes appends the current element to shapes if it is a shape. A group is one shape.
func (r *Reader) AppendShapes(shapes []Shape, scanner *xmlscan.Scanner, name string) []Shape {
	var shape shapeProperties
	switch name {
	case "sp", "pic", "graphicFrame", "cxnSp":
		r.readShapeContent(scanner, &shape)
	case "grpSp":
		var members []Shape
		for name := range scanner.Children() {
			if name == "nvGrpSpPr" || name == "grpSpPr" {
				r.readShapeContent(scanner, &shape)
			} else {
				members = r.AppendShapes(members, scanner, name)
			}
		}
		shape.Blocks = ListBlocks(members)
	case "AlternateContent":
		r.archive.ReadAlternatives(scanner, func() { shapes = append(shapes, r.ReadShapes(scanner)...) })
	}
	return r.appendShape(shapes, shape)
}

// ListBlocks returns the content of shapes in reading order.
func ListBlocks(shapes []Shape) []markup.Block {
	frames := make([]markup.Frame, len(shapes))
	for index, shape := range shapes {
		frames[index] = shape.Frame
	}
	return markup.ArrangeFrames(frames)
}

type shapeProperties struct {
	Shape
	description, link, embeddedObject string
	isHidden, isPicture               bool
	// isLegacyCopy marks the duplicate of a form control or an embedded object that a VML part describes.
	isLegacyCopy bool
}

func (r *Reader) readShapeContent(scanner *xmlscan.Scanner, shape *shapeProperties) {
	for name := range scanner.Descendants() {
		switch name {
		case "cNvPr":
			shape.description = cmp.Or(shape.description, scanner.GetString("descr"), scanner.GetString("title"))
			shape.isHidden = shape.isHidden || scanner.GetBool("hidden", false)
		case "hlinkClick":
			shape.link = r.relationships.GetURL(scanner.GetString("id"))
		case "ph":
			shape.Placeholder = Placeholder{Type: cmp.Or(scanner.GetString("type"), "obj"), Index: scanner.GetString("idx")}
			if r.FindPlaceholder != nil {
				inherited := r.FindPlaceholder(shape.Placeholder)
				shape.Bounds, shape.ListStyle = inherited.Bounds, inherited.ListStyle
			}
		case "xfrm":
			shape.Bounds = readBounds(scanner)
		case "nvPicPr":
			shape.isPicture = true
		case "txBody":
			shape.Blocks = append(shape.Blocks, r.ReadTextBody(scanner, &shape.ListStyle)...)
		case "tbl":
			shape.Blocks = markup.AppendTable(shape.Blocks, r.readTable(scanner))
		case "oleObj":
			shape.embeddedObject = markup.FormatEmbeddedObject(r.archive, scanner.GetString("progId"), r.getTarget(scanner.GetPrefixed("id")))
			scanner.Skip()
		case "videoFile", "audioFile":
			shape.embeddedObject = markup.FormatPlaceholder("Media", r.getTarget(scanner.GetString("link")))
		case "compatExt":
			shape.isLegacyCopy = true
		default:
			shape.Blocks = append(shape.Blocks, r.ReadGraphic(scanner, name)...)
		}
	}
}

func (r *Reader) getTarget(id string) string { return r.relationships.ByID[id].Target }

// ReadGraphic returns the content of the chart or SmartArt that the current element refers to, or nil for another element.
func (r *Reader) ReadGraphic(scanner *xmlscan.Scanner, name string) []markup.Block {
	switch name {
	case "chart":
		return ReadChart(r.archive, r.relationships.GetPart(scanner.GetString("id")))
	case "relIds":
		return ReadSmartArt(r.archive, r.relationships.GetPart(scanner.GetString("dm")))
	}
	return nil
}

func readBounds(scanner *xmlscan.Scanner) (bounds markup.Bounds) {
	for name := range scanner.Children() {
		switch name {
		case "off":
			bounds.X, bounds.Y = scanner.GetInt("x", 0), scanner.GetInt("y", 0)
		case "ext":
			bounds.Width, bounds.Height = scanner.GetInt("cx", 0), scanner.GetInt("cy", 0)
		}
	}
	return bounds
}

// appendShape adds the placeholder text of a picture or an object, and omits a shape that has neither content nor a role.
func (r *Reader) appendShape(shapes []Shape, shape shapeProperties) []Shape {
	if shape.isLegacyCopy {
		return shapes
	}
	style := markup.Style{Link: shape.link}
	switch {
	case shape.embeddedObject != "":
		r.paragraph.WriteMarkup(shape.embeddedObject, style)
	case r.OmitsImages:
	case shape.isPicture || shape.description != "" && len(shape.Blocks) == 0:
		r.paragraph.WriteMarkup(markup.FormatPlaceholder("Image", shape.description), style)
	case shape.link != "":
		r.paragraph.WriteMarkup(markup.FormatPlaceholder("Link", shape.link), markup.Style{})
	}
	if text := r.paragraph.Finish(); text != "" {
		shape.Blocks = append(shape.Blocks, markup.Block{Text: text})
	}
	if shape.isHidden {
		shape.Blocks = markup.MarkHidden(r.archive, "shape", shape.Blocks)
	}
	if len(shape.Blocks) == 0 && shape.Placeholder.Type == "" || !r.archive.ReserveDefinition() {
		return shapes
	}
	return append(shapes, shape.Shape)
}
