package odf

import (
	"strings"
	"unicode"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// masterPage is a page style of a text document.
type masterPage struct {
	// nextName is the master page of the page that follows.
	name, nextName   string
	headers, footers [][]markup.Block
}

func (d *document) readMasterPages(scanner *xmlscan.Scanner) {
	for range scanner.Children() {
		page := masterPage{name: scanner.GetString("name"), nextName: scanner.GetString("next-style-name")}
		for name := range scanner.Children() {
			switch {
			case !scanner.GetBool("display", true) || !d.archive.ReserveEntry():
			case strings.HasPrefix(name, "header"):
				page.headers = append(page.headers, d.newStory().readNestedBlocks(scanner))
			case strings.HasPrefix(name, "footer"):
				page.footers = append(page.footers, d.newStory().readNestedBlocks(scanner))
			}
		}
		d.archive.ReserveEntry()
		d.masterPages = append(d.masterPages, page)
	}
}

// listHeaders returns the distinct headers and footers of the master pages in use, except those that have only a page number.
func (d *document) listHeaders() (headers, footers []markup.Block) {
	nextNames := map[string]string{}
	for _, page := range d.masterPages {
		nextNames[page.name] = page.nextName
	}
	isUsed := map[string]bool{}
	for index, page := range d.masterPages {
		isDefault := index == 0 || page.name == "Standard"
		for name := page.name; (isDefault || d.usedMasterPages[page.name]) && !isUsed[name]; name = nextNames[name] {
			isUsed[name] = true
		}
	}

	isSeen := map[string]bool{}
	appendDistinct := func(result []markup.Block, prefix string, variants [][]markup.Block) []markup.Block {
		for _, blocks := range variants {
			text := markup.JoinText(blocks, "\n")
			if !isSeen[text] && (len(text) >= 4 || strings.ContainsFunc(text, unicode.IsLetter)) {
				isSeen[text] = true
				result = append(result, markup.AddPrefix(d.archive, prefix, blocks)...)
			}
		}
		return result
	}
	for _, page := range d.masterPages {
		if isUsed[page.name] {
			headers = appendDistinct(headers, "Header: ", page.headers)
			footers = appendDistinct(footers, "Footer: ", page.footers)
		}
	}
	return headers, footers
}
