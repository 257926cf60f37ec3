package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"skillmcp/internal/sandbox/supervisor"
)

const pdfiumScript = `import sys, pypdfium2
for n, page in enumerate(pypdfium2.PdfDocument(sys.argv[1])):
    page.render(scale=150 / 72).to_pil().save(f"{sys.argv[2]}-{n}.jpg", quality=85)`

// BenchmarkPDF measures the PDF renderers in interleaved runs at 150 dpi and JPEG quality 85. It reports skillmcp's median time,
// each peer's median as a multiple of that time, and the time of a server's first call. SKILLMCP_BENCH_PDFS lists additional files.
func BenchmarkPDF(b *testing.B) {
	paths, err := filepath.Glob(requireTestData(b, "pdf") + "/*.pdf")
	requireNoError(b, err)
	for _, path := range append(paths, filepath.SplitList(os.Getenv("SKILLMCP_BENCH_PDFS"))...) {
		if filepath.Base(path) != "password.pdf" {
			b.Run(filepath.Base(path), func(b *testing.B) { measurePDFRenderers(b, path) })
		}
	}
}

func measurePDFRenderers(b *testing.B, path string) {
	e := newTestEnv(b, nil)
	server := e.startStdioServer(e.buildBareArgs("serve", "--allow-read", path)...)
	stdio := e.newClient(server, modern, "bench")
	httpClient := e.newClient(e.startHTTPServer(e.buildBareArgs("serve", "--allow-read", path)...), modern, "bench")
	request := object{"pdf_path": path, "dpi": 150}
	out := e.workspace + "/page"
	python := cmp.Or(os.Getenv("SKILLMCP_BENCH_PYTHON"), "python3")
	renderers := map[string]func(){
		"stdio": func() { stdio.callExpectingSuccess("pdf_to_images", request) },
		"http":  func() { httpClient.callExpectingSuccess("pdf_to_images", request) },
	}
	if _, err := exec.LookPath("pdftoppm"); err == nil {
		renderers["pdftoppm"] = func() {
			requireNoError(b, exec.Command("pdftoppm", "-r", "150", "-jpeg", "-jpegopt", "quality=85", path, out).Run())
		}
	}
	if exec.Command(python, "-c", "import pypdfium2, PIL").Run() == nil {
		renderers["pypdfium2"] = func() { requireNoError(b, exec.Command(python, "-c", pdfiumScript, path, out).Run()) }
	}
	times := samples{}
	for b.Loop() {
		for name, render := range renderers {
			requireNoError(b, os.RemoveAll(e.workspace))
			requireNoError(b, os.Mkdir(e.workspace, 0o755))
			times.addDuration(name, render)
		}
	}
	getMedian := times.computeMedian
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times["stdio"][0], "ms-first")
	for name := range renderers {
		if name == "stdio" || name == "http" {
			b.ReportMetric(getMedian(name), "ms-"+name)
		} else {
			b.ReportMetric(getMedian(name)/getMedian("stdio"), "x-"+name)
		}
	}
	b.ReportMetric(measurePeakMemory(server.cmd.Process.Pid, renderers["stdio"]), "peak-MB")
}

// measurePeakMemory calls step, and returns the sum of the peak RSS of the process serverPID and its descendants.
func measurePeakMemory(serverPID int, step func()) (megabytes float64) {
	peaks := map[int]float64{}
	done := make(chan struct{})
	go func() {
		defer close(done)
		step()
	}()
	for {
		for _, pid := range append(slices.Collect(supervisor.WalkDescendants(serverPID)), serverPID) {
			peaks[pid] = max(peaks[pid], readPeakMegabytes(pid))
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-done:
			for _, peak := range peaks {
				megabytes += peak
			}
			return megabytes
		}
	}
}
