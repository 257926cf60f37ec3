package office

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/grid"
	"skillmcp/internal/document/office/markup"
)

// maxCSVTextSize is the limit in bytes on the values that WriteCSV holds in memory.
const maxCSVTextSize = 256 << 20

// WriteCSV writes one sheet as CSV for analysis, and returns notes for the model. Line N is row N. Numbers are not rounded by their
// display format, and dates and times are in ISO 8601. Nothing is written if the document cannot be read.
//
// sheet is a name or a 1-based number, or "" for the first visible sheet. In a text document or a presentation, it selects a table.
func WriteCSV(ctx context.Context, file io.ReaderAt, size int64, sheet string, out io.Writer) (notes []string, err error) {
	defer recoverPanic(&err)
	archive, err := container.Open(ctx, file, size, maxCSVTextSize)
	if err != nil {
		return nil, err
	}
	archive.IsPlainText = true
	archive.MarksStruckText = true
	noun, entries := "table", []grid.Entry(nil)
	if archive.Format.Kind == Spreadsheet {
		noun, entries = "sheet", listSheets(archive, true)
	} else {
		entries = listTables(archive)
	}
	if err := archive.Err(); err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("the file has no " + noun + ". Read it as text instead")
	}
	index := findEntry(entries, sheet)
	if index < 0 {
		return nil, fmt.Errorf("the file has no %s %q. Pass one of these numbers or names: %s", noun, sheet, describeEntries(entries, -1))
	}
	if len(entries) > 1 {
		archive.AddNote(fmt.Sprintf("This is %s %s. The other %[1]ss are: %[3]s.", noun, describeEntry(entries, index), describeEntries(entries, index)))
	}
	if err := entries[index].Load().WriteCSV(out); err != nil {
		return nil, err
	}
	return archive.GetNotes(), nil
}

// listTables returns the tables of a text document or a presentation as sheets without names.
func listTables(archive *container.Archive) (entries []grid.Entry) {
	for _, section := range readSections(archive) {
		for _, table := range markup.ListTables(section.Blocks) {
			entries = append(entries, grid.Entry{Load: func() *grid.Sheet { return grid.ConvertTable(archive, table) }})
		}
	}
	return entries
}

// findEntry returns -1 if nothing matches. A name takes precedence over a number, because sheets are often named "2024" or "1".
func findEntry(entries []grid.Entry, selector string) int {
	if selector == "" {
		return max(slices.IndexFunc(entries, func(entry grid.Entry) bool { return !entry.IsHidden }), 0)
	}
	index := slices.IndexFunc(entries, func(entry grid.Entry) bool {
		return strings.EqualFold(strings.Join(strings.Fields(entry.Name), " "), strings.Join(strings.Fields(selector), " "))
	})
	if number, err := strconv.Atoi(selector); index < 0 && err == nil && number >= 1 && number <= len(entries) {
		return number - 1
	}
	return index
}

func describeEntry(entries []grid.Entry, index int) string {
	description := strconv.Itoa(index + 1)
	if entries[index].Name != "" {
		description += ` "` + entries[index].Name + `"`
	}
	if entries[index].IsHidden {
		description += " (hidden)"
	}
	return description
}

// describeEntries lists all entries except the one at omittedIndex.
func describeEntries(entries []grid.Entry, omittedIndex int) string {
	const maxCount = 50
	var descriptions []string
	for index := range min(len(entries), maxCount) {
		if index != omittedIndex {
			descriptions = append(descriptions, describeEntry(entries, index))
		}
	}
	if len(entries) > maxCount {
		descriptions = append(descriptions, "and so on to "+strconv.Itoa(len(entries)))
	}
	return strings.Join(descriptions, ", ")
}
