// Package skill parses one skill and opens its files. Start at [Parse], which reads the Markdown file and repairs
// invalid frontmatter, and at [Skill], which locates the skill's files.
package skill

import (
	"bytes"
	"cmp"
	"strings"

	"skillmcp/internal/text"
)

// MaxFileSize is the size limit of a skill file. It is seven times the size of the largest public skill file.
const MaxFileSize = 2 << 20

// Header is the part of a skill's frontmatter that the catalog stores.
type Header struct {
	DeclaredName string // DeclaredName is the value of the key "name", which may be a title.
	Description  string
	WhenToUse    string
	ArgumentHint string
	Arguments    []string // Arguments contains the names of the positional arguments.
	Paths        []string
	UserOnly     bool // UserOnly is set by "disable-model-invocation: true".
	ModelOnly    bool // ModelOnly is set by "user-invocable: false".
}

// FormatSummary returns Description and WhenToUse on one line.
func (h *Header) FormatSummary() string {
	if h.WhenToUse == "" {
		return text.CollapseWhitespace(h.Description)
	}
	return text.CollapseWhitespace(h.Description + " " + h.WhenToUse)
}

// DeclaresArguments reports whether the frontmatter contains argument names or an argument hint.
func (h *Header) DeclaresArguments() bool { return h.ArgumentHint != "" || len(h.Arguments) > 0 }

// Runtime contains the frontmatter settings for the client that runs the skill.
type Runtime struct {
	AllowedTools    []string
	DisallowedTools []string
	Model           string
	Effort          string
	Fork            bool
	Agent           string
	Background      bool
	Shell           string
	Hooks           map[string]any
}

// Document is a parsed skill file.
type Document struct {
	Header
	Runtime
	License       string
	Compatibility string
	Metadata      map[string]any

	// Body is the Markdown after the frontmatter, with LF line endings.
	// It is the only field that may share memory with the input of Parse.
	Body []byte
	// HasDescription is false if the frontmatter contains no description. Description is then derived from Body.
	HasDescription bool
	// Repairs lists the errors that Parse recovered from, each with its cause and fix.
	Repairs []text.LineError
}

// Parse parses the skill file in data and repairs invalid frontmatter.
// It returns a *text.LineError only if data is empty, is not text or exceeds a limit.
func Parse(data []byte) (*Document, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	data = normalizeLineEndings(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, &text.LineError{Line: 1, Cause: "the file is empty", Fix: "add frontmatter and instructions, or delete the file"}
	}
	front, body := splitFrontmatter(data)
	doc := &Document{Background: true, Body: bytes.TrimLeft(body, "\n")}
	if err := doc.readFrontmatter(front); err != nil {
		return nil, err
	}
	doc.HasDescription = doc.Description != ""
	if !doc.HasDescription {
		doc.Description = deriveDescription(doc.Body)
	}
	return doc, nil
}

// ExtractBody returns the Markdown body of data without parsing the frontmatter. [Parse] must accept data.
func ExtractBody(data []byte) []byte {
	data, _ = text.Decode(data)
	_, body := splitFrontmatter(normalizeLineEndings(data))
	return body
}

// normalizeLineEndings returns data with CRLF and CR replaced by LF. If data contains no CR, it is not copied.
func normalizeLineEndings(data []byte) []byte {
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// deriveDescription returns the first line of body that is not a heading, code or markup.
// If body contains no such line, it returns the first heading.
func deriveDescription(body []byte) string {
	var heading, closingMarker string
	for raw := range bytes.Lines(body) {
		line := strings.TrimSpace(string(raw))
		switch {
		case closingMarker != "":
			if strings.Contains(line, closingMarker) {
				closingMarker = ""
			}
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			closingMarker = line[:3]
		case strings.HasPrefix(line, "<!--") && !strings.Contains(line, "-->"):
			closingMarker = "-->"
		case strings.HasPrefix(line, "#"):
			heading = cmp.Or(heading, strings.TrimLeft(line, "# "))
		case !isMarkup(line):
			return text.Truncate(strings.TrimLeft(line, "> "), MaxDescriptionLength)
		}
	}
	return text.Truncate(heading, MaxDescriptionLength)
}

// isMarkup reports whether line is blank, a horizontal rule, a table row, an HTML tag or an image.
func isMarkup(line string) bool {
	return strings.Trim(line, "-=*_> ") == "" || line[0] == '|' ||
		line[0] == '<' && strings.HasSuffix(line, ">") ||
		strings.HasPrefix(strings.TrimPrefix(line, "["), "![")
}
