package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// BenchmarkTextFile measures read_file on a log, beside sed for the same line. The last line is the slowest one to find.
func BenchmarkTextFile(b *testing.B) {
	const line = "2027-01-08T09:00:00Z INFO 注文を受け付けました order=1234567 status=accepted elapsed=12ms\n"
	for _, lineCount := range []int{100, 500_000} {
		b.Run(fmt.Sprint(lineCount, " lines"), func(b *testing.B) {
			e := newTestEnv(b, nil)
			e.writeFiles(e.project, files{"a.log": strings.Repeat(line, lineCount)})
			stdio := e.connectBare()
			httpClient := e.newClient(e.startHTTPServer(e.buildBareArgs("serve")...), modern, "bench")
			lastPage := object{"path": "a.log", "offset": (lineCount - 100) * len(line)}
			lastLine := object{"path": "a.log", "start_line": lineCount, "end_line": lineCount}
			results := samples{}
			for b.Loop() {
				results.addDuration("page-ms", func() { stdio.callExpectingSuccess("read_file", lastPage) })
				results.addDuration("http-page-ms", func() { httpClient.callExpectingSuccess("read_file", lastPage) })
				results.addDuration("line-ms", func() { stdio.callExpectingSuccess("read_file", lastLine) })
				results.addDuration("sed-ms", func() { e.requireSuccess(exec.Command("sed", "-n", fmt.Sprint(lineCount, "p"), e.project+"/a.log")) })
			}
			results.reportMedians(b)
		})
	}
}
