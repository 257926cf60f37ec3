package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// BenchmarkPreview measures preview_file through each entry point, interleaved with the program that it runs, if there is one.
// The browser alone takes one screenshot, and LibreOffice alone only converts, with an existing profile.
func BenchmarkPreview(b *testing.B) {
	e := newTestEnv(b, nil)
	slide := "<section><h2>四半期の報告</h2><ul>" + strings.Repeat("<li>売上は前年より増えた。", 6) + "</ul></section>"
	browserArgs := []string{requireProgram(b, "chromium"), "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1280,720", "--screenshot"}
	officeArgs := []string{requireProgram(b, "soffice"), "--headless", "--convert-to", "pdf"}
	for _, test := range []struct {
		name, content string
		programArgs   []string
	}{
		{"1-slide.html", e.formatDeck(slide), browserArgs},
		{"12-slides.html", e.formatDeck(strings.Repeat(slide, 12)), nil},
		{"long-page.html", `<meta charset="utf-8">` + strings.Repeat("<p>売上は前年より増えた。", 400), nil},
		{"sheet.fods", buildWideSheet(), officeArgs},
		{"page.pdf", buildSamplePDF(1, 720, 405), nil},
		{"screenshot.png", buildTallScreenshot(b, 1280), nil},
	} {
		b.Run(test.name, func(b *testing.B) {
			e := newTestEnv(b, nil)
			stdio := e.connectBare()
			httpClient := e.newClient(e.startHTTPServer(e.buildBareArgs("serve")...), modern, "bench")
			s := samples{}
			arguments := object{"path": test.name}
			for i := 0; b.Loop(); i++ {
				e.writeFiles(e.project, files{test.name: test.content + strings.Repeat("\n", i)}) // This invalidates a conversion.
				s.addDuration("stdio-ms", func() { stdio.previewFile(arguments) })
				s.addDuration("stdio-again-ms", func() { stdio.previewFile(arguments) })
				s.addDuration("http-ms", func() { httpClient.previewFile(arguments) })
				s.addDuration("cli-ms", func() {
					e.runExpectingSuccess(e.buildBareArgs("inspect", "--tool", "preview_file", "--arg", "path="+test.name)...)
				})
				if test.programArgs != nil {
					cmd := exec.Command(test.programArgs[0], append(test.programArgs[1:], test.name)...)
					cmd.Dir = e.project
					cmd.Env = []string{"HOME=" + e.home, "PATH=/usr/bin:/bin"}
					s.addDuration("program-ms", func() { e.requireSuccess(cmd) })
				}
			}
			s.reportMedians(b)
		})
	}
}
