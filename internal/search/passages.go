package search

import (
	"strings"

	"skillmcp/internal/text"
)

// A passage ends at the first blank line after targetPassageBytes, and never exceeds maxPassageBytes.
const targetPassageBytes, maxPassageBytes = 600, 1600

// Passage is a part of a text that a search result can cite.
type Passage struct {
	Text, Heading       string
	FirstLine, LastLine int // 1-based and inclusive
}

var headingPattern = text.NewLazyRegexp(`^#{1,6}[ \t　]+(\S.*)`)

// SplitPassages splits s at Markdown headings and between paragraphs. It ignores headings in code fences, and keeps
// consecutive headings in the passage of the text that follows them.
func SplitPassages(s string) (passages []Passage) {
	var current Passage
	var start, offset, lineNumber int
	var fence codeFence
	endPassage := func(endOffset int) {
		current.Text = strings.TrimRight(s[start:endOffset], " \t\r\n")
		if current.FirstLine > 0 {
			passages = append(passages, current)
		}
		current = Passage{Heading: current.Heading}
		start = endOffset
	}
	hasOnlyHeadings := true
	for line := range strings.Lines(s) {
		lineNumber++
		trimmed := strings.TrimSpace(line)
		isCode := fence.scanLine([]byte(trimmed))
		var heading []string
		if line[0] == '#' && !isCode {
			heading = headingPattern().FindStringSubmatch(trimmed)
		}
		hasTargetSize := offset-start >= targetPassageBytes
		exceedsMaxSize := offset-start+len(line) > maxPassageBytes
		if current.FirstLine == 0 || hasTargetSize && (trimmed == "" || exceedsMaxSize) ||
			!hasOnlyHeadings && (heading != nil || exceedsMaxSize) {
			endPassage(offset)
			hasOnlyHeadings = true
		}
		if heading != nil {
			current.Heading = text.Truncate(heading[1], 200)
		}
		offset += len(line)
		// The loop repeats only to split a line that exceeds maxPassageBytes.
		for trimmed != "" {
			current.LastLine = lineNumber
			hasOnlyHeadings = hasOnlyHeadings && heading != nil
			if current.FirstLine == 0 {
				current.FirstLine = lineNumber
			}
			if offset-start <= maxPassageBytes {
				break
			}
			_, endOffset := text.FindPageBounds(s, start, maxPassageBytes)
			if space := strings.LastIndexByte(s[start:endOffset], ' '); space > maxPassageBytes/2 {
				endOffset = start + space + 1
			}
			endPassage(endOffset)
			trimmed = strings.TrimSpace(s[start:offset])
		}
	}
	endPassage(offset)
	return passages
}
