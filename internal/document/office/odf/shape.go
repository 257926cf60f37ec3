package odf

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

func isShape(name string) bool {
	switch name {
	case "frame", "g", "custom-shape", "rect", "ellipse", "circle", "line", "polyline", "polygon", "regular-polygon", "path", "connector",
		"caption", "measure", "control":
		return true
	}
	return false
}

// parseLength converts a length such as "2.5cm" to thousandths of a point.
func parseLength(text string) int {
	number := strings.TrimRight(text, "cimnptx")
	value, _ := strconv.ParseFloat(number, 64)
	pointsPerUnit := map[string]float64{"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pc": 12, "px": 0.75}[text[len(number):]]
	return int(value * cmp.Or(pointsPerUnit, 1) * 1000)
}

// readShape returns the content of a frame, a shape or a group.
func (s *story) readShape(scanner *xmlscan.Scanner, name string) markup.Frame {
	if name == "g" {
		return s.readGroup(scanner)
	}
	bounds := markup.Bounds{
		X: parseLength(scanner.GetString("x")), Y: parseLength(scanner.GetString("y")),
		Width: parseLength(scanner.GetString("width")), Height: parseLength(scanner.GetString("height")),
	}
	content := s.newStory()
	content.paragraph.Write(s.controlValues[scanner.GetPrefixed("control")], markup.Style{})
	var description string
	hasImage := false
	// The children of a frame are alternatives: an image that follows an object or a table is its preview.
	for name := range scanner.Children() {
		switch name {
		case "title", "desc":
			description = cmp.Or(scanner.ReadText(), description)
		case "image":
			hasImage = hasImage || len(content.blocks) == 0 && content.paragraph.IsEmpty()
			content.readBlocks(scanner)
		case "object", "object-ole", "plugin":
			content.readObject(scanner)
		default:
			content.readBlock(scanner, name)
		}
	}
	if hasImage || description != "" && len(content.blocks) == 0 && content.paragraph.IsEmpty() {
		content.paragraph.WriteMarkup(markup.FormatPlaceholder("Image", description), markup.Style{})
	}
	return markup.Frame{Bounds: bounds, Blocks: append(markup.NewTextCell(content.paragraph.Finish()).Blocks, content.blocks...)}
}

// readGroup returns a frame at the position of the member that is nearest to the top.
func (s *story) readGroup(scanner *xmlscan.Scanner) (group markup.Frame) {
	var members []markup.Frame
	for name := range scanner.Children() {
		if !isShape(name) && name != "a" {
			continue
		}
		if member := s.readShape(scanner, name); len(member.Blocks) > 0 {
			if len(members) == 0 || member.Bounds.Y < group.Bounds.Y {
				group.Bounds = member.Bounds
			}
			members = append(members, member)
		}
	}
	group.Blocks = markup.ArrangeFrames(members)
	return group
}

// readObject reads an embedded equation or chart, and writes a placeholder for any other object.
func (s *story) readObject(scanner *xmlscan.Scanner) {
	directory := path.Clean(scanner.GetString("href"))
	isRead := false
	readRoot := func(scanner *xmlscan.Scanner) {
		for name := range scanner.Descendants() {
			switch name {
			case "semantics", "mrow":
				isRead = true
				s.paragraph.WriteEquation(readMathML(scanner), markup.Style{})
			case "chart":
				isRead = true
				s.readChart(scanner)
			case "text", "spreadsheet", "presentation", "drawing":
				scanner.Skip()
			}
		}
	}
	if part := directory + "/content.xml"; s.archive.HasPart(part) && !s.isEmbedded {
		s.archive.ReadOptional(part, readRoot)
	} else {
		readRoot(scanner)
	}
	if !isRead {
		s.paragraph.WriteMarkup(markup.FormatEmbeddedObject(s.archive, "", directory), markup.Style{})
	}
}

// readMathML returns the source text of an equation if it has one, and otherwise its symbols.
func readMathML(scanner *xmlscan.Scanner) string {
	var symbols []string
	var source string
	for name := range scanner.Descendants() {
		switch name {
		case "annotation":
			source = scanner.ReadText()
		case "mi", "mn", "mo", "mtext":
			symbols = append(symbols, scanner.ReadText())
		}
	}
	return collapseSpaces(cmp.Or(source, strings.Join(symbols, " ")))
}

func (s *story) readChart(scanner *xmlscan.Scanner) {
	chart := newDocument(s.archive)
	chart.isEmbedded = true
	var titles []string
	var tables []markup.Block
	for _, block := range chart.newStory().readNestedBlocks(scanner) {
		if block.Table == nil {
			titles = append(titles, block.Text)
		} else {
			removeMissingPoints(block.Table)
			tables = append(tables, block)
		}
	}
	s.blocks = append(s.blocks, markup.DescribeChart(s.archive, titles, tables)...)
}

// removeMissingPoints empties the cells that have NaN, which a chart stores for a missing value.
func removeMissingPoints(table *markup.Table) {
	for _, row := range table.Rows {
		for index, cell := range row {
			if len(cell.Blocks) > 0 && cell.Blocks[0].Text == "NaN" {
				row[index] = markup.Cell{}
			}
		}
	}
}

func (d *document) readSlides() (sections []markup.Section) {
	d.readFile(func(scanner *xmlscan.Scanner, name string) {
		if name == "page" && d.archive.ReserveDefinition() {
			sections = append(sections, d.newStory().readSlide(scanner).ToSection(d.archive, len(sections)+1))
		}
	})
	return sections
}

func (s *story) readSlide(scanner *xmlscan.Scanner) markup.Slide {
	slide := markup.Slide{IsHidden: s.getStyle(scanner, "drawing-page").isHidden()}
	for name := range scanner.Children() {
		switch class := scanner.GetString("class"); {
		case name == "notes":
			slide.Notes = markup.ArrangeFrames(s.readSlide(scanner).Frames)
		case name == "annotation":
			slide.Extras = append(slide.Extras, s.readComment(scanner, "")...)
		case name == "forms":
			s.readForms(scanner)
		case class == "page-number" || !isShape(name) && name != "a":
		case class == "title" && slide.Title == nil:
			slide.Title = s.readShape(scanner, name).Blocks
		default:
			if frame := s.readShape(scanner, name); len(frame.Blocks) > 0 {
				slide.Frames = append(slide.Frames, frame)
			}
		}
	}
	return slide
}
