//go:build cgo

package pdf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// describeAttachments returns the note for a PDF that embeds files with the given names.
func describeAttachments(names []string, isPortfolio bool) string {
	const maxListLength = 2000
	quotedNames := make([]string, len(names))
	for i, name := range names {
		quotedNames[i] = text.Quote(name)
	}
	subject := "The PDF has"
	if isPortfolio {
		subject = "The PDF is a portfolio, and its pages are only a cover. It has"
	}
	return fmt.Sprintf("%s %s, whose content is not in this text: %s. "+
		"To read one, extract it with `pdfdetach -saveall` from Poppler, or ask the user to save it from a PDF viewer's attachments panel.",
		subject, text.FormatCount(len(names), "embedded file"), text.Truncate(strings.Join(quotedNames, ", "), maxListLength))
}

// addXFAForm adds the values of a dynamic XFA form, and a note about it, to p. data is the XML that contains the values.
func (p *PageText) addXFAForm(data []byte) {
	const maxPathDepth = 4
	var values strings.Builder
	err := walkXMLText(data, func(path []string, value string) {
		if len(path) > 0 && path[0] == "xdp" {
			path = path[1:]
		}
		if len(path) > 2 && path[0] == "datasets" && path[1] == "data" {
			fmt.Fprintf(&values, "\n%s: %s", strings.Join(path[max(2, len(path)-maxPathDepth):], "."), value)
		}
	})
	status := "It has no stored values."
	if values.Len() > 0 {
		p.Text += "\n\n[Values of the XFA form]" + values.String()
		status = "Its values follow the text of page 1, under their field names."
	}
	if err != nil {
		status = "Its data is not valid UTF-8 XML, so values may be missing."
	}
	p.Notes = append(p.Notes, "The PDF is an XFA form, and its pages may be only a placeholder. "+status+
		" For the labels and the layout, ask the user to open it in Adobe Acrobat Reader and print it to a new PDF.")
}

// removeRichTextMarkup returns the text of s if s is the XHTML of an annotation, and otherwise s.
func removeRichTextMarkup(s string) string {
	if !strings.HasPrefix(s, "<?xml") && !strings.HasPrefix(s, "<body") {
		return s
	}
	var parts []string
	if err := walkXMLText([]byte(s), func(_ []string, value string) { parts = append(parts, value) }); err != nil {
		return s
	}
	return strings.Join(parts, " ")
}

// walkXMLText calls visit for each text node of data that is not blank, with the local names of its ancestors in path.
func walkXMLText(data []byte, visit func(path []string, value string)) error {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false
	var path []string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			path = append(path, token.Name.Local)
		case xml.EndElement:
			path = slices.Delete(path, len(path)-1, len(path))
		case xml.CharData:
			if value := text.CollapseWhitespace(string(token)); value != "" {
				visit(path, value)
			}
		}
	}
}
