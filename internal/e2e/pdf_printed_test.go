package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// notoCorePath is one of the fonts for the scripts in testdata/pdftext/sample.html.
const notoCorePath = "/usr/share/fonts/truetype/noto/NotoSansDevanagari-Regular.ttf"

// printedSample is a program that prints documents in testdata/pdftext, and the text that they contain.
type printedSample struct {
	program string
	sources []string
	// getArgs returns the arguments that print the sources to the working directory, each with its name and the extension .pdf.
	getArgs   func(sources []string) []string
	sentences []string
	tableRows []string
}

// listPrintedSamples returns one sample for each program.
func listPrintedSamples() []printedSample {
	sentences := []string{
		"ANNUAL REPORT", "The limit is 40^1 units, or 10^6 litres of CO2 in the official office files.",
		"Pay within ~~30~~ 60 days, as [the terms](https://example.com/terms) say.", "if (count > limit) {\n    return first_item;\n}",
		"Größere Änderungen müssen geprüft werden.", "Отчёт готов к проверке.",
		"המחיר הוא 250 שקלים (כולל מס) עבור Linux Server בלבד.", "السلام عليكم، رقم الطلب 4821 جاهز للتسليم.",
		"किताब हिन्दी में लिखी गई स्थिति रिपोर्ट है।", "கொடுப்பனவு தேதி நாளை.", "ผู้ใช้น้ำต้องชำระเงินที่สำนักงาน",
		"출장 경비는 다음 달에 지급합니다.", "请在月底之前提交费用报告。", "長野の工場で西日本の人口を見る。",
		"海外の出張については、滞在する地域と日数に応じて別に定める金額を支給し、帰国した日から十日以内に精算する。",
		"縦書きの文章は、右の行から左の行へ「順番」に読み進めるルールで、PDFでも同じです。",
	}
	tableRows := []string{
		"| Date | Details | Paid in | Paid out |", "| 1 May | Salary | 900 |  |", "| 2 May | Rent for the second quarter |  | 900 |",
		"| Part | Description | Ordered | Returned |", "| Bolt | Steel | 120 |  |", "| Washer | Brass with a nickel coating |  | 15 |",
		"| Nut | Zinc | 75 | 3 |", "| 区分 | 日当 | 宿泊費 |", "| 部長 |  | 12,000円 |",
	}
	return []printedSample{
		{
			program: "chromium", sources: []string{"sample.html"}, tableRows: tableRows,
			sentences: slices.Concat(sentences, []string{"[x] Send a receipt", "[ ] Send a catalog", "(x) Monthly ( ) Yearly"}),
			getArgs: func(sources []string) []string {
				args := strings.Fields(`--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update
					--user-data-dir=browser --no-pdf-header-footer --print-to-pdf=sample.pdf`)
				if os.Geteuid() == 0 { // Chromium does not start as root with its sandbox enabled.
					args = append(args, "--no-sandbox")
				}
				return append(args, "--host-resolver-rules=MAP * ~NOTFOUND", sources[0])
			},
		},
		{
			program: "soffice", sources: []string{"sample.html", "japanese.fodt"}, sentences: sentences, tableRows: tableRows,
			getArgs: func(sources []string) []string {
				return append([]string{"--headless", "--convert-to", "pdf"}, sources...)
			},
		},
		{
			program: "pdflatex", sources: []string{"sample.tex"},
			getArgs: func(sources []string) []string { return []string{"-interaction=batchmode", sources[0]} },
			sentences: []string{
				"An employee who travels on official business can ask for the reimbursement of fares.", "each price-determining factor",
				"the finance staff confirm the figures", "The limit is 40^1 units, or 10^6 litres.", "A naïve café in Zürich",
				"Build-Depends: make (>= 4.3),\n  gettext, texinfo", "texinfo\n```\n\nThe second column starts with this sentence",
			},
			tableRows: []string{"| Item | Paid in | Paid out |", "| Salary | 900 |  |", "| Rent |  | 900 |", "| Interest | 12 | 3 |"},
		},
	}
}

// printSample prints the sources of sample to e.project, and returns the paths of the PDFs.
func (e *testEnv) printSample(sample printedSample) (paths []string) {
	for _, font := range []string{notoCJKPath, notoCorePath, ipaexPath} {
		requireFile(e, font)
	}
	for _, source := range sample.sources {
		e.writeFiles(e.project, files{source: e.readFile("testdata/pdftext/" + source)})
		paths = append(paths, filepath.Join(e.project, strings.TrimSuffix(source, filepath.Ext(source))+".pdf"))
	}
	cmd := exec.Command(requireProgram(e, sample.program), sample.getArgs(sample.sources)...)
	cmd.Dir = e.project
	cmd.Env = []string{"HOME=" + e.home, "PATH=/usr/bin:/bin"}
	e.requireSuccess(cmd)
	return paths
}

// readPDFs returns the results of read_file for paths.
func (c *client) readPDFs(paths ...string) (text string) {
	for _, path := range paths {
		text += c.callExpectingSuccess("read_file", object{"path": path}) + "\n"
	}
	return text
}

func TestPrintedTextIsReadBack(t *testing.T) {
	t.Parallel()
	for _, sample := range listPrintedSamples() {
		t.Run(sample.program, func(t *testing.T) {
			t.Parallel()
			e := newTestEnv(t, nil)
			paths := e.printSample(sample)
			assertContains(t, e.connectBare().readPDFs(paths...), slices.Concat(sample.sentences, sample.tableRows)...)
		})
	}
}
