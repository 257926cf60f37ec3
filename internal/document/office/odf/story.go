package odf

import (
	"cmp"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// story reads one flow of text, such as the body, a note or a text box.
type story struct {
	*document
	blocks []markup.Block
	item   listItem
	// page is 0 outside the body of a text document.
	page         int32
	hasSoftBreak bool
	// hasContent is false on an empty page, because Word writes both a manual and a soft break for the same page.
	hasContent bool
	// anchor is the position of a comment, such as " on B2", in a sheet.
	anchor string

	// The remaining fields describe the current paragraph.
	paragraph *markup.Paragraph
	// attachments has the blocks that follow the paragraph, such as its footnotes and text boxes.
	attachments []markup.Block
	startPage   int32
}

func (d *document) newStory() *story {
	return &story{document: d, paragraph: markup.NewParagraph(d.archive)}
}

// readNestedBlocks returns the content of an element such as a table cell, without adding it to the story.
func (s *story) readNestedBlocks(scanner *xmlscan.Scanner) []markup.Block {
	outer := s.blocks
	s.blocks = nil
	s.readBlocks(scanner)
	blocks := s.blocks
	s.blocks = outer
	return blocks
}

func (s *story) readBlocks(scanner *xmlscan.Scanner) {
	for name := range scanner.Children() {
		s.readBlock(scanner, name)
	}
}

func (s *story) readBlock(scanner *xmlscan.Scanner, name string) {
	switch {
	case name == "p" || name == "h":
		s.readParagraph(scanner, name == "h")
	case name == "list":
		s.readList(scanner, s.startList(scanner))
	case name == "table":
		s.readTable(scanner)
	case name == "soft-page-break":
		s.countPageBreak(true)
		s.hasSoftBreak = true
	case name == "tracked-changes": // It contains the deleted text.
		for range scanner.Children() {
			s.archive.AddNote(markup.TrackedChangesNote)
		}
	case name == "forms":
		s.readForms(scanner)
	case name == "annotation":
		s.blocks = append(s.blocks, s.readComment(scanner, "")...)
	case name == "section" && scanner.GetString("display") == "none":
		s.blocks = append(s.blocks, markup.MarkHidden(s.archive, "section", s.readNestedBlocks(scanner))...)
	case isShape(name):
		s.blocks = append(s.blocks, s.readShape(scanner, name).Blocks...)
	default: // Sections and indexes enclose ordinary content.
		s.readBlocks(scanner)
	}
}

func (s *story) countPageBreak(isBreak bool) {
	if isBreak && s.page > 0 && s.hasContent {
		s.page++
		s.hasContent = false
	}
}

func (s *story) readParagraph(scanner *xmlscan.Scanner, isHeading bool) {
	style := s.getStyle(scanner, "paragraph")
	s.countPageBreak(style.breakBefore == "page" || style.hasMasterPage)
	var block markup.Block
	item := s.item
	s.item = listItem{}
	if isHeading {
		block.HeadingLevel = uint8(min(max(scanner.GetInt("outline-level", 1), 1), listLevelCount))
		if item.counter == nil && s.outline.style != nil && style.listStyleName == "" {
			item = listItem{
				counter: &s.outline, style: s.outline.style, level: int(block.HeadingLevel - 1),
				startValue: scanner.GetInt("start-value", -1), isHeader: scanner.GetBool("is-list-header", false),
			}
		}
	} else if string(scanner.GetRaw("style-name")) == "Title" {
		block.HeadingLevel = 1
	}
	if item.counter != nil && !item.isHeader && !s.archive.IsPlainText {
		item.style = cmp.Or(item.style, s.listStyles[style.listStyleName])
		block.Label, block.ListLevel = item.createLabel(), uint8(item.level)
	}
	s.startPage = 0
	s.readInline(scanner, style.applyTo(markup.Style{}))
	block.Text, block.Page = s.paragraph.Finish(), s.startPage
	s.blocks = append(markup.AppendParagraph(s.archive, s.blocks, block), s.attachments...)
	s.attachments, s.hasContent = nil, true
	s.countPageBreak(style.breakAfter == "page")
}

func (s *story) readInline(scanner *xmlscan.Scanner, style markup.Style) {
	for name := range scanner.Nodes() {
		switch name {
		case xmlscan.TextNode:
			s.startPage, s.hasContent = cmp.Or(s.startPage, s.page), true
			s.paragraph.Write(collapseSpaces(scanner.GetData()), style)
		case "span":
			s.readInline(scanner, s.getStyle(scanner, "text").applyTo(style))
		case "s":
			const maxSpaceCount = 100
			s.paragraph.Write(strings.Repeat(" ", min(max(scanner.GetInt("c", 1), 1), maxSpaceCount)), style)
		case "tab":
			s.paragraph.Write("\t", style)
		case "line-break":
			s.paragraph.Write("\n", style)
		case "a":
			linked := style
			if url := scanner.GetString("href"); !strings.HasPrefix(url, "#") {
				linked.Link = url
			}
			s.readInline(scanner, linked)
		case "note":
			s.readNote(scanner, style)
		case "annotation":
			mark := s.createMark("c")
			s.paragraph.WriteMarkup(mark, markup.Style{})
			s.attachments = append(s.attachments, s.readComment(scanner, mark+": ")...)
		case "soft-page-break":
			s.readBlock(scanner, name)
		case "fieldmark":
			s.paragraph.Write(readFormField(scanner), style)
		case "ruby-text", "number", "script", "event-listeners", "binary-data":
		default:
			if isShape(name) {
				s.attachShape(s.readShape(scanner, name).Blocks, style)
			} else { // A field contains its result.
				s.readInline(scanner, style)
			}
		}
	}
}

// attachShape puts an equation or the placeholder of an image in the paragraph, and any other content after it.
func (s *story) attachShape(blocks []markup.Block, style markup.Style) {
	if len(blocks) == 1 && (strings.HasPrefix(blocks[0].Text, "$") || strings.HasPrefix(blocks[0].Text, "[Image")) {
		s.startPage = cmp.Or(s.startPage, s.page)
		s.paragraph.WriteMarkup(blocks[0].Text, style)
	} else {
		s.attachments = append(s.attachments, blocks...)
	}
}

// collapseSpaces replaces each run of XML white space with one space, as OpenDocument specifies.
func collapseSpaces(text string) string {
	if !strings.ContainsAny(text, "\n\r\t") && !strings.Contains(text, "  ") {
		return text
	}
	words := strings.FieldsFunc("^"+text+"$", func(character rune) bool { return character <= ' ' })
	collapsed := strings.Join(words, " ")
	return collapsed[1 : len(collapsed)-1]
}

// createMark returns the next mark of a series: "" for footnotes, "e" for endnotes, or "c" for comments.
func (d *document) createMark(series string) string {
	d.markCounts[series]++
	return "[^" + series + strconv.Itoa(d.markCounts[series]) + "]"
}

func (s *story) readNote(scanner *xmlscan.Scanner, style markup.Style) {
	series := ""
	if scanner.GetString("note-class") == "endnote" {
		series = "e"
	}
	mark := s.createMark(series)
	s.paragraph.WriteMarkup(mark, style)
	s.attachments = append(s.attachments, markup.NewAnnotation(s.archive, mark+": ", s.newStory().readNestedBlocks(scanner))...)
}

// readComment returns nil for plain text.
func (s *story) readComment(scanner *xmlscan.Scanner, markPrefix string) []markup.Block {
	if s.archive.IsPlainText {
		return nil
	}
	var author string
	content := s.newStory()
	for name := range scanner.Children() {
		if name == "creator" {
			author = scanner.ReadText()
		} else {
			content.readBlock(scanner, name)
		}
	}
	return markup.NewAnnotation(s.archive, markPrefix+markup.FormatCommentPrefix(s.anchor, author), content.blocks)
}
