package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const pymupdfTextScript = `import sys, pymupdf
for page in pymupdf.open(sys.argv[1]):
    print(page.get_text())`

// findOfficePeers returns the command line of each installed converter, without the path of the file.
func findOfficePeers() map[string][]string {
	peers := map[string][]string{}
	for _, command := range [][]string{{"pandoc", "--to", "gfm", "--wrap", "none"}, {"markitdown"}} {
		if _, err := exec.LookPath(command[0]); err == nil {
			peers[command[0]] = command
		}
	}
	if python := cmp.Or(os.Getenv("SKILLMCP_BENCH_PYTHON"), "python3"); exec.Command(python, "-c", "import pymupdf").Run() == nil {
		peers["pymupdf"] = []string{python, "-c", pymupdfTextScript}
	}
	return peers
}

func runOfficePeer(b *testing.B, command []string, path string) (string, error) {
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	defer cancel()
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Args = append(process.Args, path)
	output, err := process.Output()
	return string(output), err
}

func (c *client) readWholeDocument(path string) string {
	parts, _ := c.readAllPages("read_file", object{"path": path})
	return strings.Join(parts, "")
}

// BenchmarkOfficeSpeed measures the conversion of a whole file to Markdown in interleaved runs. It reports the median time of all pages
// of read_file on a running server, the same with the start of the server, and each peer's median as a multiple of both.
func BenchmarkOfficeSpeed(b *testing.B) {
	peers := findOfficePeers()
	delete(peers, "pymupdf") // It gives no Markdown.
	for _, path := range generateOfficeFiles(b, map[string]int{"small": 2, "large": 500}) {
		b.Run(filepath.Base(path), func(b *testing.B) {
			e := newTestEnv(b, nil)
			running := e.connectBare("--allow-read", e.project)
			times := samples{}
			for index := 0; b.Loop(); index++ {
				name := fmt.Sprint(index, filepath.Ext(path)) // A new file is not in any cache.
				e.writeFiles(e.project, files{name: e.readFile(path)})
				times.addDuration("ms-running", func() { running.readWholeDocument(name) })
				times.addDuration("ms-started", func() { e.connectBare("--allow-read", e.project).readWholeDocument(name) })
				for peer, command := range peers {
					var err error
					if times.addDuration(peer, func() { _, err = runOfficePeer(b, command, path) }); err != nil {
						delete(times, peer) // The peer does not read this format.
					}
				}
			}
			for peer := range peers {
				if times[peer] != nil {
					b.ReportMetric(times.computeMedian(peer)/times.computeMedian("ms-running"), "x-"+peer+"-running")
					b.ReportMetric(times.computeMedian(peer)/times.computeMedian("ms-started"), "x-"+peer+"-started")
					delete(times, peer)
				}
			}
			times.reportMedians(b)
		})
	}
}

