package textedit

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/text"
)

const (
	// The context on each side of a span is limited to contextLines and to contextBytes.
	contextLines = 2
	contextBytes = 200
	// maxSpanBytes limits one span. The middle of a longer span is omitted.
	maxSpanBytes = 1200
	maxExcerpts  = 3
)

// span is a range of byte offsets in a text with normalized line endings.
type span struct{ start, end int }

// formatChanges returns excerpts of content after replacements. Changes that are close to each other share one excerpt.
func formatChanges(content string, replacements []text.Replacement) string {
	result := text.ApplyReplacements(content, replacements)
	var spans []span
	var sizeChange, omittedCount int
	for _, replacement := range replacements {
		start := replacement.Start + sizeChange
		end := start + len(replacement.Text)
		sizeChange = end - replacement.End
		switch last := len(spans) - 1; {
		case omittedCount > 0:
			omittedCount++
		case last >= 0 && end-spans[last].start <= maxSpanBytes && findContextStart(result, start) <= findContextEnd(result, spans[last].end):
			spans[last].end = end
		case len(spans) < maxExcerpts:
			spans = append(spans, span{start, end})
		default:
			omittedCount = 1
		}
	}
	var excerpts []string
	for _, changed := range spans {
		excerpts = append(excerpts, formatExcerpt(result, changed))
	}
	if omittedCount > 0 {
		excerpts = append(excerpts, fmt.Sprintf("[Not shown: %s.]", text.FormatCount(omittedCount, "later replacement")))
	}
	return strings.Join(excerpts, "\n\n")
}

// formatExcerpt returns the numbered lines of focus in content, with context.
func formatExcerpt(content string, focus span) string {
	start := findContextStart(content, focus.start)
	end := findContextEnd(content, focus.end)
	if focus.end-focus.start <= maxSpanBytes {
		return formatLines(content, span{start, end})
	}
	headEnd := text.FindRuneStart(content, focus.start+maxSpanBytes/2)
	tailStart := text.FindRuneStart(content, focus.end-maxSpanBytes/2)
	return fmt.Sprintf("%s\n[Not shown: %s.]\n%s",
		formatLines(content, span{start, headEnd}), text.FormatSize(int64(tailStart-headEnd)), formatLines(content, span{tailStart, end}))
}

// findContextStart returns the offset at which the context before offset starts.
func findContextStart(content string, offset int) int {
	limit := text.FindRuneStart(content, max(0, offset-contextBytes))
	for range contextLines + 1 {
		index := strings.LastIndexByte(content[limit:offset], '\n')
		if index < 0 {
			return limit
		}
		offset = limit + index
	}
	return offset + 1
}

// findContextEnd returns the offset at which the context after offset ends.
func findContextEnd(content string, offset int) int {
	limit := text.FindRuneStart(content, min(len(content), offset+contextBytes))
	for range contextLines + 1 {
		index := strings.IndexByte(content[offset:limit], '\n')
		if index < 0 {
			return limit
		}
		offset += index + 1
	}
	return offset
}

// formatLines returns the lines of content in shown, each after its number and a tab. An ellipsis marks a clipped line.
func formatLines(content string, shown span) string {
	excerpt := content[shown.start:shown.end]
	line, column := findPosition(content, shown.start)
	if column > 1 {
		excerpt = "…" + excerpt
	}
	if shown.end < len(content) && content[shown.end] != '\n' && !strings.HasSuffix(excerpt, "\n") {
		excerpt += "…"
	}
	var lines []string
	for i, lineText := range strings.Split(strings.TrimSuffix(excerpt, "\n"), "\n") {
		lines = append(lines, fmt.Sprintf("%d\t%s", line+i, lineText))
	}
	return strings.Join(lines, "\n")
}

// findPosition returns the line and the column of offset in content. Both start at 1, and the column counts characters.
func findPosition(content string, offset int) (line, column int) {
	before := content[:offset]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}
