// Package odf reads OpenDocument text, spreadsheet and presentation files. Start at [Read] or [ListSheets].
package odf

import (
	"slices"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// document has the state that all text of a file shares.
type document struct {
	archive                    *container.Archive
	styles                     map[styleKey]style
	listStyles                 map[string]*listStyle
	outline                    listCounter
	listsByID, lastListByStyle map[string]*listCounter
	markCounts                 map[string]int
	// controlValues has the displayed text of each form control by its ID.
	controlValues map[string]string
	masterPages   []masterPage
	// usedMasterPages has the names of the master pages that a paragraph or table style selects.
	usedMasterPages map[string]bool
	// isEmbedded is true for an object in a document. Objects in it are not read, which ends a cycle.
	isEmbedded bool
}

func newDocument(archive *container.Archive) *document {
	return &document{
		archive: archive, styles: map[styleKey]style{}, listStyles: map[string]*listStyle{}, markCounts: map[string]int{},
		listsByID: map[string]*listCounter{}, lastListByStyle: map[string]*listCounter{}, controlValues: map[string]string{},
		usedMasterPages: map[string]bool{},
	}
}

// Read returns the pages of a text document that records them, or else one section, or the slides of a presentation.
func Read(archive *container.Archive) []markup.Section {
	d := newDocument(archive)
	if archive.Format.Kind == container.Presentation {
		return d.readSlides()
	}
	body := d.newStory()
	body.page = 1
	d.readFile(body.readBlock)
	headers, footers := d.listHeaders()
	blocks := slices.Concat(headers, body.blocks, footers)
	if !body.hasSoftBreak {
		return []markup.Section{{Blocks: blocks}}
	}
	return markup.SplitPages(archive, blocks)
}

// readFile reads the styles, and calls readChild for each child of the body's text, spreadsheet or presentation element.
func (d *document) readFile(readChild func(scanner *xmlscan.Scanner, name string)) {
	readRoot := func(scanner *xmlscan.Scanner) {
		for name := range scanner.Children() {
			switch name {
			case "styles", "automatic-styles":
				d.readStyles(scanner)
			case "master-styles":
				if d.archive.Format.Kind == container.WordProcessing {
					d.readMasterPages(scanner)
				}
			case "body":
				for range scanner.Children() {
					for name := range scanner.Children() {
						readChild(scanner, name)
					}
				}
			}
		}
	}
	if d.archive.HasPart("styles.xml") {
		d.archive.ReadOptional("styles.xml", readRoot)
	}
	d.archive.ReadRequired(d.archive.MainPart, readRoot)
}

// readForms records the values of form controls, which draw:control elements display.
func (d *document) readForms(scanner *xmlscan.Scanner) {
	for name := range scanner.Descendants() {
		value := strings.TrimSpace(scanner.GetString("label") + " " + scanner.GetString("current-value"))
		if name == "checkbox" || name == "radio" {
			isChecked := scanner.GetString("current-state") == "checked" || scanner.GetBool("current-selected", false)
			value = strings.TrimSpace(markup.FormatCheckBox(isChecked) + " " + value)
		}
		if id := scanner.GetString("id"); id != "" && name != "password" && d.archive.ReserveEntry() {
			d.controlValues[id] = value
		}
	}
}

// readFormField returns the state of a check box or the selection of a drop-down list that LibreOffice imported from Word.
func readFormField(scanner *xmlscan.Scanner) string {
	isCheckBox := strings.HasSuffix(scanner.GetString("type"), "FORMCHECKBOX")
	isChecked := false
	var entries []string
	selection := 0
	for range scanner.Children() {
		switch scanner.GetString("name") {
		case "Checkbox_Checked":
			isChecked = scanner.GetBool("value", false)
		case "Dropdown_ListEntry":
			entries = append(entries, scanner.GetString("value"))
		case "Dropdown_Selected":
			selection = scanner.GetInt("value", 0)
		}
	}

	if isCheckBox {
		return markup.FormatCheckBox(isChecked)
	}
	if selection >= 0 && selection < len(entries) {
		return entries[selection]
	}
	return ""
}
