package reviewscreen

import (
	"fmt"
	"strings"

	"skillmcp/internal/cli/table"
	"skillmcp/internal/text"
)

// escapeLine returns line without any character that can control a terminal or start another line.
func escapeLine(line string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text.EscapeControls(line), "\n", `\n`), "\t", "  ")
}

func measureWidth(line string) (columnCount int) {
	for _, r := range line {
		columnCount += table.GetRuneWidth(r)
	}
	return columnCount
}

// shortenLine escapes line, and replaces its middle with an ellipsis if it is wider than maxWidth columns.
func (s *screen) shortenLine(line string, maxWidth int) string {
	line = escapeLine(line)
	if s.showsAll || measureWidth(line) <= maxWidth {
		return line
	}
	runes := []rune(line)
	headLength, tailStart := 0, len(runes)
	remainingWidth := maxWidth - 1
	for ; remainingWidth > maxWidth/3; headLength++ {
		remainingWidth -= table.GetRuneWidth(runes[headLength])
	}
	for ; remainingWidth >= table.GetRuneWidth(runes[tailStart-1]); tailStart-- {
		remainingWidth -= table.GetRuneWidth(runes[tailStart-1])
	}
	return string(runes[:headLength]) + "…" + string(runes[tailStart:])
}

// formatLine formats one line of at most the width of s.
func (s *screen) formatLine(format string, args ...any) []string {
	return []string{s.shortenLine(fmt.Sprintf(format, args...), s.width)}
}

// addNames appends a line with label and as many of names as fit, unless names is empty.
func (s *screen) addNames(rank int, label string, names []string) {
	if len(names) == 0 {
		return
	}
	line := "  " + label + ": " + s.shortenLine(names[0], s.width/2)
	for i := 1; i < len(names); i++ {
		name := ", " + escapeLine(names[i])
		remainder := fmt.Sprintf(", and %d more", len(names)-i)
		if !s.showsAll && measureWidth(line+name)+min(len(names)-1-i, 1)*len(remainder) > s.width {
			line += remainder
			break
		}
		line += name
	}
	s.addLine(rank, line)
}
