package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// faultProbe is a request whose response depends only on file content that is constant during the test.
type faultProbe struct {
	method string
	params object
}

func newToolProbe(name string, arguments object) faultProbe {
	return faultProbe{"tools/call", object{"name": name, "arguments": arguments}}
}

func newScriptProbe(command string) faultProbe {
	return newToolProbe("run_skill_script", object{"skill": "probe", "script": "do.sh", "args": []string{command}})
}

var faultProbes = []faultProbe{
	{"resources/read", object{"uri": "skill://guide/references/a.md"}},
	{"prompts/get", object{"name": "guide"}},
	{"skills/list", nil},
	{"skills/get", object{"uri": "skill://guide/SKILL.md"}},
	{"resources/directory/read", object{"uri": "skill://guide/references"}},
	newToolProbe("load_skill", object{"name": "guide"}),
	newToolProbe("load_skill", object{"name": "local"}),
	newToolProbe("load_skill", object{"name": "payroll"}),
	newToolProbe("search_skills", object{"query": "walrus"}),
	newToolProbe("search_documents", object{"query": "narwhal", "dir_path": "docs"}),
	newToolProbe("read_skill_file", object{"skill": "guide", "path": "references/a.md"}),
	newToolProbe("read_file", object{"path": "docs/a.pdf"}),
	newToolProbe("read_file", object{"path": "docs/a.png"}),
	newToolProbe("read_file", object{"path": "docs/.env"}),
	newToolProbe("list_files", object{"dir_path": "docs"}),
	newToolProbe("pdf_to_images", object{"pdf_path": "docs/a.pdf"}),
	newToolProbe("greet", object{"name": "team"}),
	newToolProbe("run_skill_script", object{"skill": "local", "script": "a.sh"}),
	newScriptProbe("cat docs/b.md /etc/os-release"),
	newScriptProbe("grep -rs CAN.RY . $CLAUDE_SKILL_DIR/..; echo searched"),
	newScriptProbe("git log --format=%s -p"),
}

// sendProbe sends probe, and returns the response text and whether the response is an error.
func (c *client) sendProbe(probe faultProbe) (text string, isFailure bool) {
	reply := c.sendRequest(probe.method, probe.params)
	if reply.Error != nil {
		return reply.Error.Message, true
	}
	assertNotContains(c, string(reply.Result), "CANARY")
	return string(reply.Result), parseJSON[toolResult](c, reply.Result).IsError
}

// newFaultEnv returns an environment in which each server has a private 8 MiB tmpfs
// for its workspace, cache and temporary files.
func newFaultEnv(t *testing.T) *testEnv {
	requireUserNamespaces(t)
	skills := files{}
	for index := range 20 { // these skills contain no frontmatter, so skills/list omits them
		skills[fmt.Sprintf("skill-%05d/SKILL.md", index)] = "Not edited"
	}
	maps.Copy(skills, probeSkill)
	maps.Copy(skills, files{
		"guide/SKILL.md":        formatSkill("guide", "A walrus. See references/a.md."),
		"guide/references/a.md": "Reference",
		"guide/references/b.md": "Reference",
		"guide/tools.yaml":      "tools: [{name: greet, description: Greet, command: greet.sh, input-schema: {type: object, properties: {name: {type: string}}}}]",
		"guide/greet.sh":        "cat",
		"payroll/SKILL.md":      "CANARY",
		"payroll/data.txt":      "CANARY",
	})
	e := newTestEnv(t, skills)
	e.writeConfig("deny: [payroll]")
	e.writeFiles(e.project, files{".claude/skills/local/SKILL.md": "Local", ".claude/skills/local/a.sh": "echo trusted"})
	e.writeFiles(e.project, files{
		"docs/a.pdf":     buildSamplePDF(3, 72, 72),
		"docs/a.png":     buildSamplePNG(20, 20),
		"docs/b.md":      "A narwhal",
		"docs/deep/c.md": "One more narwhal",
		"docs/.env":      "CANARY",
	})
	e.runGit(e.project, "init", "--quiet")
	e.runGit(e.project, "add", "docs/b.md", "docs/.env")
	e.runGit(e.project, "commit", "--quiet", "--message", "First")
	e.runExpectingSuccess("trust")
	disk := e.root + "/disk"
	requireNoError(t, os.Mkdir(disk, 0o755))
	e.variables = append(e.variables, "TMPDIR="+disk+"/tmp", "XDG_CACHE_HOME="+disk+"/cache", "SKILLMCP_WORKSPACE="+disk+"/out")
	e.configureCommand = func(cmd *exec.Cmd) {
		cmd.Path = requireProgram(t, "unshare")
		cmd.Args = append([]string{
			cmd.Path, "-Urm", "sh", "-c", `mount -t tmpfs -o size=8m tmpfs "$0" && mkdir "$0/tmp" && exec "$@"`, disk,
		}, cmd.Args...)
	}
	return e
}

