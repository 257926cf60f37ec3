package docx

import (
	"cmp"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/drawing"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// readRun reads the children of a w:r element. properties has the inherited values.
func (s *story) readRun(scanner *xmlscan.Scanner, properties runProperties) {
	for name := range scanner.Children() {
		switch name {
		case "rPr":
			direct, styleID := readRunProperties(s.archive, scanner)
			if styleID != "" {
				direct = direct.inherit(s.styles[styleID].run)
			}
			properties = direct.inherit(properties)
		case "t":
			text := scanner.ReadText()
			if markup.IsSymbolFont(properties.font) {
				text = markup.DecodeSymbols(text, properties.font)
			}
			s.writeText(replaceLineBreaks(text), properties)
		case "tab", "ptab":
			s.writeText("\t", properties)
		case "br", "cr":
			s.paragraph.Write("\n", s.getStyle(properties))
			if scanner.GetString("type") == "page" {
				s.pages.countBreak(true)
			}
		case "lastRenderedPageBreak":
			s.pages.countBreak(false)
		case "noBreakHyphen":
			s.writeText("-", properties)
		case "sym", "symEx":
			if code, err := strconv.ParseUint(scanner.GetString("char"), 16, 21); err == nil {
				s.writeText(markup.DecodeSymbols(string(rune(code)), scanner.GetString("font")), properties)
			}
		case "footnoteReference", "endnoteReference", "commentReference":
			s.citeAnnotation(name, scanner.GetString("id"), s.getStyle(properties))
		case "fldChar":
			s.readFieldCharacter(scanner, properties)
		case "instrText":
			s.appendInstruction(scanner.ReadText())
		case "ruby":
			for name := range scanner.Children() {
				if name == "rubyBase" {
					s.readContent(scanner)
				}
			}
		case "drawing", "pict", "object":
			s.readDrawing(scanner, s.getStyle(properties))
		case "AlternateContent":
			s.archive.ReadAlternatives(scanner, func() { s.readRun(scanner, properties) })
		case "r", "sdt", "smartTag", "hyperlink", "ins", "del", "oMath", "p", "tbl": // The schema forbids these here, but Word displays them.
			s.readElement(scanner, name)
		}
	}
}

// replaceLineBreaks returns text as Word displays it. Only a w:br element breaks a line.
func replaceLineBreaks(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r", ""), "\n", " ")
}

func (s *story) getStyle(properties runProperties) markup.Style {
	if len(s.fields) == 0 {
		return properties.toStyle(s.link)
	}
	return properties.toStyle(cmp.Or(s.fields[len(s.fields)-1].link, s.link))
}

func (s *story) writeText(text string, properties runProperties) {
	if count := len(s.fields); count > s.inheritedFieldCount+1 && s.fields[count-2].isInInstruction() {
		// The result of a field in the instruction of another is a part of that instruction.
		s.fields[count-2].appendInstruction(text)
		return
	}
	s.markContent()
	s.paragraph.Write(text, s.getStyle(properties))
}

// graphic is what a drawing contains apart from its blocks.
type graphic struct {
	description, link, embeddedObject string
	hasImage                          bool
}

// readDrawing writes a placeholder for a picture or an object, and attaches text boxes, charts and SmartArt to the paragraph.
func (s *story) readDrawing(scanner *xmlscan.Scanner, style markup.Style) {
	s.markContent()
	var result graphic
	blocks := s.readGraphic(scanner, &result)
	style.Link = cmp.Or(result.link, style.Link)
	switch {
	case result.embeddedObject != "":
		s.paragraph.WriteMarkup(result.embeddedObject, style)
	case result.hasImage || result.description != "" && len(blocks) == 0:
		s.paragraph.WriteMarkup(markup.FormatPlaceholder("Image", result.description), style)
	}
	if style.IsHidden {
		blocks = markup.MarkHidden(s.archive, "shape", blocks)
	}
	s.attachments = append(s.attachments, blocks...)
}

func (s *story) readGraphic(scanner *xmlscan.Scanner, result *graphic) (blocks []markup.Block) {
	for name := range scanner.Descendants() {
		switch name {
		case "docPr", "cNvPr", "shape":
			result.description = cmp.Or(result.description, scanner.GetString("descr"), scanner.GetString("alt"), scanner.GetString("title"))
		case "hlinkClick":
			result.link = s.relationships.GetURL(scanner.GetString("id"))
		case "blip", "imagedata":
			result.hasImage = true
		case "OLEObject", "objectEmbed", "control":
			application := cmp.Or(scanner.GetString("ProgID"), scanner.GetString("progId"), scanner.GetString("name"))
			result.embeddedObject = markup.FormatEmbeddedObject(s.archive, application, s.relationships.ByID[scanner.GetPrefixed("id")].Target)
		case "txbxContent":
			blocks = append(blocks, s.newStory(s.relationships).readNestedBlocks(scanner)...)
		case "textpath": // WordArt or a watermark.
			if text := scanner.GetString("string"); s.archive.ReserveText(len(text)) {
				blocks = append(blocks, markup.NewTextCell(text).Blocks...)
			}
		case "txBody":
			blocks = append(blocks, drawing.NewReader(s.archive, s.relationships).ReadTextBody(scanner, nil)...)
		case "chart", "relIds":
			blocks = append(blocks, drawing.NewReader(s.archive, s.relationships).ReadGraphic(scanner, name)...)
		case "AlternateContent":
			s.archive.ReadAlternatives(scanner, func() { blocks = append(blocks, s.readGraphic(scanner, result)...) })
		}
	}
	return blocks
}
