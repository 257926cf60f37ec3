package docx

import (
	"cmp"
	"slices"
	"strconv"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// pageCounter follows the page breaks that Word recorded. Its number is 0 outside the body.
//
// Word records a break in the first run of a page. A page without runs has no record, so manual breaks are counted too.
type pageCounter struct {
	number           int32
	hasRenderedBreak bool
	// isAfterManualBreak is true until content follows a manual break, because Word can record that break a second time.
	isAfterManualBreak bool
	// contentPage is the page of the last content, and previousSectionPage was its value at the end of the previous section.
	contentPage, previousSectionPage int32
}

func (c *pageCounter) countBreak(isManual bool) {
	if c.number > 0 && (isManual || !c.isAfterManualBreak) {
		c.number++
	}
	c.isAfterManualBreak = isManual
	c.hasRenderedBreak = c.hasRenderedBreak || !isManual
}

// startNewPage counts a break, unless the current page is empty.
func (c *pageCounter) startNewPage() {
	if c.contentPage == c.number {
		c.countBreak(true)
	}
}

// endSection moves the blocks of a section one page on if the section starts a page and no break was counted there.
func (c *pageCounter) endSection(blocks []markup.Block, isContinuous bool) {
	first := slices.IndexFunc(blocks, func(block markup.Block) bool { return block.Page > 0 })
	if !isContinuous && first >= 0 && blocks[first].Page == c.previousSectionPage {
		for index := range blocks {
			blocks[index].Page++
		}
		c.number++
		c.contentPage++
	}
	c.previousSectionPage = c.contentPage
}

// join returns the state after two cells of a row, which start at the same position.
func (c pageCounter) join(other pageCounter) pageCounter {
	c.number, c.contentPage = max(c.number, other.number), max(c.contentPage, other.contentPage)
	c.hasRenderedBreak = c.hasRenderedBreak || other.hasRenderedBreak
	c.isAfterManualBreak = c.isAfterManualBreak && other.isAfterManualBreak
	return c
}

// markContent records that the paragraph has content on the current page.
func (s *story) markContent() {
	s.startPage = cmp.Or(s.startPage, s.pages.number)
	s.pages.isAfterManualBreak, s.pages.contentPage = false, s.pages.number
}

// splitPages returns one section without a number if the recorded breaks are absent, or far fewer than the pages of the document.
func (s *story) splitPages() []markup.Section {
	countedPages := int(s.pages.number)
	if !s.pages.hasRenderedBreak || s.readPageCount() > countedPages+1+countedPages/10 {
		return []markup.Section{{Blocks: s.blocks}}
	}
	return markup.SplitPages(s.archive, s.blocks)
}

// readPageCount returns the number of pages in the document's statistics, or 0.
func (d *document) readPageCount() (count int) {
	if part := "docProps/app.xml"; d.archive.HasPart(part) {
		d.archive.ReadOptional(part, func(scanner *xmlscan.Scanner) {
			for name := range scanner.Children() {
				if name == "Pages" {
					count, _ = strconv.Atoi(scanner.ReadText())
				}
			}
		})
	}
	return count
}
