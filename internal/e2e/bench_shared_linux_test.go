package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkShared measures the throughput of 64 local clients that load skills from a server with tokens, a rule and audit logging.
func BenchmarkShared(b *testing.B) {
	pool := newTestEnv(b, nil).extractCorpus("pool")
	for _, n := range []int{30, 2814} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			e := newTestEnv(b, nil)
			e.copySkillsFromPool(pool, n)
			s := e.startSharedServer(formatTeamConfig("rate: 1000000\nconcurrency: 100\nrules: [{deny: pay, for: group:eng}]")).cloneWithToken(formatToken("dev"))
			s.watchdog.Stop()
			metrics := samples{}
			for _, revision := range []string{modern, legacy} {
				metrics.addValue("loads/s-"+revision, measureThroughput(s, revision, skillmcpPeer, n, 10*time.Second))
			}
			for _, p := range e.loadPeers() {
				if p.HTTP != nil {
					peerRate := measureThroughput(p.startHTTPServer(e), legacy, p, n, 20*time.Second)
					metrics.addValue("loads/s-"+p.Name, peerRate)
					metrics.addValue("x-"+p.Name, metrics.computeMedian("loads/s-"+legacy)/peerRate)
				}
			}
			for minute := 1; n > 30 && minute <= 5 && !testing.Short(); minute++ {
				metrics.addValue("loads/s-soak", measureThroughput(s, modern, skillmcpPeer, n, time.Minute))
				metrics.addValue(fmt.Sprint("peak-MB-minute-", minute), readPeakMegabytes(s.cmd.Process.Pid))
			}
			metrics.reportMedians(b)
		})
	}
}

func (p peer) startHTTPServer(e *testEnv) *httpServer {
	address := e.findFreeAddress()
	cmd := exec.Command(p.HTTP[0])
	for _, arg := range p.HTTP[1:] {
		cmd.Args = append(cmd.Args, strings.NewReplacer("{dir}", e.skills, "{port}", strings.Split(address, ":")[1]).Replace(arg))
	}
	cmd.Dir = e.project
	cmd.Env = slices.Concat(e.variables, []string{"PATH=" + os.Getenv("PATH")})
	e.startExternalServer(address, cmd)
	return e.newHTTPServer("http://" + address + "/mcp")
}

// measureThroughput loads skills from s for duration, and returns the successful calls per second.
// The clients share the CPU with the server, so they send pre-encoded requests and do not parse responses.
func measureThroughput(s *httpServer, revision string, p peer, skills int, duration time.Duration) float64 {
	const clients = 64
	requests := make([][][]byte, clients)
	for n := range requests {
		session := s.clone()
		c := s.newClient(session, revision, "bench")
		if revision == legacy {
			session.sendHTTPRequest(http.MethodPost, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), nil)
		}
		for i := n; i < max(skills, 30*clients); i += clients {
			skill := (i + i/clients) % skills
			line, header := c.encodeRequest("tools/call", object{"name": p.getToolName(skill), "arguments": p.buildArguments(skill)})
			var request bytes.Buffer
			requireNoError(s, session.newRequest(http.MethodPost, line, header).Write(&request))
			requests[n] = append(requests[n], request.Bytes())
		}
	}
	return sendRequestsForDuration(s, requests, duration)
}

// sendRequestsForDuration repeats each list of encoded requests on its own connection, and returns the successful calls per second.
func sendRequestsForDuration(s *httpServer, requests [][][]byte, duration time.Duration) float64 {
	var calls atomic.Int64
	var all sync.WaitGroup
	start := time.Now()
	for _, session := range requests {
		all.Go(func() {
			connection, err := net.Dial("tcp", s.getAddress())
			requireNoError(s, err)
			defer func() { _ = connection.Close() }()
			replies := bufio.NewReaderSize(connection, 64<<10)
			body := bytes.Buffer{}
			for i := 0; time.Since(start) < duration; i++ {
				_, err := connection.Write(session[i%len(session)])
				requireNoError(s, err)
				r, err := http.ReadResponse(replies, nil)
				requireNoError(s, err)
				body.Reset()
				_, err = io.Copy(&body, r.Body)
				requireNoError(s, err)
				// Some public skills are user-only. Loading one returns a tool error, which is not counted.
				_ = r.Body.Close()
				if !bytes.Contains(body.Bytes(), []byte(`"result":`)) {
					s.Fatalf("%s %.300s", r.Status, &body)
				}
				if !bytes.Contains(body.Bytes(), []byte(`"isError":true`)) {
					calls.Add(1)
				}
			}
		})
	}
	all.Wait()
	return float64(calls.Load()) / time.Since(start).Seconds()
}
