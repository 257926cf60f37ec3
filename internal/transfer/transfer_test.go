package transfer

import (
	"bufio"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/filelink"
)

// pipeListener accepts unbuffered connections, so that a write of the server blocks until the test reads.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if connection, isOpen := <-l; isOpen {
		return connection, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error {
	close(l)
	return nil
}

func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func startHandler(t *testing.T, content string) *Handler {
	f := enginetest.New(t, enginetest.Files{"workspace/a": content})
	f.Startup.Env.TempDir = t.TempDir()
	t.Cleanup(f.StartEngine(nil).Engine.Close)
	return &Handler{Engine: f.Engine, Signer: filelink.NewSigner()}
}

// sendRequestHeader starts a server for h, and returns a connection on which it has sent a request for /files/a.
func sendRequestHeader(t *testing.T, h *Handler, method string, contentLength int) net.Conn {
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.Route(nil)(w, r, nil) })}
	listener := make(pipeListener)
	go func() { _ = server.Serve(listener) }()
	client, accepted := net.Pipe()
	listener <- accepted
	t.Cleanup(func() {
		_ = client.Close()
		_ = server.Close()
		time.Sleep(time.Second) // net/http delays the close of a connection that has unread data.
	})
	fmt.Fprintf(client, "%s /files/a HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n", method, contentLength)
	return client
}

func TestOnlyStalledUploadTimesOut(t *testing.T) {
	for pause, expectedStatus := range map[time.Duration]int{stallTimeout - time.Second: 204, stallTimeout + time.Second: 408} {
		synctest.Test(t, func(t *testing.T) {
			connection := sendRequestHeader(t, startHandler(t, "old"), "PUT", 5)
			go func() {
				for range 5 {
					time.Sleep(pause)
					fmt.Fprint(connection, "a")
				}
			}()
			response, err := http.ReadResponse(bufio.NewReader(connection), nil)
			catalogtest.RequireNoError(t, err)
			if response.StatusCode != expectedStatus {
				t.Errorf("with pauses of %v the status is %d, expected %d", pause, response.StatusCode, expectedStatus)
			}
			_ = response.Body.Close()
			time.Sleep(5 * pause)
		})
	}
}

func TestOnlyStalledDownloadTimesOut(t *testing.T) {
	const size = 4 * chunkSize
	for pause, expectsAllBytes := range map[time.Duration]bool{stallTimeout / 3: true, stallTimeout + time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			connection := sendRequestHeader(t, startHandler(t, strings.Repeat("a", size)), "GET", 0)
			response, err := http.ReadResponse(bufio.NewReader(connection), nil)
			catalogtest.RequireNoError(t, err)
			defer response.Body.Close()
			var total, count int64
			for err == nil {
				time.Sleep(pause)
				count, err = io.CopyN(io.Discard, response.Body, chunkSize/2)
				total += count
			}
			if (total == size) != expectsAllBytes {
				t.Errorf("with pauses of %v the client received %d of %d bytes", pause, total, size)
			}
		})
	}
}

func TestLinkExpiresAfter15Minutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHandler(t, "content")
		result, err := h.Signer.CreateLink(t.Context(), h.Engine.GetView(nil), filelink.Request{Path: "a"}, ops.Call{})
		catalogtest.RequireNoError(t, err)
		assertResponse := func(language, expected string) {
			request := httptest.NewRequest("GET", strings.Fields(result.Text)[0], nil)
			request.Header.Set("Accept-Language", language)
			response := httptest.NewRecorder()
			h.ServeLink(response, request)
			if actual := fmt.Sprint(response.Code, " ", response.Body); !strings.HasPrefix(actual, expected) {
				t.Errorf("the response is %q, expected the prefix %q", actual, expected)
			}
		}
		time.Sleep(15*time.Minute - time.Second)
		assertResponse("", "200 content")
		time.Sleep(2 * time.Second)
		assertResponse("en-GB,ja;q=0.5", "410 The link has expired")
		assertResponse("JA-jp", "410 リンクの有効期限")
	})
}

func FuzzDispositionRoundTrips(f *testing.F) {
	for _, name := range []string{"a.txt", "報告 (1).pdf", `a"; filename="b.exe`, "a\r\nSet-Cookie: b", `\%41'*`, "\xff\x7f"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		header := formatDisposition(name)
		disposition, params, err := mime.ParseMediaType(header)
		hasUnsafeCharacter := strings.ContainsFunc(header, func(character rune) bool { return character < ' ' || character > '~' })
		if err != nil || hasUnsafeCharacter || disposition != "attachment" || params["filename"] != strings.ToValidUTF8(name, "_") {
			t.Errorf("the header for %q is %q, which parses as %q, %v", name, header, params, err)
		}
	})
}
