package docx

import (
	"cmp"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/drawing"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// story reads one flow of text: the body, a header, the notes or a text box.
type story struct {
	*document
	relationships container.Relationships
	blocks        []markup.Block
	sectionStart  int
	pages         pageCounter
	fields        []*field
	hasPageField  bool

	// The remaining fields describe the current paragraph.
	paragraph *markup.Paragraph
	// attachments has the blocks that follow the paragraph, such as its footnotes and text boxes.
	attachments []markup.Block
	startPage   int32
	runDefaults runProperties
	link        string
	// inheritedFieldCount is the number of open fields of earlier paragraphs. They hide no text, because a field can lack its end.
	inheritedFieldCount int
}

func (d *document) newStory(relationships container.Relationships) *story {
	return &story{document: d, relationships: relationships, paragraph: markup.NewParagraph(d.archive)}
}

// readNestedBlocks returns the content of an element such as a footnote, without adding it to the story.
func (s *story) readNestedBlocks(scanner *xmlscan.Scanner) []markup.Block {
	return s.collectBlocks(func() { s.readContent(scanner) })
}

func (s *story) collectBlocks(read func()) []markup.Block {
	outer := s.blocks
	s.blocks = nil
	read()
	s.flushParagraph(paragraphProperties{})
	blocks := s.blocks
	s.blocks = outer
	return blocks
}

// readContent reads the children of an element that contains paragraphs or runs.
func (s *story) readContent(scanner *xmlscan.Scanner) {
	for name := range scanner.Children() {
		s.readElement(scanner, name)
	}
}

func (s *story) readElement(scanner *xmlscan.Scanner, name string) {
	switch name {
	case "r":
		s.readRun(scanner, s.runDefaults)
	case "p":
		s.readParagraph(scanner)
	case "tbl":
		s.flushParagraph(paragraphProperties{})
		s.readTable(scanner)
	case "del", "moveFrom":
		s.archive.AddNote(markup.TrackedChangesNote)
		for name := range scanner.Descendants() {
			if name == "lastRenderedPageBreak" {
				s.pages.countBreak(false)
			}
		}
	case "ins", "moveTo":
		s.archive.AddNote(markup.TrackedChangesNote)
		s.readContent(scanner)
	case "hyperlink":
		s.readLinkContent(scanner, container.JoinURL(s.relationships.GetURL(scanner.GetString("id")), scanner.GetString("anchor")))
	case "fldSimple":
		s.readSimpleField(scanner)
	case "oMath":
		s.markContent()
		s.paragraph.WriteEquation(drawing.ReadEquation(s.archive, scanner), markup.Style{})
	case "oMathPara":
		for name := range scanner.Children() {
			if name == "oMath" && !s.paragraph.IsEmpty() {
				s.paragraph.Write("\n", markup.Style{})
			}
			s.readElement(scanner, name)
		}
	case "AlternateContent":
		s.archive.ReadAlternatives(scanner, func() { s.readContent(scanner) })
	case "altChunk", "subDoc":
		s.paragraph.WriteMarkup(markup.FormatEmbeddedObject(s.archive, "", s.relationships.ByID[scanner.GetString("id")].Target), markup.Style{})
		s.flushParagraph(paragraphProperties{})
	case "sectPr":
		s.flushParagraph(paragraphProperties{})
		s.endSection(s.readSectionProperties(scanner))
	case "sdtPr", "sdtEndPr", "background":
	default: // Content controls, smart tags and custom XML enclose ordinary content.
		s.readContent(scanner)
	}
}

func (s *story) readLinkContent(scanner *xmlscan.Scanner, link string) {
	outer := s.link
	s.link = cmp.Or(link, outer)
	s.readContent(scanner)
	s.link = outer
}

func (s *story) readParagraph(scanner *xmlscan.Scanner) {
	var properties paragraphProperties
	var section *sectionProperties
	isMarkDeleted := false
	paragraphStyle := s.styles[""]
	s.runDefaults = paragraphStyle.run
	for name := range scanner.Children() {
		if name != "pPr" {
			s.readElement(scanner, name)
			continue
		}
		for name := range scanner.Children() {
			switch name {
			case "rPr":
				isMarkDeleted = s.readRevisions(scanner)
			case "sectPr":
				section = s.readSectionProperties(scanner)
			case "pPrChange":
				s.archive.AddNote(markup.TrackedChangesNote)
			default:
				properties.readProperty(scanner, name)
			}
		}
		paragraphStyle = s.styles.getStyle(properties.styleID)
		s.runDefaults = paragraphStyle.run
		if cmp.Or(properties.pageBreakBefore, paragraphStyle.paragraph.pageBreakBefore) == on {
			s.pages.startNewPage()
		}
	}
	switch {
	case isMarkDeleted: // The text continues in the next paragraph.
	case section != nil && s.paragraph.IsEmpty(): // Word does not number a paragraph that has only a section break.
		s.flushParagraph(paragraphProperties{})
	default:
		s.flushParagraph(properties.inherit(paragraphStyle.paragraph))
	}
	if section != nil {
		s.endSection(section)
	}
}

// readRevisions reads the properties of a paragraph mark, and reports whether a tracked change deletes it.
func (s *story) readRevisions(scanner *xmlscan.Scanner) (isDeleted bool) {
	for name := range scanner.Children() {
		isDeleted = s.noteRevision(name) || isDeleted
	}
	return isDeleted
}

// noteRevision adds the note if the property element name is a tracked change, and reports whether it is a deletion.
func (s *story) noteRevision(name string) (isDeletion bool) {
	isDeletion = name == "del" || name == "moveFrom" || name == "cellDel"
	if isDeletion || name == "ins" || name == "moveTo" || name == "cellIns" {
		s.archive.AddNote(markup.TrackedChangesNote)
	}
	return isDeletion
}

// flushParagraph ends the current paragraph.
func (s *story) flushParagraph(properties paragraphProperties) {
	block := markup.Block{Text: s.paragraph.Finish(), HeadingLevel: uint8(properties.outlineLevel % bodyTextLevel), Page: s.startPage}
	if properties.listID != "" && !s.archive.IsPlainText {
		label, level := s.numbering.advanceList(properties)
		block.Label, block.ListLevel = label, uint8(level)
	}
	s.blocks = markup.AppendParagraph(s.archive, s.blocks, block)
	if len(s.attachments) > 0 {
		s.attachments[0].Page = s.startPage
		s.blocks = append(s.blocks, s.attachments...)
	}
	s.attachments, s.startPage, s.inheritedFieldCount = nil, 0, len(s.fields)
}
