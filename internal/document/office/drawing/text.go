package drawing

import (
	"cmp"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/numeral"
	"skillmcp/internal/document/office/xmlscan"
)

const maxListLevel = 8

// Reader reads the DrawingML of one part.
type Reader struct {
	// FindPlaceholder returns the properties that a placeholder shape inherits. It can be nil.
	FindPlaceholder func(Placeholder) Shape
	// OmitsImages is true for a part whose pictures are decoration.
	OmitsImages bool

	archive       *container.Archive
	relationships container.Relationships
	paragraph     *markup.Paragraph
}

// NewReader returns a reader for the part that has relationships.
func NewReader(archive *container.Archive, relationships container.Relationships) *Reader {
	return &Reader{archive: archive, relationships: relationships, paragraph: markup.NewParagraph(archive)}
}

// bullet is the list style of a paragraph. Its scheme is "" if it is inherited, "none", "char", or the type of an a:buAutoNum element.
type bullet struct {
	scheme    string
	start     int
	character string
}

// ListStyle has the bullet of each list level.
type ListStyle [maxListLevel + 1]bullet

// Inherit sets the levels that s does not define to those of parent.
func (s *ListStyle) Inherit(parent ListStyle) {
	for level := range s {
		s[level] = cmp.Or(s[level], parent[level])
	}
}

// ReadListStyle reads an element whose children are a:lvl1pPr to a:lvl9pPr.
func ReadListStyle(scanner *xmlscan.Scanner) (style ListStyle) {
	for name := range scanner.Children() {
		if len(name) == len("lvl1pPr") && name[3] >= '1' && name[3] <= '9' {
			style[name[3]-'1'] = readBullet(scanner)
		}
	}
	return style
}

func readBullet(scanner *xmlscan.Scanner) (result bullet) {
	for name := range scanner.Children() {
		switch name {
		case "buNone":
			result.scheme = "none"
		case "buChar", "buBlip":
			result = bullet{scheme: "char", character: scanner.GetString("char")}
		case "buAutoNum":
			result = bullet{scheme: scanner.GetString("type"), start: scanner.GetInt("startAt", 1)}
		}
	}
	return result
}

// ReadTextBody returns the paragraphs of a text body. listStyle has the inherited bullets, and receives those of the body. It can be nil.
func (r *Reader) ReadTextBody(scanner *xmlscan.Scanner, listStyle *ListStyle) []markup.Block {
	listStyle = cmp.Or(listStyle, &ListStyle{})
	var blocks []markup.Block
	var previous ListStyle
	var counts [len(previous)]int
	for name := range scanner.Children() {
		switch name {
		case "lstStyle":
			own := ReadListStyle(scanner)
			own.Inherit(*listStyle)
			*listStyle = own
		case "p":
			level, style := r.readParagraph(scanner)
			text := r.paragraph.Finish()
			if text == "" || !r.archive.ReserveMemory(container.ObjectSize) {
				continue
			}
			// A sequence continues across deeper levels, and restarts after any other paragraph.
			style = cmp.Or(style, listStyle[level])
			clear(previous[level+1:])
			if previous[level] != style {
				previous[level], counts[level] = style, 0
			}
			blocks = append(blocks, markup.Block{Text: text, Label: style.formatLabel(style.start + counts[level]), ListLevel: uint8(level)})
			counts[level]++
		}
	}
	return blocks
}

func (r *Reader) readParagraph(scanner *xmlscan.Scanner) (level int, style bullet) {
	for name := range scanner.Children() {
		switch name {
		case "pPr":
			level = min(max(scanner.GetInt("lvl", 0), 0), maxListLevel)
			style = readBullet(scanner)
		case "r", "fld":
			r.readRun(scanner)
		case "br":
			r.paragraph.Write("\n", markup.Style{})
		case "m", "oMath", "oMathPara":
			r.paragraph.WriteEquation(ReadEquation(r.archive, scanner), markup.Style{})
		case "AlternateContent":
			r.archive.ReadAlternatives(scanner, func() { r.readParagraph(scanner) })
		}
	}
	return level, style
}

func (r *Reader) readRun(scanner *xmlscan.Scanner) {
	var style markup.Style
	var symbolFont string
	for name := range scanner.Descendants() {
		switch name {
		case "rPr":
			style.IsStruck = cmp.Or(scanner.GetString("strike"), "noStrike") != "noStrike"
			if baseline := strings.Trim(scanner.GetString("baseline"), "0%"); strings.HasPrefix(baseline, "-") {
				style.Script = markup.Subscript
			} else if baseline != "" {
				style.Script = markup.Superscript
			}
		case "hlinkClick":
			style.Link = r.relationships.GetURL(scanner.GetString("id"))
		case "sym":
			symbolFont = scanner.GetString("typeface")
		case "t":
			text := scanner.ReadText()
			if symbolFont != "" {
				text = decodePrivateUse(text, symbolFont)
			}
			r.paragraph.Write(strings.ReplaceAll(text, "_x000B_", "\n"), style)
		}
	}
}

// decodePrivateUse decodes only private-use characters, because the font of an a:sym element does not apply to others.
func decodePrivateUse(text, font string) string {
	return strings.Map(func(character rune) rune {
		if character>>8 == 0xF0 {
			return []rune(markup.DecodeSymbols(string(character), font))[0]
		}
		return character
	}, text)
}

// formatLabel returns the label of a list item. A numbering scheme is the name of a system followed by that of its punctuation.
func (b bullet) formatLabel(number int) string {
	scheme := b.scheme
	switch scheme {
	case "", "none":
		return ""
	case "char":
		return markup.FormatBullet(b.character)
	}
	label := numeral.Format(number, "decimal")
	for _, pair := range [...][2]string{
		{"alphaLc", "lowerLetter"}, {"alphaUc", "upperLetter"}, {"romanLc", "lowerRoman"}, {"romanUc", "upperRoman"},
		{"circleNum", "decimalEnclosedCircle"}, {"arabicDb", "decimalFullWidth"}, {"ea1Jpn", "ideographDigital"}, {"ea1Ch", "chineseCounting"},
	} {
		if strings.HasPrefix(scheme, pair[0]) {
			label = numeral.Format(number, pair[1])
		}
	}
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + label + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return label + ")"
	case strings.HasSuffix(scheme, "Period"):
		return label + "."
	}
	return label
}

// readTable reads an a:tbl element, which has an a:tc element for each grid position.
func (r *Reader) readTable(scanner *xmlscan.Scanner) *markup.Table {
	table := &markup.Table{}
	for name := range scanner.Children() {
		if name != "tr" || !r.archive.ReserveMemory(container.ObjectSize) {
			continue
		}
		var row []markup.Cell
		for name := range scanner.Children() {
			if name != "tc" || !markup.ReserveCells(r.archive, 1) {
				continue
			}
			var cell markup.Cell
			if scanner.GetBool("hMerge", false) {
				cell.Merge = markup.MergedLeft
			} else if scanner.GetBool("vMerge", false) {
				cell.Merge = markup.MergedUp
			}
			for name := range scanner.Children() {
				if name == "txBody" {
					cell.Blocks = r.ReadTextBody(scanner, nil)
				}
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
