package docsearch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/document"
	"skillmcp/internal/ops"
	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

// maxHeaderRowSize is the maximum size in bytes of each header row that is shown above a passage in the middle of a table.
const maxHeaderRowSize = 300

// passage is a searchable part of a file. Its line numbers are those that read_file accepts.
type passage struct {
	search.Passage
	file         *indexedFile
	sectionLabel string // the page, slide or sheet
	tableHeader  string // the first rows of the table in which the passage starts, if they are not in the passage
	key          uint64
}

// addPassages splits section, a part of the file or a whole text file, and appends its passages to f.
func (f *indexedFile) addPassages(section document.Section) {
	var header string
	var previous search.Passage
	for _, p := range search.SplitPassages(section.Text) {
		added := passage{Passage: p, file: f, sectionLabel: section.Label}
		if p.FirstLine <= previous.LastLine+1 && strings.HasPrefix(p.Text, "|") {
			added.tableHeader = header
		}
		header = findOpenTableHeader(p.Text, added.tableHeader)
		previous = p
		added.FirstLine += section.FirstLine - 1
		added.LastLine += section.FirstLine - 1
		added.key = xxhash.Sum64String(fmt.Sprint(f.citedPath, len(f.passages), p.Heading, section.Label)) ^ xxhash.Sum64String(p.Text)
		f.passages = append(f.passages, added)
	}
}

// findOpenTableHeader returns the first rows of the Markdown table with which s ends, or "" if s ends with other text.
// header is the header of the table that s continues. The rows include the first data row, because a sheet's header has only letters.
// In a sheet, they extend past the title rows.
func findOpenTableHeader(s, header string) string {
	const minRowCount, maxRowCount = 3, 8
	rowCount := 0
	isComplete := header != ""
	for line := range strings.Lines(s) {
		switch {
		case !strings.HasPrefix(line, "|"):
			header = ""
			rowCount = 0
			isComplete = false
		case !isComplete:
			header += text.Truncate(strings.TrimSpace(line), maxHeaderRowSize) + "\n"
			rowCount++
			isTitle := strings.HasPrefix(header, "| Row |") && isSparseRow(line)
			isComplete = rowCount >= minRowCount && !isTitle || rowCount == maxRowCount
		}
	}
	return header
}

// isSparseRow reports whether at least half of the cells in a row of a sheet are blank or covered by a merged cell.
func isSparseRow(line string) bool {
	cells := strings.Split(strings.Trim(line, "|\n"), "|")[1:] // The first cell is the row number.
	emptyCount := 0
	for _, cell := range cells {
		if strings.Trim(cell, " ←") == "" {
			emptyCount++
		}
	}
	return 2*emptyCount >= len(cells)
}

// buildDocument returns the search document for p. The file name and the section's name are appended to the body, which has a lower
// weight than the heading, because they are less specific to the passage.
func (p *passage) buildDocument() search.Document {
	title := strings.TrimSuffix(filepath.Base(p.file.citedPath), filepath.Ext(p.file.citedPath))
	_, sectionName, _ := strings.Cut(p.sectionLabel, ": ")
	return search.Document{
		Description:  p.Heading,
		Body:         []byte(p.Text + "\n" + title + "\n" + sectionName),
		DuplicateKey: cmp.Or(xxhash.Sum64String(p.Text), 1),
		SkipSimHash:  true,
	}
}

func (p *passage) formatCitation() string {
	if p.sectionLabel != "" {
		return text.FormatPath(p.file.citedPath) + ", " + p.sectionLabel
	}
	return fmt.Sprintf("%s:%d-%d", text.FormatPath(p.file.citedPath), p.FirstLine, p.LastLine)
}

// formatHit returns the citation of hit, followed by the passage text, truncated to maxTextSize bytes.
func (x *passageIndex) formatHit(hit search.Hit, maxTextSize int) string {
	p := x.passages[hit.DocumentIndex]
	citation := p.formatCitation()
	if p.Heading != "" && !strings.HasSuffix(p.sectionLabel, p.Heading) {
		citation += ", under " + text.Quote(p.Heading)
	}
	if len(hit.Duplicates) > 0 {
		example := x.passages[hit.Duplicates[0]].formatCitation()
		citation += "; the same text is in " + text.FormatCount(len(hit.Duplicates), "other location") + ", such as " + example
	}
	citation = "[" + citation + "]"
	if p.sectionLabel != "" && p.file.textSize > ops.PageSize {
		citation += fmt.Sprintf(" (start_line %d)", p.FirstLine)
	}
	content := strings.ReplaceAll(p.Text, "\r\n", "\n")
	if p.tableHeader != "" && len(content) <= maxTextSize {
		return citation + "\n" + p.tableHeader + "| … |\n" + content
	}
	return citation + "\n" + text.Truncate(content, maxTextSize)
}
