package odf

import (
	"cmp"
	"strings"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// style has the attributes of a style that affect the extracted text. An empty field is inherited.
type style struct {
	parentName                     string
	lineThrough, position, display string
	breakBefore, breakAfter        string
	listStyleName                  string
	// hasMasterPage is true if a paragraph starts a page with another layout. It is not inherited.
	hasMasterPage bool
}

// styleKey is the family and the name of a style.
type styleKey [2]string

// readStyles reads an office:styles or office:automatic-styles element.
func (d *document) readStyles(scanner *xmlscan.Scanner) {
	for name := range scanner.Children() {
		d.archive.ReserveDefinition()
		styleName := scanner.GetString("name")
		switch name {
		case "style":
			key := styleKey{scanner.GetString("family"), styleName}
			d.usedMasterPages[scanner.GetString("master-page-name")] = true
			d.styles[key] = readStyle(scanner)
		case "list-style":
			d.listStyles[styleName] = readListStyle(scanner)
		case "outline-style":
			d.outline.style = readListStyle(scanner)
		}
	}
}

func readStyle(scanner *xmlscan.Scanner) style {
	result := style{
		parentName: scanner.GetString("parent-style-name"), listStyleName: scanner.GetString("list-style-name"),
		hasMasterPage: scanner.GetString("master-page-name") != "",
	}
	for range scanner.Children() {
		result = result.inherit(style{
			parentName: result.parentName, lineThrough: scanner.GetString("text-line-through-style"),
			position: scanner.GetString("text-position"), display: cmp.Or(scanner.GetString("display"), scanner.GetString("visibility")),
			breakBefore: scanner.GetString("break-before"), breakAfter: scanner.GetString("break-after"),
		})
	}
	return result
}

func (s style) inherit(parent style) style {
	return style{
		parentName: parent.parentName, hasMasterPage: s.hasMasterPage,
		lineThrough: cmp.Or(s.lineThrough, parent.lineThrough), position: cmp.Or(s.position, parent.position),
		display: cmp.Or(s.display, parent.display), listStyleName: cmp.Or(s.listStyleName, parent.listStyleName),
		breakBefore: cmp.Or(s.breakBefore, parent.breakBefore), breakAfter: cmp.Or(s.breakAfter, parent.breakAfter),
	}
}

// getStyle returns the style of the current element, with inheritance resolved.
func (d *document) getStyle(scanner *xmlscan.Scanner, family string) style {
	const maxInheritanceDepth = 16 // This also ends a cycle.
	if scanner.GetRaw("style-name") == nil {
		return style{}
	}
	result := d.styles[styleKey{family, scanner.GetString("style-name")}]
	for depth := 0; result.parentName != "" && depth < maxInheritanceDepth; depth++ {
		result = result.inherit(d.styles[styleKey{family, result.parentName}])
	}
	return result
}

func (s style) isHidden() bool {
	return s.display == "none" || s.display == "false" || s.display == "hidden"
}

// applyTo returns the style of text with s inside text with the style outer.
func (s style) applyTo(outer markup.Style) markup.Style {
	if s.display != "" {
		outer.IsHidden = s.isHidden()
	}
	if s.lineThrough != "" {
		outer.IsStruck = s.lineThrough != "none"
	}
	// The position is "super", "sub" or a percentage, and then a font size.
	switch offset, _, _ := strings.Cut(s.position, " "); {
	case offset == "":
	case strings.Trim(offset, "0%") == "":
		outer.Script = markup.Baseline
	case offset == "sub" || offset[0] == '-':
		outer.Script = markup.Subscript
	default:
		outer.Script = markup.Superscript
	}
	return outer
}
