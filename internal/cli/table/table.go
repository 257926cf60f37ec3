// Package table prints names with descriptions, for a terminal or for a pipe. Start at [PrintRows].
package table

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"skillmcp/internal/text"
)

// Row is one line of a table.
type Row struct {
	Name, Description string
	ExtraColumns      []string // printed only if the output is not a terminal
}

// PrintRows writes rows to w. If w is a terminal, it aligns the names and truncates the descriptions to the terminal width.
// Otherwise it writes all columns in full, separated by tabs.
func PrintRows(w io.Writer, indent string, rows []Row) error {
	var terminalWidth, nameWidth int
	if file, ok := w.(*os.File); ok {
		terminalWidth, _, _ = term.GetSize(int(file.Fd()))
	}
	for _, r := range rows {
		_, usedWidth := truncateToWidth(r.Name, terminalWidth/2)
		nameWidth = max(nameWidth, usedWidth)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	for _, r := range rows {
		name := text.CollapseWhitespace(r.Name)
		description := text.CollapseWhitespace(r.Description)
		if terminalWidth <= 0 {
			for _, column := range r.ExtraColumns {
				description += "\t" + text.CollapseWhitespace(column)
			}
			fmt.Fprintf(out, "%s%s\t%s\n", indent, name, description)
			continue
		}
		_, usedWidth := truncateToWidth(name, terminalWidth)
		gap := max(nameWidth-usedWidth, 0) + 2
		description, _ = truncateToWidth(description, terminalWidth-len(indent)-usedWidth-gap)
		fmt.Fprintln(out, indent+name+strings.Repeat(" ", gap)+description)
	}
	return out.Flush()
}

// GetRuneWidth returns the number of terminal columns that r uses: 2 for an East Asian wide character, and otherwise 1.
func GetRuneWidth(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// truncateToWidth truncates s to at most maxWidth terminal columns and returns the result with its width.
func truncateToWidth(s string, maxWidth int) (truncated string, usedWidth int) {
	for offset, r := range s {
		size := GetRuneWidth(r)
		if usedWidth+size >= maxWidth {
			return s[:offset] + "…", usedWidth + 1
		}
		usedWidth += size
	}
	return s, usedWidth
}
