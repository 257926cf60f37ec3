package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

func TestRequestWithTooManyJSONTokensIsRejected(t *testing.T) {
	emptyObjects := "[" + strings.Repeat("{},", 300_000) + "{}]"
	forEachTransport(t, oneSkill, func(t *testing.T, c *client) {
		content := strings.Repeat("データ\n", 100_000)
		c.callExpectingSuccess("write_file", object{"path": "a.txt", "content": content})
		assertEqual(t, c.readFile(c.workspace+"/a.txt"), content)

		line, header := c.encodeRequest("tools/call", object{"name": "load_skill", "arguments": object{"name": "x"}})
		line = bytes.Replace(line, []byte(`"_meta":{`), []byte(`"_meta":{"extra":`+emptyObjects+","), 1)
		assertContains(t, c.exchangeMessages(line, header)[0].Error.Message, "over 50000 JSON tokens")
		assertEqual(t, extractBody(c.loadSkill("x")), "Body")
	})
}

func TestAbandonedSessionsAreEvicted(t *testing.T) {
	t.Parallel()
	const maxSessions = 2000
	e := newTestEnv(t, oneSkill)
	s := e.startHTTPServer(e.buildBareArgs("serve")...)
	startSession := func() *httpServer {
		session := s.clone()
		e.newClient(session, legacy, "test")
		return session
	}
	abandoned := startSession()
	listening := startSession()
	listening.openStream(nil, nil)
	active := startSession()
	for index := range maxSessions {
		startSession()
		if index%500 == 0 {
			assertEqual(t, active.sendPing().status, http.StatusOK)
		}
	}
	assertEqual(t, abandoned.sendPing().status, http.StatusNotFound)
	assertEqual(t, listening.sendPing().status, http.StatusOK)
	assertEqual(t, active.sendPing().status, http.StatusOK)
}

func TestIdleConnectionsLeaveDescriptorsFree(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkills(20))
	s := e.startHTTPServer(e.buildBareArgs("serve")...)
	defer e.limitDescriptors(s.cmd.Process.Pid, 256)()
	var first net.Conn
	for range 300 {
		conn, err := net.Dial("tcp", s.getAddress())
		requireNoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
		requireNoError(t, err)
		first = cmp.Or(first, conn)
	}
	_, _ = io.Copy(io.Discard, first) // blocks until the server closes the connection
	e.writeFiles(e.skills, files{"new/SKILL.md": "New"})
	c := e.newClient(s, modern, "test")
	c.waitForResult(func() bool { return len(strings.Fields(c.listNames("prompts/list"))) == 21 })
	assertEqual(t, extractBody(c.loadSkill("new")), "New")
}

func TestPDFQueueDoesNotBlockOtherCallers(t *testing.T) {
	t.Parallel()
	const callCount = 6
	e := newTestEnv(t, oneSkill)
	e.writeFiles(e.root, files{"docs/long.pdf": buildSamplePDF(2000, 720, 720), "docs/short.pdf": buildSamplePDF(1, 72, 72)})
	s := e.startSharedServer(formatTeamConfig("files: true"), "--workspace", e.root+"/out", "--allow-read", e.root+"/docs")
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	defer calls.Wait()
	defer cancel()
	for range callCount {
		line, header := s.connectAsCaller("dev", modern).encodeRequest("tools/call", object{
			"name": "pdf_to_images", "arguments": object{"pdf_path": e.root + "/docs/long.pdf"},
		})
		request := s.cloneWithToken(formatToken("dev")).newRequest(http.MethodPost, line, header).WithContext(ctx)
		calls.Go(func() {
			reply, err := http.DefaultClient.Do(request)
			if err == nil {
				_, _ = io.Copy(io.Discard, reply.Body)
				_ = reply.Body.Close()
			}
		})
	}
	e.waitForFile(e.root + "/out/*/.skillmcp-tmp-*/page-0020.jpg")
	assertContains(t, s.connectAsCaller("hr", modern).callExpectingSuccess("pdf_to_images", object{"pdf_path": e.root + "/docs/short.pdf"}),
		"Rendered 1 of 1")
	assertEqual(t, e.countPaths(e.root+"/out/*/long*"), 0)
}

func TestWorkspaceQuotaIncludesTemporaryFiles(t *testing.T) {
	t.Parallel()
	requireProgram(t, "python3")
	const fillCommand = "for i in 1 2 3 4; do head -c 600000 /dev/zero > $TMPDIR/$i; done"
	e := newTestEnv(t, files{
		"x/SKILL.md":    "!`" + fillCommand + "`",
		"x/quick.sh":    fillCommand,
		"x/slow.sh":     fillCommand + "; sleep 600",
		"x/both.sh":     "head -c 600000 /dev/zero | tee $TMPDIR/a > a; sleep 600",
		"x/small.sh":    "head -c 300000 /dev/zero > $TMPDIR/a",
		"x/unlinked.py": "import tempfile\ntempfile.TemporaryFile().write(bytes(3 << 20))",
	})
	c := e.startSharedServer(formatTeamConfig("scripts: true\nworkspace-mib: 1"), "--workspace", e.root+"/out").connectAsCaller("dev", modern)
	removeTempFiles := func() { c.callExpectingSuccess("write_file", object{"path": "/tmp", "content": "", "remove": true}) }
	for _, script := range []string{"quick.sh", "slow.sh", "both.sh"} {
		assertContains(t, c.runScriptExpectingError("x", script), "would exceed 1 MiB", "the remove parameter")
		removeTempFiles()
	}
	assertContains(t, c.runScriptExpectingError("x", "unlinked.py"), "File too large")
	assertContains(t, c.loadSkill("x"), "would exceed 1 MiB")
	assertContains(t, c.runScriptExpectingError("x", "small.sh"), "would exceed 1 MiB")
	removeTempFiles()
	c.runScript("x", "small.sh")
}

func TestBlockedAuditLogFailsCallsUntilDrained(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	auditReader, auditWriter, err := os.Pipe()
	requireNoError(t, err)
	defer auditReader.Close()
	e.configureCommand = func(cmd *exec.Cmd) { cmd.Stdout = auditWriter }
	s := e.startSharedServer(formatTeamConfig("rate: 100000")).cloneWithToken(formatToken("dev"))
	requireNoError(t, auditWriter.Close())
	c := e.newClient(s, modern, "test")
	line, header := c.encodeRequest("tools/call", object{"name": "load_skill", "arguments": object{"name": "x"}})
	loadCount := 0
	reply := s.sendHTTPRequest(http.MethodPost, line, header)
	for ; reply.status == http.StatusOK; reply = s.sendHTTPRequest(http.MethodPost, line, header) {
		loadCount++
	}
	assertEqual(t, reply.status, http.StatusServiceUnavailable)
	assertContains(t, reply.body, "audit log")
	assertNotContains(t, reply.body, "Body")
	e.waitUntil(func() bool { return s.getPath("/readyz").status == http.StatusServiceUnavailable })
	assertEqual(t, s.getPath("/healthz").status, http.StatusOK)

	lines := bufio.NewScanner(auditReader)
	for range loadCount + 1 {
		lines.Scan()
		assertContains(t, lines.Text(), `"skill":"x"`)
	}
	e.waitUntil(func() bool { return s.getPath("/readyz").status == http.StatusOK })
	assertEqual(t, extractBody(c.loadSkill("x")), "Body")
}
