package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// samples maps a benchmark unit to its measured values.
type samples map[string][]float64

func (s samples) addValue(unit string, value float64) { s[unit] = append(s[unit], value) }

// addDuration calls step and records its duration in milliseconds under unit.
func (s samples) addDuration(unit string, step func()) {
	start := time.Now()
	step()
	s.addValue(unit, time.Since(start).Seconds()*1000)
}

func (s samples) computePercentile(unit string, p int) float64 {
	return slices.Sorted(slices.Values(s[unit]))[len(s[unit])*p/100]
}

func (s samples) computeMedian(unit string) float64 { return s.computePercentile(unit, 50) }

func (s samples) reportMedians(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit := range s {
		b.ReportMetric(s.computeMedian(unit), unit)
	}
}

// BenchmarkRanking reports Hit@1 and Recall@10 for the public queries.
func BenchmarkRanking(b *testing.B) {
	for b.Loop() {
		for source, score := range newTestEnv(b, nil).measureRanking() {
			b.ReportMetric(score[0], "hit@1-"+source)
			b.ReportMetric(score[1], "recall@10-"+source)
		}
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkScript measures an empty script, both unsandboxed and through each entry point to the sandbox.
func BenchmarkScript(b *testing.B) {
	for _, size := range []struct{ skills, dirCount int }{{1, 0}, {20_000, 1000}} {
		e := newTestEnv(b, generateSkills(size.skills))
		e.writeFiles(e.skills, files{"x/SKILL.md": "X", "x/a.sh": "", "y.md": "!`true`"})
		for i := range size.dirCount {
			e.writeFiles(e.project, files{fmt.Sprintf("src/%d/%d/main.c", i/30, i%30): ""})
		}
		time.Sleep(100 * time.Millisecond) // the listing of a recently modified directory is not cached
		runBenchmark := func(name string, step func()) {
			b.Run(fmt.Sprintf("%d skills, %d folders/%s", size.skills, size.dirCount, name), func(b *testing.B) {
				for step(); b.Loop(); {
					step()
				}
			})
		}
		runBenchmark("bare exec", func() { e.runCommand(exec.Command("bash", e.skills+"/x/a.sh")) })
		stdio := e.connectBare()
		httpClient := e.newClient(e.startHTTPServer(e.buildBareArgs("serve")...), modern, "bench")
		runBenchmark("stdio", func() { stdio.runScript("x", "a.sh") })
		runBenchmark("http", func() { httpClient.runScript("x", "a.sh") })
		runBenchmark("injected", func() { stdio.loadSkill("y") })
		runBenchmark("cli", func() { e.runExpectingSuccess(e.buildBareArgs("run", "x", "a.sh")...) })
	}
}

// BenchmarkGit measures git commands in the repository at SKILLMCP_BENCH_REPOSITORY, or in a small generated repository if unset.
func BenchmarkGit(b *testing.B) {
	e := newTestEnv(b, files{"x/SKILL.md": "X", "x/status.sh": "git status --short"})
	if repository := os.Getenv("SKILLMCP_BENCH_REPOSITORY"); repository != "" {
		e.project = repository
	} else {
		e.writeFiles(e.project, generateSkills(300))
		for _, command := range []string{"init -q", "add -A", "commit -q -m First"} {
			e.runGit(e.project, strings.Fields(command)...)
		}
	}
	flags := []string{"--skills", e.skills, "--workspace", e.root + "/out"}
	stdio := e.connectWithDiscovery(flags...)
	httpClient := e.newClient(e.startHTTPServer(append([]string{"serve"}, flags...)...), modern, "bench")
	for _, test := range []struct {
		name string
		step func()
	}{
		{"bare git", func() { e.runGit(e.project, "status", "--short") }},
		{"first run", func() {
			requireNoError(b, os.RemoveAll(e.home+"/.cache/skillmcp/git-cache"))
			stdio.runScript("x", "status.sh")
		}},
		{"stdio", func() { stdio.runScript("x", "status.sh") }},
		{"http", func() { httpClient.runScript("x", "status.sh") }},
		{"code-reviewer", func() { stdio.loadSkill("code-reviewer") }},
		{"cli", func() { e.runExpectingSuccess(slices.Concat([]string{"run"}, flags, []string{"x", "status.sh"})...) }},
	} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				test.step()
			}
		})
	}
}