// getDiskPath returns the path of the server's tmpfs from outside its mount namespace.
func (p *stdioServer) getDiskPath() string {
	return fmt.Sprintf("/proc/%d/root%s/disk", p.cmd.Process.Pid, p.root)
}

// exhaustDescriptors lowers the server's RLIMIT_NOFILE to a random value near its open file descriptor count.
func (p *stdioServer) exhaustDescriptors(random *rand.Rand) (restore func()) {
	pid := p.cmd.Process.Pid
	return p.limitDescriptors(pid, uint64(p.countPaths(fmt.Sprintf("/proc/%d/fd/*", pid))-2+random.IntN(20)))
}

// exhaustDisk fills the server's tmpfs, leaving at most 11 pages free.
func (p *stdioServer) exhaustDisk(random *rand.Rand) (restore func()) {
	filler, err := os.Create(p.getDiskPath() + "/filler")
	requireNoError(p, err)
	defer filler.Close()
	size, _ := io.Copy(filler, bytes.NewReader(make([]byte, 8<<20))) // the copy fails when the tmpfs is full
	requireNoError(p, filler.Truncate(max(0, size-4096*random.Int64N(12))))
	return func() { requireNoError(p, os.Remove(filler.Name())) }
}

// killDescendants kills random descendants of the server until restore is called.
func (p *stdioServer) killDescendants(random *rand.Rand) (restore func()) {
	ctx, cancel := context.WithCancel(p.Context())
	killerRandom := rand.New(rand.NewPCG(random.Uint64(), 0))
	var killer sync.WaitGroup
	killer.Go(func() {
		for ctx.Err() == nil {
			time.Sleep(time.Duration(killerRandom.IntN(40)) * time.Millisecond)
			descendants := p.listDescendants()
			if len(descendants) > 0 {
				_ = syscall.Kill(descendants[killerRandom.IntN(len(descendants))], syscall.SIGKILL) // the process may already have exited
			}
		}
	})
	return func() {
		cancel()
		killer.Wait()
	}
}

// editFiles rewrites a random skill, config file or document to trigger a reload. The edits do not affect any probe's response.
func (e *testEnv) editFiles(random *rand.Rand, round int) {
	rewriteFile := func(path string) { e.writeFileAtomically(path, e.readFile(path)) }
	switch random.IntN(4) {
	case 0:
		e.writeFileAtomically(fmt.Sprintf("%s/skill-%05d/SKILL.md", e.skills, random.IntN(20)), fmt.Sprint("Edited in round ", round))
	case 1:
		e.writeFileAtomically(e.config, fmt.Sprintf("deny: [payroll]\n# Round %d\n", round))
	case 2:
		rewriteFile(e.skills + "/guide/" + []string{"SKILL.md", "tools.yaml", "references/b.md"}[random.IntN(3)])
	default:
		rewriteFile(e.project + "/docs/" + []string{"b.md", "deep/c.md"}[random.IntN(2)])
	}
}

