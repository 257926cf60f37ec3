package xlsx

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"skillmcp/internal/document/office/drawing"
	"skillmcp/internal/document/office/grid"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// addText adds a paragraph after the cells, unless it is empty.
func (r *sheetReader) addText(prefix, text string) {
	if text = strings.TrimSpace(text); text != "" && r.archive.ReserveText(len(prefix)+len(text)) {
		r.sheet.AddBlocks(prefix, []markup.Block{{Text: text}})
	}
}

// readDrawings adds text boxes, pictures, charts and form controls.
func (r *sheetReader) readDrawings() {
	if part := r.relationships.PartByType["drawing"]; part != "" {
		reader := drawing.NewReader(r.archive, r.archive.ReadRelationships(part))
		r.archive.ReadOptional(part, func(scanner *xmlscan.Scanner) { r.readAnchors(scanner, reader) })
	}
	if r.hasControls && !r.archive.IsPlainText {
		r.archive.ReadOptional(r.relationships.PartByType["vmlDrawing"], func(scanner *xmlscan.Scanner) {
			for range scanner.Children() {
				r.readFormControl(scanner)
			}
		})
	}
}

func (r *sheetReader) readAnchors(scanner *xmlscan.Scanner, reader *drawing.Reader) {
	for name := range scanner.Children() {
		if name == "AlternateContent" {
			r.archive.ReadAlternatives(scanner, func() { r.readAnchors(scanner, reader) })
			continue
		}
		var prefix string
		var shapes []drawing.Shape
		for name := range scanner.Children() {
			if name == "from" {
				prefix = grid.FormatAnchor(readAnchorPosition(scanner))
			} else {
				shapes = reader.AppendShapes(shapes, scanner, name)
			}
		}
		r.sheet.AddBlocks(prefix, drawing.ListBlocks(shapes))
	}
}

func readAnchorPosition(scanner *xmlscan.Scanner) (position grid.Position) {
	for name := range scanner.Children() {
		switch name {
		case "col":
			position.Column = parseIndex(scanner.ReadText())
		case "row":
			position.Row = parseIndex(scanner.ReadText())
		}
	}
	return position
}

func parseIndex(text string) int {
	index, _ := strconv.Atoi(strings.TrimSpace(text))
	return max(index, 0)
}

// readFormControl reads a VML shape. The shape of a comment has no text.
func (r *sheetReader) readFormControl(scanner *xmlscan.Scanner) {
	var label, prefix, objectType string
	isChecked := false
	for name := range scanner.Descendants() {
		switch name {
		case "textbox":
			label = strings.Join(strings.Fields(scanner.ReadText()), " ")
		case "ClientData":
			objectType = scanner.GetString("ObjectType")
		case "Anchor": // The fields are the column, its offset, the row, and five more.
			if fields := strings.SplitN(scanner.ReadText(), ",", 4); len(fields) == 4 {
				prefix = grid.FormatAnchor(grid.Position{Row: parseIndex(fields[2]), Column: parseIndex(fields[0])})
			}
		case "Checked":
			isChecked = parseIndex(scanner.ReadText()) == 1
		}
	}
	if objectType == "Checkbox" || objectType == "Radio" {
		label = markup.FormatCheckBox(isChecked) + " " + label
	}
	r.addText(prefix, label)
}

func (r *sheetReader) readEmbeddedObjects(scanner *xmlscan.Scanner) {
	for name := range scanner.Children() {
		if name == "AlternateContent" {
			r.archive.ReadAlternatives(scanner, func() { r.readEmbeddedObjects(scanner) })
		} else if !r.archive.IsPlainText {
			r.addText("", markup.FormatEmbeddedObject(r.archive, scanner.GetString("progId"), r.relationships.GetPart(scanner.GetPrefixed("id"))))
		}
	}
}

// getHeaderCodePattern matches an escaped ampersand, or a code for a font, a color, a size, an alignment or a field.
var getHeaderCodePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)`) })

func (r *sheetReader) readHeaders(scanner *xmlscan.Scanner) {
	for name := range scanner.Children() {
		text := getHeaderCodePattern().ReplaceAllStringFunc(string(decodeEscapes(scanner.AppendText(nil), 0)), func(code string) string {
			return map[string]string{"&&": "&", "&L": " ", "&C": " ", "&R": " "}[code]
		})
		// Without its fields, the default footer of many producers is "Page".
		if text = strings.Join(strings.Fields(text), " "); strings.Trim(strings.TrimPrefix(text, "Page"), " -/of") != "" {
			r.addText(name[max(len(name)-len("Header"), 0):]+": ", text)
		}
	}
}

// readComments reads threaded comments, and then the notes that are not the compatibility copies of those.
func (r *sheetReader) readComments() {
	if r.archive.IsPlainText {
		return
	}
	isThreaded := map[string]bool{}
	r.archive.ReadOptional(r.relationships.PartByType["threadedComment"], func(scanner *xmlscan.Scanner) {
		for range scanner.Children() {
			address, author := scanner.GetString("ref"), r.personNames[scanner.GetString("personId")]
			isThreaded[address] = true
			for name := range scanner.Children() {
				if name == "text" {
					r.addText(markup.FormatCommentPrefix(" on "+address, author), scanner.ReadText())
				}
			}
		}
	})
	r.archive.ReadOptional(r.relationships.PartByType["comments"], func(scanner *xmlscan.Scanner) {
		authors := map[int]string{}
		var address, author string
		for name := range scanner.Descendants() {
			switch {
			case name == "author" && r.archive.ReserveEntry():
				authors[len(authors)] = scanner.ReadText()
			case name == "comment":
				address, author = scanner.GetString("ref"), authors[scanner.GetInt("authorId", 0)]
			case name == "text" && !isThreaded[address]:
				r.addText(markup.FormatCommentPrefix(" on "+address, author), string(appendRichText(nil, r.archive, scanner)))
			}
		}
	})
}
