package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/audit"
)

// writeAuditLog writes lineCount random events of 3,000 skills to path. Each name and query that found nothing is unique.
func writeAuditLog(b *testing.B, path string, lineCount int) {
	file, err := os.Create(path)
	requireNoError(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Now()
	for i := range lineCount {
		event := audit.Event{Action: audit.Load, Outcome: audit.OK, Skill: fmt.Sprint("skill-", random.IntN(3000)), Commit: fmt.Sprintf("%040x", 5*i/lineCount)}
		switch kind := random.IntN(100); {
		case kind < 30:
			event.Action = audit.Run
			event.Script = "scripts/convert.py"
			event.ExitStatus = new(kind / 27)
		case kind < 32:
			event = audit.Event{Action: audit.Load, Outcome: audit.Unknown, MissingName: fmt.Sprint("missing-", i)}
		case kind < 35:
			event = audit.Event{Action: audit.Search, Outcome: audit.Unknown, Query: fmt.Sprint("請求書を作る invoice ", i)}
		}
		_, _ = out.Write(event.FormatLine(start.Add(time.Duration(i)*time.Second), fmt.Sprint("user:", random.IntN(10_000))))
	}
	requireNoError(b, out.Flush())
}

// BenchmarkUsage measures the time and the peak memory of "skillmcp usage" for audit logs of several sizes.
func BenchmarkUsage(b *testing.B) {
	timeProgram := requireProgram(b, "/usr/bin/time")
	for _, lineCount := range []int{1000, 1_000_000, 4_000_000} {
		b.Run(fmt.Sprint(lineCount), func(b *testing.B) {
			e := newTestEnv(b, generateSkills(30))
			writeAuditLog(b, e.root+"/audit.log", lineCount)
			e.program = timeProgram
			results := samples{}
			for b.Loop() {
				var result commandResult
				results.addDuration("ms", func() {
					result = e.runProgram(append([]string{"-f", "%M", programPath}, e.buildBareArgs("usage", e.root+"/audit.log")...)...)
				})
				assertContains(b, result.stdout, "scripts/convert.py")
				results.addValue("peak-MB", parseJSON[float64](b, []byte(strings.TrimSpace(result.stderr)))/1024)
			}
			results.reportMedians(b)
		})
	}
}
