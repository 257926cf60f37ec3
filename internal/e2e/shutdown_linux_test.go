package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var slowSkill = files{
	"x/SKILL.md": "Body",
	"x/slow.sh":  "echo data > $TMPDIR/file; sleep 600 & touch $SKILLMCP_WORKSPACE/started; wait",
	"x/gated.sh": "touch started-$1; until [ -e resume ]; do sleep 0.05; done; touch ended-$1; exit 7",
}

var slowCall = object{"skill": "x", "script": "slow.sh"}

func (e *testEnv) waitForFile(path string) {
	e.waitUntil(func() bool { return e.countPaths(path) > 0 })
}

func TestSignalCleansUpFilesAndProcesses(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL} {
		for _, flags := range [][]string{nil, {"--no-sandbox"}} {
			t.Run(fmt.Sprint(signal, flags), func(t *testing.T) {
				e := newTestEnv(t, slowSkill)
				e.writeFiles(e.project, files{"book.pdf": buildSamplePDF(2000, 720, 720)})
				e.runGit(e.project, "init", "--quiet")
				server, _ := e.startUnmanagedServer(flags...)
				server.startCall(1, "run_skill_script", slowCall)
				e.waitForFile(e.workspace + "/started")
				server.startCall(2, "pdf_to_images", object{"pdf_path": "book.pdf"})
				e.waitForFile(e.workspace + "/.skillmcp-tmp-*/page-*")
				descendants := server.listDescendants()
				requireNoError(t, server.cmd.Process.Signal(signal))
				exitCode := server.waitForExit()
				e.waitUntil(func() bool { return !slices.ContainsFunc(descendants, isProcessRunning) })

				if signal == syscall.SIGKILL {
					assertEqual(t, e.countPaths(e.getTempDir()+"/*"), 1)
					next, _ := e.startUnmanagedServer()
					requireNoError(t, next.in.Close())
					exitCode = next.waitForExit()
				}
				assertEqual(t, exitCode, 0)
				for _, pattern := range []string{
					e.getTempDir() + "/*", e.workspace + "/.skillmcp-*", e.home + "/.cache/skillmcp/git-cache/skillmcp-*",
				} {
					assertEqual(t, e.countPaths(pattern), 0)
				}
				assertContains(t, e.connectBare().callExpectingSuccess("pdf_to_images", object{"pdf_path": "book.pdf", "pages": "1"}),
					e.workspace+"/book/page-0001.jpg")
			})
		}
	}
}

func TestStartupPreservesFilesOfRunningServer(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, slowSkill)
	running, _ := e.startUnmanagedServer()
	running.startCall(1, "run_skill_script", slowCall)
	e.waitForFile(e.workspace + "/started")
	next, _ := e.startUnmanagedServer()
	requireNoError(t, next.in.Close())
	assertEqual(t, next.waitForExit(), 0)
	assertEqual(t, e.countPaths(e.getTempDir()+"/*/user/tmp/file"), 1)
}

func TestServerExitsWhenClientStopsReading(t *testing.T) {
	t.Parallel()
	for trigger, expectedCode := range map[string]int{"close": 1, "signal": 0} {
		t.Run(trigger, func(t *testing.T) {
			t.Parallel()
			e := newTestEnv(t, files{"x/SKILL.md": strings.Repeat("A line.\n", 3000)})
			server, _ := e.startUnmanagedServer()
			for id := range 600 {
				server.startCall(id, "load_skill", object{"name": "x"})
			}
			_, err := server.out.Peek(1)
			requireNoError(t, err)
			if trigger == "close" {
				requireNoError(t, server.in.Close())
			} else {
				requireNoError(t, server.cmd.Process.Signal(syscall.SIGTERM))
			}
			assertEqual(t, server.waitForExit(), expectedCode)
		})
	}
}

