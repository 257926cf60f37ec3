package document

import (
	"fmt"
	"io"
	"strings"
)

// Text contains the extracted text of one version of a document.
type Text struct {
	// Content is the whole text for the model: a summary, the notes, and each section under its label.
	Content  string
	Sections []Section
	// Omissions contains sentences about the content that is missing from Sections, each with a next step.
	Omissions []string

	plainTextNotes []string
	cacheKey       uint64 // 0 if the text must not be reused
}

// Section is a page, a slide or a sheet.
type Section struct {
	// Label identifies the section in a citation, such as "page 3". It is empty if the document has no divisions.
	Label string
	Text  string
	// FirstLine is the 1-based line of [Text.Content] on which Text starts.
	FirstLine int
	// remark is a sentence that is shown below the label, such as the reason that Text is empty.
	remark string
}

// WriteSections writes the text of the sections to out without their labels, and returns the notes that apply to that text.
func (t *Text) WriteSections(out io.Writer) (notes []string, err error) {
	separator := ""
	for _, section := range t.Sections {
		if _, err := fmt.Fprint(out, separator, section.Text); err != nil {
			return nil, err
		}
		separator = "\n"
	}
	return t.plainTextNotes, nil
}

// buildContent sets t.Content, which starts with summary and notes, and the FirstLine of each section.
func (t *Text) buildContent(summary string, notes []string) {
	parts := []string{strings.Join(append([]string{summary}, notes...), "\n")}
	lineCount := strings.Count(parts[0], "\n") + 1
	size := len(parts[0])
	offsets := make([]int, len(t.Sections))
	for i := range t.Sections {
		section := &t.Sections[i]
		heading := section.formatHeading()
		section.FirstLine = lineCount + strings.Count(heading, "\n")
		lineCount = section.FirstLine + strings.Count(section.Text, "\n")
		offsets[i] = size + len(heading)
		size = offsets[i] + len(section.Text)
		parts = append(parts, heading, section.Text)
	}
	t.Content = strings.Join(parts, "")
	for i, offset := range offsets { // The sections share the memory of the content.
		t.Sections[i].Text = t.Content[offset : offset+len(t.Sections[i].Text)]
	}
}

// formatHeading returns the text between the end of the previous section and s.Text.
func (s *Section) formatHeading() string {
	heading := "\n"
	if s.Label != "" {
		heading += "\n[" + strings.ToUpper(s.Label[:1]) + s.Label[1:] + "]"
	}
	if s.remark != "" {
		heading += "\n[" + s.remark + "]"
	}
	if s.Text != "" {
		heading += "\n"
	}
	return heading
}
