package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"skillmcp/internal/parallel"
)

var nameLinePattern, descriptionPattern = regexp.MustCompile(`(?m)^name:.*$`), regexp.MustCompile(`(?m)^(description: *["']?)(\pL)`)

// copySkillsFromPool copies n skills from the directory pool under new names, and returns their SKILL.md paths.
// It adds unique words to each copy.
func (e *testEnv) copySkillsFromPool(pool string, n int) (paths []string) {
	originals, _ := filepath.Glob(pool + "/*/SKILL.md")
	step := max(1, len(originals)/n)
	r := rand.New(rand.NewPCG(1, 2))
	generateWords := func(count int) (s string) {
		for i := range 4 * count {
			s += string("bcdfgklmnprstvz"[r.IntN(15)]) + string("aeiou"[r.IntN(5)])
			if i%4 == 3 {
				s += " "
			}
		}
		return s
	}
	for i := range n {
		name := fmt.Sprint("skill-", i)
		original := e.readFile(originals[i*step%len(originals)])
		head := min(len(original), 1000)
		renamed := descriptionPattern.ReplaceAllString(nameLinePattern.ReplaceAllString(original[:head], "name: "+name),
			"${1}"+generateWords(1)+"${2}")
		e.writeFiles(e.skills, files{name + "/SKILL.md": renamed + original[head:] + "\n" + generateWords(10)})
		paths = append(paths, filepath.Join(e.skills, name, "SKILL.md"))
	}
	syscall.Sync() // flush now, so that kernel writeback is not included in the server's timings
	return paths
}

// BenchmarkCatalog measures the operations whose cost depends on the skill count.
func BenchmarkCatalog(b *testing.B) {
	pool := newTestEnv(b, nil).extractCorpus("pool")
	for _, n := range []int{30, 2814, 28140, 160_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			e := newTestEnv(b, nil)
			paths := e.copySkillsFromPool(pool, n)
			queries := e.readPublicQueries(pool)
			bindEnv := func(b *testing.B) *testEnv {
				benchmarkEnv := *e
				benchmarkEnv.TB = b
				return &benchmarkEnv
			}
			b.Run("read the files", func(b *testing.B) {
				for b.Loop() {
					parallel.Map(paths, func(path string) int { return len(e.readFile(path)) })
				}
			})
			b.Run("start", func(b *testing.B) { measureStartup(b, bindEnv(b), n) })
			b.Run("first search", func(b *testing.B) { measureFirstSearch(b, bindEnv(b)) })
			b.Run("running", func(b *testing.B) { measureSteadyState(b, bindEnv(b), queries) })
			b.Run("stdio", func(b *testing.B) { measureRequests(b, bindEnv(b).connectBare()) })
			b.Run("http", func(b *testing.B) {
				measureRequests(b, e.newClient(bindEnv(b).startHTTPServer(e.buildBareArgs("serve")...), modern, "bench"))
			})
			for _, args := range [][]string{{"show", "skill-7"}, {"list", "--json"}, {"search", "pull request"}, {"inspect"}} {
				b.Run("cli/"+args[0], func(b *testing.B) {
					for b.Loop() {
						bindEnv(b).runExpectingSuccess(e.buildBareArgs(args[0], args[1:]...)...)
					}
				})
			}
		})
	}
}

func measureFirstSearch(b *testing.B, e *testEnv) {
	metrics := samples{}
	for b.Loop() {
		requireNoError(b, os.RemoveAll(e.home+"/.cache"))
		for _, cache := range []string{"cold", "cached"} {
			e.runWithCleanup(func(e *testEnv) {
				var server *stdioServer
				metrics.addDuration("ms-"+cache, func() {
					server = e.startStdioServer(e.buildBareArgs("serve")...)
					c := e.newClient(server, legacy, "bench")
					arguments := object{"query": "review a pull request"}
					if c.callTool("search_skills", arguments).IsError { // A call waits only 45 s for the index.
						c.callExpectingSuccess("search_skills", arguments)
					}
				})
				metrics.addValue("MB-"+cache, readPeakMegabytes(server.cmd.Process.Pid))
			})
		}
	}
	metrics.reportMedians(b)
}

