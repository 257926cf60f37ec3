package docx

import (
	"cmp"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// setting is the value of a property, or 0 if the property is inherited.
type setting uint8

const (
	off setting = iota + 1
	on
)

// runProperties has the character properties that affect the extracted text. A zero field is inherited.
type runProperties struct {
	hidden, struck, doubleStruck setting
	verticalAlignment, font      string
}

func (p runProperties) inherit(parent runProperties) runProperties {
	return runProperties{
		hidden: cmp.Or(p.hidden, parent.hidden), struck: cmp.Or(p.struck, parent.struck),
		doubleStruck:      cmp.Or(p.doubleStruck, parent.doubleStruck),
		verticalAlignment: cmp.Or(p.verticalAlignment, parent.verticalAlignment), font: cmp.Or(p.font, parent.font),
	}
}

func (p runProperties) toStyle(link string) markup.Style {
	return markup.Style{
		Link: link, IsHidden: p.hidden == on, IsStruck: p.struck == on || p.doubleStruck == on, Script: markup.ParseScript(p.verticalAlignment),
	}
}

// paragraphProperties has the paragraph properties that affect the extracted text. A zero field is inherited.
type paragraphProperties struct {
	styleID, listID string
	// listLevel and outlineLevel are 1-based. An outlineLevel of 10 is body text.
	listLevel, outlineLevel int
	pageBreakBefore         setting
}

func (p paragraphProperties) inherit(parent paragraphProperties) paragraphProperties {
	return paragraphProperties{
		styleID: p.styleID, listID: cmp.Or(p.listID, parent.listID), pageBreakBefore: cmp.Or(p.pageBreakBefore, parent.pageBreakBefore),
		listLevel: cmp.Or(p.listLevel, parent.listLevel), outlineLevel: cmp.Or(p.outlineLevel, parent.outlineLevel),
	}
}

const bodyTextLevel = 10

// readProperty reads a child of a w:pPr element.
func (p *paragraphProperties) readProperty(scanner *xmlscan.Scanner, name string) {
	switch name {
	case "pStyle":
		p.styleID = scanner.GetString("val")
	case "pageBreakBefore":
		p.pageBreakBefore = getSetting(scanner)
	case "outlineLvl":
		p.outlineLevel = min(max(scanner.GetInt("val", 0), 0)+1, bodyTextLevel)
	case "numPr":
		for name := range scanner.Children() {
			switch name {
			case "numId":
				p.listID = scanner.GetString("val")
			case "ilvl":
				p.listLevel = min(max(scanner.GetInt("val", 0), 0)+1, listLevelCount)
			}
		}
	}
}

type style struct {
	parentID  string
	paragraph paragraphProperties
	run       runProperties
}

// styleSheet has the styles by ID, with inheritance resolved. The default paragraph style also has the ID "".
type styleSheet map[string]style

func readStyles(archive *container.Archive, part string) styleSheet {
	declared := styleSheet{}
	archive.ReadOptional(part, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Children() {
			if name != "style" || !archive.ReserveDefinition() {
				continue
			}
			id := scanner.GetString("styleId")
			isDefault := scanner.GetBool("default", false) && scanner.GetString("type") == "paragraph"
			declared[id] = readStyle(archive, scanner)
			if isDefault {
				declared[""] = declared[id]
			}
		}
	})
	const maxInheritanceDepth = 32 // This also ends a cycle.
	styles := make(styleSheet, len(declared))
	for id, resolved := range declared {
		for depth := 0; resolved.parentID != "" && depth < maxInheritanceDepth; depth++ {
			parent := declared[resolved.parentID]
			resolved = style{parent.parentID, resolved.paragraph.inherit(parent.paragraph), resolved.run.inherit(parent.run)}
		}
		styles[id] = resolved
	}
	return styles
}

func readStyle(archive *container.Archive, scanner *xmlscan.Scanner) (result style) {
	for name := range scanner.Children() {
		switch name {
		case "name":
			result.paragraph.outlineLevel = getBuiltInOutlineLevel(scanner.GetString("val"))
		case "basedOn":
			result.parentID = scanner.GetString("val")
		case "pPr":
			for name := range scanner.Children() {
				result.paragraph.readProperty(scanner, name)
			}
		case "rPr":
			result.run, _ = readRunProperties(archive, scanner)
		}
	}
	return result
}

// getBuiltInOutlineLevel returns the level of a built-in heading style, whose name is English in all languages, or 0.
func getBuiltInOutlineLevel(name string) int {
	name = strings.ToLower(name)
	if name == "title" {
		return 1
	}
	if suffix, isHeading := strings.CutPrefix(name, "heading"); isHeading {
		level, _ := strconv.Atoi(strings.TrimSpace(suffix))
		return min(max(level, 0), bodyTextLevel)
	}
	return 0
}

// getStyle returns a paragraph style. Some producers use the ID of a built-in heading style without declaring it.
func (s styleSheet) getStyle(id string) style {
	result, isDeclared := s[id]
	if !isDeclared {
		result.paragraph.outlineLevel = getBuiltInOutlineLevel(id)
	}
	return result
}

// readRunProperties reads a w:rPr element, and also returns the ID of its character style.
func readRunProperties(archive *container.Archive, scanner *xmlscan.Scanner) (properties runProperties, styleID string) {
	for name := range scanner.Children() {
		switch name {
		case "rStyle":
			styleID = scanner.GetString("val")
		case "vanish":
			properties.hidden = getSetting(scanner)
		case "strike":
			properties.struck = getSetting(scanner)
		case "dstrike":
			properties.doubleStruck = getSetting(scanner)
		case "vertAlign":
			properties.verticalAlignment = scanner.GetString("val")
		case "rFonts":
			properties.font = scanner.GetString("ascii")
		case "rPrChange":
			archive.AddNote(markup.TrackedChangesNote)
		}
	}
	return properties, styleID
}

func getSetting(scanner *xmlscan.Scanner) setting {
	if scanner.GetBool("val", true) {
		return on
	}
	return off
}
