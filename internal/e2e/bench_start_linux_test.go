package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// peer describes a server to benchmark. The placeholder {dir} in Command expands to the skills directory,
// {name} in Value to a skill's name, and {index} in Tool to the number in that name. Argument is empty if Tool has no arguments.
type peer struct {
	Name                  string
	Command, HTTP         []string // HTTP is an optional command that serves /mcp on {port}
	Tool, Argument, Value string
	MaxSkills             int // if nonzero, the peer is skipped if the skill count exceeds this value
}

var skillmcpPeer = peer{Tool: "load_skill", Argument: "name", Value: "{name}"}

// loadPeers reads the peers from the JSON file that SKILLMCP_BENCH_PEERS specifies.
func (e *testEnv) loadPeers() []peer {
	if path := os.Getenv("SKILLMCP_BENCH_PEERS"); path != "" {
		return parseJSON[[]peer](e, []byte(e.readFile(path)))
	}
	return nil
}

func (p peer) getToolName(skill int) string {
	return strings.ReplaceAll(p.Tool, "{index}", fmt.Sprint(skill))
}

func (p peer) buildArguments(skill int) object {
	if p.Argument == "" {
		return object{}
	}
	return object{p.Argument: strings.ReplaceAll(p.Value, "{name}", fmt.Sprint("skill-", skill))}
}

// scopedTB collects cleanup functions, so that the caller can stop servers before the test ends.
type scopedTB struct {
	testing.TB
	cleanups []func()
}

func (s *scopedTB) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// Errorf ignores non-fatal errors, such as a peer's nonzero exit code. A failed call is still fatal.
func (*scopedTB) Errorf(string, ...any) {}

// runWithCleanup calls step with a copy of e, and then runs the cleanup functions that step registered.
func (e *testEnv) runWithCleanup(step func(*testEnv)) {
	scopedEnv := *e
	tb := &scopedTB{TB: e.TB}
	scopedEnv.TB = tb
	step(&scopedEnv)
	for _, cleanup := range tb.cleanups {
		cleanup()
	}
}

// measureStartup starts skillmcp and each peer in interleaved runs, and reports the median time to the first loaded skill
// and the median latency of first and repeated loads. skills is the number of skills in e.
func measureStartup(b *testing.B, e *testEnv, skills int) {
	peers := append([]peer{skillmcpPeer, skillmcpPeer}, e.loadPeers()...)
	for i, name := range []string{"cold", "cached"} {
		peers[i].Name = name
		peers[i].Command = []string{programPath, "serve", "--skills", "{dir}"}
	}
	skillIndexes := e.selectComparableSkills()
	metrics := samples{}
	for b.Loop() {
		for range max(1, min(15, 15_000/skills)) { // A short start needs more samples.
			requireNoError(b, os.RemoveAll(e.home+"/.cache"))
			for _, p := range peers {
				if p.MaxSkills == 0 || skills <= p.MaxSkills {
					e.runWithCleanup(func(e *testEnv) { p.measureLoads(e, skillIndexes, metrics) })
				}
			}
		}
	}
	for _, p := range peers[2:] {
		for _, unit := range []string{"first", "first-load", "load"} {
			if metrics["ms-"+unit+"-"+p.Name] != nil {
				metrics.addValue("x-"+unit+"-"+p.Name,
					metrics.computeMedian("ms-"+unit+"-"+p.Name)/metrics.computeMedian("ms-"+unit+"-cold"))
			}
		}
	}
	metrics.reportMedians(b)
}

// selectComparableSkills returns the indexes of those of the first 30 skills that every server loads alike.
// No peer runs an injected command, skillmcp returns a long skill in pages, and only skillmcp refuses a skill that is for users.
func (e *testEnv) selectComparableSkills() (indexes []int) {
	for i := range 30 {
		content := e.readFile(fmt.Sprintf("%s/skill-%d/SKILL.md", e.skills, i))
		hasCommand := strings.Contains(content, "!`") || strings.Contains(content, "```!")
		if !hasCommand && len(content) < 30_000 && !strings.Contains(content, "disable-model-invocation: true") {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (p peer) measureLoads(e *testEnv, skillIndexes []int, metrics samples) {
	e.configureCommand = func(cmd *exec.Cmd) {
		cmd.Args = nil
		cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"))
		for _, arg := range p.Command {
			cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "{dir}", e.skills))
		}
		cmd.Path = requireProgram(e, p.Command[0])
	}
	var server *stdioServer
	var c *client
	var tools message
	metrics.addDuration("ms-first-"+p.Name, func() {
		server = e.startStdioServer()
		c = e.newClient(server, legacy, "bench")
		server.sendLine([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
		tools = c.sendRequest("tools/list", nil)
		if result := c.callTool(p.getToolName(skillIndexes[0]), p.buildArguments(skillIndexes[0])); result.IsError {
			e.Fatalf("%s: %+v", p.Name, result)
		}
	})
	metrics.addValue("KB-tools-"+p.Name, float64(len(tools.Result))/1000)
	if p.Command[0] == programPath {
		c.callExpectingSuccess("search_skills", object{"limit": 1}) // wait for the scan to finish, so that its memory is included
	}
	loads := samples{}
	measureLoad := func(unit string, skill int) {
		line, _ := c.encodeRequest("tools/call", object{"name": p.getToolName(skill), "arguments": p.buildArguments(skill)})
		loads.addDuration(unit, func() { // The timing excludes the client's parsing of the response.
			server.sendLine(line)
			line, _ = server.out.ReadBytes('\n')
		})
		if reply := parseJSON[message](e, line); reply.Error != nil || bytes.Contains(reply.Result, []byte(`"isError":true`)) {
			e.Fatalf("%s cannot load skill %d: %.500s", p.Name, skill, line)
		}
	}
	for _, skill := range skillIndexes[1:] {
		measureLoad("first-load", skill)
	}
	metrics.addValue("MB-"+p.Name, readPeakMegabytes(server.cmd.Process.Pid))
	metrics.addValue("MB-private-"+p.Name, readStatusMegabytes(server.cmd.Process.Pid, "RssAnon"))
	for i, start := 0, time.Now(); i < 3 || i < 300 && time.Since(start) < time.Second; i++ {
		measureLoad("load", skillIndexes[i%len(skillIndexes)])
	}
	for unit := range loads {
		metrics.addValue("ms-"+unit+"-"+p.Name, loads.computeMedian(unit))
	}
	if p.Command[0] != programPath {
		requireNoError(e, server.cmd.Process.Kill())
	}
}

// readPeakMegabytes returns the peak RSS of the process pid in MB, or 0 if the process has exited.
func readPeakMegabytes(pid int) float64 { return readStatusMegabytes(pid, "VmHWM") }

// readStatusMegabytes returns the memory size called field in the status of the process pid, in MB.
func readStatusMegabytes(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6
}
