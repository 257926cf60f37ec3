package egress

import (
	"bufio"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"skillmcp/internal/environ"
	"skillmcp/internal/hostpattern"
	"skillmcp/internal/platformtest"
)

const secretValue = "s3cret-0123456789"

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertContains(t *testing.T, actual any, expected string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(actual), expected) {
		t.Errorf("expected %q in: %v", expected, actual)
	}
}

// mockServer is an upstream server on loopback that counts its requests.
type mockServer struct {
	*httptest.Server
	requestCount atomic.Int32
	port         uint16
}

func startServer(t *testing.T, hasTLS bool, handler http.HandlerFunc) *mockServer {
	m := &mockServer{}
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requestCount.Add(1)
		handler(w, r)
	}))
	if hasTLS {
		m.StartTLS()
	} else {
		m.Start()
	}
	t.Cleanup(m.Close)
	m.port = uint16(m.Listener.Addr().(*net.TCPAddr).Port)
	return m
}

// newRoute returns a route to m, which trusts its certificate.
func (m *mockServer) newRoute(secrets ...Secret) Route {
	route := Route{Hosts: []hostpattern.Pattern{{Host: "127.0.0.1", Port: m.port}}, Secrets: secrets}
	if m.TLS != nil {
		route.Certificates = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Certificate().Raw})
	}
	return route
}

// newMockResolver returns a resolver that sends no packet, and answers each IPv4 query with the result of getAddress.
func newMockResolver(getAddress func() string) *net.Resolver {
	answerQuery := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		buffer := make([]byte, 1024)
		byteCount, _ := conn.Read(buffer)
		var message dnsmessage.Message
		if byteCount < 2 || message.Unpack(buffer[2:byteCount]) != nil {
			return
		}
		message.Response = true
		message.Authoritative = true
		if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
			message.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: netip.MustParseAddr(getAddress()).As4()}}}
		}
		packed, _ := message.Pack()
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packed))), packed...))
	}
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answerQuery(server)
		return client, nil
	}}
}

// testSession is a session on loopback, with a client that uses it.
type testSession struct {
	*Session
	*testing.T
	address string
	client  *http.Client
}

// startSession starts a session with policy, in which every name resolves to the result of getAddress.
func startSession(t *testing.T, policy Policy, getAddress func() string, variables ...string) *testSession {
	platformtest.SkipOnWindows(t, "sandbox, so the proxy never runs there")
	proxy := &Proxy{}
	session := proxy.NewSession(&environ.Env{Variables: variables}, policy)
	session.resolver = newMockResolver(getAddress)
	t.Cleanup(session.Close)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	requireNoError(t, err)
	socket, err := listener.File()
	requireNoError(t, err)
	requireNoError(t, session.Serve(socket))
	requireNoError(t, socket.Close())
	requireNoError(t, listener.Close())
	authority, err := proxy.GetAuthority()
	requireNoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authority.PEM))
	address := listener.Addr().String()
	transport := &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: address}), TLSClientConfig: &tls.Config{RootCAs: roots}, DisableCompression: true,
	}
	t.Cleanup(transport.CloseIdleConnections)
	return &testSession{session, t, address, &http.Client{Transport: transport}}
}

func getLoopbackAddress() string { return "127.0.0.1" }

// fetchURL requests target with headers, a list of names and values. It returns the response as text, or the error message.
func (s *testSession) fetchURL(target string, headers ...string) string {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, target, nil)
	requireNoError(s.T, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var reader io.Reader = response.Body
	if request.Header.Get("Accept-Encoding") != "" && response.Header.Get("Content-Encoding") == "gzip" {
		reader, err = gzip.NewReader(reader)
		requireNoError(s.T, err)
	}
	body, err := io.ReadAll(reader)
	return fmt.Sprint(response.Status, " ", response.Header, " ", string(body), " ", response.Trailer, " ", err)
}

// sendRawRequests sends requests at once on a new connection, and returns a reader of the responses.
func (s *testSession) sendRawRequests(requests ...string) (net.Conn, *bufio.Reader) {
	conn, err := net.Dial("tcp", s.address)
	requireNoError(s.T, err)
	s.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, strings.Join(requests, "\r\n\r\n")+"\r\n\r\n")
	requireNoError(s.T, err)
	return conn, bufio.NewReader(conn)
}
