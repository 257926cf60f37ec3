// Package markup is the model of paragraphs and tables that all Office formats share, and its conversion to Markdown or plain text.
// A reader builds each paragraph with a [Paragraph], collects the blocks, and passes them to [Render].
package markup

import (
	"strings"

	"skillmcp/internal/document/office/container"
)

// Block is a paragraph, a heading, a list item or a table.
type Block struct {
	// Text is the inline content, with its markup. A line break is "\n".
	Text string
	// Label is the number of a list item or a heading as it is displayed, or [Bullet].
	Label string
	Table *Table
	// HeadingLevel is 1 for a top-level heading, and 0 for any other block.
	HeadingLevel uint8
	// ListLevel is 0 for a top-level list item.
	ListLevel uint8
	// IsAnnotation marks a footnote or a comment. In a table cell, it is moved to the end of the table.
	IsAnnotation bool
	// Page is the number of the page on which the block starts, or 0 if that is unknown.
	Page int32
}

// Bullet is the label of an item of an unordered list.
const Bullet = "-"

// AppendParagraph appends block to blocks. It omits an empty paragraph, unless that displays a number.
func AppendParagraph(archive *container.Archive, blocks []Block, block Block) []Block {
	if block.Label == Bullet && (block.Text == "" || block.HeadingLevel > 0) {
		block.Label = ""
	}
	if block.Text == "" && block.Label == "" || !archive.ReserveText(len(block.Label)+len("\n\n")) || !archive.ReserveMemory(container.ObjectSize) {
		return blocks
	}
	return append(blocks, block)
}

// Section is a sheet, a slide or a page.
type Section struct {
	Number int
	Name   string
	Blocks []Block
}

// Render returns blocks as Markdown, or as one line for each paragraph if the archive is read as plain text.
func Render(archive *container.Archive, blocks []Block) string {
	if archive.IsPlainText {
		return JoinText(blocks, "\n")
	}
	if len(blocks) == 1 && blocks[0].Label == "" && blocks[0].HeadingLevel == 0 && strings.HasPrefix(blocks[0].Text, "|") {
		return blocks[0].Text // This avoids a copy of a large sheet.
	}
	renderer := renderer{archive: archive}
	renderer.writeBlocks(blocks)
	return renderer.out.String()
}

// JoinText returns the text of all paragraphs, including those in tables, without labels.
func JoinText(blocks []Block, separator string) string {
	return strings.Join(appendTexts(nil, blocks), separator)
}

func appendTexts(texts []string, blocks []Block) []string {
	for _, block := range blocks {
		if block.Table == nil {
			texts = append(texts, block.Text)
			continue
		}
		for _, row := range block.Table.Rows {
			for _, cell := range row {
				texts = appendTexts(texts, cell.Blocks)
			}
		}
	}
	return texts
}

// AddPrefix puts a label such as "Header: " before the first block. It returns plain text and empty content unchanged.
func AddPrefix(archive *container.Archive, prefix string, blocks []Block) []Block {
	if archive.IsPlainText || len(blocks) == 0 || prefix == "" || !archive.ReserveText(len(prefix)) {
		return blocks
	}
	if first := &blocks[0]; first.Table == nil && first.Label == "" {
		first.Text, first.HeadingLevel = prefix+first.Text, 0
		return blocks
	}
	return append([]Block{{Text: strings.TrimSpace(prefix)}}, blocks...)
}

// NewAnnotation returns the blocks of a footnote or a comment, which start with prefix.
func NewAnnotation(archive *container.Archive, prefix string, blocks []Block) []Block {
	blocks = AddPrefix(archive, prefix, blocks)
	for index := range blocks {
		blocks[index].IsAnnotation = true
	}
	return blocks
}

type renderer struct {
	archive          *container.Archive
	out              strings.Builder
	nestedTableCount int
}

func (r *renderer) writeBlocks(blocks []Block) {
	isInList := false
	for _, block := range blocks {
		isListItem := block.Label != "" && block.HeadingLevel == 0
		if r.out.Len() > 0 {
			r.out.WriteByte('\n')
			if !isListItem || !isInList {
				r.out.WriteByte('\n')
			}
		}
		isInList = isListItem
		if block.Table != nil {
			r.writeTable(block.Table)
		} else {
			r.writeParagraph(block)
		}
	}
}

func (r *renderer) writeParagraph(block Block) {
	const maxHeadingLevel = 6
	text := block.getLabeledText()
	switch {
	case block.HeadingLevel > 0:
		r.out.WriteString(strings.Repeat("#", min(int(block.HeadingLevel), maxHeadingLevel)) + " ")
		text = strings.ReplaceAll(text, "\n", " ")
	case block.Label != "":
		indent := strings.Repeat("   ", int(block.ListLevel))
		if !r.archive.ReserveText(len(indent) * strings.Count(text, "\n")) {
			return
		}
		r.out.WriteString(indent)
		text = strings.ReplaceAll(text, "\n", "\n  "+indent)
	case strings.HasPrefix(text, "#") && strings.HasPrefix(strings.TrimLeft(text, "#"), " "):
		r.out.WriteByte('\\')
	}
	r.out.WriteString(text)
}

func (b Block) getLabeledText() string {
	if b.Label == "" || b.Text == "" {
		return b.Label + b.Text
	}
	return b.Label + " " + b.Text
}

// SplitPages returns a section for each page on which a block starts. A block without a page stays with the one before it.
func SplitPages(archive *container.Archive, blocks []Block) []Section {
	archive.AddNote("Page numbers come from the breaks recorded in the file, and can differ from those of a printout. " +
		"A paragraph or table is under the page where it starts.")
	var sections []Section
	start, page := 0, int32(1)
	for index, block := range blocks {
		if block.Page <= page {
			continue
		}
		if index > start {
			sections = append(sections, Section{Number: int(page), Blocks: blocks[start:index]})
		}
		start, page = index, block.Page
	}
	return append(sections, Section{Number: int(page), Blocks: blocks[start:]})
}
