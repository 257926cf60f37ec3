package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"skillmcp/internal/document/office/officetest"
)

// generateLargeWorkbook returns a sheet of 100,000 rows and 10 columns: 300,000 distinct strings, dates, and numbers in two formats.
func generateLargeWorkbook() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var rows, sharedStrings strings.Builder
	for row := range 100_000 {
		fmt.Fprintf(&rows, `<row r="%d" spans="1:10">`, row+1)
		for column := range 10 {
			fmt.Fprintf(&rows, `<c r="%c%d" `, 'A'+column, row+1)
			switch {
			case column < 3:
				fmt.Fprintf(&rows, `t="s"><v>%d</v></c>`, 3*row+column)
				fmt.Fprintf(&sharedStrings, "<si><t>品目 %x</t></si>", random.Uint32())
			case column == 3:
				fmt.Fprintf(&rows, `s="1"><v>%d</v></c>`, 45000+random.IntN(1000))
			default:
				fmt.Fprintf(&rows, `s="%d"><v>%v</v></c>`, 2*(column%2), float64(random.IntN(10_000_000))/100)
			}
		}
		rows.WriteString("</row>")
	}
	return officetest.NewXlsx(officetest.Sheet{Name: "Data", Content: "<sheetData>" + rows.String() + "</sheetData>"}).
		AddPart("xl/workbook.xml", "sharedStrings", "xl/sharedStrings.xml", "sst", sharedStrings.String()).
		AddPart("xl/workbook.xml", "styles", "xl/styles.xml", "styleSheet", `<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="4"/></cellXfs>`).Zip()
}

// BenchmarkOfficeLargeSheet measures the first page of a sheet of 1,000,000 cells, and the peak memory of the whole server.
func BenchmarkOfficeLargeSheet(b *testing.B) {
	e := newTestEnv(b, nil)
	e.writeFiles(e.project, files{"large.xlsx": string(generateLargeWorkbook())})
	results := samples{}
	for b.Loop() {
		server := e.startStdioServer(e.buildBareArgs("serve", "--allow-read", e.project)...)
		c := e.newClient(server, modern, "bench")
		results.addDuration("ms", func() { c.callExpectingSuccess("read_file", object{"path": "large.xlsx"}) })
		results.addValue("peak-MB", readPeakMegabytes(server.cmd.Process.Pid))
	}
	results.reportMedians(b)
}
