// Package pptx reads PresentationML presentations. Start at [Read].
package pptx

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/drawing"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

type presentation struct {
	archive     *container.Archive
	authorNames map[string]string
	templates   map[string]*slide
}

// Read returns the slides in the order in which they are presented.
func Read(archive *container.Archive) []markup.Section {
	relationships := archive.ReadRelationships(archive.MainPart)
	p := &presentation{archive: archive, templates: map[string]*slide{}}
	p.authorNames = archive.ReadNames(relationships.PartByType["commentAuthors"], "name")
	maps.Copy(p.authorNames, archive.ReadNames(relationships.PartByType["authors"], "name"))
	var sections []markup.Section
	archive.ReadRequired(archive.MainPart, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Children() {
			if name != "sldIdLst" {
				continue
			}
			for range scanner.Children() {
				archive.ReserveDefinition()
				sections = append(sections, p.readSection(relationships.GetPart(scanner.GetPrefixed("id"))).ToSection(archive, len(sections)+1))
			}
		}
	})
	return sections
}

func (p *presentation) readSection(part string) markup.Slide {
	relationships := p.archive.ReadRelationships(part)
	layout := p.getTemplate(relationships.PartByType["slideLayout"], true)
	content := p.readSlide(part, drawing.NewReader(p.archive, relationships), layout)
	result := markup.Slide{IsHidden: content.isHidden}
	for _, shape := range content.shapes {
		switch {
		case getRole(shape.Placeholder.Type) == "title" && result.Title == nil:
			result.Title = shape.Blocks
		case !isOnlyNumber(shape):
			result.Frames = append(result.Frames, shape.Frame)
		}
	}
	for current := content; current.parent != nil && current.showsParentShapes; current = current.parent {
		result.Extras = append(result.Extras, markup.AddPrefix(p.archive, "Slide template: ", current.parent.takeFixedText())...)
	}
	if notesPart := relationships.PartByType["notesSlide"]; notesPart != "" {
		reader := drawing.NewReader(p.archive, p.archive.ReadRelationships(notesPart))
		result.Notes = drawing.ListBlocks(slices.DeleteFunc(p.readSlide(notesPart, reader, nil).shapes, func(shape drawing.Shape) bool {
			return isOnlyNumber(shape) || shape.Placeholder.Type == "sldImg" || shape.Placeholder.Type == "dt"
		}))
	}
	if !p.archive.IsPlainText {
		p.archive.ReadOptional(relationships.PartByType["comments"], func(scanner *xmlscan.Scanner) {
			for range scanner.Children() {
				result.Extras = append(result.Extras, p.readComment(scanner)...)
			}
		})
	}
	return result
}

// isOnlyNumber reports whether shape is the placeholder of the slide number, without other words.
func isOnlyNumber(shape drawing.Shape) bool {
	if shape.Placeholder.Type != "sldNum" {
		return false
	}
	// LibreOffice stores "<number>" as the result of the field.
	return !strings.ContainsFunc(strings.Replace(markup.JoinText(shape.Blocks, ""), "<number>", "", 1), unicode.IsLetter)
}

// readComment returns a comment of either format, followed by its replies.
func (p *presentation) readComment(scanner *xmlscan.Scanner) []markup.Block {
	prefix := markup.FormatCommentPrefix("", p.authorNames[scanner.GetString("authorId")])
	var blocks, replies []markup.Block
	for name := range scanner.Children() {
		switch name {
		case "text":
			blocks = markup.NewTextCell(scanner.ReadText()).Blocks
			p.archive.ReserveText(len(markup.JoinText(blocks, "")))
		case "txBody":
			blocks = drawing.NewReader(p.archive, container.Relationships{}).ReadTextBody(scanner, nil)
		case "replyLst":
			for range scanner.Children() {
				replies = append(replies, p.readComment(scanner)...)
			}
		}
	}
	return append(markup.AddPrefix(p.archive, prefix, blocks), replies...)
}