func TestServerRecoversFromInjectedFaults(t *testing.T) {
	t.Parallel()
	const roundCount, callsPerRound = 30, 6
	random := rand.New(rand.NewPCG(getRandomSeed(t), 12))
	e := newFaultEnv(t)
	startServer := func() (*stdioServer, *client) {
		server := e.startStdioServer("serve", "--skills", e.skills, "--exclude", "bundled")
		return server, e.newClient(server, modern, "test")
	}
	_, reference := startServer()
	expectedNames := reference.listNames("prompts/list")
	expectedResponses := make([]string, len(faultProbes))
	for index, probe := range faultProbes {
		var isFailure bool
		expectedResponses[index], isFailure = reference.sendProbe(probe)
		isHidden := strings.Contains(fmt.Sprint(probe), "payroll") || strings.Contains(fmt.Sprint(probe), ".env")
		assertEqual(t, isFailure, isHidden)
	}

	server, c := startServer()
	assertEqual(t, c.listNames("prompts/list"), expectedNames)
	faults := []func(*rand.Rand) func(){server.exhaustDescriptors, server.exhaustDisk, server.killDescendants}
	failureCounts := make([]int, len(faults))
	for round := range roundCount {
		kind := []int{0, 0, 1, 2}[round%4]
		restore := faults[kind](random)
		e.editFiles(random, round)
		time.Sleep(50 * time.Millisecond) // wait for the reload to start while the fault is active
		var failedIndexes []int
		for callIndex := range callsPerRound {
			index := random.IntN(len(faultProbes))
			if callIndex == 0 { // the git probe uses the most descriptors, disk space and processes
				index = len(faultProbes) - 1
			}
			response, isFailure := c.sendProbe(faultProbes[index])
			if response == expectedResponses[index] {
				continue
			}
			failedIndexes = append(failedIndexes, index)
			// If a script's child process is killed, the script determines the output and exit status.
			isScriptOutput := kind != 0 && faultProbes[index].params["name"] == "run_skill_script"
			if !isFailure && !isScriptOutput && !strings.Contains(response, "too many open files") {
				t.Errorf("round %d: unexpected response to %v:\n%.1500s", round, faultProbes[index], response)
			}
		}
		assertEqual(t, c.listNames("prompts/list"), expectedNames)
		restore()
		failureCounts[kind] += len(failedIndexes)
		for _, index := range failedIndexes {
			response, _ := c.sendProbe(faultProbes[index])
			assertEqual(t, response, expectedResponses[index])
		}
	}
	t.Log("failed calls by fault type:", failureCounts)
	if slices.Contains(failureCounts, 0) {
		t.Errorf("a fault type caused no failed calls: %v", failureCounts)
	}

	_, fresh := startServer()
	c.waitForResult(func() bool { return c.getSkillIndex() == fresh.getSkillIndex() })
	lists := []faultProbe{
		{"tools/list", nil}, {"prompts/list", nil}, {"resources/list", nil}, newToolProbe("search_skills", object{"query": "edited round"}),
	}
	for _, probe := range slices.Concat(lists, faultProbes) {
		response, _ := c.sendProbe(probe)
		expected, _ := fresh.sendProbe(probe)
		assertEqual(t, response, expected)
	}
	disk := server.getDiskPath()
	e.waitUntil(func() bool {
		return len(server.listDescendants())+e.countPaths(disk+"/tmp/skillmcp-*")+e.countPaths(disk+"/tmp/*/skillmcp-*")+e.countPaths(disk+"/out/.skillmcp-*")+
			e.countPaths(disk+"/cache/skillmcp/git-cache/skillmcp-*") == 0
	})
}

func TestUnreadableScriptReturnsError(t *testing.T) {
	t.Parallel()
	e := sandboxMode{hasNamespaces: true}.newEnv(t, files{"x/SKILL.md": "X", "x/scripts/a.sh": "echo ran"})
	requireNoError(t, os.Chmod(e.skills+"/x/scripts/a.sh", 0))
	c := e.connectBare()
	for _, name := range []string{"scripts/a.sh", "a.sh"} {
		assertContains(t, c.runScriptExpectingError("x", name), "permission denied")
	}
}
