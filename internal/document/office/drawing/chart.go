package drawing

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/numfmt"
	"skillmcp/internal/document/office/xmlscan"
)

// chartColumn has the cached values of the categories or of one series, by point index.
type chartColumn struct {
	name   string
	points map[int]string
}

type chartReader struct {
	archive        *container.Archive
	columns        []chartColumn
	lastCategories map[int]string
	is1904         bool
}

// ReadChart returns the titles of the chart in part, and its cached data as a table.
func ReadChart(archive *container.Archive, part string) []markup.Block {
	reader := chartReader{archive: archive}
	var titles []string
	archive.ReadOptional(part, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Descendants() {
			switch name {
			case "date1904":
				reader.is1904 = scanner.GetBool("val", true)
			case "title":
				if title := readLabel(scanner); title != "" && archive.ReserveText(len(title)) {
					titles = append(titles, title)
				}
			case "ser":
				reader.readSeries(scanner)
			case "strDim": // This and the next two cases are those of the chart types that Office 2016 added.
				reader.addCategories(reader.readPoints(scanner))
			case "numDim":
				reader.columns = append(reader.columns, chartColumn{points: reader.readPoints(scanner)})
			case "series":
				reader.nameNextSeries(readLabel(scanner))
			}
		}
	})
	return markup.DescribeChart(archive, titles, markup.AppendTable(nil, reader.buildTable()))
}

// readLabel returns the text of a title or a series name, which is rich text or a cached cell value.
func readLabel(scanner *xmlscan.Scanner) string {
	var text []byte
	for name := range scanner.Descendants() {
		switch name {
		case "t":
			text = scanner.AppendText(text)
		case "v":
			text = scanner.AppendText(append(text, ' '))
		case "p", "br":
			text = append(text, ' ')
		case "txPr", "dataLabels", "fld": // The text of a field is a placeholder such as [VALUE].
			scanner.Skip()
		}
	}
	return strings.Join(strings.Fields(string(text)), " ")
}

func (r *chartReader) readSeries(scanner *xmlscan.Scanner) {
	var seriesName string
	var labels map[int]string
	for name := range scanner.Children() {
		switch name {
		case "tx":
			seriesName = readLabel(scanner)
		case "dLbls":
			labels = r.readDataLabels(scanner)
		case "cat", "xVal":
			r.addCategories(r.readPoints(scanner))
		case "val", "yVal", "bubbleSize":
			r.archive.ReserveText(len(seriesName))
			r.columns = append(r.columns, chartColumn{name: cmp.Or(seriesName, "Value"), points: r.readPoints(scanner)})
			seriesName = "Size"
		}
	}
	if len(labels) > 0 {
		r.columns = append(r.columns, chartColumn{name: "Label", points: labels})
	}
}

// readDataLabels returns the text that the author typed into the labels of a series, by point index.
func (r *chartReader) readDataLabels(scanner *xmlscan.Scanner) map[int]string {
	labels := map[int]string{}
	index := 0
	for name := range scanner.Descendants() {
		switch name {
		case "idx":
			index = scanner.GetInt("val", 0)
		case "tx":
			if text := readLabel(scanner); text != "" && r.archive.ReserveEntry() && r.archive.ReserveText(len(text)) {
				labels[index] = text
			}
		}
	}
	return labels
}

// nameNextSeries names the only column of values. With several, the order of the series need not be that of the data.
func (r *chartReader) nameNextSeries(name string) {
	if len(r.columns) > 0 && len(r.columns) <= 2 && r.archive.ReserveText(len(name)) {
		last := &r.columns[len(r.columns)-1]
		last.name = cmp.Or(last.name, name)
	}
}

// addCategories adds a column, unless the previous series has the same categories.
func (r *chartReader) addCategories(points map[int]string) {
	if !maps.Equal(points, r.lastCategories) {
		r.lastCategories = points
		r.columns = append(r.columns, chartColumn{points: points})
	}
}

// readPoints applies only a date or percentage format, because other formats would round the data.
// Without cached points, it returns the reference to their cells as the only point.
func (r *chartReader) readPoints(scanner *xmlscan.Scanner) map[int]string {
	const maxLevelCount = 10
	r.archive.ReserveEntry()
	points := map[int]string{}
	var format *numfmt.Format
	var reference string
	levelCounts := map[int]int{}
	for name := range scanner.Descendants() {
		switch name {
		case "f":
			reference = scanner.ReadText()
		case "numCache", "numLit":
			format = numfmt.Parse("General")
		case "formatCode":
			if code := scanner.ReadText(); strings.Contains(code, "%") || numfmt.Parse(code).IsDateOrTime() {
				format = numfmt.Parse(code)
			}
		case "pt":
			index := scanner.GetInt("idx", len(points))
			text := strings.TrimSpace(scanner.ReadText())
			if value, err := strconv.ParseFloat(text, 64); err == nil && format != nil {
				text = string(format.AppendNumber(nil, value, r.is1904))
			}
			// The levels of a category are listed from the innermost.
			if levelCounts[index]++; levelCounts[index] <= maxLevelCount && r.archive.ReserveText(len(text)) && r.archive.ReserveEntry() {
				points[index] = strings.TrimSuffix(text+" / "+points[index], " / ")
			}
		}
	}
	if len(points) == 0 && reference != "" && r.archive.ReserveText(len(reference)) {
		points[0] = "=" + reference
	}
	return points
}

func (r *chartReader) buildTable() *markup.Table {
	indexes := map[int]bool{}
	var header []markup.Cell
	for _, column := range r.columns {
		header = append(header, markup.NewTextCell(column.name))
		for index := range column.points {
			indexes[index] = true
		}
	}
	table := &markup.Table{Rows: [][]markup.Cell{header}}
	for _, index := range slices.Sorted(maps.Keys(indexes)) {
		if !markup.ReserveCells(r.archive, len(r.columns)) {
			break
		}
		var row []markup.Cell
		for _, column := range r.columns {
			row = append(row, markup.NewTextCell(column.points[index]))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
