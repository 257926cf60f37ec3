// Package docx reads WordprocessingML documents. Start at [Read].
package docx

import (
	"strconv"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// document has the state that all parts of a document share.
type document struct {
	archive       *container.Archive
	relationships container.Relationships
	styles        styleSheet
	numbering     *numbering
	// annotations has the footnotes, endnotes and comments, by the name of the element that cites them and their ID.
	annotations map[[2]string]*annotation
	comments    []*annotation
	markCounts  map[string]int
	// seenHeaders has the part names and the texts of the headers and footers that are already in the output.
	seenHeaders map[string]bool
	// headerParts has the last part for each reference element and its type, because a section inherits those that it lacks.
	headerParts    map[[2]string]string
	hasEvenHeaders bool
}

type annotation struct {
	prefix string
	blocks []markup.Block
	mark   string // It is empty until the first citation.
}

// Read returns the pages of a document that records them, or else one section.
func Read(archive *container.Archive) []markup.Section {
	d := &document{
		archive: archive, relationships: archive.ReadRelationships(archive.MainPart),
		annotations: map[[2]string]*annotation{}, markCounts: map[string]int{}, seenHeaders: map[string]bool{},
		headerParts: map[[2]string]string{},
	}
	parts := d.relationships.PartByType
	archive.ReadOptional(parts["settings"], d.readSettings)
	d.styles = readStyles(archive, parts["styles"])
	d.numbering = readNumbering(archive, parts["numbering"], d.styles)
	if !archive.IsPlainText {
		d.readAnnotations(parts["comments"])
	}
	d.readAnnotations(parts["footnotes"])
	d.readAnnotations(parts["endnotes"])
	body := d.newStory(d.relationships)
	body.pages.number = 1
	archive.ReadRequired(archive.MainPart, body.readContent)
	body.flushParagraph(paragraphProperties{})
	for _, comment := range d.comments {
		if comment.mark == "" {
			body.blocks = append(body.blocks, markup.NewAnnotation(archive, comment.prefix, comment.blocks)...)
		}
	}
	return body.splitPages()
}

func (d *document) readAnnotations(part string) {
	if part == "" {
		return
	}
	story := d.newStory(d.archive.ReadRelationships(part))
	d.archive.ReadOptional(part, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Children() {
			d.archive.ReserveDefinition()
			key, result := [2]string{name + "Reference", scanner.GetString("id")}, &annotation{}
			if name == "comment" {
				result.prefix = markup.FormatCommentPrefix("", scanner.GetString("author"))
				d.comments = append(d.comments, result)
			}
			result.blocks = story.readNestedBlocks(scanner)
			d.annotations[key] = result
		}
	})
}

// citeAnnotation writes the mark of a footnote, endnote or comment. Its content follows the first paragraph that cites it.
func (s *story) citeAnnotation(element, id string, style markup.Style) {
	cited := s.annotations[[2]string{element, id}]
	if cited == nil {
		return
	}
	if cited.mark == "" {
		s.markCounts[element]++
		series := strings.TrimPrefix(element[:1], "f") // Footnotes are 1, 2, ...; endnotes e1, e2, ...; comments c1, c2, ...
		cited.mark = "[^" + series + strconv.Itoa(s.markCounts[element]) + "]"
		s.attachments = append(s.attachments, markup.NewAnnotation(s.archive, cited.mark+": "+cited.prefix, cited.blocks)...)
	}
	s.paragraph.WriteMarkup(cited.mark, markup.Style{IsHidden: style.IsHidden && element != "commentReference"})
}
