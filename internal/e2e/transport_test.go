package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"skillmcp/internal/platformtest"
)

// The tests use an independent JSON-RPC client, so that an mcp-go bug cannot affect both client and server and remain undetected.

// object is a JSON object.
type object = map[string]any

// message is a JSON-RPC message from the server.
type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct {
		Code    int
		Message string
		Data    struct{ URI string }
	}
}

// serverTimeout is the maximum lifetime of a server. Killing a hung server fails one test instead of the whole run.
const serverTimeout = 3 * time.Minute

// stdioServer is a server process that communicates on stdio.
type stdioServer struct {
	*testEnv
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	// notifications queues the change notifications that arrived during exchangeMessages.
	notifications []message
	// allowsExtraOutput disables the check that the test has read all of the server's messages.
	allowsExtraOutput bool
}

// startStdioServer starts the program with args. At cleanup, it closes stdin and expects exit code 0.
func (e *testEnv) startStdioServer(args ...string) *stdioServer {
	p := &stdioServer{testEnv: e, cmd: e.newCommand(args...)}
	var stderr bytes.Buffer
	p.cmd.Stderr = &stderr
	out, err := p.cmd.StdoutPipe()
	requireNoError(e, err)
	p.in, err = p.cmd.StdinPipe()
	requireNoError(e, err)
	p.out = bufio.NewReaderSize(out, 64<<10)
	requireNoError(e, p.cmd.Start())
	watchdog := time.AfterFunc(serverTimeout, func() { _ = p.cmd.Process.Kill() })
	e.Cleanup(func() {
		defer watchdog.Stop()
		_ = p.in.Close()
		if rest, _ := io.ReadAll(p.out); len(rest) > 0 && !p.allowsExtraOutput {
			e.Errorf("the server wrote unexpected output: %.500s", rest)
		}
		if err := p.cmd.Wait(); err != nil {
			e.Errorf("the server exited with %v:\n%s", err, &stderr)
		}
	})
	return p
}

func (p *stdioServer) sendLine(line []byte) {
	_, err := p.in.Write(append(line, '\n'))
	requireNoError(p, err)
}

func (p *stdioServer) readMessage() message {
	p.Helper()
	line, err := p.out.ReadBytes('\n')
	requireNoError(p, err)
	return parseJSON[message](p, line)
}

func (p *stdioServer) exchangeMessages(line []byte, _ http.Header) (all []message) {
	p.sendLine(line)
	for {
		switch m := p.readMessage(); {
		case m.Method == "":
			return append(all, m)
		case m.ID != nil:
			p.sendLine(p.buildResponse(m))
		case m.Method == "notifications/progress":
			all = append(all, m)
		default:
			p.notifications = append(p.notifications, m)
		}
	}
}

// buildResponse passes request to e.handleRequest, and returns the result encoded as a JSON-RPC response.
func (e *testEnv) buildResponse(request message) []byte {
	reply := e.handleRequest(request)
	reply["jsonrpc"], reply["id"] = "2.0", request.ID
	line, err := json.Marshal(reply)
	requireNoError(e, err)
	return line
}

func (p *stdioServer) openStream(line []byte, _ http.Header) func() message {
	p.allowsExtraOutput = true
	if line != nil {
		p.sendLine(line)
	}
	return func() (m message) {
		if len(p.notifications) == 0 {
			return p.readMessage()
		}
		m, p.notifications = p.notifications[0], p.notifications[1:]
		return m
	}
}

// httpServer is a connection to an HTTP server.
type httpServer struct {
	*testEnv
	url      string
	header   http.Header   // headers sent with every request
	log      *bufio.Reader // standard error, after the first line
	cmd      *exec.Cmd
	watchdog *time.Timer
}

var serverURLPattern = regexp.MustCompile(`at (https?://\S+)`)

// startHTTPServer starts the program with args on a free loopback port.
func (e *testEnv) startHTTPServer(args ...string) *httpServer {
	return e.startListeningProcess(append(args, "--http", "127.0.0.1:0")...)
}