// BenchmarkOfficeRecall reports the percentages of the words and table rows of each format that read_file and the peers keep.
// It uses the files that SKILLMCP_BENCH_OFFICE lists, or else generated files. A file that a converter cannot read counts as lost.
func BenchmarkOfficeRecall(b *testing.B) {
	paths := filepath.SplitList(os.Getenv("SKILLMCP_BENCH_OFFICE"))
	if len(paths) == 0 {
		paths = generateOfficeFiles(b, map[string]int{"sample": 10})
	}
	for _, extension := range []string{".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp"} {
		b.Run(extension[1:], func(b *testing.B) {
			e := newTestEnv(b, nil)
			server, peers := e.connectBare("--allow-read", e.project), findOfficePeers()
			scores := map[string]recallScore{}
			for b.Loop() {
				clear(scores)
				for index, path := range paths {
					if filepath.Ext(path) != extension {
						continue
					}
					reference, name := readOfficeReference(b, path), fmt.Sprint(index, extension)
					e.writeFiles(e.project, files{name: e.readFile(path)})
					scores["skillmcp"] = reference.addScore(scores["skillmcp"], server.readWholeDocument(name))
					for peer, command := range peers {
						output, _ := runOfficePeer(b, command, path)
						scores[peer] = reference.addScore(scores[peer], output)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for converter, score := range scores {
				b.ReportMetric(100*float64(score.keptWordCount)/float64(max(score.wordCount, 1)), "%words-"+converter)
				b.ReportMetric(100*float64(score.keptRowCount)/float64(max(score.rowCount, 1)), "%rows-"+converter)
			}
		})
	}
}

// generateOfficeFiles returns the paths of one file for each name in chapterCounts and each of the six formats.
// LibreOffice writes them, so that their XML is that of a real producer.
func generateOfficeFiles(b *testing.B, chapterCounts map[string]int) (paths []string) {
	soffice := requireProgram(b, "soffice")
	e := newTestEnv(b, nil)
	for _, kind := range [][3]string{{"text", "odt", "docx"}, {"spreadsheet", "ods", "xlsx"}, {"presentation", "odp", "pptx"}} {
		for _, extension := range kind[1:] {
			arguments := []string{"-env:UserInstallation=file://" + e.home, "--headless", "--convert-to", extension, "--outdir", e.project}
			for name, count := range chapterCounts {
				source := name + ".f" + kind[1]
				e.writeFiles(e.root, files{source: generateFlatDocument(kind[0], count)})
				arguments = append(arguments, filepath.Join(e.root, source))
			}
			requireNoError(b, exec.Command(soffice, arguments...).Run())
		}
	}
	paths, err := filepath.Glob(e.project + "/*")
	requireNoError(b, err)
	return paths
}

// generateFlatDocument returns a flat OpenDocument file. A chapter is about one page, 40 rows of a sheet, or one slide.
func generateFlatDocument(kind string, chapterCount int) string {
	wordCount := 0
	generateParagraph := func(length int) string {
		var text strings.Builder
		for range length {
			wordCount++
			fmt.Fprintf(&text, "%s%d ", []string{"invoice", "budget", "経費", "policy", "quarter"}[wordCount%5], wordCount%9973)
		}
		return "<text:p>" + text.String() + "</text:p>"
	}
	generateRows := func(count int) (rows string) {
		for index := range count {
			rows += fmt.Sprintf(`<table:table-row><table:table-cell>%s</table:table-cell><table:table-cell/><table:table-cell>%s</table:table-cell>`+
				`<table:table-cell office:value-type="float" office:value="%d"><text:p>%[3]d</text:p></table:table-cell></table:table-row>`,
				generateParagraph(2), generateParagraph(3), wordCount+index)
		}
		return rows
	}
	const tableStart, tableEnd = `<table:table><table:table-column table:number-columns-repeated="4"/>`, "</table:table>"
	const frameStart = `<draw:frame svg:x="1cm" svg:y="%dcm" svg:width="20cm" svg:height="4cm">`
	var body strings.Builder
	for range chapterCount {
		switch kind {
		case "text":
			body.WriteString(strings.ReplaceAll(generateParagraph(4), "text:p", "text:h") + generateParagraph(80) + generateParagraph(80) +
				"<text:list><text:list-item>" + generateParagraph(12) + "</text:list-item></text:list>" + tableStart + generateRows(5) + tableEnd +
				`<text:p>Source<text:note text:note-class="footnote"><text:note-body>` + generateParagraph(10) + "</text:note-body></text:note></text:p>")
		case "spreadsheet":
			body.WriteString(generateRows(40))
		default:
			fmt.Fprintf(&body, "<draw:page>"+frameStart+"<draw:text-box>%s</draw:text-box></draw:frame>"+frameStart+"%s</draw:frame></draw:page>",
				1, generateParagraph(5)+generateParagraph(30), 8, tableStart+generateRows(4)+tableEnd)
		}
	}
	content := body.String()
	if kind == "spreadsheet" {
		content = tableStart + content + tableEnd
	}
	namespaces := ""
	for _, pair := range [][2]string{{"office", "office"}, {"text", "text"}, {"table", "table"}, {"draw", "drawing"}, {"svg", "svg-compatible"}} {
		namespaces += fmt.Sprintf(` xmlns:%s="urn:oasis:names:tc:opendocument:xmlns:%s:1.0"`, pair[0], pair[1])
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?><office:document%s office:version="1.3"`+
		` office:mimetype="application/vnd.oasis.opendocument.%s"><office:body><office:%[2]s>%s</office:%[2]s></office:body></office:document>`,
		namespaces, kind, content)
}
