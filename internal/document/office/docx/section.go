package docx

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// sectionProperties is a w:sectPr element, which is at the end of its section.
type sectionProperties struct {
	// headers and footers have only those that are not in the output yet.
	headers, footers []markup.Block
	isContinuous     bool
}

func (d *document) readSectionProperties(scanner *xmlscan.Scanner) *sectionProperties {
	section := &sectionProperties{}
	hasTitlePage := false
	for name := range scanner.Children() {
		switch name {
		case "type":
			section.isContinuous = slices.Contains([]string{"continuous", "nextColumn"}, scanner.GetString("val"))
		case "titlePg":
			hasTitlePage = scanner.GetBool("val", true)
		case "headerReference", "footerReference":
			d.archive.ReserveEntry()
			d.headerParts[[2]string{name, cmp.Or(scanner.GetString("type"), "default")}] = d.relationships.GetPart(scanner.GetString("id"))
		}
	}

	// A file keeps its first-page and even-page headers after the user has switched them off.
	for _, variant := range [...]struct {
		name, suffix string
		isDisplayed  bool
	}{{"first", " (first page)", hasTitlePage}, {"default", "", true}, {"even", " (even pages)", d.hasEvenHeaders}} {
		if variant.isDisplayed {
			section.headers = append(section.headers, d.readHeader(d.headerParts[[2]string{"headerReference", variant.name}], "Header"+variant.suffix)...)
			section.footers = append(section.footers, d.readHeader(d.headerParts[[2]string{"footerReference", variant.name}], "Footer"+variant.suffix)...)
		}
	}
	return section
}

func (d *document) readSettings(scanner *xmlscan.Scanner) {
	for name := range scanner.Children() {
		if name == "evenAndOddHeaders" {
			d.hasEvenHeaders = scanner.GetBool("val", true)
		}
	}
}

// readHeader returns nil for a header or footer that repeats an earlier one, or that has only a page number.
func (d *document) readHeader(part, label string) []markup.Block {
	const maxPageNumberSize = 12
	if part == "" || d.seenHeaders[part] {
		return nil
	}
	d.seenHeaders[part] = true
	story := d.newStory(d.archive.ReadRelationships(part))
	var blocks []markup.Block
	d.archive.ReadOptional(part, func(scanner *xmlscan.Scanner) { blocks = story.readNestedBlocks(scanner) })
	text := markup.JoinText(blocks, "\n")
	if d.seenHeaders[text] || len(text) <= maxPageNumberSize && story.hasPageField && !strings.ContainsFunc(text, unicode.IsLetter) {
		return nil
	}
	d.seenHeaders[text] = true
	return markup.AddPrefix(d.archive, label+": ", blocks)
}

// endSection puts the headers before the blocks of the section that ends here, and the footers after them.
func (s *story) endSection(section *sectionProperties) {
	start := min(s.sectionStart, len(s.blocks))
	s.pages.endSection(s.blocks[start:], section.isContinuous)
	if len(section.headers) > 0 && start < len(s.blocks) {
		section.headers[0].Page = s.blocks[start].Page
	}
	s.blocks = append(slices.Insert(s.blocks, start, section.headers...), section.footers...)
	s.sectionStart = len(s.blocks)
}
