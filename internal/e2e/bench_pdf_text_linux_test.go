package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// BenchmarkPDFTextSpeed measures read_file and pdftotext on long PDFs in interleaved runs. It reports the median time of read_file,
// and that of pdftotext as a multiple of it. SKILLMCP_BENCH_PDFS lists additional files.
func BenchmarkPDFTextSpeed(b *testing.B) {
	dir := requireTestData(b, "pdf")
	pdftotext := requireProgram(b, "pdftotext")
	contents := map[string]string{"prose.pdf": buildProsePDF(300)}
	for _, path := range append([]string{dir + "/book.pdf", dir + "/slides-ja.pdf"}, filepath.SplitList(os.Getenv("SKILLMCP_BENCH_PDFS"))...) {
		content, err := os.ReadFile(path)
		requireNoError(b, err)
		contents[filepath.Base(path)] = string(content)
	}
	for name, content := range contents {
		b.Run(name, func(b *testing.B) {
			e := newTestEnv(b, nil)
			e.writeFiles(e.project, files{name: content})
			path := filepath.Join(e.project, name)
			c := e.connectBare()
			times := samples{}
			for b.Loop() {
				requireNoError(b, os.Chtimes(path, time.Now(), time.Now())) // This invalidates the cached text.
				times.addDuration("skillmcp", func() { c.readPDFs(path) })
				times.addDuration("pdftotext", func() { requireNoError(b, exec.Command(pdftotext, path, "-").Run()) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times.computeMedian("skillmcp"), "ms")
			b.ReportMetric(times.computeMedian("pdftotext")/times.computeMedian("skillmcp"), "x-pdftotext")
		})
	}
}

// buildProsePDF returns a PDF of pageCount pages that are full of text and have no drawings.
func buildProsePDF(pageCount int) string {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Times-Roman >>"}
	var kids strings.Builder
	for page := range pageCount {
		var content strings.Builder
		for line := range 55 {
			fmt.Fprintf(&content, "(and line %d of page %d lists the fares, meals and rooms that an employee can claim after a journey) ' ", line, page)
		}
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> /Contents %d 0 R >>", len(objects)+2),
			formatPDFStream("BT /F 11 Tf 13 TL 60 790 Td "+content.String()+"ET"))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", pageCount, &kids)
	return assemblePDF(objects...)
}

// pymupdfScript prints the text of each file, and the table rows that either of PyMuPDF's strategies finds.
const pymupdfScript = `import sys, pymupdf
for page in (page for path in sys.argv[1:] for page in pymupdf.open(path)):
    print(page.get_text())
    for strategy in ("lines", "text"):
        for table in page.find_tables(strategy=strategy):
            for row in table.extract():
                print("|" + "|".join(cell or "" for cell in row) + "|")`

// BenchmarkPDFTextKept reports the percentages of the sentences and table rows of the printed samples that read_file and PyMuPDF keep.
// The comparison ignores white space, markup and compatibility forms.
func BenchmarkPDFTextKept(b *testing.B) {
	python := cmp.Or(os.Getenv("SKILLMCP_BENCH_PYTHON"), "python3")
	hasPeer := exec.Command(python, "-c", "import pymupdf").Run() == nil
	simplifyText := func(text string) string {
		text = strings.NewReplacer("(https://example.com/terms)", "", "[x]", "", "(x)", "").Replace(norm.NFKC.String(text))
		return strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || strings.ContainsRune("^~`[]()", r) {
				return -1
			}
			return r
		}, text)
	}
	for _, sample := range listPrintedSamples() {
		b.Run(sample.program, func(b *testing.B) {
			e := newTestEnv(b, nil)
			paths := e.printSample(sample)
			c := e.connectBare()
			outputs := map[string]string{}
			for b.Loop() {
				outputs["skillmcp"] = c.readPDFs(paths...)
			}
			if hasPeer {
				outputs["pymupdf"] = e.requireSuccess(exec.Command(python, append([]string{"-c", pymupdfScript}, paths...)...))
			}
			b.ReportMetric(0, "ns/op")
			for name, output := range outputs {
				for unit, items := range map[string][]string{"%-text-": sample.sentences, "%-rows-": sample.tableRows} {
					keptCount := 0
					for _, item := range items {
						if strings.Contains(simplifyText(output), simplifyText(item)) {
							keptCount++
						}
					}
					b.ReportMetric(100*float64(keptCount)/float64(len(items)), unit+name)
				}
			}
		})
	}
}