// measureSteadyState measures reload latency, search latency, idle CPU and memory after the server has started.
func measureSteadyState(b *testing.B, e *testEnv, queries []publicQuery) {
	server := e.startStdioServer(e.buildBareArgs("serve")...)
	metrics := samples{}
	searches := samples{}
	c := e.newClient(server, modern, "bench")
	pid := server.cmd.Process.Pid
	editSkill := func() {
		word := fmt.Sprint("walrus", time.Now().UnixNano())
		e.writeFiles(e.skills, files{"skill-0/SKILL.md": formatDescribedSkill(word, "")})
		for !strings.Contains(c.callExpectingSuccess("search_skills", object{"query": word, "limit": 1}), "skill-0: "+word) {
			time.Sleep(2 * time.Millisecond)
		}
	}
	original := e.readFile(e.skills + "/skill-0/SKILL.md")
	defer e.writeFiles(e.skills, files{"skill-0/SKILL.md": original})
	c.searchSkillNames("start", 1)
	editSkill() // warm-up: the latency of the first edit includes file watch registration
	for b.Loop() {
		for range 5 {
			metrics.addDuration("ms-edit-to-search", editSkill)
		}
		for _, q := range queries {
			words := strings.Fields(q.Query)
			searches.addDuration("", func() {
				c.callExpectingSuccess("search_skills", object{"query": strings.Join(words[:min(5, len(words))], " ")})
			})
		}
	}
	metrics.addValue("ms-search-p50", searches.computeMedian(""))
	metrics.addValue("ms-search-p95", searches.computePercentile("", 95))
	const idleDuration = 20 * time.Second
	before := readCPUSeconds(e, pid)
	time.Sleep(idleDuration)
	metrics.addValue("%-idle-CPU", 100*(readCPUSeconds(e, pid)-before)/idleDuration.Seconds())
	metrics.addValue("MB", readPeakMegabytes(pid))
	metrics.reportMedians(b)
}

// readCPUSeconds returns the user and system CPU time of the process pid. The kernel counts in units of 10 ms.
func readCPUSeconds(e *testEnv, pid int) float64 {
	var user, system float64
	_, err := fmt.Sscan(strings.Join(strings.Fields(e.readFile(fmt.Sprintf("/proc/%d/stat", pid)))[13:15], " "), &user, &system)
	requireNoError(e, err)
	return (user + system) / 100
}

func measureRequests(b *testing.B, c *client) {
	c.searchSkillNames("start", 1)
	time.Sleep(5 * time.Second) // wait until the file watches are registered
	uri := "skill://skill-7/SKILL.md"
	for _, r := range []struct {
		method string
		params object
	}{
		{"tools/list", nil}, {"prompts/list", nil}, {"resources/list", nil}, {"skills/list", nil},
		{"tools/call", object{"name": "load_skill", "arguments": object{"name": "skill-7", "arguments": "a b"}}},
		{"tools/call", object{"name": "search_skills", "arguments": object{"query": "review a pull request"}}},
		{"prompts/get", object{"name": "skill-7"}}, {"resources/read", object{"uri": uri}}, {"skills/get", object{"uri": uri}},
		{
			"completion/complete", object{
				"ref": object{"type": "ref/resource", "uri": "skill://{+path}"}, "argument": object{"name": "path", "value": "skill-2"},
			},
		},
	} {
		name := r.method
		if name == "tools/call" {
			name = fmt.Sprint(r.params["name"])
		}
		b.Run(strings.ReplaceAll(name, "/", "."), func(b *testing.B) {
			for b.Loop() {
				if reply := c.sendRequest(r.method, r.params); reply.Error != nil {
					b.Fatalf("%+v", reply)
				}
			}
		})
	}
}
