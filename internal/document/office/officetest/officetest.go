// Package officetest builds minimal Office documents from XML fragments, for tests.
// A fragment can use the usual namespace prefixes without declaring them.
package officetest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"html"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	schemas          = "http://schemas.openxmlformats.org/"
	relationshipsURI = schemas + "officeDocument/2006/relationships"
	mediaTypePrefix  = "application/vnd.openxmlformats-officedocument."
	namespaces       = ` xmlns="` + schemas + `spreadsheetml/2006/main" xmlns:w="` + schemas + `wordprocessingml/2006/main"` +
		` xmlns:p="` + schemas + `presentationml/2006/main" xmlns:a="` + schemas + `drawingml/2006/main"` +
		` xmlns:m="` + schemas + `officeDocument/2006/math" xmlns:mc="` + schemas + `markup-compatibility/2006"` +
		` xmlns:r="` + relationshipsURI + `"`
)

// Parts maps the names of the entries of a ZIP archive to their content.
type Parts map[string]string

// Zip returns the archive.
func (p Parts) Zip() []byte {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	// Writes to a bytes.Buffer do not fail.
	for _, name := range slices.Sorted(maps.Keys(p)) {
		entry, _ := writer.Create(name)
		_, _ = entry.Write([]byte(p[name]))
	}
	_ = writer.Close()
	return buffer.Bytes()
}

// AddRelationship adds a relationship from the part source, or from the package if source is "".
// target is a part name, or a URL if relationshipType is "hyperlink".
func (p Parts) AddRelationship(source, id, relationshipType, target string) Parts {
	const endTag = "</Relationships>"
	index := strings.LastIndex(source, "/") + 1
	name := source[:index] + "_rels/" + source[index:] + ".rels"
	if p[name] == "" {
		p[name] = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	}
	attributes := `Target="/` + target + `"`
	if relative, isBelow := strings.CutPrefix(target, source[:index]); isBelow {
		attributes = `Target="` + relative + `"`
	}
	if relationshipType == "hyperlink" {
		attributes = `Target="` + html.EscapeString(target) + `" TargetMode="External"`
	}
	p[name] = strings.TrimSuffix(p[name], endTag) +
		fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" %s/>`, id, relationshipsURI, relationshipType, attributes) + endTag
	return p
}

// AddPart adds the part name with a root element, and a relationship to it from source whose ID is the part's base name.
func (p Parts) AddPart(source, relationshipType, name, root, content string) Parts {
	p[name] = `<?xml version="1.0" encoding="UTF-8"?>` + "<" + root + namespaces + ">" + content + "</" + root + ">"
	id := strings.TrimSuffix(name[strings.LastIndex(name, "/")+1:], ".xml")
	return p.AddRelationship(source, id, relationshipType, name)
}

func newPackage(mainPart, mediaType, root, content string) Parts {
	parts := Parts{"[Content_Types].xml": `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/` + mainPart + `" ContentType="` + mediaTypePrefix + mediaType + `.main+xml"/></Types>`}
	return parts.AddPart("", "officeDocument", mainPart, root, content)
}

// NewDocx returns the parts of a Word document whose w:body has the content body.
func NewDocx(body string) Parts {
	return newPackage("word/document.xml", "wordprocessingml.document", "w:document", "<w:body>"+body+"</w:body>")
}

// FormatParagraph returns a w:p element with text.
func FormatParagraph(text string) string {
	return `<w:p><w:r><w:t xml:space="preserve">` + html.EscapeString(text) + "</w:t></w:r></w:p>"
}

// Sheet is a worksheet. Content is the content of its worksheet element, such as the result of [FormatSheetData].
type Sheet struct {
	Name, Content string
	IsHidden      bool
}

// NewXlsx returns the parts of a workbook.
func NewXlsx(sheets ...Sheet) Parts {
	var list strings.Builder
	for index, sheet := range sheets {
		state := "visible"
		if sheet.IsHidden {
			state = "hidden"
		}
		fmt.Fprintf(&list, `<sheet name="%s" sheetId="%d" state="%s" r:id="sheet%[2]d"/>`, html.EscapeString(sheet.Name), index+1, state)
	}
	parts := newPackage("xl/workbook.xml", "spreadsheetml.sheet", "workbook", "<sheets>"+list.String()+"</sheets>")
	for index, sheet := range sheets {
		parts.AddPart("xl/workbook.xml", "worksheet", fmt.Sprintf("xl/worksheets/sheet%d.xml", index+1), "worksheet", sheet.Content)
	}
	return parts
}

// FormatSheetData returns a sheetData element that starts at A1. A value that parses as a number becomes a numeric cell.
func FormatSheetData(rows ...[]string) string {
	var out strings.Builder
	for _, row := range rows {
		out.WriteString("<row>")
		for _, value := range row {
			if _, err := strconv.ParseFloat(value, 64); err == nil {
				out.WriteString("<c><v>" + value + "</v></c>")
			} else {
				out.WriteString(`<c t="inlineStr"><is><t>` + html.EscapeString(value) + "</t></is></c>")
			}
		}
		out.WriteString("</row>")
	}
	return "<sheetData>" + out.String() + "</sheetData>"
}

// NewPptx returns the parts of a presentation. Each element of slides is the content of a p:spTree element.
func NewPptx(slides ...string) Parts {
	var list strings.Builder
	for index := range slides {
		fmt.Fprintf(&list, `<p:sldId id="%d" r:id="slide%d"/>`, 256+index, index+1)
	}
	parts := newPackage("ppt/presentation.xml", "presentationml.presentation", "p:presentation", "<p:sldIdLst>"+list.String()+"</p:sldIdLst>")
	for index, shapes := range slides {
		name := fmt.Sprintf("ppt/slides/slide%d.xml", index+1)
		parts.AddPart("ppt/presentation.xml", "slide", name, "p:sld", "<p:cSld><p:spTree>"+shapes+"</p:spTree></p:cSld>")
	}
	return parts
}

// FormatShape returns a p:sp element with paragraphs. placeholderType is a value such as "title" or "body", or "" for a text box.
func FormatShape(placeholderType string, paragraphs ...string) string {
	var out strings.Builder
	out.WriteString("<p:sp><p:nvSpPr><p:nvPr>")
	if placeholderType != "" {
		out.WriteString(`<p:ph type="` + placeholderType + `"/>`)
	}
	out.WriteString("</p:nvPr></p:nvSpPr><p:txBody>")
	for _, text := range paragraphs {
		out.WriteString("<a:p><a:r><a:t>" + html.EscapeString(text) + "</a:t></a:r></a:p>")
	}
	return out.String() + "</p:txBody></p:sp>"
}

// NewOpenDocument returns the parts of an OpenDocument file. kind is "text", "spreadsheet" or "presentation".
// styles is the content of office:automatic-styles, and body is that of the element for the kind.
func NewOpenDocument(kind, styles, body string) Parts {
	return Parts{
		"mimetype": "application/vnd.oasis.opendocument." + kind,
		"content.xml": "<office:document-content><office:automatic-styles>" + styles + "</office:automatic-styles>" +
			"<office:body><office:" + kind + ">" + body + "</office:" + kind + "></office:body></office:document-content>",
	}
}