func TestBacklogDoesNotBlockCancellationOrLoad(t *testing.T) {
	t.Parallel()
	const firstID, callCount = 100, 1000
	e := newTestEnv(t, slowSkill)
	server, c := e.startUnmanagedServer()
	for index := range callCount {
		server.startCall(firstID+index, "run_skill_script", slowCall)
	}
	e.waitForFile(e.workspace + "/started")
	assertEqual(t, extractBody(c.loadSkill("x")), "Body")
	for index := range callCount {
		server.cancelCall(firstID + index)
	}
	assertEqual(t, extractBody(c.loadSkill("x")), "Body") // fails if the server responded to a canceled call
	e.waitUntil(func() bool {
		return len(server.listDescendants()) == 0 && e.countPaths(e.getTempDir()+"/*/skillmcp-*") == 0
	})
}

func TestFullBacklogRejectsRequestsAndReadsCancellations(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, slowSkill)
	server, c := e.startUnmanagedServer()
	const firstID, callCount = 100, 9
	largeCall := object{"skill": "x", "script": "slow.sh", "stdin": strings.Repeat("a", 7<<20+512<<10)}
	for index := range callCount {
		server.startCall(firstID+index, "run_skill_script", largeCall)
	}
	reply := server.readMessage()
	assertEqual(t, string(reply.ID), "108")
	assertContains(t, reply.Error.Message, "too many requests are pending")
	for index := range callCount {
		server.cancelCall(firstID + index)
	}
	e.waitUntil(func() bool { return len(server.listDescendants()) == 0 })
	assertEqual(t, extractBody(c.loadSkill("x")), "Body")
}

func TestEndOfInputCancelsBacklog(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, slowSkill)
	server, _ := e.startUnmanagedServer()
	server.discardOutput()
	for id := range 500 {
		server.startCall(id, "run_skill_script", slowCall)
	}
	requireNoError(t, server.in.Close())
	assertEqual(t, server.waitForExit(), 0)
	assertEqual(t, e.countPaths(e.getTempDir()+"/*"), 0)
}

func TestSuspensionDoesNotCauseTimeout(t *testing.T) {
	t.Parallel()
	// Concurrent scripts increase the probability of a race between a script's timeout and its exit.
	const timeoutSeconds, scriptCount = 8, 8
	e := newTestEnv(t, slowSkill)
	server, _ := e.startUnmanagedServer("--script-timeout", fmt.Sprint(timeoutSeconds))
	for id := range scriptCount {
		server.startCall(id, "run_skill_script", object{
			"skill": "x", "script": "gated.sh", "args": []string{fmt.Sprint(id)}, "cwd": "workspace",
		})
	}
	e.waitUntil(func() bool { return e.countPaths(e.workspace+"/started-*") == scriptCount })
	requireNoError(t, server.cmd.Process.Signal(syscall.SIGSTOP))
	e.writeFiles(e.workspace, files{"resume": ""})
	e.waitUntil(func() bool { return e.countPaths(e.workspace+"/ended-*") == scriptCount })
	time.Sleep((timeoutSeconds + 1) * time.Second)
	requireNoError(t, server.cmd.Process.Signal(syscall.SIGCONT))
	for range scriptCount {
		result := string(server.readMessage().Result)
		assertContains(t, result, "status 7")
		assertNotContains(t, result, "the time limit")
	}
}

func TestSessionDeletionStopsScript(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, slowSkill)
	s := e.startHTTPServer(e.buildBareArgs("serve")...)
	c := e.newClient(s, legacy, "test")
	line, header := c.encodeRequest("tools/call", object{"name": "run_skill_script", "arguments": slowCall})
	var call sync.WaitGroup
	call.Go(func() { s.sendHTTPRequest(http.MethodPost, line, header) })
	e.waitForFile(e.workspace + "/started")
	assertEqual(t, s.sendHTTPRequest(http.MethodDelete, nil, nil).status, http.StatusOK)
	e.waitUntil(func() bool { return len((&stdioServer{cmd: s.cmd}).listDescendants()) == 0 })
	call.Wait()
}
