package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/sandbox/supervisor"
)

// waitForPaintScript starts a promise for the time, in Unix milliseconds, after the first frame in which the page has the text %q.
const waitForPaintScript = `window.painted = new Promise((resolve) => new MutationObserver((_, observer) => {
	if (!main.textContent.includes(%q)) return;
	observer.disconnect();
	requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
}).observe(main, {subtree: true, childList: true, characterData: true})); true`

// BenchmarkUI measures in Chromium the time from an edit to the frame that shows it, and the CPU usage of an idle page.
func BenchmarkUI(b *testing.B) {
	pool := newTestEnv(b, nil).extractCorpus("pool")
	for _, skillCount := range []int{30, 2814} {
		b.Run(fmt.Sprint(skillCount), func(b *testing.B) {
			e := newTestEnv(b, nil)
			e.copySkillsFromPool(pool, skillCount-2)
			dir := filepath.Join(e.skills, "minutes")
			formatMinutes := func(marker string) string {
				return "---\nname: minutes\ndescription: " + marker + " Writes the minutes of a meeting from notes.\n---\n" +
					strings.Repeat("List each decision and its owner.\n", 200)
			}
			e.writeFiles(dir, files{
				"SKILL.md": formatMinutes(""), "scripts/count.py": "print(1)\n", "photo.png": buildSamplePNG(4000, 3000),
				"evals/trigger-evals.json": e.sampleTriggerSet(pool, 20),
			})
			for i := range 300 {
				e.writeFiles(e.skills, files{fmt.Sprintf("large/references/%d.md", i): strings.Repeat("A line of text.\n", 2000)})
			}
			saveLargeSkill := func(_ *browser, marker string) {
				e.writeFiles(e.skills, files{"large/SKILL.md": formatSkill("large", marker)})
			}
			saveLargeSkill(nil, "")
			e.writeConfig("pin: [minutes]")                                                       // The index then has its description.
			e.variables = append(e.variables, "PATH="+filepath.Dir(requireProgram(b, "python3"))) // Lint parses the script.
			server := e.startUI(e.buildBareArgs("ui")[1:]...)
			shared := e.startBrowser("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
			openWindow := func(b *testing.B, query string) *browser {
				benchmarkEnv := *e
				benchmarkEnv.TB = b
				return shared.openWindow(&benchmarkEnv, server.url+"?"+query)
			}
			saveSkill := func(_ *browser, marker string) { e.writeFiles(dir, files{"SKILL.md": formatMinutes(marker)}) }
			for _, test := range []struct {
				name, query string
				edit        func(window *browser, marker string)
			}{
				{"rendered", "skill=minutes", saveSkill},
				{"rendered with a search", "skill=minutes&q=meeting+notes", saveSkill},
				{"20 triggers", "skill=minutes&view=triggers", saveSkill},
				{"20 triggers with a draft", "skill=minutes&view=triggers", func(window *browser, marker string) {
					window.sendCommand("Input.insertText", object{"text": marker + " "})
				}},
				{"skill of 300 files", "skill=large", saveLargeSkill},
				{"index", "view=index", saveSkill},
				{"Python script", "skill=minutes&view=source&file=scripts/count.py", func(_ *browser, marker string) {
					e.writeFiles(dir, files{"scripts/count.py": "print('" + marker + "')\n"})
				}},
			} {
				b.Run(test.name, func(b *testing.B) { measureEditLatency(b, openWindow(b, test.query), test.edit) })
			}
			b.Run("idle blank page", func(b *testing.B) { measureIdleCPU(b, shared, server.cmd.Process.Pid) })
			b.Run("idle with a photo", func(b *testing.B) {
				window := openWindow(b, "skill=minutes&view=source&file=photo.png")
				window.waitForExpression("document.images[0].naturalWidth")
				measureIdleCPU(b, window, server.cmd.Process.Pid)
			})
		})
	}
}

// sampleTriggerSet returns a trigger set of count queries, evenly spaced among the public queries for the corpus directory pool.
func (e *testEnv) sampleTriggerSet(pool string, count int) string {
	queries := e.readPublicQueries(pool)
	var cases []object
	for i := range count {
		cases = append(cases, object{"query": queries[i*len(queries)/count].Query, "should_trigger": false})
	}
	encoded, err := json.Marshal(cases)
	requireNoError(e, err)
	return string(encoded)
}

// measureEditLatency reports the time from the start of edit to the first frame of window that shows the marker.
func measureEditLatency(b *testing.B, window *browser, edit func(window *browser, marker string)) {
	const editsPerIteration, editInterval = 20, 300 * time.Millisecond
	window.evaluateExpression("document.querySelector('#draft')?.focus()")
	s := samples{}
	for b.Loop() {
		for range editsPerIteration {
			time.Sleep(editInterval)
			marker := fmt.Sprint("edit", time.Now().UnixNano())
			window.evaluateExpression(fmt.Sprintf(waitForPaintScript, marker))
			start := time.Now()
			edit(window, marker)
			s.addValue("median-ms", parseJSON[float64](b, window.evaluateExpression("painted"))-float64(start.UnixMilli()))
		}
	}
	s.reportMedians(b)
	b.ReportMetric(slices.Max(s["median-ms"]), "max-ms")
}

// measureIdleCPU reports the CPU usage, in percent of one core, of the process serverPID and of all processes of the browser.
func measureIdleCPU(b *testing.B, window *browser, serverPID int) {
	// Chromium and the server collect garbage for several seconds after a page has loaded.
	const settleTime, sampleTime = 15 * time.Second, 20 * time.Second
	time.Sleep(settleTime)
	readCPUByPID := func() map[int]float64 {
		secondsByPID := map[int]float64{}
		for _, pid := range slices.AppendSeq([]int{serverPID, window.pid}, supervisor.WalkDescendants(window.pid)) {
			secondsByPID[pid] = readCPUSeconds(window.testEnv, pid)
		}
		return secondsByPID
	}
	s := samples{}
	for b.Loop() {
		before := readCPUByPID()
		time.Sleep(sampleTime)
		percentByIsServer := map[bool]float64{}
		for pid, seconds := range readCPUByPID() {
			percentByIsServer[pid == serverPID] += 100 * (seconds - before[pid]) / sampleTime.Seconds()
		}
		s.addValue("server-cpu-%", percentByIsServer[true])
		s.addValue("browser-cpu-%", percentByIsServer[false])
	}
	s.reportMedians(b)
}