// startListeningProcess starts the program with args, and reads the server's URL from the first line of stderr.
// At cleanup, it sends SIGINT and expects exit code 0. Windows has no signals, so there it kills the process.
func (e *testEnv) startListeningProcess(args ...string) *httpServer {
	cmd := e.newCommand(args...)
	stderr, err := cmd.StderrPipe()
	requireNoError(e, err)
	requireNoError(e, cmd.Start())
	watchdog := time.AfterFunc(serverTimeout, func() { _ = cmd.Process.Kill() })
	log := bufio.NewReader(stderr)
	e.Cleanup(func() {
		defer watchdog.Stop()
		_ = cmd.Process.Signal(selectByOS(os.Interrupt, os.Interrupt, os.Kill))
		rest, _ := io.ReadAll(log)
		if err := cmd.Wait(); err != nil && !platformtest.IsWindows {
			e.Errorf("the server exited with %v:\n%s", err, rest)
		}
	})
	first, _ := log.ReadString('\n')
	match := serverURLPattern.FindStringSubmatch(first)
	if match == nil {
		e.Fatalf("the server did not start: %s", first)
	}
	s := e.newHTTPServer(match[1])
	s.cmd, s.watchdog, s.log = cmd, watchdog, log
	if token, err := os.ReadFile(e.getTokenPath()); err == nil {
		s.header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	}
	return s
}

// skipToLogLine reads the server's standard error up to the first line that contains text, and returns all that it read.
func (s *httpServer) skipToLogLine(text string) (log string) {
	for !strings.Contains(log, text) {
		line, err := s.log.ReadString('\n')
		requireNoError(s, err)
		log += line
	}
	return log
}

func (e *testEnv) newHTTPServer(url string) *httpServer {
	return &httpServer{
		testEnv: e, url: url, header: http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}},
	}
}

func (s *httpServer) newRequest(method string, body []byte, header http.Header) *http.Request {
	r, err := http.NewRequestWithContext(s.Context(), method, s.url, bytes.NewReader(body))
	requireNoError(s, err)
	r.Header = s.header.Clone()
	maps.Copy(r.Header, header)
	r.Host = r.Header.Get("Host")
	return r
}

type httpResponse struct {
	status int
	header http.Header
	body   string
}

func (s *httpServer) sendHTTPRequest(method string, body []byte, header http.Header) httpResponse {
	s.Helper()
	r, err := http.DefaultClient.Do(s.newRequest(method, body, header))
	requireNoError(s, err)
	defer r.Body.Close()
	data, err := io.ReadAll(r.Body)
	requireNoError(s, err)
	return httpResponse{r.StatusCode, r.Header, string(data)}
}

// newMessageReader returns a function that reads the next JSON-RPC message from r.Body. Its second result is false at EOF.
func (s *httpServer) newMessageReader(r *http.Response) func() (message, bool) {
	body := bufio.NewReader(r.Body)
	return func() (message, bool) {
		for {
			line, err := body.ReadString('\n')
			if data, ok := strings.CutPrefix(line, "data:"); ok || line != "" && r.Header.Get("Content-Type") != "text/event-stream" {
				return parseJSON[message](s, []byte(data)), true
			}
			if err != nil {
				return message{}, false
			}
		}
	}
}

func (s *httpServer) exchangeMessages(line []byte, header http.Header) (all []message) {
	s.Helper()
	r, err := http.DefaultClient.Do(s.newRequest(http.MethodPost, line, header))
	requireNoError(s, err)
	defer r.Body.Close()
	if session := r.Header.Get("Mcp-Session-Id"); session != "" {
		s.header.Set("Mcp-Session-Id", session)
	}
	for readMessage := s.newMessageReader(r); ; {
		switch m, ok := readMessage(); {
		case !ok:
			return all
		case m.Method != "" && m.ID != nil:
			s.sendHTTPRequest(http.MethodPost, s.buildResponse(m), header)
		default:
			all = append(all, m)
		}
	}
}

func (s *httpServer) openStream(line []byte, header http.Header) func() message {
	method := http.MethodPost
	if line == nil {
		method = http.MethodGet
	}
	r, err := http.DefaultClient.Do(s.newRequest(method, line, header)) //nolint:bodyclose // canceling the test's context closes the body
	requireNoError(s, err)
	readMessage := s.newMessageReader(r)
	return func() message {
		m, ok := readMessage()
		if !ok {
			s.Fatal("the notification stream closed unexpectedly")
		}
		return m
	}
}

func (p *stdioServer) cancelCall(id int) {
	p.sendLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
}

// clone returns a copy of s with its own header map, so that the copy can store a different session ID.
func (s *httpServer) clone() *httpServer {
	other := *s
	other.header = s.header.Clone()
	return &other
}

func (s *httpServer) getURL(url string, header http.Header) httpResponse {
	other := *s
	other.url = url
	return other.sendHTTPRequest(http.MethodGet, nil, header)
}

// getPath sends a GET request for path, which is relative to the server's root.
func (s *httpServer) getPath(path string) httpResponse {
	return s.getURL(strings.TrimSuffix(s.url, "/mcp")+path, nil)
}

func (s *httpServer) sendPing() httpResponse {
	return s.sendHTTPRequest(http.MethodPost, []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`), nil)
}

func (s *httpServer) getAddress() string { return strings.Split(s.url, "/")[2] }
